# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# For the tests of "tcroce check". Source it after command.sh.

export MISTAKE_ENDS=1

# checked STATUS ARGUMENT...: "tcroce check" ends with that status. It leaves $TMP/said and $TMP/json.
checked() {
	local status=0

	tcroce check --json "$TMP/json" "${@:2}" >"$TMP/said" 2>&1 || status=$?
	cut -c -200 "$TMP/said" | grep -v '^tcroce check: run ' | tail -n 60
	grep -oP '"reason":"\K\w+' "$TMP/json" >>"$REASONS_SEEN" || true
	expect_eq "$status" "$1" status
}

# making STATUS KIND COUNT [OPTION...]: the same for a mistake. UNDER is a command to run it with.
making() {
	# shellcheck disable=SC2086 # UNDER has several words
	checked "$1" --seed "${SEED:-1}" "${@:4}" -- ${UNDER-} "$MISTAKE" "$2" "${ENDS[@]}" "$3"
}

said() {
	expect_match "$(<"$TMP/said")" "$1"
}

# errors_are REASON,...: those of the last run, in order.
errors_are() {
	expect_eq "$(jq -r '[.findings[] | select(.severity == "error").reason] | unique | join(",")' \
		"$TMP/json")" "$1" errors
}

# blames REASON ROLE FUNCTION: that backtrace of the finding has the function, with its file and line.
blames() {
	satisfies "any(.findings[] | select(.reason == \"$1\").backtraces.$2[]?;
		       .function == \"$3\" and (.file | endswith(\".c\")) and .line > 0)" <"$TMP/json"
}
