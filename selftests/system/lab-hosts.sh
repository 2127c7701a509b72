#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The lab on other hosts: arm64, one that it does not know, and GitHub's runners.
# machine: host
# set: full
# timeout: 3000
# packages: python3-yaml qemu-system-arm
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

an_arm64_lab() {
	lab_gives 0 --kernel 6.12-arm64 --strict -- sh -ec 'uname -m; ./rping-pair "$TCROCE_ADDRESS"'
	expect_match "$(<"$TMP/output")" ^aarch64
	complains '0 errors'
}

an_unknown_host_is_told_at_once() {
	echo ID=fedora >release
	OS_RELEASE=$PWD/release lab_gives 125 -- true
	complains '^tcroce-lab: this system is neither Debian nor Ubuntu.*Containerfile'
	LAB=(setarch i686 "${LAB[@]}")
	lab_gives 125 -- true
	complains '^tcroce-lab: this machine is i686'
}

# actionlint reads an Action through a workflow that uses it.
actionlint_accepts_the_example() {
	need micromamba
	[[ -d $CACHE/actionlint ]] || micromamba create -qy -p "$CACHE/actionlint" -c conda-forge actionlint
	git init -q .
	mkdir -p .github/workflows
	cp -R "$TOP/tools/action" .
	sed -n '/^on: push/,/^```/p' "$TOP/docs/howto/lab.md" | sed '$d; s|OWNER/.*|./action|' \
		>.github/workflows/rdma.yml
	"$CACHE/actionlint/bin/actionlint"
	sed -i 's/options:/choices:/' .github/workflows/rdma.yml
	refuses 'input "choices" is not defined' "$CACHE/actionlint/bin/actionlint"
}

the_action_annotates_a_mistake() {
	local status=0

	cp -R "$TOP"/selftests/{mistakes,verbs} .
	sed -i "s|\"../../bpf|\"$TOP/bpf|; s|\"../../kmod|\"$TOP/kmod|" mistakes/*.[ch]
	cc -g -D_GNU_SOURCE -DHAS_FLUSH=0 -o mistake mistakes/{main,luck}.c verbs/lib/*.c -libverbs
	defer rm -r "$CACHE/action"
	MISTAKE_ENDS=1 "$TOP/selftests/lab/run-action" "$TOP/tools/action" \
		'run=end=$TCROCE_DEVICE:$TCROCE_GID_INDEX; ./mistake changes_the_middle $end $end' >said || status=$?
	expect_eq "$status" 121
	grep -E '^::error file=verbs/lib/post.c,line=[0-9]+,title=buffer_changed::mistake on host1: .*%0ALeave' said
	grep -E '^cache tcroce-[0-9a-f]{32}$' said
}

for name in an_arm64_lab an_unknown_host_is_told_at_once actionlint_accepts_the_example \
	    the_action_annotates_a_mistake; do
	check "$name" "$name"
done
finish
