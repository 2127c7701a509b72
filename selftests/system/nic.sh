#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Verified traffic through the model of a NIC, which checks the ICRC of every frame on its cable.
# timeout: 600
# packages: jq tcpdump
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/nic/nic.sh"

# watch HOST [MIX_OPTION...]: send verified traffic, and set TRAINS if a capture there shows one.
watch() {
	spawn "$1" tcpdump -lni "${IFACE[$1]}" -c 1 --immediate-mode "greater 10000 and udp port 4791
		and (src ${ADDR[a]} or src ${ADDR6[a]})" &>"$TMP/seen"
	wait_for grep -q listening "$TMP/seen"
	ROUNDS=8 verified_traffic "${@:2}"
	TRAINS=$(grep -c ' > ' "$TMP/seen") || true
}

sees_trains() {
	watch "$@"
	expect_eq "$TRAINS" 1 "trains at $1"
}

# A GRO receiver takes frames with a fixed ID for right, and must not vouch for them.
a_fixed_id_is_found_out() {
	model fixed_id 1
	watch a
	expect_eq "$TRAINS" 0
	(($(<"$NIC/bad_trials") > 0))
	expect_eq "$(counter a trials_passed) $(counter b drop_bad_icrc)" "0 0"
	expect_eq "$(offloads a segmentation)" ipv6_only
	expect_match "$(tcroce doctor)" "${DEV[b]}: all is well"
	recorded failed_trial
}

the_nic_segments_after_a_trial() {
	sees_trains a
	(($(counter a trials_passed) > 0))
	expect_eq "$(offloads a segmentation)" interface
	expect_match "$(tcroce status "${DEV[a]}")" 'CRC by [a-z].*GRO merges.*IPv4 passed [1-9]'
}

# short_trains LIMIT COMMAND...: the NIC takes no train as long as a trial.
short_trains() {
	ip_on a "link set ${IFACE[a]} gso_max_segs $1"
	defer ip_on a "link set ${IFACE[a]} gso_max_segs 65535"
	"${@:2}"
}

passes_a_trial() {
	rise a trials_passed sees_trains a
	((RISE > 0))
}

never_passes_a_trial() {
	model fixed_id 1
	rise a trials_passed watch a
	expect_eq "$RISE $TRAINS" "0 0"
	(($(<"$NIC/bad_trials") > 0))
}

gro_merges_in_a_vrf() {
	on b sysctl -q "net.ipv6.conf.${IFACE[b]}.keep_addr_on_down=1"
	ip_on b "link add red up type vrf table 7" "link set ${IFACE[b]} master red"
	defer ip_on b "link del red"
	sees_trains b
	expect_eq "$(offloads b gro)" on
}

ipv6_needs_no_trial() {
	model fixed_id 1
	IPV=6 rise a trials sees_trains a
	expect_eq "$RISE" 0
}

the_kernel_segments() {
	offload tx-udp-segmentation off
	defer offload tx-udp-segmentation on
	rise a trials verified_traffic
	expect_eq "$RISE $(offloads a segmentation)" "0 kernel"
}

# Nothing here takes a receive, as the packets behind an RNR NAK are out of sequence too.
gro_merges_and_keeps_the_order() {
	local moves

	moves=$(counter a path_moves)
	rise b out_of_seq_request sees_trains b --ops write,read,faa
	# A stalled CPU makes a QP take another source port, and GRO keeps no order between two.
	if ((RISE && $(counter a path_moves) > moves)); then
		set_both recovery off on
		rise b out_of_seq_request sees_trains b --ops write,read,faa
	fi
	expect_eq "$RISE $(offloads b gro)" "0 on"
}

without_gro() {
	offload gro off
	defer offload gro on
	verified_traffic
	expect_eq "$(offloads b gro)" off
}

with_loss() {
	know_neighbours
	model fixed_id "$1"
	model loss_ppm 20000
	rise a retransmissions verified_traffic --timeout 16
	((RISE > 0))
}

has_passed_more_than() {
	(($(counter a trials_passed) > $1))
}

# As when a bond fails over to another make of NIC.
a_change_of_nic_is_survived() {
	local passed traffic

	passed=$(counter a trials_passed)
	find_ends
	spawn here "$VERBS/mix" --rounds 0 "${ENDS[@]}"
	traffic=$!
	wait_for has_passed_more_than "$passed"
	echo 0 >"$NIC/bad_frames"
	model fixed_id 1
	wait_for grep -qvx 0 "$NIC/bad_frames"
	becomes_clean
	kill -TERM "$traffic"
	wait "$traffic"
}

# Three trials take a QP under 22,000 packets, and the mix has 16, which send unequal shares.
becomes_clean() {
	for _ in {1..100}; do
		echo 0 | tee "$NIC"/{good,bad}_frames >/dev/null
		wait_for grep -qE '[0-9]{5}' "$NIC/good_frames"
		(($(<"$NIC/bad_frames"))) || return 0
	done
	fail "ICRCs are still wrong after a million frames"
}

# The QP is at its limit of queued bytes all the time.
trials_go_behind_a_backlog() {
	on a tc qdisc add dev "${IFACE[a]}" root tbf rate 20mbit burst 128k limit 4m
	defer on a tc qdisc del dev "${IFACE[a]}" root
	rise a trials_passed between ib_write_bw -s 1048576 -n 5
	((RISE > 0))
}

padded_frames_keep_their_place() {
	find_ends
	inner_cases 'data/empty_*'
}

jumbo_frames_in_pieces() {
	set_mtu 9000
	defer set_mtu 1500
	verified_traffic
	IPV=6 verified_traffic
}

# Buffers of this size cut through headers, words and ICRCs.
across_nics rx_buffer=1022
check a_fixed_id_is_found_out a_fixed_id_is_found_out
check the_nic_segments_after_a_trial the_nic_segments_after_a_trial
check a_nic_with_64_segments short_trains 64 passes_a_trial
check a_nic_with_64_segments_and_a_fixed_id short_trains 64 never_passes_a_trial
check trials_go_behind_a_backlog trials_go_behind_a_backlog
check ipv6_needs_no_trial ipv6_needs_no_trial
check the_kernel_segments the_kernel_segments
check gro_merges_and_keeps_the_order gro_merges_and_keeps_the_order
check padded_frames_keep_their_place padded_frames_keep_their_place
check without_gro without_gro
check jumbo_frames_in_pieces jumbo_frames_in_pieces
check with_loss with_loss 0
check with_loss_and_a_fixed_id with_loss 1
check a_change_of_nic_is_survived a_change_of_nic_is_survived
if in_full_set; then
	check a_nic_with_16_segments short_trains 16 passes_a_trial
fi
check gro_merges_in_a_vrf gro_merges_in_a_vrf
finish
