#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Memory is charged to the cgroup of whoever it serves.
# timeout: 200
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

# inside CGROUP COMMAND...
inside() {
	(echo $BASHPID >"/sys/fs/cgroup/$1/cgroup.procs" && "${@:2}")
}

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/{first,owner}
defer rmdir /sys/fs/cgroup/{first,owner}

PLACE=([a]=here [b]=here) DEV=([a]=tcroce0 [b]=tcroce0) ADDR[b]=${ADDR[a]}
add_veth a solo0 a solo1
add_addresses a solo0
inside first tcroce add solo0 >/dev/null
find_ends
tap inside owner cases 'cgroup/*'
finish
