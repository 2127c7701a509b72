#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The stock programs between two namespaces.
# timeout: 400
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/tools.sh"

two_hosts
other_transports mtu1500 1024
at_both_mtus
finish
