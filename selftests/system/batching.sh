#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The heuristics that let messages share frames, on a clock that the host's load does not move.
# machine: counted
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

two_hosts
find_ends
tap cases 'batching/*'
finish
