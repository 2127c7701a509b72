#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Scapy confirms the ICRC of every frame of real traffic.
# timeout: 900
# packages: python3-scapy tcpdump
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/wire/lib.sh"

two_hosts
check scapy_confirms_every_icrc capture_icrcs
finish
