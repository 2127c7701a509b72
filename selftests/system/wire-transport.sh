#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The transport against a scripted peer, with the behaviour of a hardware NIC.
# timeout: 900
# packages: python3-scapy python3-pyverbs bpftool
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/wire/lib.sh"

device_on_a_wire 1500
tcroce set "${DEV[a]}" recovery off congestion off
play "$TOP"/selftests/wire/transport/*.wire
finish
