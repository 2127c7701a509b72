#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A strict device catches what a NIC would, and has nothing to say of correct programs.
# packages: jq perftest
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/mistakes/table.sh"

# An ordinary device lets this requester have more READs outstanding than the responder asked for.
ROUNDS_UP=odp/a_requester_may_round_its_read_depth_up

be_strict() {
	tcroce set "${DEV[a]}" strict on
	tcroce set "${DEV[b]}" Strict=ON
}

otherwise_they_pass() {
	local name

	renew_devices
	while read -r name _; do
		[[ $name != [a-z]* ]] || mistake "$name" 0
	done <"$TOP/selftests/mistakes/strict-table"
	all_is_well
}

strictly() {
	renew_devices
	be_strict
	"$@"
}

correct() {
	strictly "$@"
	all_is_well
}

perftest() {
	local tool

	for tool; do
		between "ib_$tool" -n 300 -s 2000
	done
}

near_and_far
BEFORE_MISTAKES=be_strict check_table strict-table
check otherwise_they_pass otherwise_they_pass
check verbs_cases correct inner_cases 'data/*'
check mix correct mix
check rping correct between rping -V -C 20
check perftest correct perftest write_bw send_bw
# These make mistakes on purpose.
in_full_set && check more_verbs_cases strictly inner_cases \
	{cq,domains,errors,memory,multicast,odp,posting,srq,states,traffic,windows,xrc}'/*' "!$ROUNDS_UP"
in_full_set && check the_read_depth_is_exact strictly refuses 'remote invalid request' \
	inner_cases "$ROUNDS_UP"
in_full_set && check more_perftest correct perftest read_bw {write,read,send}_lat
finish
