#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The harness does not take a skip for a pass, or a crash for the emulator's fault.
# machine: host
. "$(dirname "$0")/../lib.sh"

# run_file LINE...: run a test file that has these lines, and print its totals and its status.
run_file() {
	printf '%s\n' '# machine: host' ". $TOP/selftests/lib.sh" "$@" finish >"$TMP/inner.sh"
	"$TOP/selftests/run" --no-build "$TMP/inner.sh" && echo success || echo failure
}

only_skips_are_no_success() {
	expect_match "$(run_file 'check one skip no reason')" \
		'skipped 1 of inner: no reason.0 passed, 0 failed, 1 skipped.failure'
}

inner_skips_are_counted() {
	expect_match "$(run_file 'check some printf "ok 1 a\nok 2 b # SKIP why\n"' \
				 'check all echo "ok 1 c # SKIP why"')" \
		'skipped 2 of inner: why.1 passed, 0 failed, 2 skipped.success'
}

only_passes_are_remembered() {
	local counted="check one sh -c 'echo >>$TMP/runs; test -e $TMP/works'"

	export TEST_LEDGER=$TMP/ledger
	expect_match "$(run_file "$counted")" failure
	: >"$TMP/works"
	expect_match "$(run_file "$counted")" success
	expect_match "$(run_file "$counted")" 'from an earlier run.*1 passed, 0 failed.success'
	expect_eq "$(wc -l <"$TMP/runs")" 2
	TCROCE_SEED=another run_file "$counted"
	expect_eq "$(wc -l <"$TMP/runs")" 3
	run_file "$counted" '# The file has changed.'
	expect_eq "$(wc -l <"$TMP/runs")" 4
}

# is_stale LINE...: of a guest's console.
is_stale() {
	printf '%s\n' "$@" | (cd "$TOP/tools/vm" && python3 -Bc \
		'import qemu, sys; print(qemu.ran_stale_breakpoint(sys.stdin.buffer.read()))')
}

only_a_vanished_breakpoint_is_the_emulators() {
	local int3='Oops: int3: 0000 [#1] PREEMPT SMP'

	expect_eq "$(is_stale "$int3" 'Code: 48 89 df 0f <1f> 44 00')" True
	expect_eq "$(is_stale "$int3" 'Code: cc cc cc cc <cc> cc cc' 'Code: 0f 05 <48>')" False
	expect_eq "$(is_stale "$int3" 'Code: Unable to access opcode bytes')" False
	expect_eq "$(is_stale 'Oops: 0002 [#1]' 'Code: 48 <89>' "$int3" 'Code: 0f <1f>')" False
}

# If the run went on, the first guest would wait for the second until the time limit.
the_second_guests_death_ends_the_run() {
	refuses 'sysrq triggered crash.*A guest died' "$TOP/tools/vm/run" --no-build --pair --cpus 1 \
		--timeout $((90 * TEST_SLOW)) --results "$TMP/results" -- \
		sh -c 'on-peer sh -c "echo c >/proc/sysrq-trigger"; sleep 1000'
}

for name in only_skips_are_no_success inner_skips_are_counted only_passes_are_remembered \
	    only_a_vanished_breakpoint_is_the_emulators the_second_guests_death_ends_the_run; do
	check "$name" "$name"
done
finish
