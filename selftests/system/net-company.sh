#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Other programs on the interface, which give IP frames a final verdict as Cilium's do.
# timeout: 300
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/lib/streams.sh"

TCX_FIRST=$BUILD/selftests/command/tcx-first

works_beside_it() {
	wait_for holds '.devices[0].ready' status "${DEV[b]}"
	connects
	on a ping -qc 1 -W 10 "${ADDR[b]}"
}

has_no_filter() {
	[[ ! $(on b tc filter show dev eth0 ingress) ]]
}

added_beside_tcx() {
	local host

	need_linux 6.6 tcx
	add_namespace a
	add_namespace b
	add_veth a eth0 b eth0
	on b "$TCX_FIRST" eth0
	for host in a b; do
		add_addresses "$host" eth0
		add_device "$host" eth0
	done
	works_beside_it
	expect_eq "$(tcroce doctor "${DEV[b]}")" "${DEV[b]}: all is well."
	tcroce reload
	works_beside_it
	expect_eq "$(tcroce doctor "${DEV[b]}")" "${DEV[b]}: all is well."
}

# The second time, it gets in front of our own tcx programs.
tcx_comes_later() {
	need_linux 6.6 tcx
	two_hosts
	start_stream
	for _ in 1 2; do
		on b "$TCX_FIRST" eth0
		wait_for has_no_filter
		stream_advances
		stream_advances
	done
	stop_stream
	works_beside_it
	# The port is down until ours are in front again, and the doctor may tell of that.
	tcroce doctor --json "${DEV[b]}" >"$TMP/json" || true
	expect_match "$(jq -c '[.devices[0].problems[].reason] | unique' "$TMP/json")" \
		'^\[("port_down")?]$'
}

a_filter_that_hides_roce_is_noticed() {
	two_hosts
	gid_index b
	on b tc filter add dev eth0 ingress prio 1 protocol ip u32 match ip dport 4791 0xffff \
		action pass
	wait_for holds '.devices[0].port == "DOWN"' status "${DEV[b]}"
	refuses 'shadowed by a u32 filter at priority 1' tcroce doctor "${DEV[b]}"
	on b tc filter del dev eth0 ingress prio 1
	wait_for holds '.devices[0].ready' status "${DEV[b]}"
}

unload_leaves_nothing() {
	need_linux 6.6 tcx
	two_hosts
	on b "$TCX_FIRST" eth0
	wait_for has_no_filter
	tcroce unload
	nothing_is_loaded
	bpftool prog show name takes_ip
}

for name in added_beside_tcx tcx_comes_later a_filter_that_hides_roce_is_noticed \
	    unload_leaves_nothing; do
	check "$name" "$name"
done
finish
