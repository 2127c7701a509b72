#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "tcroce check" catches each program of mistakes/luck.c, and passes its corrected twin.
# packages: jq strace valgrind libc6-dbg
# prepare: make -s -C selftests/mistakes O="$PWD/build/selftests/mistakes" "$PWD/build/selftests/mistakes/mistake-asan"
# timeout: 900
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/command/check.sh"

twin_passes() {
	making 0 "$1" 0
	errors_are ''
}

# caught KIND REASONS [ROLE FUNCTION]...
caught() {
	local kind=$1 reasons=$2

	making 121 "$kind" 1
	errors_are "$reasons"
	for ((i = 3; i < $#; i += 2)); do
		blames "${reasons%%,*}" "${@:i:2}"
	done
	twin_passes "$kind"
}

# warned KIND FILTER: the jq filter is true of one warning, and of none for the twin.
warned() {
	making 0 "$1" 1
	satisfies "any(.findings[]; .severity == \"warning\" and $2)" <"$TMP/json"
	twin_passes "$1"
	not satisfies "any(.findings[]; $2)" <"$TMP/json"
}

# trips KIND REGEX: the program's own assertion fails, though never without the check.
trips() {
	making 1 "$1" 1
	said "$2"
	twin_passes "$1"
}

# unmaps_send_buffer [COMMAND...]: the buffer is found freed whenever munmap() comes. The MR is found
# stale as well only if munmap() comes before the device sends, which is within 2 ms of the post.
unmaps_send_buffer() {
	UNDER="$*" making 121 unmaps_send_buffer 1
	satisfies '[.findings[] | select(.severity == "error").reason] - ["stale_mr"] | unique ==
		   ["buffer_freed"]' <"$TMP/json"
	blames buffer_freed posted send_from
	twin_passes unmaps_send_buffer
}

with_asan() {
	export ASAN_OPTIONS=detect_leaks=0
	MISTAKE=$TOP/build/selftests/mistakes/mistake-asan "$@"
}

with_valgrind() {
	UNDER='valgrind -q --error-exitcode=1' "$@"
}

valgrind_knows_received_data() {
	valgrind -q --error-exitcode=1 "$MISTAKE" reads_before_completion "${ENDS[@]}" 0
}

the_line_is_right() {
	local line

	making 121 changes_the_middle 1
	line=$(grep -n -A5 '^MISTAKE(changes_the_middle)' "$TOP/selftests/mistakes/luck.c" | grep -F 'post()')
	said "posted at:.* changes_the_middle [^ ]*luck.c:${line%%-*}"$'\n'
}

repeats_are_folded() {
	making 121 changes_the_middle 1
	expect_eq "$(grep -c 'error buffer_changed' "$TMP/said")" 1
	said 'buffer_changed happened 5 times'
	satisfies '.errors == 1 and .status == 121 and .seed == 1' <"$TMP/json"
}

suppressions() {
	printf '\xef\xbb\xbf# known\r\nBuffer_Changed changes_the_*  # soon\r\n\r\n* nowhere.c\r\n' >"$TMP/known"
	making 0 changes_the_middle 1 --suppress "$TMP/known"
	satisfies '.suppressed == 1' <"$TMP/json"
	making 121 unmaps_send_buffer 1 --suppress "$TMP/known"
	echo '* luck.c' >"$TMP/known"
	making 0 unmaps_send_buffer 1 --suppress "$TMP/known"
}

says_what_it_cannot_check() {
	UNDER='strace -o /dev/null -e inject=process_vm_readv:error=ENOSYS' making 0 changes_the_middle 1
	said 'send buffers are not checked.*CONFIG_CROSS_MEMORY_ATTACH'
}

the_commands_failure_wins() {
	checked 3 sh -c '"$@"; exit 3' - "$MISTAKE" changes_the_middle "${ENDS[@]}"
	errors_are buffer_changed
}

without_root() {
	refuses 'error buffer_changed' setpriv --reuid 65534 --regid 65534 --clear-groups \
		env PATH=/usr/bin tcroce check -- "$MISTAKE" changes_the_middle "${ENDS[@]}"
}

a_child_of_another_user() {
	UNDER='setpriv --reuid 65534 --regid 65534 --clear-groups' making 121 changes_the_middle 1
}

others_are_not_strict() {
	spawn here tcroce check -- env -u MISTAKE_ENDS "$MISTAKE" none "${ENDS[@]}" >"$TMP/running"
	wait_for test -s "$TMP/running"
	"$MISTAKE" counts_on_inline "${ENDS[@]}" 0
}

told_while_it_runs() {
	spawn here tcroce check -- env -u MISTAKE_ENDS "$MISTAKE" peer_uses_stale_mr "${ENDS[@]}" 2>"$TMP/said"
	wait_for grep -q 'error stale_mr' "$TMP/said"
}

a_strict_device_finds_them_too() {
	local kind

	renew_devices
	tcroce set "${DEV[a]}" strict on
	for kind in cache_misses_mmap changes_the_middle asks_for_every_maximum; do
		"$MISTAKE" "$kind" "${ENDS[@]}"
	done
	finds buffer_changed,every_maximum,stale_mr
}

near_and_far
find_ends
for kind in cache_misses_{mmap,madvise} uses_unmapped_mr; do
	check "$kind" caught "$kind" stale_mr created register_at posted write_from
done
check peer_uses_stale_mr caught peer_uses_stale_mr stale_mr created cached
check changes_the_middle caught changes_the_middle buffer_changed posted post seen next_completion
check one_of_a_thousand caught one_of_a_thousand buffer_changed posted one_of_a_thousand
check unmaps_send_buffer unmaps_send_buffer
check unmaps_send_buffer_late unmaps_send_buffer strace -o /dev/null -e inject=munmap:delay_enter=50ms
check reads_past_responder caught reads_past_responder remote_invalid,too_many_reads posted try_post
check asks_for_every_maximum caught asks_for_every_maximum every_maximum seen asks_for_every_maximum
check sleeps_after_arming caught sleeps_after_arming armed_too_late seen sleeps_after_arming
check leaves_an_ah warned leaves_an_ah '.reason == "left_at_exit" and .values.verb == "ibv_create_ah"'
check small_cq warned small_cq '.reason == "cq_too_small"'
check sge_of_nothing warned sge_of_nothing '.reason == "empty_sge"'
check trusts_failed_opcode trips trusts_failed_opcode wc.opcode
check signals_on_other_qp trips signals_on_other_qp 'arrived.0'
check polls_relaxed_memory trips polls_relaxed_memory 'arrived.0'
check asan_frees_send_buffer with_asan caught frees_send_buffer buffer_freed freed give_up
check asan_frees_receive_buffer with_asan caught frees_receive_buffer buffer_freed posted receive_on_heap
check asan_reads_before_completion with_asan trips reads_before_completion use-after-poison
check valgrind_frees_receive_buffer with_valgrind trips frees_receive_buffer "free'd.*error buffer_freed"
check valgrind_reads_before_completion with_valgrind trips reads_before_completion uninitialised
for name in valgrind_knows_received_data the_line_is_right repeats_are_folded suppressions \
	the_commands_failure_wins without_root a_child_of_another_user others_are_not_strict \
	says_what_it_cannot_check told_while_it_runs a_strict_device_finds_them_too; do
	check "$name" "$name"
done
finish
