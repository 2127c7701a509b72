#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs with Soft-RoCE as the server, and then as the client.
# machine: pair
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/tools.sh"

# One byte, a padded length, and one byte more than a packet holds.
odd_sizes() {
	local label=$1 path_mtu=$2 size

	for size in 1 33 $((path_mtu + 1)); do
		rc_tools "$label" "$path_mtu" "$size"
	done
	rping_tool "$label" 33
	rping_tool "$label" $((path_mtu + 1))
	ud_tool "$label" 1
	ud_tool "$label" 33
}

exchange() {
	if in_full_set; then
		every_tool "$1" 1024
		odd_sizes "$1" 1024
		other_transports "$1" 1024
		set_mtu 9000
		rc_tools "$1_mtu9000" 4096 4097
		rping_tool "$1_mtu9000" 65535
		set_mtu 1500
	else
		check "$1_rc_pingpong_1" between ibv_rc_pingpong -c -e -n 20 -s 1
		rping_tool "$1" 1025
		ud_tool "$1" 33
		check "$1_fetch_add" between ib_atomic_bw -n 100
	fi
	IPV=6 rping_tool "$1_ipv6" 65535
}

on peer modprobe -n rdma_rxe || skip "this kernel has no Soft-RoCE"
DRIVER[b]=rxe
two_hosts
exchange rxe_server
recast b a
exchange rxe_client
finish
