#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Loss recovery and congestion control against a scripted peer.
# timeout: 900
# packages: python3-scapy python3-pyverbs bpftool
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/wire/lib.sh"

device_on_a_wire 1500
play "$TOP"/selftests/wire/recovery/*.wire
finish
