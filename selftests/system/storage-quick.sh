#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A short run of NVMe-oF and NFS on one device.
# timeout: 300
# packages: fio
# prepare: selftests/workloads/fetch nvme nfs
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/storage.sh"

one_host
check nvme verified nvme
check nfs_4.2 nfs_checksums 4.2
finish
