# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2004,SC2034
# Many QPs with verified traffic, by the benchmark's load generator; and a switch to crowd.

HERDS=()

# start_herd CLIENT SERVER OP SETTING...: connect, and wait for release_herds. The client runs under
# the command in RUN_UNDER, if that is set.
start_herd() {
	local port=$((20000 + ${#HERDS[@]})) log=$TMP/herd${#HERDS[@]} load=$BUILD/bench/load
	local near far

	near=$(gid_index "$1") far=$(gid_index "$2")
	[[ -p $TMP/gate ]] || mkfifo "$TMP/gate"
	[[ ${GATE-} ]] || exec {GATE}<>"$TMP/gate"
	spawn "$2" "$load" serve "${ADDR[$2]}" $port "device=${DEV[$2]}" "gid=$far" {GATE}>&-
	wait_listening "$2" $port
	: >"$log"
	# shellcheck disable=SC2016,SC2086 # the inner shell expands the one, and the other is words
	spawn "$1" sh -c 'exec "$@" <"$0"' "$TMP/gate" ${RUN_UNDER-} "$load" "$3" "${ADDR[$2]}" $port \
		"device=${DEV[$1]}" "gid=$near" herd=1 gated=1 size=16384 depth=2 "${@:4}" \
		>"$log" {GATE}>&-
	HERDS+=($!)
	wait_for grep -q ready "$log"
}

release_herds() {
	exec {GATE}>&-
	GATE=
}

# finish_herds: set LOST to the QPs that failed, STARVED to those that moved no message, and SHARES
# to the bytes that each moved. By herd, set LOST_BY_HERD, REASONS for the loss (-1 if they differ),
# and WORST_MS, the longest wait for a completion.
finish_herds() {
	local index result

	LOST=0 LOST_BY_HERD=() REASONS=() WORST_MS=() SHARES=()
	for index in "${!HERDS[@]}"; do
		wait "${HERDS[index]}"
		result=$(tail -n 1 "$TMP/herd$index")
		echo "${result::300}"
		[[ $result =~ \"lost\":\ ([0-9]+),\ \"reason\":\ ([-0-9]+),\ \"worst_ns\":\ ([0-9]+).*\[(.*)\] ]]
		LOST=$((LOST + BASH_REMATCH[1]))
		LOST_BY_HERD+=("${BASH_REMATCH[1]}")
		REASONS+=("${BASH_REMATCH[2]}")
		WORST_MS+=($((BASH_REMATCH[3] / 1000000)))
		mapfile -t -O ${#SHARES[@]} SHARES < <(tr -s ', ' '\n' <<<"${BASH_REMATCH[4]}")
	done
	STARVED=$(printf '%s\n' "${SHARES[@]}" | grep -cx 0 || true)
	HERDS=()
}

expect_survival() {
	expect_eq "$LOST" 0 "QPs lost"
	expect_eq "$STARVED" 0 "QPs that moved nothing"
}

# expect_healthy HERD MS: none of its QPs was lost, or waited that long for a completion.
expect_healthy() {
	expect_eq "${LOST_BY_HERD[$1]}" 0 "QPs lost by herd $1"
	((WORST_MS[$1] < $2)) || fail "a QP of herd $1 waited ${WORST_MS[$1]} ms, and not under $2"
}

# With PREEMPT_RT, threads handle timers, received frames and RCU. A spinning thread of higher
# priority starves them, and then even ping waits a second. So it does before Linux 6.5, where a
# ksoftirqd that has been woken gets all softirqs. This function puts those threads above the tests'
# spinning threads, which have priority 10.
raise_softirq_threads() {
	local pid

	[[ $(uname -v) == *PREEMPT_RT* ]] || ! linux_is_at_least 6.5 || return 0
	for pid in $(pgrep '^(ktimers|rcuc)/'); do
		defer chrt --fifo --pid 1 "$pid"
		chrt --fifo --pid 20 "$pid"
	done
	for pid in $(pgrep '^(ksoftirqd|backlog_napi)/'); do
		defer chrt --other --pid 0 "$pid"
		chrt --fifo --pid 20 "$pid"
	done
}

# switched HOST...: join the hosts, which get addresses in that order, by the bridge of the
# namespace "switch". Its port to a host has the host's name after "to_".
switched() {
	local host number=0

	add_namespace switch
	ip_on switch "link add bridge0 up type bridge"
	for host; do
		number=$((number + 1))
		ADDR[$host]=10.77.0.$number ADDR6[$host]=fd77::$number IFACE[$host]=eth0
		add_namespace "$host"
		add_veth "$host" eth0 switch "to_$host"
		ip_on switch "link set to_$host master bridge0"
		ip_on "$host" "link set eth0 gso_max_segs 1"
		add_addresses "$host"
		add_device "$host"
	done
}

# narrow HOST IFACE: 10 Mbit/s, with a queue of 27 packets.
narrow() {
	on "$1" tc qdisc replace dev "$2" root handle 1: tbf rate 10mbit burst 3000 limit 30000
}

expect_drops() {
	expect_match "$(on "$1" tc -s qdisc show dev "$2")" 'dropped [1-9]'
}
