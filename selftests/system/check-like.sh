#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "tcroce check --like": another NIC's limits and features; and the speed that a port reports.
# packages: jq perftest
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/command/check.sh"

# like NIC LACKS LIMIT...
like() {
	LACKS=$2 LIMITS=${*:3} making 0 meets_limits 0 --like "$1" --suppress <(echo 'past_mr'; echo every_maximum)
}

sges() {
	echo "send_sge=$1 recv_sge=$1 read_sge=$1"
}

# Linux pins at most 16 TiB, which is less than an E810's largest MR.
a_refusal_says_whose_limit() {
	like E810 'srq uc xrc odp atomics windows' send_sge=13 'mr_size<0x200000000000'
	said "length is $((2 ** 45 + 1)), but an E810 allows $((2 ** 45))"
	said 'cap.max_send_sge is 14, but an E810 allows 13'
	said 'ibv_create_srq: an E810 has no SRQs'
}

# The file has what our own device reports under another profile.
a_file_from_ibv_devinfo() {
	tcroce check --like thor2 -- ibv_devinfo -v >"$TMP/nic"
	refuses "several devices: .*${DEV[b]}.*--hca" tcroce check --like "$TMP/nic" true
	LACKS='xrc odp windows multicast' LIMITS="send_wr=4351 $(sges 13) reads_in=126 srq_sge=6" \
		making 0 meets_limits 0 --like "$TMP/nic" --hca "${DEV[b]}"
	said "but ${DEV[b]} allows 13"
}

vendor_id() {
	tcroce check "$@" -- ibv_devinfo -d "${DEV[a]}" | grep -oP 'vendor_id:\s+\K\S+'
}

the_vendor_changes_on_request() {
	expect_eq "$(vendor_id --like e810)" 0xffffff
	expect_eq "$(vendor_id --like e810 --vendor like)" 0x8086
	expect_eq "$(vendor_id --vendor 0x1234)" 0x1234
}

the_speed_can_be_set() {
	local gbps rate=/sys/class/infiniband/${DEV[a]}/ports/1/rate before

	before=$(<"$rate")
	for gbps in 10 25 40 50 100 200 400 800; do
		tcroce set "${DEV[a]}" speed "${gbps}G"
		expect_match "$(<"$rate")" "^$gbps Gb/sec"
		holds ".devices[0].settings.speed_gbps == $gbps" status "${DEV[a]}"
	done
	refuses '10, 25, 40' tcroce set "${DEV[a]}" speed 30
	tcroce set "${DEV[a]}" speed auto
	expect_eq "$(<"$rate")" "$before"
}

portable() {
	# shellcheck disable=SC2034
	local WRAPPER=(tcroce check --like portable --)

	between "$@"
}

THOR='reads_in=126 reads_out=126 srq_sge=6 mr_size=0x8000000000 message=0x40000000 pds=65536'
near_and_far
find_ends
check connectx_6 like ConnectX-6 '' {send,recv}_wr=8192 "$(sges 30)" inline_bytes=828 widest_wr=4096 \
	reads_{in,out}=16 srq_wr=32767 srq_sge=31 message=0x40000000
check thor like thor 'uc xrc odp windows multicast' "$THOR" "$(sges 6)" inline_bytes=96 cqe=1048575
check thor2 like 'Thor 2' 'uc xrc odp windows multicast' "$THOR" "$(sges 13)" inline_bytes=208 \
	{send,recv}_wr=4351
# An E810 can send 255 READs at once, and tcroce only 128.
check e810 like e810 'srq uc xrc odp atomics windows' {send,recv}_wr=4063 "$(sges 13)" inline_bytes=101 \
	message=0x7fffffff cqe=1048574 reads_in=127 reads_out=128 pds=262144
check ionic like ionic 'srq xrc odp multicast' {send,recv}_wr=65535 "$(sges 8)" cqe=65435 pds=1024 \
	reads_{in,out}=16
check erdma like eRDMA 'srq uc xrc odp windows dmabuf multicast' send_wr=8192 inline_bytes=96 \
	send_sge=6 recv_sge=1 read_sge=1 reads_{in,out}=128 pds=131072
check portable like portable 'srq uc xrc odp atomics windows dmabuf multicast' {send,recv}_wr=4063 \
	send_sge=6 recv_sge=1 read_sge=1 inline_bytes=96 reads_{in,out}=16 \
	cqe=65435 pds=1024 message=0x40000000 mr_size=0x8000000000
for name in a_refusal_says_whose_limit a_file_from_ibv_devinfo the_vendor_changes_on_request \
	the_speed_can_be_set; do
	check "$name" "$name"
done
check portable_rping portable rping -V -C 20
for verb in send write read; do
	check "portable_${verb}_bw" portable "ib_${verb}_bw" -n 300 -s 2000
done
check portable_send_lat portable ib_send_lat -n 20 -I 96
finish
