#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The storage protocols on one device, beyond what storage-quick runs.
# set: full
# timeout: 900
# packages: fio dmsetup
# prepare: selftests/workloads/fetch nfs iser rnbd
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/storage.sh"
. "$TOP/selftests/workloads/multipath.sh"

one_host
check nfs_3 nfs_checksums 3
check srp verified srp
check iser verified iser
check rnbd verified rnbd
check srp_logins_under_multipath srp_logins_under_load
check srp_logins_with_64k_mr_pages with_large_mr_pages srp_logins_under_load
finish
