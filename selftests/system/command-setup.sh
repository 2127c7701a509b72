#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The three ways to make a device, its repair, and taking everything away again.
# packages: jq
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/lib/streams.sh"

port_is() {
	[[ $(rdma link show "$1/1") == *"state $2"* ]]
}

# The commands come from the manual, so that it cannot fall behind.
by_hand() {
	sed -n '/^## Loading by hand/,/^## /s/^    //p' "$TOP/docs/install.md" >"$TMP/by-hand"
	ip link add eth0 up type veth peer name eth0 netns b
	ip -n b link set eth0 up
	add_addresses a
	add_addresses b
	if programs_are_built_in; then
		tcroce add eth0		# for the next cases
		need_bpf_programs
	fi
	bash -ex "$TMP/by-hand"
	expect_eq "$(</sys/module/tcroce/parameters/helper)" /usr/sbin/tcroce
	port_is tcroce0 ACTIVE
}

# With bpffs hidden by "ip netns exec", the helper still finds the loaded programs.
rdma_link_add_alone() {
	on b rdma link add far type tcroce netdev eth0
	port_is far ACTIVE
	programs_are_built_in || expect_eq "$(bpftool prog | grep -c 'name tcroce_ingress')" 1
	connects
}

status_names_the_gids() {
	local index

	index=$(gid_index b)
	expect_match "$(tcroce status far)" "far: ready.*namespace b.*GID $index +10.77.0.2  .sugg"
	holds ".devices[0].gids[] | select(.suggested) |
	       .index == $index and .address == \"10.77.0.2\"" status far
}

settings() {
	tcroce set far segmentation none recovery off
	expect_eq "$(tcroce set far)" 'segmentation none recovery off congestion on'
	expect_eq "$(tcroce set tcroce0)" 'segmentation auto recovery on congestion on'
	tcroce set far segmentation auto recovery on
}

map_dump() {
	find_ends
	mistake none 5
	bpftool -j map dump name tcroce_qps | satisfies "
		.[].formatted.value | select(.qpn == $QP_A) | . + .counters + .drops |
		.state == \"QPS_RTS\" and .peer_qpn == $QP_B and .requester.next_psn == 1005 and
		.responder.epsn == 1000 and .tx_packets >= 5 and .tx_bytes >= 5 * 64 and
		.rx_packets >= 5 and .rx_bytes > 0 and .acks_received >= 5 and
		.naks_received == 0 and .duplicates == 0 and .retransmissions >= 0 and .bad_icrc == 0"
	expect_match "$(bpftool map dump name tcroce_qps)" '"peer": "10.77.0.2"'
}

filter_removed() {
	find_ends
	tc filter del dev eth0 "$1"
	wait_for port_is tcroce0 DOWN
	holds ".devices[0] | .ready == false and .$1 == false" status tcroce0
	# b's WRITE is sent again, and never gets through to a's QP.
	: >"$TMP/qps"
	spawn here "$MISTAKE" none "${ENDS[1]}" "${ENDS[0]}" >>"$TMP/qps"
	wait_for holds "any(.devices[0].qps[]; .pid == $! and .counters.retransmissions > 1)" \
		stats far
	holds "[.devices[0].qps[] | select(.pid == $!) | .counters.rx_packets] == [0]" stats tcroce0
	[[ ! -s $TMP/qps ]]
	stop $!

	expect_eq "$(tcroce add eth0)" 'tcroce0: repaired on eth0'
	port_is tcroce0 ACTIVE
	connects
}

del_leaves_other_filters() {
	add_veth a one a two
	expect_eq "$(tcroce add one)" 'tcroce1: added on one'
	tcroce add two --name named
	tc filter add dev one egress prio 9000 matchall action continue
	tcroce del tcroce1
	tc filter del dev two ingress
	tc filter del dev two egress
	tcroce del two
	expect_eq "$(tc filter show dev one ingress)" ""
	not grep tcroce < <(tc filter show dev one egress)
	expect_match "$(tc filter show dev one egress)" matchall
	nothing_of_ours_on a two
	holds '[.devices[].name] | sort == ["far", "tcroce0"]' status
}

# Filters also hide where a device was deleted, and in a namespace that has no name.
unload_leaves_nothing() {
	local nameless

	spawn here unshare --net sleep infinity
	nameless=(nsenter --target $! --net)
	wait_for not test /proc/$!/ns/net -ef /proc/self/ns/net
	"${nameless[@]}" ip link add lonely up type dummy
	"${nameless[@]}" tcroce add lonely --name lonely
	rdma link del lonely
	tcroce unload
	nothing_is_loaded
	nothing_of_ours_on a eth0
	nothing_of_ours_on b eth0
	expect_eq "$("${nameless[@]}" tc qdisc show dev lonely ingress)" ""
}

adds_at_once() {
	local first

	tcroce add eth0 &
	first=$!
	on b tcroce add eth0
	wait "$first"
	holds '[.devices[].ready] == [true, true]' status
	expect_eq "$(bpftool map | grep -c 'name tcroce_qps')" 1
	refuses 'not permitted' bpftool map delete name tcroce_qps key 1 0 0 1
}

PLACE[a]=here IFACE=([a]=eth0 [b]=eth0) DEV=([a]=tcroce0 [b]=far)
add_namespace b
modprobe rdma_ucm
# The cases build on each other.
CASE='' check by_hand by_hand
CASE='' check rdma_link_add_alone rdma_link_add_alone
check status_names_the_gids status_names_the_gids
check settings settings
check map_dump map_dump
check ingress_filter_removed filter_removed ingress
check egress_filter_removed filter_removed egress
check del_leaves_other_filters del_leaves_other_filters
CASE='' check unload_leaves_nothing unload_leaves_nothing
in_full_set && check adds_at_once adds_at_once
finish
