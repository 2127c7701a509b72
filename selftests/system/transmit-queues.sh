#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# With XPS, a QP's frames take the transmit queue of the CPU that sends them, and stay in order.
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"
. "$TOP/selftests/nic/nic.sh"

TRACING=/sys/kernel/tracing
XMIT_EVENT=$TRACING/events/net/net_dev_start_xmit

has_sent_more_than() {
	(($(counter a sent_pkts) > $1))
}

await_packets() {
	wait_for has_sent_more_than $(($(counter a sent_pkts) + $1))
}

# moves_to CPU: move the sender there, and expect the frames that this CPU sends to take its queue.
# The other CPU's frames are not judged. A QP also sends from the CPU that receives its ACKs, and
# how often it does so depends on timing.
moves_to() {
	local -a skbs
	local strays

	taskset --all-tasks --cpu-list --pid "$1" "${HERDS[0]}" >/dev/null
	await_packets 500
	echo "name == \"${IFACE[a]}\" && queue_mapping != $1" >"$XMIT_EVENT/filter"
	: >"$TRACING/trace"
	echo 0,0,0,0 >"$NIC/queue_skbs"
	await_packets 2000
	IFS=, read -ra skbs <"$NIC/queue_skbs"
	strays=$(grep -c net_dev_start_xmit "$TRACING/per_cpu/cpu$1/trace" || true)
	echo "CPU $1 sent $strays frames to the other queue, and the queues took ${skbs[*]}"
	((skbs[$1] > 9 * strays))
}

# follows_the_sender SETTING...
follows_the_sender() {
	local cpu early

	early=$(counter b out_of_seq_request)
	RUN_UNDER="taskset --cpu-list 0" start_herd a b write depth=1 timeout=20 warmup_ms=0 \
		interval_ms=600000 "$@"
	release_herds
	for cpu in 1 0 1 0; do
		moves_to "$cpu"
	done
	expect_eq "$(counter b out_of_seq_request)" "$early" "packets out of order"
	kill -0 "${HERDS[0]}"
}

# Switching the event patches the transmit path, which QEMU 7.2 gets wrong while that path is busy.
defer sh -c "echo 0 >$XMIT_EVENT/enable; echo 0 >$XMIT_EVENT/filter; : >$TRACING/trace"
echo 1 >"$XMIT_EVENT/enable"
across_nics queues=2
for cpu in 0 1; do
	on a sh -c "echo $((1 << cpu)) >/sys/class/net/${IFACE[a]}/queues/tx-$cpu/xps_cpus"
done
check one_qp follows_the_sender qps=1 size=4096
check many_qps_with_small_messages follows_the_sender qps=16 size=64
finish
