#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Stock programs draw no error from "tcroce check". hpc.sh does the same for UCX, libfabric and MPI.
# packages: perftest fio
# timeout: 300
. "$(dirname "$0")/../lib.sh"

# shellcheck disable=SC2034
WRAPPER=(tcroce check --)

clean() {
	"$@"
	grep '^tcroce check: 0 errors' "$TMP/server.log"
	grep '^tcroce check: 0 errors' "$TMP/client.log"
}

fio_pair() {
	local job=(fio --thread --name=rdma --ioengine=rdma --port=8998 --bs=64k --size=4m --iodepth=4)

	client_server 8998 "${job[@]}" --rw=read -- "${job[@]}" --rw=write "--hostname=${ADDR[b]}" "--verb=$1"
}

two_hosts
check rping clean between rping -V -C 20
for kind in rc uc ud srq; do
	check "${kind}_pingpong" clean between "ibv_${kind}_pingpong" -c -e -n 40 -s 1000
done
check write_bw clean between ib_write_bw -n 500 -s 2000
if in_full_set; then
	check rc_pingpong_polling clean between ibv_rc_pingpong -c -n 40
	for tool in {send,read,atomic}_bw {send,write,read,atomic}_lat; do
		check "$tool" clean between "ib_$tool" -n 200
	done
	check write_bw_of_16_qps clean between ib_write_bw -n 200 -q 16 -s 2000
	check send_bw_through_cm clean between ib_send_bw -n 500 -s 2000 -R
fi
# fio's SENDs have an rnr_retry of 0, and so fail on any device whenever the receiver is late.
for verb in write read; do
	check "fio_$verb" clean fio_pair $verb
done
check the_doctor_agrees all_is_well
finish
