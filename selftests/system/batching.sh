#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The heuristics that let messages share frames, on a clock that the host's load does not move.
# machine: counted
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"
. "$TOP/selftests/lib/herds.sh"

frames_sent() {
	on "$1" cat "/sys/class/net/${IFACE[$1]}/statistics/tx_packets"
}

# Verified, over 64 QPs with one CQ. Both ends send few frames, and all in order.
writes_of_many_qps_share_frames() {
	local host
	local -A frames packets

	for host in a b; do
		frames[$host]=$(frames_sent "$host") packets[$host]=$(counter "$host" sent_pkts)
	done
	start_herd a b write qps=64 size=64 depth=1 warmup_ms=50 interval_ms=100
	release_herds
	finish_herds
	expect_survival
	for host in a b; do
		frames[$host]=$(($(frames_sent "$host") - frames[$host]))
		packets[$host]=$(($(counter "$host" sent_pkts) - packets[$host]))
		((frames[$host] < packets[$host] / 4)) ||
			fail "$host sent ${packets[$host]} packets in ${frames[$host]} frames"
	done
	expect_eq "$(counter b out_of_seq_request)" 0 "packets out of order"
}

# by_qp HOST KEY COUNTER
by_qp() {
	tcroce stats --json "${DEV[$1]}" |
		jq -c "[.devices[0].qps[] | select(.type == \"RC\") | [.$2, .counters.$3]] | sort"
}

sent_is_received() {
	[[ $(by_qp a qpn tx_packets) == "$(by_qp b peer_qpn rx_packets)" ]]
}

has_sent_more_than() {
	(($(counter a sent_pkts) > $1))
}

each_qp_counts_its_own_packets() {
	local sent

	sent=$(counter a sent_pkts)
	start_herd a b write qps=16 size=64 depth=1 warmup_ms=0 interval_ms=60000
	release_herds
	wait_for has_sent_more_than $((sent + 5000))
	kill -STOP "${HERDS[0]}"
	defer kill -CONT "${HERDS[0]}"
	expect_eq "$(by_qp a qpn tx_packets | jq length)" 16
	WAIT=2 wait_for sent_is_received
}

two_hosts
find_ends
tap cases 'batching/*'
check writes_of_many_qps_share_frames writes_of_many_qps_share_frames
check each_qp_counts_its_own_packets each_qp_counts_its_own_packets
finish
