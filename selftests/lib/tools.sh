# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# The stock programs of rdma-core and perftest as cases, for any two hosts.

# Messages of one size, by each RC operation.
rc_tools() {
	local label=$1 path_mtu=$2 size=$3 verb

	check "${label}_rc_pingpong_$size" between ibv_rc_pingpong -c -e -n 20 -m "$path_mtu" -s "$size"
	for verb in send write read; do
		check "${label}_${verb}_bw_$size" between "ib_${verb}_bw" -n 50 -s "$size"
	done
}

# rping verifies every byte that it sends, READs and WRITEs. It takes 33 bytes, but not 1.
rping_tool() {
	check "$1_rping_$2" between rping -V -C 20 -S "$2"
}

ud_tool() {
	check "$1_ud_pingpong_$2" between ibv_ud_pingpong -c -e -n 20 -s "$2"
}

other_transports() {
	local label=$1 path_mtu=$2
	local pingpong=(-c -e -n 40 -m "$path_mtu" -s $((path_mtu + 1)))

	check "${label}_uc_pingpong" between ibv_uc_pingpong "${pingpong[@]}"
	check "${label}_srq_pingpong" between ibv_srq_pingpong -q 4 "${pingpong[@]}"
	check "${label}_fetch_add" between ib_atomic_bw -n 100 -A FETCH_AND_ADD
	check "${label}_compare_swap" between ib_atomic_bw -n 100 -A CMP_AND_SWAP
}

polling_tools() {
	local verb

	check "$1_rc_pingpong_polling" between ibv_rc_pingpong -c -n 20 -m "$2"
	in_full_set || return 0
	for verb in send write read; do
		check "$1_${verb}_lat" between "ib_${verb}_lat" -n 20
	done
}

# every_tool LABEL PATH_MTU
every_tool() {
	polling_tools "$1" "$2"
	rc_tools "$1" "$2" 65536
	rping_tool "$1" 65535
	ud_tool "$1" "$2"
}

# every_tool at link MTU 1500 and 9000; outside the full set, only rping at 9000.
at_both_mtus() {
	every_tool mtu1500 1024
	set_mtu 9000
	if in_full_set; then
		every_tool mtu9000 4096
	else
		rping_tool mtu9000 65535
	fi
}
