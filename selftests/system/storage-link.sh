#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The storage protocols between two guests, and NVMe-oF when things go wrong.
# machine: pair
# set: full
# timeout: 1200
# packages: fio
# prepare: selftests/workloads/fetch nvme nfs iser rnbd
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/storage.sh"

nvme_reset_under_load() {
	local controller

	attach_nvme
	controller=$(echo /sys/class/nvme/nvme*)
	start_load
	for _ in 1 2 3; do
		nvme reset "/dev/${controller##*/}"
		wait_for grep -qx live "$controller/state"
		await_progress
	done
	finish_load
}

nvme_with_loss() {
	attach_nvme
	lossy 1
	verify_disk
	expect_no_transport_error
	expect_match "$(tc -s qdisc show dev eth0)" 'dropped [1-9]'
}

# nvme_with_soft_roce HOST
nvme_with_soft_roce() {
	modinfo rdma_rxe >/dev/null || skip "this kernel has no Soft-RoCE"
	DRIVER[$1]=rxe
	two_hosts
	verified nvme
}

check nvme_soft_roce_initiator nvme_with_soft_roce a
check nvme_soft_roce_target nvme_with_soft_roce b
two_hosts
check_every_protocol
check nvme_reset_under_load nvme_reset_under_load
check nvme_with_1_percent_loss nvme_with_loss
finish
