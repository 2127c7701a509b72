#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# stats, top, metrics and trace tell what happened, whatever things are called.
# packages: jq strace
# prepare: selftests/command/fetch prometheus
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

stats_per_qp() {
	renew_devices
	# Else the two would also exchange an offer and a proof.
	tcroce set tcroce_b recovery off
	defer tcroce set tcroce_b recovery on
	mistake none 7
	holds ".devices | length == 1 and (.[0].qps | length == 1) and (.[0].qps[0] |
	       .owner == \"mistake\" and .pid == $MISTAKE_PID and .peer == \"10.77.0.2\" and
	       .peer_qpn == $QP_B and .next_psn == 1007 and .rtt_us > 0 and .window > 0 and
	       .counters.tx_packets - .counters.retransmissions == 7)" stats --qp "$QP_A"
	holds '.devices[0] | .counters.rx_packets >= 7 and
	       .counters.rx_bytes == .counters.rx_packets * (12 + 16 + 64 + 4) and
	       (.qps[0] | .qpn == 1 and .pid == 0 and .owner != "")' stats tcroce_b
	expect_match "$(tcroce stats tcroce_a)" "QP $QP_A  RC RTS  mistake.*10.77.0.2.*rtt [0-9]"
}

error_outlives_qp() {
	mistake bad_rkey
	stop "$MISTAKE_PID"
	holds '.devices[0] | .qps == [] and (.errors[0] | .status == "REM_ACCESS_ERR" and
	       .role == "requester" and .qp.owner == "mistake")' stats --qp "$QP_A"
	expect_match "$(tcroce stats tcroce_a)" "s ago: QP $QP_A .*REM_ACCESS_ERR as requester"
}

_busiest_is_perftest() {
	local first='OWNER.tcroce_a +[0-9]+ +([0-9.]+)[ 0-9.]+ib_write_bw'

	[[ $(tcroce top tcroce_a --count 1 --interval 0.5) =~ $first && ${BASH_REMATCH[1]} != 0.0 ]]
}

top_has_busiest_first() {
	mistake none 50
	start_between ib_write_bw -s 4096 --run_infinitely
	wait_for _busiest_is_perftest
}

tracing_is_off() {
	bpftool -j map dump name tcroce_config |
		satisfies 'length > 0 and all(.formatted.value.trace == 0)'
	not grep tcroce_states < <(bpftool prog)
}

trace_decodes() {
	start_trace
	refuses 'another trace is running' tcroce trace
	tcroce fault drop tcroce_b --opcode RC_WRITE_ONLY --nth 1
	defer tcroce fault clear
	mistake none
	traced "tcroce_a QP $QP_A state RTR -> RTS$"
	traced "tcroce_b QP $QP_B rx RC_WRITE_ONLY .* psn 1000 len 64 va .* DROPPED injected$"
	traced "tcroce_a QP $QP_A tx RC_WRITE_ONLY .* psn 1000 .* RESENT$"
	traced "tcroce_a QP $QP_A rx RC_ACK dqpn $QP_A psn 1000 msn 1$"
	mistake bad_rkey
	traced "QP $QP_B tx RC_ACK .* NAK access_error$"
	traced "QP $QP_A state RTS -> ERR REM_ACCESS_ERR$"
	traced "QP $QP_B reason unknown_key: a WRITE of 64 bytes"
	mistake no_receive_uc
	traced "QP $QP_B reason no_receive: .* DROPPED no_receive$"
	kill "$TRACE_PID"
	wait "$TRACE_PID"
	tracing_is_off
}

trace_one_qp() {
	mistake no_receive
	tcroce trace --qp "$QP_B" --count 6 >"$TMP/trace"
	expect_eq "$(grep -c " QP $QP_B " "$TMP/trace") $(wc -l <"$TMP/trace")" '6 6'
	traced 'tx RC_ACK .* RNR_NAK wait 40960 us'
	tracing_is_off
}

is_traced() {
	bpftool -j map dump name tcroce_config | satisfies 'any(.formatted.value.trace == 1)'
}

# A suspended command is like a killed one, except that it can go on.
an_abandoned_trace_ends() {
	start_trace
	kill -STOP "$TRACE_PID"
	is_traced
	wait_for not is_traced
	kill -CONT "$TRACE_PID"
	wait_for is_traced
	stop "$TRACE_PID"
	wait_for not is_traced
}

ODD_DEVICE=$'a"b\\ $(id)\e[2J\'é\xff'
ODD_PROCESS=$'x"\\\n\e[2J\xc3'

make_odd_names() {
	rdma dev set tcroce_a name "$ODD_DEVICE"
	defer rdma dev set "$ODD_DEVICE" name tcroce_a
	ln -sf "$MISTAKE" "$TMP/$ODD_PROCESS"
	ENDS[0]=${ENDS[1]}
	MISTAKE=$TMP/$ODD_PROCESS mistake bad_rkey
}

odd_names() {
	local command word

	make_odd_names
	# shellcheck disable=SC2016
	holds '.devices[0].name == "a\"b\\ $(id)\u001b[2J\u0027é\u00ff"' status eth0
	holds '.devices[0].qps[0].owner == "x\"\\\n\u001b[2J\u00c3"' stats --qp "$QP_A"
	for command in status stats doctor 'top --count 1 --interval 0.1' 'add eth0'; do
		# shellcheck disable=SC2086
		tcroce $command >"$TMP/text" 2>&1 || true
		grep -qF '\x1b[2J' "$TMP/text"
		not env LC_ALL=C grep '[^ -~]' "$TMP/text"
	done
	# The last of them suggests a command, in which the name is one word.
	eval "word=$(sed -n 's/.*first run: tcroce del //p' "$TMP/text")"
	expect_eq "$word" "$ODD_DEVICE"
}

has_metric() {
	tcroce metrics | grep -Fx "$1"
}

metrics_count() {
	renew_devices
	mistake unreliable 3
	wait_for has_metric 'tcroce_rx_packets_total{device="tcroce_b"} 3'
	has_metric "tcroce_qp_tx_bytes_total{device=\"tcroce_a\",qp=\"$QP_A\"} 288"
}

promtool_accepts() {
	mistake none
	make_odd_names
	tcroce metrics >"$TMP/metrics"
	grep -F 'x1b[2J' "$TMP/metrics" | grep -q '^tcroce_qp_info'
	"$(unpacked prometheus)/usr/bin/promtool" check metrics <"$TMP/metrics"
}

_system_calls() {
	strace -o "$TMP/calls" -e trace='!write,brk,mremap' tcroce stats --json >"$TMP/json"
	wc -l <"$TMP/calls"
}

# QPs are read in batches, so the work that is not printing hardly grows.
ten_thousand_qps() {
	local few many

	need strace
	renew_devices
	few=$(_system_calls)
	WAIT=300 mistake crowd 10000
	many=$(_system_calls)
	((many < few + 200)) || fail "$many system calls, against $few without the QPs"
	expect_eq "$(grep -o '"qpn":[0-9]*,"type":"RC"' "$TMP/json" | sort -u | wc -l)" 10002
	expect_eq "$(tcroce stats | grep -c '^  QP .* RC RESET')" 10002
}

near_and_far
find_ends
check stats_per_qp stats_per_qp
check error_outlives_qp error_outlives_qp
check top_has_busiest_first top_has_busiest_first
check trace_decodes trace_decodes
check trace_one_qp trace_one_qp
check odd_names odd_names
check metrics_count metrics_count
in_full_set && check an_abandoned_trace_ends an_abandoned_trace_ends
in_full_set && check promtool_accepts promtool_accepts
in_full_set && check ten_thousand_qps ten_thousand_qps
finish
