#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs between two processes on one device.
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/tools.sh"

one_host
at_both_mtus
finish
