#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Interfaces without a MAC address.
# packages: jq wireguard-tools iputils-ping
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/workloads/howto.sh"
. "$TOP/selftests/lib/tunnel.sh"

# add_both OPTION...
add_both() {
	local host

	for host in a b; do
		on "$host" tcroce add wg0 --name "${DEV[$host]}" "$@"
		defer on "$host" tcroce del wg0
	done
	find_ends
}

a_native_device() {
	add_both --type tcroce
	holds '.devices[0].gids[] | select(.suggested) | .address == "10.99.0.1"' status far_a
	[[ $(</sys/class/infiniband/far_a/node_guid) != "$(</sys/class/infiniband/far_b/node_guid)" ]]
	mix --rounds 3
	inner_cases 'data/ud_*'
	netem a loss 3% delay 1ms
	mix --rounds 2
	ENDS[1]=${ENDS[0]}
	mix --rounds 1
	all_is_well
}

rdma_cm() {
	cm_takes_tunnels || skip "rdma_cm takes a tunnel from Linux 6.15 on"
	add_both
	between rping -V -C 20 -S 5000
}

names_the_kernel() {
	not cm_takes_tunnels || skip "this kernel is new enough"
	defer tcroce del wg0
	expect_match "$(tcroce add wg0 2>&1)" 'wg0 has no MAC address.*since Linux 6.15.*added'
}

an_address_that_comes_late() {
	ip_on a 'link add late type wireguard' 'link set late up'
	defer ip link del late
	tcroce add late --type tcroce
	ip address add 10.98.0.1/24 dev late
	refuses 'had none of its addresses.*add it again' tcroce doctor late
}

# In some kernels the IPv6 stack reads the socket that owns each frame, which is still the QP's.
over_ipv6() {
	ip_on a "link del wg0"
	ip_on b "link del wg0"
	ADDR=([a]=10.77.0.1 [b]=10.77.0.2)
	IPV=6 dig_tunnel
	add_both --type tcroce
	mix --rounds 2
}

PLACE[a]=here IFACE=([a]=eth0 [b]=eth0)
add_namespace b
add_veth a eth0 b eth0
add_addresses a
add_addresses b
dig_tunnel
check a_native_device a_native_device
check rdma_cm rdma_cm
check names_the_kernel names_the_kernel
check an_address_that_comes_late an_address_that_comes_late
check over_ipv6 over_ipv6
finish
