#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One of two routes dies under 100 QPs, or a gateway is replaced.
# machine: counted
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"
. "$TOP/selftests/lib/routes.sh"

# survives OP MOVERS ROUTER...: about half of the QPs of each host in MOVERS have to move.
survives() {
	local host

	two_routes "${CARRIER-}"
	lose_route "$1" 2000 "${@:3}"
	expect_survival
	for host in $2; do
		expect_match "$(tcroce stats "${DEV[$host]}")" 'path_moves [1-9][0-9]'
	done
}

over_vxlan() {
	CARRIER=vxlan survives write "a b" near far
}

# replace_gateways QPS: under traffic, each host's gateway gets another MAC address and announces it.
replace_gateways() {
	on near sysctl -q net.ipv4.conf.all.arp_notify=1
	on far sysctl -q net.ipv4.conf.all.arp_notify=1
	traffic_flows write 2000 "$1"
	ip_on near "link set to_a address 02:00:00:00:77:01"
	ip_on far "link set eth0 address 02:00:00:00:77:02"
	finish_herds
	expect_survival
}

gateways_fail_over() {
	two_routes
	replace_gateways 100
}

# Without recovery the QPs share no window, and an overflowing queue would kill some by itself.
# So the queue holds all that they send. One timeout finds each of the two new gateways.
gateways_fail_over_without_recovery() {
	two_routes
	on a tc qdisc replace dev eth0 root tbf rate 40mbit burst 3k limit 200k
	tcroce set "${DEV[a]}" recovery off
	tcroce set "${DEV[b]}" recovery off
	replace_gateways 20
	(($(counter a timeouts) <= 2 * 20)) || fail "20 QPs took $(counter a timeouts) timeouts"
}

as_hardware() {
	two_routes
	tcroce set "${DEV[a]}" recovery off
	lose_route write 2000 near
	((LOST > 20 && LOST < 80))
	expect_eq "$(counter a path_moves)" 0
}

# The routers refuse wide packets with an ICMP error. They have room for standard ones.
narrow_routes_are_no_fault() {
	local n

	two_routes
	# A QP that loses packets tries no wide ones.
	on a tc qdisc replace dev eth0 root tbf rate 10mbit burst 3k limit 200k
	for n in 0 1; do
		ip_on near "link set route$n mtu 1200"
		ip_on far "link set route$n mtu 1200"
	done
	start_herd a b write qps=2 size=2048 warmup_ms=1000 interval_ms=1000
	release_herds
	finish_herds
	expect_survival
	expect_match "$(on a nstat -az IcmpInDestUnreachs)" 'IcmpInDestUnreachs +[1-9]'
	not grep path_mtu <(tcroce doctor --json)
}

check write_both_ways survives write "a b" near far
check over_vxlan over_vxlan
check gateways_fail_over gateways_fail_over
check as_hardware as_hardware
check narrow_routes_are_no_fault narrow_routes_are_no_fault
if in_full_set; then
	check gateways_fail_over_without_recovery gateways_fail_over_without_recovery
	check read_both_ways survives read "a b" near far
	check requests_only survives send a near
	check acks_only survives send b far
fi
finish
