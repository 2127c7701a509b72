#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The lab in daily use: checking, a second shell, forwarded ports, and kernel development.
# machine: host
# set: full
# timeout: 3000
# packages: jq gdb
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

export MISTAKE_ENDS=1 MISTAKE=$TOP/build/selftests/mistakes/mistake
make -s -C "$TOP/selftests/mistakes"
MAKES='"$MISTAKE" "$0" "$TCROCE_DEVICE:$TCROCE_GID_INDEX" "$TCROCE_DEVICE:$TCROCE_GID_INDEX"'

# The command neither waits for the mistake's status nor asks the doctor.
strict_fails_on_any_host() {
	lab_gives 121 --hosts 2 --cpus 1 --strict --seed 5 --keep kept -- \
		sh -c 'on-host host2 sh -c "$0" changes_the_middle || true' "$MAKES"
	complains 'host2: tcroce check: error buffer_changed.*luck.c.*add --seed 5'
	jq -e '.seed == 5 and .errors == 1' kept/host2-findings.json
	grep 'error buffer_changed' kept/timeline.txt
}

like_is_passed_on() {
	echo left_at_exit >known
	LIMITS=send_sge=13 LACKS='srq uc xrc odp atomics windows' \
		lab_gives 0 --like E810 --suppress known -- sh -c "$MAKES" meets_limits
	complains 'but an E810 allows 13'
	not grep left_at_exit "$TMP/errors"
	lab_gives 125 --like e811 -- true
	complains 'The NICs are connectx-6'
}

memlock_counts() {
	lab_gives 1 --memlock 64K -- sudo sh -c "ulimit -l; $MAKES" none
	expect_match "$(<"$TMP/output")" '^64.*ibv_reg_mr.*Cannot allocate'
	complains 'limit on locked memory'
}

tmp_outgrows_memory() {
	lab_gives 0 --memory 512 -- sh -ec 'yes | head -c 1200M >/tmp/large; yes | cmp -n 1200M - /tmp/large'
}

# in_background ARGUMENT...: a lab that runs until the case ends.
in_background() {
	"${LAB[@]}" "$@" >"$TMP/output" 2>"$TMP/errors" &
	RUNNING=$!
	defer kill "$RUNNING"
}

a_second_shell() {
	local status=0

	refuses 'no lab of yours is running' "${LAB[@]}" --attach=1 -- true
	in_background -- sh -c 'echo mine >/tmp/note; echo running; sleep 1000'
	WAIT=150 wait_for grep -q running "$TMP/output"
	expect_eq "$("${LAB[@]}" --attach -- sh -c 'cat /tmp/note; echo $TCROCE_DEVICE')" $'mine\ntcroce0'

	"${LAB[@]}" --attach -- sh -c 'echo held; sleep 4791' >held &
	wait_for grep -q held held
	refuses 'second shell already' "${LAB[@]}" --attach -- true
	kill -KILL $!
	wait_for "${LAB[@]}" --attach -- sh -c '! pgrep -fx "sleep 4791"'

	mkfifo keys
	script -qec "${LAB[*]@Q} --attach" /dev/null <keys >said &
	exec 3>keys
	wait_for grep -q host1 said
	echo 'tty >terminal; exit 5' >&3
	wait $! || status=$?
	expect_eq "$status $(<terminal)" '5 /dev/pts/0'
}

free_port() {
	/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# answers PORT TEXT
answers() {
	[[ $(cat <"/dev/tcp/127.0.0.1/$1") == "$2" ]]
}

ports_are_forwarded() {
	local one two

	one=$(free_port) two=$(free_port)
	in_background --hosts 2 --cpus 1 --forward "$one" --forward "host2:$two" -- sh -c '
		busybox nc -ll -p $0 -e hostname & echo running; on-host host2 busybox nc -ll -p $1 -e hostname' \
		"$one" "$two"
	WAIT=240 wait_for grep -q running "$TMP/output"
	wait_for answers "$one" host1
	wait_for answers "$two" host2
	expect_eq "$(ss -Hltn sport "$one" | awk '{ print $4 }')" "127.0.0.1:$one"
	refuses "cannot forward port $one: Address already in use" "${LAB[@]}" --forward "$one" -- true
}

builds_a_module() {
	mkdir "$TMP/module"
	cd "$TMP/module"
	printf '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >empty.c
	echo 'obj-m := empty.o' >Kbuild
	lab_gives 0 --append 'one=1 two' -- sh -ec 'grep "one=1 two" /proc/cmdline
		make -s -C "/lib/modules/$(uname -r)/build" M="$PWD" CONFIG_DEBUG_INFO_BTF_MODULES=
		insmod empty.ko'
}

a_built_tree_under_gdb() {
	local tree=$CACHE/kernel/debug/obj

	touch "$TMP/Makefile"
	lab_gives 125 --kernel "$TMP" -- true
	complains 'no built kernel with modules. Run make'
	[[ -e $tree/vmlinux ]] || skip "the debug kernel has not been built; 'make test-debug' does that"
	in_background --kernel "$tree" --gdb -- sh -ec './rping-pair "$TCROCE_ADDRESS"; uname -r'
	WAIT=900 wait_for grep -q 'target remote' "$TMP/errors"
	wait_for test -S "$(grep -oP "target remote \K[^']+" "$TMP/errors")"
	eval "$(grep 'target remote' "$TMP/errors") -batch -ex 'hbreak start_kernel' -ex continue -ex detach" >said
	grep 'Breakpoint 1, start_kernel' said
	wait "$RUNNING"
	expect_eq "$(tail -n1 "$TMP/output")" "$(<"$tree/include/config/kernel.release")"
}

for name in strict_fails_on_any_host like_is_passed_on memlock_counts tmp_outgrows_memory a_second_shell \
	    ports_are_forwarded builds_a_module a_built_tree_under_gdb; do
	check "$name" "$name"
done
finish
