#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Emulation never shows a missing barrier, so spin searches a model of the rings for one.
# machine: host
# packages: spin
. "$(dirname "$0")/../lib.sh"

# search DEFINE...: the report of an exhaustive search, which stops at the first violation.
search() {
	cd "$TMP" || return
	spin "$@" -a "$TOP/selftests/model/ring.pml"
	cc -w -DSAFETY -o pan pan.c
	./pan -w16 -m100000
}

holds() {
	local report

	report=$(search "$@")
	expect_match "$report" 'errors: 0'
	expect_match "$report" 'unreached in init[[:space:]]+\(0 of'
	[[ $report != *'too small'* ]] || fail "the search was cut short: $report"
}

breaks() {
	expect_match "$(search "$@")" 'assertion violated'
}

check slots_arrive_whole holds
for barrier in PUBLISH_RELEASE PUBLISH_ACQUIRE FREE_RELEASE FREE_ACQUIRE; do
	check "needs_${barrier,,}" breaks "-DWITHOUT=$barrier"
done
check no_work_is_stranded holds -DHINT
for barrier in PRODUCER_BARRIER CONSUMER_BARRIER; do
	check "needs_${barrier,,}" breaks -DHINT "-DWITHOUT=$barrier"
done
finish
