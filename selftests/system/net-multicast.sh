#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# UD multicast across a bridge that forwards a group only to the ports that joined it.
# timeout: 200
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

snooping_switch() {
	local host

	add_namespace switch
	on switch sysctl -q net.ipv6.conf.default.accept_dad=0
	ip_on switch "link add br0 up type bridge mcast_snooping 1 mcast_query_response_interval 10"
	for host in a b; do
		add_namespace "$host"
		add_veth "$host" eth0 switch "to-$host"
		ip_on switch "link set to-$host master br0" \
			"link set to-$host type bridge_slave mcast_flood off"
		add_addresses "$host" eth0
		add_device "$host" eth0
	done
	ip_on switch "link set br0 type bridge mcast_querier 1"
}

switch_knows() {
	on switch bridge mdb show | grep -q "port to-b grp $1 "
}

is_member() {
	on b ip maddress show dev eth0 | grep -qwE "$1"
}

igmp() {
	local group=239.1.2.3 mac=01:00:5e:01:02:03 receiver

	find_ends
	spawn b mckey -m "$group" -b "${ADDR[b]}" -C 10 -S 200
	receiver=$!
	wait_for switch_knows "$group"
	is_member "$mac"
	on a mckey -m "$group" -b "${ADDR[a]}" -C 10 -S 200 -s
	wait_for not kill -0 "$receiver" 2>/dev/null
	wait "$receiver"
	wait_for not is_member "$group|$mac"
}

# mckey cannot be used: the kernel's rdma_cm refuses IPv6 groups on every RoCEv2 device.
mld() {
	IPV=6 find_ends
	inner_cases multicast/delivery_begins
	wait_for not is_member 'ff0e::7:1|33:33:00:07:00:01'
}

# The frames come round through ingress, from an address that is not on the list.
own_groups_pass_an_allow_list() {
	on a tcroce allow "${DEV[a]}" 192.0.2.0/24
	defer on a tcroce allow "${DEV[a]}" --any
	find_ends
	ENDS[1]=${ENDS[0]}
	inner_cases multicast/each_member_gets_one_copy
}

vlans_are_apart() {
	ip_on a "link add link eth0 name eth0.10 up type vlan id 10" \
		"address add 10.78.0.1/24 dev eth0.10"
	defer ip_on a "link del eth0.10"
	ENDS=("${DEV[a]}:$(gid_index a)" "${DEV[a]}:$(gid_index a 10.78.0.1)")
	CASE='' on a "$VERBS/cases" "${ENDS[@]}" 'vlan/*'
}

# rdma_cm tells which interface is meant.
a_group_is_joined_on_a_vlan() {
	local host

	for host in a:1 b:2; do
		ip_on "${host%:*}" "link add link eth0 name eth0.10 up type vlan id 10" \
			"address add 10.78.0.${host#*:}/24 dev eth0.10"
		defer ip_on "${host%:*}" "link del eth0.10"
	done
	ADDR=([a]=10.78.0.1 [b]=10.78.0.2)
	igmp
}

snooping_switch
check igmp igmp
check mld mld
for name in own_groups_pass_an_allow_list vlans_are_apart a_group_is_joined_on_a_vlan; do
	check "$name" "$name"
done
finish
