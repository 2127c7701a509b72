#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The verified random mix, and other traffic, on a link that misbehaves.
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

declare -A FAULTS=(
	[loss_1]='loss 1%'
	[loss_5]='loss 5%'
	[reordering]='delay 1ms reorder 75%'
	[duplication]='duplicate 5%'
	[corruption]='corrupt 2%'
	[everything]='delay 1ms reorder 90% loss 2% duplicate 2% corrupt 1%'
)
ROUNDS=2
! in_full_set || ROUNDS=6
SEED=${TCROCE_SEED:-0}

# mix_under SEGMENTATION FAULT [OPTION...]: the PSNs wrap within the first two rounds.
mix_under() {
	segmentation "$1"
	# shellcheck disable=SC2086 # a list of arguments
	impair ${FAULTS[$2]}
	mix --seed "$SEED" --rounds "$ROUNDS" --psn 0xffffd0 --timeout 16 "${@:3}"
}

# The QP's timeout and go-back-N alone, as with hardware.
mix_without_recovery() {
	local host

	for host in a b; do
		on "$host" tcroce set "${DEV[$host]}" recovery off
		defer on "$host" tcroce set "${DEV[$host]}" recovery on
	done
	mix_under none loss_1 --rounds 2
}

mix_on_demand() {
	local before

	before=$(counter a odp_invalidations)
	mix_under auto loss_1 --odp --rounds $((ROUNDS + 2))
	(($(counter a odp_invalidations) > before)) || fail "no page in use was ever discarded"
}

fetch_adds_with_lost_answers() {
	know_neighbours
	netem b loss 10%
	inner_cases network/fetch_adds_happen_once
}

reads_through_a_short_queue() {
	on b tc qdisc replace dev "${IFACE[b]}" root tbf rate 200mbit burst 32k limit 32k
	defer on b tc qdisc del dev "${IFACE[b]}" root
	inner_cases network/long_reads_complete
}

destroy_with_packets_queued() {
	know_neighbours
	netem a delay $((2 * ${TEST_SLOW:-1}))s
	inner_cases network/destroy_leaves_packets_in_flight
}

uc_under_loss() {
	segmentation none
	impair loss 5%
	inner_cases network/uc_delivers_whole_messages_or_none
}

# Every receive is posted in time, so nothing but the device could cause a packet to be repeated.
nothing_is_sent_twice() {
	local host

	mix --seconds "$1" --ops write,read,cas,faa,atomic_write --timeout 20
	for host in a b; do
		expect_eq "$(counter "$host" retransmissions)" 0 "retransmissions of $host"
	done
}

two_hosts
find_ends
if in_full_set; then
	check nothing_is_sent_twice nothing_is_sent_twice 30
fi
check mix mix --seed "$SEED" --rounds "$ROUNDS"
for fault in loss_1 loss_5 reordering duplication corruption everything; do
	for frames in trains:auto frames:none; do
		SEED=$((SEED + 1))
		if in_full_set || [[ $fault == @(loss_5|everything) ]]; then
			check "mix_${frames%:*}_$fault" mix_under "${frames#*:}" "$fault"
		fi
	done
done
for name in mix_without_recovery mix_on_demand fetch_adds_with_lost_answers \
	reads_through_a_short_queue destroy_with_packets_queued uc_under_loss; do
	check "$name" "$name"
done
finish
