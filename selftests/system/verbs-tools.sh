#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs, with the options for on-demand paging, XRC, timestamps and device memory.
# set: full
# timeout: 400
. "$(dirname "$0")/../lib.sh"

pingpong() {
	between ibv_rc_pingpong -e -n 20 "$@"
}

two_hosts
check xsrq_pingpong between ibv_xsrq_pingpong -e -n 20
check pingpong_odp pingpong -c -o
check pingpong_implicit_odp pingpong -c -o -O
check pingpong_prefetch pingpong -c -o -P
check pingpong_timestamps between ibv_rc_pingpong -c -n 20 -t
check pingpong_device_memory pingpong -c -j
check pingpong_extended_posting pingpong -c -N
for verb in send write read; do
	check "${verb}_bw_odp" between "ib_${verb}_bw" -n 50 --odp
	check "${verb}_bw_xrc" between "ib_${verb}_bw" -n 50 -c XRC
done
finish
