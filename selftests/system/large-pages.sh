#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# On 64K pages: kernel consumers that register 4K pages, and on-demand paging.
# set: arm64-64k
# timeout: 900
# packages: fio
# prepare: tools/vm/sysroot arm64 nvme-cli nfs-kernel-server
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"
. "$TOP/selftests/workloads/storage.sh"

# SRP takes the smallest page size that the device offers.
srp_registers_4k_pages() {
	local cap

	cap=$(on a ibv_devinfo -v -d "${DEV[a]}" | awk '$1 == "page_size_cap:" { print $2 }')
	expect_eq "$((cap & -cap))" 4096 "the smallest MR page"
	verified srp
}

mix_on_demand() {
	find_ends
	mix --odp --rounds 2
	(($(counter a odp_invalidations))) || fail "no page in use was ever discarded"
}

(($(getconf PAGESIZE) == 65536)) || skip "the pages are not of 64K; run 'make test-arch'"
one_host
check mix_on_demand mix_on_demand
check srp srp_registers_4k_pages
check nvme verified nvme
check nfs_3 nfs_checksums 3
check nfs_4.2 nfs_checksums 4.2
finish
