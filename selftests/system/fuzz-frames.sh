#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Mutated frames, and bad calls of every kfunc, against live QPs. See docs/fuzzing.md.
# timeout: 3600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/leaks.sh"
. "$TOP/selftests/wire/lib.sh"

fuzz() {
	local frames=4000 before

	! in_full_set || frames=50000
	(($# == 1)) || need_bpf_programs
	# The rogue program gets a whole train as one frame.
	device_on_a_wire 16000
	tcroce set "${DEV[a]}" recovery "$1"
	! in_full_set || before=$(kernel_kib)
	"$BUILD/selftests/fuzz/live" "${TCROCE_FUZZ_FRAMES:-$frames}" "${TCROCE_SEED:-1}" \
		"${DEV[a]}" "$(gid_index a 192.0.2.1)" "$(gid_index a 2001:db8::1)" wire1 "${@:2}"
	[[ $1 == off || $(counter a full_packets) -gt 10 ]] || fail "no full frames got through"
	! in_full_set || memory_returns_to "$before" 4096
}

# The long run is booted without kmemleak, for speed.
[[ $(</proc/cmdline) != *kmemleak=off* ]] || allow_dmesg 'leak detector disabled'
check mutated_frames fuzz on
check mutated_frames_without_recovery fuzz off
check bad_kfunc_calls fuzz on "$BUILD/selftests/fuzz/rogue.bpf.o" wire0
finish
