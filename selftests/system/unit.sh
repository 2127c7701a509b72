#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The pure headers, the CRC routines and the BPF programs, compiled for the host.
# machine: host
. "$(dirname "$0")/../lib.sh"

export TCROCE_VECTORS=${TCROCE_VECTORS:-$TOP/../shared/vectors/frames.tsv}
tap "$BUILD/selftests/unit/unit" "${CASE:-*}"
finish
