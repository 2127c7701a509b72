#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Messages of 2 GiB, and every QP and MR that a device has.
# set: full
# memory: 3584
# timeout: 1200
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

two_hosts 9000
find_ends
TEST_SLOW=$((10 * ${TEST_SLOW:-1})) tap cases 'large/*'
finish
