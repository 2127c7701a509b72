#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Verified traffic in wide and bundled packets, through the model of a NIC.
# timeout: 900
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"
. "$TOP/selftests/nic/nic.sh"

# sends_full_frames COMMAND...
sends_full_frames() {
	rise a full_packets "$@"
	((RISE > 200)) || fail "only $RISE packets were wide or bundled"
}

in_use() {
	ROUNDS=${ROUNDS:-6} sends_full_frames verified_traffic "$@"
	expect_eq "$(offloads a full_frames) $(offloads b full_frames)" "in_use in_use"
}

# without_segmentation COMMAND...
without_segmentation() {
	offload tx-udp-segmentation off
	defer offload tx-udp-segmentation on
	"$@"
}

over_ipv6_with_jumbo_frames() {
	set_mtu 9000
	defer set_mtu 1500
	# A QP tries them once it has sent 256 packets, and here it takes longer to send so many.
	IPV=6 ROUNDS=24 in_use
}

# recovers COMMAND...: on a link whose faults are rare enough for QPs to return to full frames.
recovers() {
	local before

	before=$(counter b out_of_seq_request)
	sends_full_frames "$@"
	(($(counter b out_of_seq_request) > before)) || fail "no packet came out of order"
}

with_loss() {
	know_neighbours
	model loss_ppm 1500
	ROUNDS=10 recovers verified_traffic --timeout 16
}

with_reordering() {
	model reorder_ppm 1500
	ROUNDS=10 recovers verified_traffic
}

# herd OP SETTING...
herd() {
	start_herd a b "$@" timeout=18 warmup_ms=500 interval_ms="${HERD_MS:-1500}"
	release_herds
	finish_herds
	expect_survival
}

small_packets_are_bundled() {
	rise a sent_pkts witnessed between ib_write_bw -s 64 -n 32000 --post_list 32 --cq-mod 32 -u 20
	(($(<"$NIC/good_frames") < RISE / 2)) || fail "$RISE packets took $(<"$NIC/good_frames") frames"
}

a_thousand_qps_with_loss() {
	know_neighbours
	model loss_ppm 1000
	HERD_MS=30000 recovers herd write qps=1000 size="$1" depth=4
}

has_risen() {
	(($(counter a "$1") > $2))
}

# goes_on OP COMMAND...: the command runs in the middle of long, wide messages. Sets RISE to the
# wide or bundled packets of a later stretch of the traffic.
goes_on() {
	local full

	full=$(counter a full_packets)
	start_herd a b "$1" qps=2 size=1048576 timeout=18 warmup_ms=0 interval_ms=600000
	release_herds
	wait_for has_risen full_packets $((full + 2000))
	"${@:2}"
	# More than a window of packets, each way.
	wait_for has_risen "${PROGRESS:=sent_pkts}" $(($(counter a "$PROGRESS") + 8000))
	rise a full_packets wait_for has_risen "$PROGRESS" $(($(counter a "$PROGRESS") + 8000))
	expect_eq "$(tcroce stats --json | jq -c '[.devices[].qps[] | select(.type == "RC").state]')" \
		'["RTS","RTS","RTS","RTS"]'
	kill -0 "${HERDS[0]}"
}

goes_on_in_standard_packets() {
	goes_on "$@"
	expect_eq "$RISE" 0 "wide or bundled packets"
}

# A sender knows its own link's MTU, and only makes its wide packets shorter.
the_link_shrinks() {
	defer set_mtu 1500
	goes_on write set_mtu 1200
	((RISE > 0))
}

the_path_shrinks() {
	[[ $1 != read ]] || PROGRESS=rcvd_pkts
	goes_on_in_standard_packets "$1" model cable_mtu 1200
}

set_at() {
	tcroce set "${DEV[$1]}" "$2" "$3"
	defer tcroce set "${DEV[$1]}" "$2" "$4"
	expect_eq "$(offloads "$1" full_frames)" off
}

add_idle_fault_rule() {
	tcroce fault drop "${DEV[b]}" --opcode uc_write_only
	defer tcroce fault clear
}

begin_trace() {
	spawn a tcroce trace "${DEV[a]}" >/dev/null
	defer end_trace $!
}

end_trace() {
	kill "$1"
	wait "$1"
}

across_nics
check in_use in_use
check without_segmentation without_segmentation in_use
check over_ipv6_with_jumbo_frames over_ipv6_with_jumbo_frames
check small_packets_are_bundled small_packets_are_bundled
check with_loss with_loss
check with_reordering with_reordering
check the_path_shrinks_under_writes the_path_shrinks write
check the_path_shrinks_under_reads without_segmentation the_path_shrinks read
check the_receiver_turns_them_off goes_on_in_standard_packets send set_at b full-frames off on
check strict_mode_turns_them_off goes_on_in_standard_packets write set_at a strict on off
check recovery_off_turns_them_off goes_on_in_standard_packets write set_at b recovery off on
if in_full_set; then
	check a_fault_rule_turns_them_off goes_on_in_standard_packets write add_idle_fault_rule
	check a_trace_turns_them_off goes_on_in_standard_packets write begin_trace
	check on_demand_memory in_use --odp
	check with_loss_and_no_segmentation without_segmentation with_loss
	check with_reordering_and_no_segmentation without_segmentation with_reordering
	check the_link_shrinks the_link_shrinks
	check a_thousand_qps_with_small_messages a_thousand_qps_with_loss 64
	check a_thousand_qps_with_long_messages a_thousand_qps_with_loss 65536
fi
finish
