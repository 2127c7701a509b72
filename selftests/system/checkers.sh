#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The verdict of kmemleak and lockdep. 'make test-debug' runs it last in every guest.
# set: last
# timeout: 200
. "$(dirname "$0")/../lib.sh"

KMEMLEAK=/sys/kernel/debug/kmemleak

# An object is reported once it is 5 s old, and two scans have found it unreferenced and unchanged.
nothing_leaked() {
	local leaks

	[[ -e $KMEMLEAK ]] || skip "the kernel has no kmemleak; run 'make test-debug'"
	# Loaded again, the module usually lands where it was, and gives the traces their names.
	modprobe tcroce
	echo scan >"$KMEMLEAK"
	sleep 5
	echo scan >"$KMEMLEAK"
	leaks=$(head -n 200 "$KMEMLEAK")
	[[ ! $leaks ]] || fail "$leaks"
}

# lockdep turns itself off at its first report, and when one of its tables is full.
lockdep_watched() {
	[[ -e /proc/lockdep_stats ]] || skip "the kernel has no lockdep; run 'make test-debug'"
	expect_match "$(</proc/lockdep_stats)" 'debug_locks: +1'
}

check nothing_leaked nothing_leaked
check lockdep_watched lockdep_watched
finish
