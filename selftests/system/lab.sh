#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tcroce-lab, as a project's maintainer uses it.
# machine: host
# timeout: 1500
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

is_like_the_caller() {
	local odd=$'it\'s "odd"\n$HOME `x` \\ \xff'

	mkdir bin
	printf '#!/bin/sh\necho mine\n' >bin/own-program
	chmod +x bin/own-program
	head -c 300000 /dev/urandom >input
	ODD=$odd PATH=$PWD/bin:$PATH CFLAGS=--no-such-flag lab_gives 7 --mtu 9000 --strict -- sh -ec '
		./rping-pair "$TCROCE_ADDRESS"
		./rping-pair "$TCROCE_ADDRESS6"
		port=/sys/class/infiniband/$TCROCE_DEVICE/ports/1
		{ id -u; pwd; ulimit -l; own-program; cat /sys/class/net/eth0/mtu; } >facts
		cat "$port/gids/$TCROCE_GID_INDEX" "$port/gids/$TCROCE_GID_INDEX6" >gids
		tcroce set "$TCROCE_DEVICE" >settings
		printf "%s|%s" "$ODD" "$1" >odd
		cat
		echo to errors >&2
		exit 7' sh "$odd" <input >/dev/null
	expect_eq "$(<facts)" "$(printf '%s\n' "$UID" "$PWD" unlimited mine 9000)"
	expect_match "$(<gids)" 'ffff:0a4d:0001.fd77:(0000:){6}0001$'
	expect_match "$(<settings)" 'strict +on'
	expect_eq "$(<odd)" "$odd|$odd"
	tail -c 300000 "$TMP/output" | cmp - input
	complains 'to errors.*"tcroce doctor" on host1 says:.tcroce0: '
}

refuses_wrong_options() {
	lab_gives 125 --hosts 2 --loss 0.01 -- true
	complains 'with the sign, such as 1%'
	lab_gives 125 --delay 1ms -- true
	complains 'Add --hosts 2'
	lab_gives 125 --kernel no-such -- true
	complains "no kernel 'no-such'"
	(cd / && lab_gives 125 -- true)
	complains 'Work in a directory below'
}

# Only tcroce has the counter.
runs_a_script_for_soft_roce() {
	lab_gives 0 -- ./for-soft-roce
	expect_match "$(<counters)" 'rxe_eth0.*sent_pkts [1-9].*drop_bad_icrc'
}

runs_soft_roce_itself() {
	lab_gives 0 --soft-roce -- sh -ec './rping-pair "$TCROCE_ADDRESS"; ls /sys/module'
	grep -qx rdma_rxe "$TMP/output"
	not grep -qx tcroce "$TMP/output"
}

# A busy host can only make the run longer.
keeps_the_hosts_time() {
	local start=$SECONDS khz

	lab_gives 0 -- sh -c 'sudo dmesg >log; sleep 5; cat /proc/uptime >uptime'
	(($(cut -d. -f1 uptime) <= SECONDS - start))
	khz=$(grep -oPm1 'tsc_early_khz=\K\d+' log)
	grep -F "tsc: Detected ${khz%???}.${khz: -3} MHz" log
}

captures_one_host() {
	"$TOP/tools/deps" tshark
	lab_gives 0 --capture one.pcap -- sh -c './rping-pair "$TCROCE_ADDRESS" &&
		tcroce status | grep "full frames are off"'
	expect_match "$(tshark -r one.pcap)" 'CM: ConnectRequest.*RDMA Read Request.*RDMA Write Only'
}

shapes_the_link_of_two_hosts() {
	local rate

	"$TOP/tools/deps" tshark
	lab_gives 3 --hosts 2 --cpus 1 --delay '20 ms' --loss 0.5% --rate 2Mbit --capture two.pcap -- \
		sh -ec '
		until ping -qc1 host2 >/dev/null; do :; done
		ping -qc4 host2 >round-trips
		on-host host2 ib_write_bw -n 8 -F >/dev/null &
		until ssh -o BatchMode=yes host2 ss -Hltn sport 18515 | grep -q .; do sleep 0.1; done
		ib_write_bw -n 8 -F --report_gbits host2 >rate
		printf "a\0b" | on-host host2 sh -c "cat; hostname >&2" >echoed
		on-host host2 sh -c "exit 3"'
	(($(grep -oP '= \K\d+' round-trips) >= 40))
	rate=$(awk '$1 == 65536 { print $4 }' rate)
	expect_match "$rate" '^0\.00[12]'
	printf 'a\0b' | cmp - echoed
	complains 'host2.*"tcroce doctor" on host2'
	tshark -r two.pcap >decoded
	grep -qE '10.77.0.2 +RRoCE [0-9]+ RC RDMA Write Middle' decoded
	not grep Malformed decoded
}

a_hang_is_examined() {
	lab_gives 124 --timeout 3 -- sh -c 'ip link set eth0 down; sleep 1000'
	complains 'the link eth0 is down.*did not finish in 3 s'
}

a_kernel_warning_fails() {
	lab_gives 122 -- sudo sh -c 'echo "<4>WARNING: as the kernel would" >/dev/kmsg'
	complains 'as the kernel would.*kernel complained.*ended with status 0'
	lab_gives 122 -- sudo sh -c 'echo c >/proc/sysrq-trigger'
	complains 'Kernel panic.*did not end'
}

# emulator_only_says TEXT
emulator_only_says() {
	mkdir -p broken/bin
	printf '#!/bin/sh\necho %q >&2\n' "$1" >broken/bin/qemu
	chmod +x broken/bin/qemu
	unshare --map-root-user --mount true || skip "there are no user namespaces"
	LAB=(unshare --map-root-user --mount sh -c \
	     'mount --bind broken/bin/qemu "$(command -v qemu-system-x86_64)" && exec "$@"' sh "${LAB[@]}")
}

a_vm_that_does_not_start() {
	emulator_only_says 'no emulator today'
	lab_gives 125 -- true
	complains 'no emulator today.*did not start'
}

a_boot_that_the_emulator_spoils_is_repeated() {
	emulator_only_says 'qemu: iotlb_to_section: Assertion failed'
	lab_gives 125 -- true
	complains 'spoilt three boots'
}

ctrl_c_ends_everything() {
	local lab child children status=0

	set -m
	"${LAB[@]}" -- sh -c 'trap "" INT; echo running; sleep 1000' >"$TMP/output" &
	lab=$!
	set +m
	defer stop "$lab"
	WAIT=120 wait_for grep -q running "$TMP/output"
	children=$(pgrep -P "$lab")
	kill -INT -- "-$lab"
	wait "$lab" || status=$?
	expect_eq "$status" 130
	for child in $children; do
		[[ ! -d /proc/$child ]]
	done
}

gives_a_shell() {
	local status=0

	mkfifo keys
	script -qec "${LAB[*]@Q}" /dev/null <keys >"$TMP/output" &
	exec 3>keys
	WAIT=120 wait_for grep -q 'host1' "$TMP/output"
	echo 'tty >terminal; exit 5' >&3
	wait $! || status=$?
	expect_eq "$status" 5
	expect_eq "$(<terminal)" /dev/hvc0
}

check is_like_the_caller is_like_the_caller
check refuses_wrong_options refuses_wrong_options
in_full_set || finish
for name in runs_a_script_for_soft_roce runs_soft_roce_itself captures_one_host \
	    keeps_the_hosts_time shapes_the_link_of_two_hosts a_hang_is_examined \
	    a_kernel_warning_fails a_vm_that_does_not_start a_boot_that_the_emulator_spoils_is_repeated \
	    ctrl_c_ends_everything gives_a_shell; do
	check "$name" "$name"
done
finish
