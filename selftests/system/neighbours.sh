#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A healthy QP beside many that are stuck, all to one peer. The clock is counted, so the waits are
# those of a 1 GHz CPU that does the work of both hosts, however busy the real one is.
# machine: counted
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"

# impair NETEM_ARGUMENT...: both ways.
impair() {
	local port

	for port in to_a to_b; do
		on switch tc qdisc replace dev "$port" root netem "$@"
	done
}

# start_healthy SETTING...: one QP with one message at a time.
start_healthy() {
	start_herd a b write qps=1 depth=1 size=4096 pause_us=1000 greet=1 warmup_ms=0 "$@"
}

run_herds() {
	release_herds
	finish_herds
}

shared_receives() {
	local sorted

	switched a b
	start_herd a b send "qps=$1" depth=1 size=4096 srq=64 warmup_ms=0 "interval_ms=$(($1 / 2))"
	run_herds
	expect_survival
	mapfile -t sorted < <(printf '%s\n' "${SHARES[@]}" | sort -n)
	((sorted[$1 * 9 / 10] <= 4 * sorted[$1 / 10])) ||
		fail "a tenth moved ${sorted[$1 / 10]} bytes or less, and a tenth ${sorted[$1 * 9 / 10]} or more"
}

# The waiting QPs are tried 2,000 times a second at most, however many they are.
beside_waiting() {
	switched a b
	start_healthy warmup_ms=500 interval_ms=500
	start_herd a b send "qps=$1" depth=1 no_receives=1 warmup_ms=0 interval_ms=1100
	run_herds
	expect_healthy 0 50
	expect_eq "$LOST" 0 "QPs lost"
	(($(counter a rcvd_rnr_err) < $1 + 2500)) || fail "there were $(counter a rcvd_rnr_err) RNR NAKs"
}

# A QP that lacks a receive only now and then does not queue behind those that have lacked one long.
brief_wait_beside_waiting() {
	switched a b
	start_herd a b send qps=1 depth=4 size=64 srq=1 warmup_ms=1000 interval_ms=100
	start_herd a b send qps=300 depth=1 no_receives=1 warmup_ms=0 interval_ms=1200
	run_herds
	expect_healthy 0 50
}

# Their peer process has destroyed its QPs.
beside_gone() {
	switched a b
	impair delay 500us limit 10000
	start_healthy interval_ms=400
	start_herd a b write "qps=$1" depth=1 size=65536 gone=1 timeout=18 warmup_ms=0 interval_ms=450
	run_herds
	expect_healthy 0 100
}

# The round trip exceeds the healthy QP's ACK timeout.
beside_gone_and_far() {
	switched a b
	impair delay 40ms limit 10000
	start_healthy interval_ms=3000
	start_herd a b write qps=30 depth=1 size=65536 gone=1 timeout=18 warmup_ms=0 interval_ms=3000
	run_herds
	expect_eq "${LOST_BY_HERD[0]}" 0 "healthy QPs lost"
	((SHARES[0] >= 10 * 4096)) || fail "the healthy QP moved only ${SHARES[0]} bytes"
}

# READs fill the other direction.
beside_readers() {
	local alone

	switched a b
	impair delay 500us rate 50mbit limit 1000
	start_healthy size=1048576 interval_ms=400
	run_herds
	alone=${WORST_MS[0]}
	start_healthy size=1048576 warmup_ms=500 interval_ms=1000
	start_herd a b read qps=8 size=1048576 warmup_ms=0 interval_ms=1500
	run_herds
	expect_healthy 0 $((2 * alone))
}

# Both lines are headed by QPs that wait for the worker. A real-time thread pays for any softirq
# work that they cause meanwhile.
real_time_beside_bulk() {
	two_hosts
	RUN_UNDER="chrt --fifo 10" start_healthy size=64 warmup_ms=100 interval_ms=100
	start_herd a b write qps=2 depth=1 size=4194304 warmup_ms=0 interval_ms=220
	start_herd a b read qps=2 depth=1 size=4194304 warmup_ms=0 interval_ms=220
	run_herds
	expect_healthy 0 1
}

# The poller has the only CPU, so the worker thread never runs.
real_time_poller() {
	raise_softirq_threads
	switched a b
	RUN_UNDER="chrt --fifo 10" start_herd a b "$1" qps=1 depth=1 size=1048576 poll=1 warmup_ms=0 \
		interval_ms=300
	run_herds
	expect_healthy 0 200
}

# The attributes make 537 ms.
dead_host() {
	switched a b
	start_herd a b write "qps=$1" depth=1 size=4096 greet=1 warmup_ms=0 interval_ms=5000
	on switch tc qdisc add dev to_b clsact
	on switch tc filter add dev to_b egress protocol ip u32 match ip protocol 17 0xff action drop
	run_herds
	expect_eq "$LOST" "$1" "QPs that gave up"
	expect_eq "${REASONS[0]}" "$(tcroce reasons | awk '$2 == "fell_silent" { print $1 }')" "the reason"
	((WORST_MS[0] < 1000)) || fail "the last gave up after ${WORST_MS[0]} ms"
}

check shared_receives_1000 shared_receives 1000
check beside_1000_waiting beside_waiting 1000
check beside_100_gone beside_gone 100
check beside_gone_and_far beside_gone_and_far
check real_time_reader real_time_poller read
if in_full_set; then
	check shared_receives_10000 shared_receives 10000
	check beside_2000_waiting beside_waiting 2000
	check brief_wait_beside_waiting brief_wait_beside_waiting
	check beside_1000_gone beside_gone 1000
	check beside_readers beside_readers
	check real_time_beside_bulk real_time_beside_bulk
	check dead_host_10000 dead_host 10000
fi
finish
