# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# What the kernel holds, to compare before and after.

resources() {
	rdma resource show
	bpftool -j map dump name tcroce_qps | grep -o '"qpn":' | wc -l
}

resources_are() {
	[[ $(resources) == "$1" ]]
}

# Memory that is not free, nor a process's, nor a cache. Pages on per-CPU lists are free.
kernel_kib() {
	echo 2 >/proc/sys/vm/drop_caches
	echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null
	echo 1 >/proc/sys/vm/stat_refresh
	awk -v page_kib=$(($(getconf PAGESIZE) / 1024)) '
		/^MemTotal:/ { used += $2 }
		/^(MemFree|Buffers|Cached|AnonPages|KReclaimable):/ { used -= $2 }
		/ count:/ { used -= $2 * page_kib }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

_kernel_kib_below() {
	local now

	now=$(kernel_kib)
	echo "the kernel holds $now KiB; the bound is $1"
	((now < $1))
}

# memory_returns_to KIB SLACK_KIB: it waits, because much is freed after a grace period.
memory_returns_to() {
	wait_for _kernel_kib_below $(($1 + $2))
}
