#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Many QPs behind a queue of 27 packets all survive, with timeout 14 and retry_cnt 7.
# machine: counted
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"

# crowd OP QPS SENDERS: the data all goes to b, for long enough that each QP has a few turns.
crowd() {
	local sender ends senders=() time_ms=$((1000 + $2 * 45))

	mapfile -t senders < <(seq -f s%g "$3")
	switched b "${senders[@]}"
	narrow switch to_b
	for sender in "${senders[@]}"; do
		ends=("$sender" b)
		[[ $1 != read ]] || ends=(b "$sender")
		start_herd "${ends[@]}" "$1" qps=$(($2 / $3)) warmup_ms=0 "interval_ms=$time_ms"
	done
	release_herds
	finish_herds
	expect_survival
	expect_drops switch to_b
}

own_queue() {
	switched a b
	narrow a eth0
	start_herd a b write qps=32 warmup_ms=0 interval_ms=2500
	release_herds
	finish_herds
	expect_survival
	expect_drops a eth0
}

# The queue holds four packets, so the interface often refuses the QP whose turn it is.
refusals_cost_no_turn() {
	local sorted

	switched a b
	on a tc qdisc add dev eth0 root tbf rate 10mbit burst 3k limit 5k
	start_herd a b write qps=100 size=2048 warmup_ms=0 interval_ms=3000
	release_herds
	finish_herds
	expect_survival
	expect_drops a eth0
	mapfile -t sorted < <(printf '%s\n' "${SHARES[@]}" | sort -n)
	((4 * sorted[0] >= 3 * sorted[50])) ||
		fail "one QP moved ${sorted[0]} bytes, and the median ${sorted[50]}"
}

# A filter refuses every frame of one herd, which has the same peer as the other.
refused_for_ever() {
	switched a b
	narrow a eth0
	start_herd a b write qps=16 size=2048 warmup_ms=0 interval_ms=1500
	start_herd a b send qps=16 size=2048 warmup_ms=0 interval_ms=1500
	# The opcodes of SEND are 0 to 5, and the herd uses none above 3.
	on a tc filter add dev eth0 egress protocol ip \
		u32 match ip protocol 17 0xff match u8 0 0xfc at 28 action drop
	release_herds
	finish_herds
	expect_eq "${LOST_BY_HERD[*]}" "0 16" "QPs lost, of those that may send and those that may not"
	expect_eq "$(printf '%s\n' "${SHARES[@]::16}" | grep -cvx 0)" 16 "QPs that moved something"
	expect_eq "$STARVED" 16 "QPs that moved nothing"
}

# This shows that the queue is short enough to kill.
as_hardware() {
	switched a b
	narrow switch to_b
	tcroce set "${DEV[a]}" recovery off congestion off
	tcroce set "${DEV[b]}" recovery off congestion off
	start_herd a b write qps=32 warmup_ms=0 interval_ms=2500
	release_herds
	finish_herds
	((LOST > 0))
	expect_eq "$(counter a probes path_moves)" $'0\n0'
}

# dead_peer MS LOST: the attributes make 537 ms, even for the QPs that never get a turn.
dead_peer() {
	switched a b
	start_herd a b write qps=64 no_qp=1 warmup_ms=0 "interval_ms=$1"
	release_herds
	finish_herds
	expect_eq "$LOST" "$2" "QPs that gave up in $1 ms"
}

for op in write send read; do
	check "${op}_32_from_1" crowd $op 32 1
done
check write_32_from_4 crowd write 32 4
check own_queue own_queue
check refusals_cost_no_turn refusals_cost_no_turn
check refused_for_ever refused_for_ever
check as_hardware as_hardware
check dead_peer_is_not_reported_early dead_peer 500 0
check dead_peer_is_reported_in_time dead_peer 650 64
if in_full_set; then
	for op in write send read; do
		check "${op}_1000_from_1" crowd $op 1000 1
		check "${op}_1000_from_8" crowd $op 1000 8
	done
fi
finish
