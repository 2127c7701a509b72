#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The programs built into the module. On a newer kernel than 6.1: TCROCE_BUILTIN=y selftests/run builtin
# set: armhf
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

status_names_the_data_path() {
	expect_match "$(on a tcroce status "${DEV[a]}")" 'data path +built into the module, because [a-z]'
	expect_match "$(on a tcroce status --json)" '"data_path": ?"builtin", ?"data_path_reason": ?"[a-z]'
}

stats_count() {
	local stats

	stats=$(on a tcroce stats "${DEV[a]}" --json)
	expect_match "$stats" '"tx_packets": ?[1-9]'
	expect_match "$stats" '"rx_packets": ?[1-9]'
}

faults_are_injected() {
	tcroce fault drop "${DEV[a]}" --direction tx --opcode RC_SEND_ONLY --nth 3
	defer tcroce fault clear
	between rping -V -C 5
	expect_match "$(on a tcroce stats "${DEV[a]}" --json)" '"retransmissions": ?[1-9]'
}

has_traced() {
	between ibv_rc_pingpong -e -n 2 -s 1
	grep -q SEND_ONLY "$TMP/trace.log"
}

trace_shows_packets() {
	spawn a tcroce trace "${DEV[a]}" >"$TMP/trace.log"
	wait_for has_traced
}

port_is() {
	[[ $(on a rdma link show "${DEV[a]}/1") == *"state $1"* ]]
}

filter_is_missed_and_repaired() {
	on a tc filter del dev "${IFACE[a]}" ingress
	wait_for port_is DOWN
	on a tcroce add "${IFACE[a]}"
	wait_for port_is ACTIVE
	between rping -V -C 5
}

two_hosts
find_ends
check mix mix --rounds 1
tap cases 'multicast/*'
check status_names_the_data_path status_names_the_data_path
check stats_count stats_count
check faults_are_injected faults_are_injected
check trace_shows_packets trace_shows_packets
check filter_is_missed_and_repaired filter_is_missed_and_repaired
check reload_is_refused refuses 'built into' tcroce reload
finish
