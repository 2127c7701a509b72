#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The doctor on programs that hang or crawl (mistakes/waiting.c), and on their corrected twins.
# packages: jq
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

# diagnosed KIND REASONS REGEX
diagnosed() {
	renew_devices
	mistake "$1" 0
	all_is_well
	stop "$MISTAKE_PID"
	renew_devices
	mistake "$1" 1
	finds "${@:2}"
}

times_out_slowly() {
	renew_devices
	tcroce set "${DEV[a]}" recovery off
	mistake times_out_slowly
	all_is_well
	tcroce fault drop "${DEV[b]}" --probability 5%
	defer tcroce fault clear
	finds slow_timeouts 'timeout of 15 is 134217 us'
}

_all_are_named() {
	ask_doctor
	satisfies "[.devices[].problems[] | select(.reason == \"no_receive_yet\").qpn] | unique | length == $1" \
		<"$TMP/json"
}

many_lack_receives() {
	renew_devices
	mistake many_lack_receives 0
	all_is_well
	mistake many_lack_receives 5
	WAIT=15 wait_for _all_are_named 5
}

a_thousand_lack_receives() {
	renew_devices
	mistake many_lack_receives 1000
	finds no_receive_yet,peer_has_no_receive
}

# Host b gets a second interface in the subnet, and its first one answers ARP for both.
the_wrong_nic_answers_arp() {
	local far

	renew_devices
	add_veth b eth1 b spare1
	on b ip address add 10.77.0.3/24 dev eth1 noprefixroute
	on b tcroce add eth1 --name second
	defer tcroce del second
	far=second:$(wait_for find_gid second 10.77.0.3)
	ENDS=("${ENDS[0]}" "$far")
	mistake tries_to_write
	finds misdirected,never_answered 'for 10.77.0.3 arrive on this interface.*arp_ignore=1'
	holds '.devices[0].counters.other_address > 0' stats "${DEV[b]}"
}

two_verbs_run_out_of_mappings() {
	renew_devices
	defer sysctl -w "vm.max_map_count=$(sysctl -n vm.max_map_count)"
	sysctl -w vm.max_map_count=2000
	mistake runs_out_of_mappings
	finds too_many_mappings 'ibv_create_qp: .* 2000 mappings.*ibv_create_cq: '
}

runs_out_of_memory() {
	renew_devices
	MISTAKE_ENDS=1 prlimit --as=100000000 "$MISTAKE" runs_out_of_memory "${ENDS[@]}"
	finds no_memory 'ulimit -v'
}

a_busy_pd_at_exit_is_a_note() {
	renew_devices
	mistake frees_busy_pd
	finds in_use
	stop "$MISTAKE_PID"
	all_is_well
	recorded in_use
}

since_leaves_out_earlier_tests() {
	local between

	renew_devices
	MISTAKE_ENDS=1 "$MISTAKE" reaches_rtr_late "${ENDS[@]}"
	between=$(date +@%s.%N)
	refuses 'never answered' tcroce doctor --since 1h
	tcroce doctor --since "$between"
	tcroce doctor --since '1 s'
	refuses 'in the past' tcroce doctor --since @99999999999
	refuses 'its unit' tcroce doctor --since 5
}

a_list_of_inline_data() {
	local host

	for host in a b; do
		tcroce del "${DEV[$host]}"
		on "$host" tcroce add "${IFACE[$host]}" --name "${DEV[$host]}" --type rxe
	done
	find_ends
	mistake inlines_a_list
	! tcroce doctor || skip "this rdma-core keeps the length of a list"
	finds inline_list_lost ibv_wr_set_inline_data_list
}

near_and_far
check arms_too_late diagnosed arms_too_late armed_too_late 'poll the CQ until it is empty'
check never_arms diagnosed never_arms never_armed 'Call ibv_req_notify_cq'
check leaves_rnr_timer_at_0 diagnosed leaves_rnr_timer_at_0 slow_peer,slow_rnr 'min_rnr_timer of 0.*655360 us'
check reaches_rtr_late diagnosed reaches_rtr_late never_answered,ready_too_late 'still in INIT'
for name in times_out_slowly many_lack_receives a_thousand_lack_receives the_wrong_nic_answers_arp \
	two_verbs_run_out_of_mappings runs_out_of_memory a_busy_pd_at_exit_is_a_note \
	since_leaves_out_earlier_tests a_list_of_inline_data; do
	check "$name" "$name"
done
finish
