#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A device goes away under its applications, or they under it.
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/streams.sh"
. "$TOP/selftests/lib/leaks.sh"
. "$TOP/selftests/verbs/verbs.sh"

device_is_gone() {
	[[ ! -e /sys/class/infiniband/${DEV[a]} ]]
}

# survives WAITING COMMAND...: the command removes a's device. WAITING is pingpong's option.
# The applications run in the first namespace, so that they do not keep a alive.
survives() {
	local start

	two_hosts
	PLACE[a]=here PLACE[b]=here
	MEET=127.0.0.1 start_between ibv_rc_pingpong -n 1000000000 "$1"
	wait_for qp_has_sent
	# A stopped application cannot let go of the device.
	kill -STOP "$CLIENT_PID"
	start=$SECONDS
	"${@:2}"
	wait_for device_is_gone
	((SECONDS - start <= 5 * TEST_SLOW)) || fail "the removal took $((SECONDS - start)) s"
	kill -CONT "$CLIENT_PID"

	wait_for not kill -0 "$CLIENT_PID" 2>/dev/null
	not wait "$CLIENT_PID"
	expect_match "$(<"$TMP/client.log")" "Failed status|Failed to get cq_event|Couldn't"
}

qp_has_sent() {
	rdma statistic show link "${DEV[a]}/1" | grep -qE ' sent_pkts [0-9]{3}'
}

delete_device() {
	rdma link del "${DEV[a]}"
}

pollers_are_told() {
	two_hosts
	find_ends
	inner_cases 'removal/*'
}

sigkill() {
	local before

	two_hosts
	before=$(resources)
	start_stream
	not resources_are "$before"
	stop_stream
	wait_for resources_are "$before"
	connects
}

check rdma_link_del survives --events delete_device
check rdma_link_del_while_polling survives --chk delete_device
check ip_link_del survives --events ip -n a link del eth0
check ip_netns_del survives --events ip netns del a
check pollers_are_told pollers_are_told
check sigkill sigkill
finish
