#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Repetition leaves nothing behind.
# set: full
# timeout: 1500
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/streams.sh"
. "$TOP/selftests/lib/leaks.sh"

round() {
	modprobe tcroce
	on a tcroce add eth0 --name "${DEV[a]}"
	on b tcroce add eth0 --name "${DEV[b]}"
	connects
	tcroce unload
	not test -d /sys/module/tcroce
}

loads() {
	local before i

	two_hosts
	tcroce unload
	round
	before=$(kernel_kib)
	for ((i = 0; i < $1; i++)); do
		round >/dev/null
	done
	expect_eq "$(rdma resource show)" ""
	memory_returns_to "$before" 2048
}

# cmtime counts a failed connection and goes on.
connect_250() {
	on a cmtime -s "${ADDR[b]}" -c 250 -t 20000 >"$TMP/cmtime.log" 2>&1
	not grep -iE 'error|fail' "$TMP/cmtime.log"
	grep -q '^connect  *:' "$TMP/cmtime.log"
}

# with_cm_server BATCHES
with_cm_server() {
	local server i

	spawn b cmtime -b "${ADDR[b]}"
	server=$!
	wait_listening b 7471
	for ((i = 0; i < $1; i++)); do
		connect_250
	done
	stop "$server"
}

connections() {
	local held before

	two_hosts
	gid_index a
	gid_index b
	held=$(resources)
	with_cm_server 2
	wait_for resources_are "$held"
	before=$(kernel_kib)
	with_cm_server $(($1 / 250))
	wait_for resources_are "$held"
	memory_returns_to "$before" 1024
}

check loads loads "${TCROCE_LOADS:-100}"
check connections connections "${TCROCE_CONNECTIONS:-10000}"
finish
