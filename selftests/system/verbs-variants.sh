#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The verbs on one device, over IPv6 with jumbo frames, and with on-demand paging switched off.
# set: full
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

on_one_device() {
	one_host
	find_ends
	mix --seed 2
	inner_cases {data,errors,multicast,xrc}'/*'
}

over_ipv6() {
	two_hosts 9000
	IPV=6 find_ends
	mix --seed 3
	inner_cases {data,multicast,xrc}'/*'
}

without_odp() {
	tcroce unload
	modprobe tcroce odp=0
	defer tcroce unload
	one_host
	find_ends
	inner_cases 'no_odp/*'
}

check on_one_device on_one_device
check over_ipv6 over_ipv6
check without_odp without_odp
finish
