# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Assertions. Use "not" or "refuses" for what must fail: errexit ignores a command under "!".

expect_eq() {
	[[ $1 == "$2" ]] || fail "${3:+$3: }got '$1', expected '$2'"
}

expect_match() {
	[[ $1 =~ $2 ]] || fail "nothing matches '$2' in: $1"
}

not() {
	if "$@"; then
		return 1
	fi
}

# refuses REGEX COMMAND...: the command fails, and says why.
refuses() {
	local output

	if output=$("${@:2}" 2>&1); then
		fail "'${*:2}' succeeded: $output"
	fi
	expect_match "$output" "$1"
}

# wait_for COMMAND...: until it succeeds, or WAIT seconds have passed.
wait_for() {
	local limit=$((${WAIT:-60} * ${TEST_SLOW:-1})) start=$SECONDS

	until "$@"; do
		((SECONDS - start < limit)) || fail "still not true after $limit s: $*"
		sleep 0.1
	done
}
