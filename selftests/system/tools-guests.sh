#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs between two guests.
# machine: pair
# timeout: 400
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/tools.sh"

two_hosts
at_both_mtus
finish
