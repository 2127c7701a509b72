#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A device is deleted while an unrelated namespace dies. Freed memory is poisoned, so using it shows.
# The race is in the RDMA core of Linux 7.3, and not in that of 6.12.
# set: full
# append: slub_debug=P
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/kverbs/modules.sh"

# The first removal is that of the device's entry in the other namespace.
deleted_beside_a_dying_namespace() {
	local deletion

	one_host
	ip netns add dying
	insmod "$(test_module slow_removal)"
	defer rmmod slow_removal

	rdma link del "${DEV[a]}" &
	deletion=$!
	wait_for grep -q Y /sys/module/slow_removal/parameters/holding
	ip netns del dying
	wait "$deletion"
}

check deleted_beside_a_dying_namespace deleted_beside_a_dying_namespace
finish
