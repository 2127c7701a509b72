#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# libFuzzer on the BPF programs, compiled for the host, on the trace's decoder and on the parsers
# of "tcroce check".
# See docs/fuzzing.md.
# machine: host
# timeout: 3600
# packages: libclang-rt-dev
. "$(dirname "$0")/../lib.sh"

# fuzz TARGET [OPTION...]
fuzz() {
	local inputs=100000

	! in_full_set || inputs=1000000
	make -s -C "$TOP/selftests/fuzz" O="$BUILD/selftests/fuzz" "$1"
	if ! "$BUILD/selftests/fuzz/$1" -runs="${TCROCE_FUZZ_INPUTS:-$inputs}" \
	     -seed="${TCROCE_SEED:-1}" -max_len=400 -len_control=0 -timeout=60 \
	     -artifact_prefix="$RESULTS/" "${@:2}" 2>"$TMP/fuzz.log"; then
		tail -n 60 "$TMP/fuzz.log"
		return 1
	fi
	grep -E '^#[0-9]+\s+DONE' "$TMP/fuzz.log"
}

check programs_keep_the_rules fuzz programs
check decoder_takes_anything fuzz decoder
check options_take_anything fuzz options -close_fd_mask=2 "-dict=$TOP/selftests/fuzz/options.dict"
finish
