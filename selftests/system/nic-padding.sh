#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A padded frame that overtakes others in GRO causes no NAK, even with recovery off.
# The responder waits only half a millisecond for the overtaken frames. An emulated guest can take
# longer than that, so this file runs on the clock that counts instructions.
# machine: counted
# timeout: 600
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/nic/nic.sh"

overtaking_causes_no_nak() {
	local early

	find_ends
	set_both recovery off on
	early=$(counter b out_of_seq_request)
	rise a rcvd_seq_err inner_cases 'data/empty_rc*'
	expect_eq "$RISE" 0 NAKs
	(($(counter b out_of_seq_request) > early)) || fail "no frame overtook another"
}

across_nics rx_buffer=1022
check overtaking_causes_no_nak overtaking_causes_no_nak
finish
