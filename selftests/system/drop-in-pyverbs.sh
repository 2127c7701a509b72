#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The tests that rdma-core ships, on a drop-in device with the stock provider.
# set: full
# packages: python3-pyverbs
# prepare: selftests/command/fetch python3-pyverbs
# prepare: selftests/verbs/pyverbs-suite unpack
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

enter_drop_in_mode
reserve_huge_pages
one_host
find_ends
tap "$TOP/selftests/verbs/pyverbs-suite" "${ENDS[0]}" "${IFACE[a]}" drop-in
finish
