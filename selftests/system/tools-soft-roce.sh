#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs with Soft-RoCE as the server, and then as the client.
# machine: pair
# timeout: 900
# packages: tcpdump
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

# A header version other than 0, or one of tcroce's own opcodes for a QP other than 0.
NOT_STANDARD='udp port 4791 and (udp[9] & 15 != 0 or (udp[8] >= 0xc0 and udp[12:4] & 0xffffff != 0))'

# Each QP sends several times as many packets as come before a trial. At the end, a datagram of 21
# bytes matches the filter on purpose. It has to be the first that does.
only_standard_packets() {
	local tcpdump

	spawn a tcpdump -Z root --immediate-mode -c 1 -qni "${IFACE[a]}" "$NOT_STANDARD" &>"$TMP/seen"
	tcpdump=$!
	wait_for grep -q listening "$TMP/seen"
	between ib_write_bw -s 16384 -n 100
	between ib_write_bw -s 64 -q 4 -n 600
	on b bash -c "printf 111111111111111111111 >/dev/udp/${ADDR[a]}/4791"
	wait_for grep -q 'captured' "$TMP/seen"
	wait "$tcpdump"
	expect_match "$(<"$TMP/seen")" 'UDP, length 21[^0-9]'
	expect_eq "$(counter a full_packets)" 0
}

on peer modprobe -n rdma_rxe || skip "this kernel has no Soft-RoCE"
DRIVER[b]=rxe
two_hosts
exchange rxe_server
check only_standard_packets only_standard_packets
recast b a
exchange rxe_client
finish
