#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The storage protocols when kmalloc's buffers have red zones, and so lose their usual alignment.
# set: full
# timeout: 1200
# append: slub_debug=FZPU
# packages: fio
# prepare: selftests/workloads/fetch nvme nfs iser rnbd
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/storage.sh"

expect_eq "$(</sys/kernel/slab/kmalloc-1k/red_zone)" 1 "red zones"
one_host
check_every_protocol
finish
