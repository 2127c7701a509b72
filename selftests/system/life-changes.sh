#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The interface changes under traffic.
# timeout: 400
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/streams.sh"

port_has() {
	on a ibv_devinfo -d "${DEV[a]}" | grep -qE "$1"
}

port_is_active() {
	port_has 'state:\s+PORT_ACTIVE'
}

watch_events() {
	spawn a ibv_asyncwatch -d "${DEV[a]}" >"$TMP/events"
	wait_for grep -q 'async event FD' "$TMP/events"
}

port_events_are() {
	[[ $(grep -o 'PORT_[A-Z]*' "$TMP/events" | xargs) == "$*" ]]
}

link_flaps() {
	two_hosts
	watch_events
	start_stream

	ip_on a "link set eth0 down"
	wait_for grep -q PORT_ERR "$TMP/events"
	ip_on a "link set eth0 up"
	wait_for grep -q PORT_ACTIVE "$TMP/events"
	stream_advances
	stop_stream
	connects
	port_events_are PORT_ERR PORT_ACTIVE
}

# Newer cores report the link's state by themselves, unless the driver takes that over.
link_flaps_without_programs() {
	two_hosts
	wait_for port_is_active
	watch_events
	on a tc qdisc del dev eth0 clsact
	wait_for port_events_are PORT_ERR

	ip_on b "link set eth0 down" "link set eth0 up"
	ip_on a "link set eth0 down" "link set eth0 up"
	wait_for on a grep -qx up /sys/class/net/eth0/operstate
	not port_is_active
	port_events_are PORT_ERR
	on a tcroce add eth0
	wait_for port_events_are PORT_ERR PORT_ACTIVE
}

mtu_grows() {
	two_hosts
	start_stream
	set_mtu 9000
	wait_for port_has 'active_mtu:\s+4096'
	stream_advances
}

mtu_shrinks_below_the_path() {
	two_hosts 9000
	start_doomed_stream -e -m 4096
	set_mtu 1500
	stream_fails
	wait_for port_has 'active_mtu:\s+1024'
	stop_stream
	connects
}

mac_changes() {
	two_hosts
	start_doomed_stream -e
	ip_on a "link set eth0 address 02:00:00:00:00:aa"
	wait_for has_sent $(($(packets_sent) + 2000))
	not grep 'Failed status' "$TMP/client.log" "$TMP/server.log"
	gid_index a fe80::ff:fe00:aa
	stop_stream
	connects
}

# The host that changes sends nothing of its own, so only an announcement can tell its peer.
mac_changes_at_a_silent_host() {
	two_hosts
	start_between ib_write_bw -D 1000 -s 16384
	wait_for has_sent $(($(packets_sent) + 200))
	ip_on b "link set eth0 address 02:00:00:00:00:bb"
	wait_for has_sent $(($(packets_sent) + 2000))
	kill -0 "$CLIENT_PID"
	stop_stream
}

address_changes() {
	two_hosts
	start_doomed_stream -e
	ip_on a "address del ${ADDR[a]}/24 dev eth0" "address add 10.77.0.3/24 dev eth0"
	stream_fails
	wait_for not on a find_gid "${DEV[a]}" "${ADDR[a]}"
	stop_stream
	ADDR[a]=10.77.0.3
	connects
}

interface_is_renamed() {
	need_linux 6.2 "renaming an interface that is up"
	two_hosts
	start_stream
	ip_on a "link set eth0 name wire0"
	expect_match "$(on a rdma link show "${DEV[a]}/1")" 'state ACTIVE .* netdev wire0'
	stream_advances
	stop_stream
	connects
}

interface_moves() {
	add_namespace c
	two_hosts
	start_doomed_stream -e
	ip_on a "link set eth0 netns c"
	stream_fails
	stop_stream
	PLACE[a]=c
	add_addresses a
	wait_for port_is_active
	connects
}

for name in link_flaps link_flaps_without_programs mtu_grows mtu_shrinks_below_the_path \
	    mac_changes mac_changes_at_a_silent_host address_changes interface_is_renamed \
	    interface_moves; do
	check "$name" "$name"
done
finish
