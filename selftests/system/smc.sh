#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sockets over SMC-R, which falls back to TCP without a word.
# machine: pair
# set: full
# timeout: 200
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/howto.sh"

carries_the_data() {
	local echo=("$TOP/selftests/workloads/smc-echo")

	client_server 7001 "${echo[@]}" serve "${ADDR[b]}" 7001 -- "${echo[@]}" call "${ADDR[b]}" 7001
	(($(counter b rx_bytes) > 1000000)) || fail "the data went by TCP"
}

modprobe -q smc || skip "this kernel has no SMC"
on peer modprobe smc
allow_dmesg 'smc: '
two_hosts
await_gids
check carries_the_data carries_the_data
finish
