#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The kernels between the oldest and the newest have no shape of an interface that is new to us.
# machine: host
# set: full
# timeout: 1800
. "$(dirname "$0")/../lib.sh"

tap "$TOP/selftests/compat/between"
finish
