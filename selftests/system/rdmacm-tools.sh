#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The programs of rdmacm-utils, with the commands of their how-to page.
# set: full
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/howto.sh"

# start_tool NAME PORT [SETTING]...
start_tool() {
	start_recipes "$2" "$(recipe b rdmacm "$1" "${@:3}")" \
		"$(BLOCK=2 recipe a rdmacm "$1" "${@:3}")"
}

# Several of them exit with 0 whatever happened.
expect_no_complaint() {
	not grep -iE 'fail|error|mismatch' "$TMP/server.log" "$TMP/client.log"
}

# tool NAME PORT LAST_WORDS
tool() {
	start_tool "$1" "$2"
	finish_pair
	expect_no_complaint
	expect_match "$(<"$TMP/client.log")" "$3"
}

multicast() {
	local receiver

	spawn b bash -euc "$(recipe b rdmacm mckey)" >"$TMP/server.log" 2>&1
	receiver=$!
	wait_for on b grep -q 01005e010203 /proc/net/dev_mcast
	BLOCK=2 follow a rdmacm mckey >"$TMP/client.log"
	wait_for not kill -0 "$receiver"
	wait "$receiver"
	expect_no_complaint
}

connection_times() {
	start_tool cmtime 7471
	wait "$CLIENT_PID"
	expect_no_complaint
	expect_match "$(<"$TMP/client.log")" 'connect +:'
}

copy() {
	head -c 1000003 /dev/urandom >"$TMP/from"
	start_tool rcopy 7427 "FROM=$TMP/from" "TO=$TMP/to"
	wait "$CLIENT_PID"
	cmp "$TMP/from" "$TMP/to"
}

two_hosts
await_gids
check rping tool rping 7174 ''
check rdma_server tool rdma_server 7471 'end 0'
check rdma_xserver tool rdma_xserver 7471 'end 0'
check ucmatose tool ucmatose 7471 'return status 0'
check udaddy tool udaddy 7174 'return status 0'
check cmtime connection_times
check rstream tool rstream 7471 'custom +64k'
check riostream tool riostream 7471 'custom +64k'
check mckey multicast
check rcopy copy
finish
