#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# RNBD over two paths, each with its own device at both ends.
# machine: pair
# set: full
# timeout: 1200
# packages: fio
# prepare: selftests/workloads/fetch rnbd
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/storage.sh"

BLOCKS=(--bssplit=512/20:1k/16:2k/9:4k/12:8k/19:16k/10:32k/8:64k/4 --iodepth=128
	--iodepth_batch_submit=128)
PATHS=/sys/class/rtrs-client/storage/paths

# add_port HOST PLACE IFACE ADDRESS: the guests have one cable, which macvlan divides.
add_port() {
	PLACE[$1]=$2 ADDR[$1]=$4
	ip_on "$1" "link add $3 link eth0 up type macvlan" "address add $4/24 dev $3"
	defer ip_on "$1" "link del $3"
	on "$1" sysctl -qw net.ipv4.conf.all.arp_ignore=1
	defer on "$1" sysctl -qw net.ipv4.conf.all.arp_ignore=0
	add_device "$1" "$3"
	gid_index "$1" >/dev/null
}

attach_by_both_paths() {
	attach_rnbd
	follow a rnbd "Add a path" "CLIENT=${ADDR[c]}" "SERVER=${ADDR[d]}"
}

# impair PERCENT HOST...
impair() {
	local host

	for host in "${@:2}"; do
		netem "$host" loss "$1%"
	done
}

# a_minute_of_mixed_io [LOSS]
a_minute_of_mixed_io() {
	local path reads writes

	attach_by_both_paths
	[[ ! ${1-} ]] || impair "$1" a b c d
	"${FIO[@]}" "--filename=/dev/$NAME" "${BLOCKS[@]}" --rw=randrw:2 \
		--random_distribution=zipf:1.2 --time_based --runtime=60
	verify_disk "${BLOCKS[@]}"
	expect_no_transport_error
	for path in "$PATHS"/*; do
		expect_eq "$(<"$path/stats/reconnects")" "0 0" "reconnections of ${path##*/}"
		read -r reads _ writes _ <"$path/stats/rdma"
		((reads && writes)) || fail "${path##*/} was not used"
	done
}

# path_returns CUT RESTORE: each is a command line for host c, the client's end of the second path.
path_returns() {
	local path=$PATHS/ip:${ADDR[c]}@ip:${ADDR[d]} writes

	attach_by_both_paths
	start_load
	defer sh -c "$2"
	sh -c "$1"
	WAIT=120 wait_for grep -qx disconnected "$path/state"
	await_progress
	sh -c "$2"
	WAIT=180 wait_for grep -qx connected "$path/state"
	echo 1 >"$path/stats/reset_all"
	finish_load
	read -r _ _ writes _ <"$path/stats/rdma"
	((writes)) || fail "the path that returned is not used"
}

add_port a here path1 10.77.1.1
add_port b peer path1 10.77.1.2
add_port c here path2 10.77.2.1
add_port d peer path2 10.77.2.2
check mixed_io a_minute_of_mixed_io
check mixed_io_with_1_percent_loss a_minute_of_mixed_io 1
check path_returns_after_link_down path_returns "ip link set path2 down" "ip link set path2 up"
check path_returns_after_total_loss path_returns "tc qdisc add dev path2 root netem loss 100%" \
	"tc qdisc del dev path2 root"
finish
