#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What "tcroce check" makes of its command line and files, and how it runs its command.
# packages: jq
# shellcheck disable=SC2016 # an inner shell expands them
. "$(dirname "$0")/../lib.sh"

devinfo() {
	printf '%s\t%s\n' hca_id: "$1" $'\tvendor_id:' 0x8086 $'\tmax_qp_wr:' 4063 \
		$'\tdevice_cap_flags:' 0x00229000 $'\tmax_sge:' 5 $'\tatomic_cap:' 'ATOMIC_NONE (0)' \
		$'\tmax_srq:' 0 $'\t\tport:' 1 $'\t\t\tmax_msg_sz:' 0x7fffffff
}

# reported FILTER...: what a program is told under the file that the filter makes of a clean one.
reported() {
	devinfo nic0 | "$@" >"$TMP/nic"
	tcroce check --like "$TMP/nic" --vendor like -- ibv_devinfo -v 2>"$TMP/said" |
		grep -E 'vendor_id|max_(qp_wr|sge|srq|msg_sz):|atomic_cap|XRC$' | xargs
}

as_people_paste_it() {
	local clean filter

	clean=$(reported cat)
	expect_eq "$clean" "vendor_id: 0x8086 max_qp_wr: 4063 max_sge: 5 atomic_cap: ATOMIC_NONE (0) \
max_srq: 0 max_msg_sz: 0x7fffffff"
	expect_match "$(<"$TMP/said")" 'not give these limits of nic0.*inline bytes.*max_cqe'
	for filter in "sed 's/$/\r/'" expand "sed '1i [me@box:~]$ ibv_devinfo -v'" "sed 's/^/> /'" \
		"sed 's/^/node1: /'" "sed 's/\t/\xc2\xa0/g'" "sed 's/\t/\&nbsp;/g'" "sed 's/_/\\\\_/g'" \
		"tr '\n' ' '" 'iconv -t utf-16' "sed '1s/^/\xef\xbb\xbf/'" 'sed 1d' 'sed p' \
		"grep --color=always -e max -e ''" "sed 's/4063/&  # too few/'"; do
		expect_eq "$(reported sh -c "$filter")" "$clean" "$filter"
	done
}

bad_files() {
	refuses 'connectx-6, thor, thor2, e810, ionic, erdma and portable' tcroce check --like e811 true
	{ devinfo one; devinfo two; } >"$TMP/nic"
	refuses 'several devices: one, two.*--hca one' tcroce check --like "$TMP/nic" true
	refuses 'no device three.*one, two' tcroce check --like "$TMP/nic" --hca three true
	devinfo one | sed 's/4063/4,063/' >"$TMP/nic"
	refuses 'max_qp_wr is 4,063, which is not a number' tcroce check --like "$TMP/nic" true
	devinfo one | grep -v max_ >"$TMP/nic"
	refuses 'with the -v' tcroce check --like "$TMP/nic" true
	refuses 'Is a directory' tcroce check --like "$TMP" true
}

a_file_may_have_1_mib() {
	devinfo one >"$TMP/nic"
	truncate -s 1M "$TMP/nic"
	tcroce check --like "$TMP/nic" true
	echo >>"$TMP/nic"
	refuses 'larger than 1 MiB' tcroce check --like "$TMP/nic" true
	refuses 'larger than 1 MiB' tcroce check --like /dev/zero true
}

bad_options() {
	refuses 'needs a command' tcroce check --
	refuses 'no option --colour' tcroce check --colour true
	refuses 'what is to fail, and when' tcroce check --fail ibv_reg_mr true
	refuses 'cannot make ibv_regmr fail.*ibv_reg_mr' tcroce check --fail ibv_regmr:1 true
	refuses 'a number from 1' tcroce check --fail ibv_reg_mr:0 true
	refuses 'no errno EBAD' tcroce check --fail ibv_reg_mr:1:EBAD true
	refuses 'no status SUCCESS.*REM_ACCESS_ERR' tcroce check --fail completion:1:SUCCESS true
	refuses 'no event.*PORT_ERR' tcroce check --fail event:1 true
	refuses 'omit --fail' tcroce check --sweep --fail ibv_reg_mr:1 true
	refuses 'at most 64 times' tcroce check --fail=ibv_reg_mr:{1..65} true
	refuses 'one vendor' tcroce check --like portable --vendor like true
	refuses 'cannot write /nowhere/x' tcroce check --json /nowhere/x touch "$TMP/ran"
	refuses ':2: there is no reason stale' tcroce check --suppress <(printf '\nstale\n') true
	[[ ! -e $TMP/ran ]]
}

status_of() {
	tcroce check "$@" >&2 || echo $?
}

it_stands_for_its_command() {
	expect_eq "$(echo in | tcroce check cat --number)" $'     1\tin'
	expect_eq "$(status_of sh -c 'exit 7')" 7
	expect_eq "$(status_of sh -c 'kill -USR1 $$')" 138
	expect_eq "$(status_of no-such-program)" 127
	expect_eq "$(status_of --timeout 100ms sleep 1000)" 124
	expect_match "$(tcroce check --seed 5 true 2>&1)" 'seed is 5.*nothing was checked'
}

a_signal_reaches_the_command() {
	local status=0

	mkdir "$TMP/private"
	TMPDIR=$TMP/private spawn here tcroce check -- \
		sh -c 'trap "exit 9" TERM; touch "$0"; while sleep 0.1; do :; done' "$TMP/ready"
	wait_for test -e "$TMP/ready"
	kill $!
	wait $! || status=$?
	expect_eq "$status" 9
	rmdir "$TMP/private"
}

one_host
PLACE["here"]=here
for name in as_people_paste_it bad_files a_file_may_have_1_mib bad_options it_stands_for_its_command \
	a_signal_reaches_the_command; do
	check "$name" "$name"
done
finish
