#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A kernel booted without IPv6.
# set: full
# append: ipv6.disable=1
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/streams.sh"

ipv4_works() {
	not test -d /proc/sys/net/ipv6
	"$1"
	connects
	between ibv_ud_pingpong -c -e -n 5 -s 100
}

check across_veth ipv4_works two_hosts
check on_one_device ipv4_works one_host
finish
