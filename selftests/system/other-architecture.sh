#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Traffic with an x86-64 guest, in both roles, from a guest of another architecture.
# machine: pair
# set: armhf arm64-64k
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

declare -A PROGRAMS=([here]=$VERBS [peer]=$TOP/build/selftests/verbs)

mixed() {
	mix_between_builds "${PROGRAMS[${PLACE[a]}]}" "${PROGRAMS[${PLACE[b]}]}" "$@"
}

mixed_with_loss() {
	impair loss 2%
	mixed --rounds 1 --timeout 16
}

as_role() {
	find_ends
	# -c marks and checks a byte in each page, so it needs a message that fits the smaller one.
	check "$1_rc_pingpong" between ibv_rc_pingpong -c -e -n 20 -s 4093
	check "$1_ud_pingpong" between ibv_ud_pingpong -c -e -n 20 -s 1024
	check "$1_rping" between rping -V -C 20 -S 9001
	check "$1_mix" mixed --rounds 1
}

[[ $(uname -m) != "$(on-peer uname -m)" ]] || skip "the guests are alike; run 'make test-arch'"
two_hosts
as_role client
check mix_with_loss mixed_with_loss
recast b a
as_role server
finish
