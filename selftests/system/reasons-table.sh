#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Each reason has been recorded in this run.
# machine: host
# after: all
. "$(dirname "$0")/../lib.sh"

TABLE=$TOP/bpf/include/reasons.def

each_was_recorded() {
	[[ ! $TEST_SOME ]] || skip "it needs a run of the whole set"
	cat "$RESULTS"/../*/*.reasons >"$TMP/seen"
	# These need a slow disk and a newer libibverbs, which only the full set has.
	in_full_set || printf '%s\n' paging not_persistent >>"$TMP/seen"
	expect_eq "$(grep -oP '^REASON\(\K\w+' "$TABLE" | grep -vxFf "$TMP/seen")" "" \
		"reasons that no test has seen"
}

at_least_fifty_mistakes() {
	(($(grep -c '^[a-z]' "$TOP/selftests/mistakes/table") >= 50))
}

a_text_may_name_only_its_values() {
	sed 's/{excess:bytes} past/{surplus:bytes} past/' "$TABLE" >"$TMP/reasons.def"
	refuses 'past_mr names surplus' "$TOP/tools/tcroce/check-reasons" "$TMP/reasons.def"
}

code_has_to_give_every_value() {
	local compile=(cc -fsyntax-only -include "$TOP/bpf/include/reasons.h" -x c -)

	"${compile[@]}" <<<'int reason = WHY_CHECKED(memlock, 1, 2);'
	refuses 'other values for memlock' "${compile[@]}" <<<'int reason = WHY_CHECKED(memlock, 1);'
}

check a_text_may_name_only_its_values a_text_may_name_only_its_values
check code_has_to_give_every_value code_has_to_give_every_value
check each_was_recorded each_was_recorded
check at_least_fifty_mistakes at_least_fifty_mistakes
finish
