#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# allow, fault and reload change what the programs do, under traffic.
# packages: jq
# timeout: 1200
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/lib/streams.sh"

# b_has RECEIVED REASON DROPPED
b_has() {
	wait_for holds ".devices[0] | [.counters.rx_packets, .drops.$2] == [$1, $3]" stats tcroce_b
}

allow() {
	renew_devices
	tcroce allow tcroce_b 10.77.0.9/29 fd77::/64
	expect_eq "$(tcroce allow tcroce_b | sort)" $'10.77.0.8/29\nfd77::/64'
	mistake unreliable 3
	b_has 0 not_allowed 3
	IPV=6 find_ends
	mistake unreliable 2
	b_has 2 not_allowed 3

	tcroce allow tcroce_b 10.77.0.1
	mistake unreliable 1
	b_has 2 not_allowed 4
	connects
	tcroce allow tcroce_b --any
	mistake none
	expect_eq "$(bpftool -j map dump name tcroce_allow)" '[]'
}

allow_list_too_long() {
	tcroce allow tcroce_b 10.1.0.0/16
	defer tcroce allow tcroce_b --any
	refuses 'old list stays' tcroce allow tcroce_b 10.2.{0..16}.{0..255}
	expect_eq "$(tcroce allow tcroce_b)" 10.1.0.0/16
}

nth_packet() {
	renew_devices
	tcroce fault drop tcroce_b --opcode uc_write_only --nth 4
	tcroce fault drop tcroce_b --opcode RC_ACK
	tcroce fault corrupt tcroce_a --direction tx --nth 9
	mistake unreliable 10
	b_has 8 injected 1
	b_has 8 bad_icrc 1
	expect_eq "$(tcroce fault list tcroce_b)" \
		"drop tcroce_b --direction rx --opcode UC_WRITE_ONLY --nth 4  # hit 1 of 10
drop tcroce_b --direction rx --opcode RC_ACK  # hit 0 of 0"
	tcroce fault clear tcroce_b
	expect_match "$(tcroce fault list)" '^corrupt tcroce_a .* of 10$'
}

one_qp() {
	renew_devices
	mistake no_receive
	tcroce fault drop tcroce_b --qp "$QP_B"
	wait_for holds '.devices[0].qps[0].drops.injected > 0' stats --qp "$QP_B"
	mistake none 5
	holds '.devices[0].qps[0].drops.injected == 0' stats --qp "$QP_B"
}

# hits SEED: of 400 packets, at 25%.
hits() {
	tcroce fault clear
	tcroce fault drop tcroce_a --direction tx --probability 25% --seed "$1"
	mistake unreliable 400
	tcroce fault list | sed -n 's/.*hit \([0-9]*\) of 400$/\1/p'
}

seeded_probability() {
	local first

	defer tcroce fault clear
	hits 1 >"$TMP/hits"
	first=$(<"$TMP/hits")
	((first > 60 && first < 140)) || fail "$first hits"
	hits 1 >"$TMP/hits"
	expect_eq "$(<"$TMP/hits")" "$first"
	hits 3 >"$TMP/hits"
	[[ $(<"$TMP/hits") != "$first" ]]
}

rules_end_with_their_device() {
	for _ in {1..16}; do
		tcroce fault drop tcroce_a
	done
	refuses '16 rules already.*fault clear' tcroce fault drop tcroce_b
	renew_devices
	expect_eq "$(tcroce fault list)" ""
	mistake none
	tcroce fault drop tcroce_b
	tcroce fault clear
}

programs() {
	local host

	for host in a b; do
		printf 'filter show dev eth0 %s\n' ingress egress | on "$host" tc -batch -
	done | grep -o ' id [0-9]*'
}

# reloads COUNT: the mix verifies every byte, and no packet is dropped meanwhile.
reloads() {
	local mix before sent=0 round

	need_bpf_programs
	renew_devices
	spawn here "$VERBS/mix" --rounds 0 "${ENDS[@]}"
	mix=$!
	for ((round = 0; round < $1; round++)); do
		wait_for holds ".devices[0].counters.tx_packets > $sent + 100" stats tcroce_a
		sent=$(jq '.devices[0].counters.tx_packets' "$TMP/json")
		before=$(programs)
		expect_eq "$(tcroce reload)" 'reloaded on 2 interfaces'
		not grep -Fx "$before" < <(programs)
		holds ".devices[0].counters.tx_packets >= $sent" stats tcroce_a
	done
	kill "$mix"
	wait "$mix"
	holds 'all(.devices[]; .counters.link_downs + .drops.bad_icrc + .drops.port_down == 0)' \
		stats
}

other_layout() {
	local before

	need_bpf_programs
	before=$(programs)
	refuses 'another map layout' tcroce reload "$BUILD/selftests/command/other-layout.bpf.o"
	expect_eq "$(programs)" "$before"
	connects
}

near_and_far
find_ends
check allow allow
check allow_list_too_long allow_list_too_long
check nth_packet nth_packet
check one_qp one_qp
check seeded_probability seeded_probability
check rules_end_with_their_device rules_end_with_their_device
check other_layout other_layout
if in_full_set; then
	RELOADS=10
fi
check reloads reloads "${RELOADS:-1}"
finish
