#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "tcroce check --fail" and "--sweep".
# packages: jq
# timeout: 900
# shellcheck disable=SC2016 # an inner shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"
. "$TOP/selftests/command/check.sh"

LIMIT=$((2 * ${TEST_SLOW:-1}))s

calls_fail() {
	making 0 calls_fail 0 --fail ibv_reg_mr:3 --fail create_qp_ex:3:einval --fail ibv_alloc_mw:1
	said 'ibv_create_qp:3:EINVAL happens now.* calls_fail .*ibv_alloc_mw:1 happened 0 times'
}

# The sweep below fails the remaining verbs, which every program calls.
every_verb_fails() {
	making 0 every_verb_fails 0 --fail={{create,destroy}_{srq,ah},{alloc,dealloc}_{mw,td},{alloc,free}_dm}:1:ENOSPC \
		--fail={{open,close}_xrcd,open_qp,alloc_parent_domain,reg_{dm,dmabuf}_mr,rereg_mr}:1:ENOSPC \
		--fail={advise_mr,bind_mw,{attach,detach}_mcast,query_{qp,srq},modify_{srq,cq}}:1:ENOSPC \
		--fail={post_srq_recv,{resize,req_notify,poll}_cq,destroy_{qp,cq},dereg_mr,dealloc_pd}:1:ENOSPC
}

third_request_fails() {
	making 0 third_request_fails 0 --fail completion:3:IBV_WC_REM_ACCESS_ERR
	recorded on_purpose
}

refused_posts() {
	SEED=$1 making 0 posts_by_chance 0 --fail ibv_post_send:10% >/dev/null
	grep ^refused "$TMP/said"
}

the_seed_repeats_chance() {
	local first

	first=$(refused_posts 1)
	expect_eq "$(refused_posts 1)" "$first"
	[[ $(refused_posts 2) != "$first" ]]
	(($(wc -l <<<"$first") > 5 && $(wc -l <<<"$first") < 40))
}

# Each mishandled failure, as "FUNCTION OPTION OUTCOME".
mishandled() {
	jq -r '.sweep.mishandled[] | [(.backtraces.seen[].function | select(. and startswith("bug_"))),
				      .fail, .outcome] | join(" ")' "$TMP/json"
}

sweep_finds_ten_bugs() {
	local bug option outcome
	local -A status=([hung]=124 [error]='^(1|121)$' [crashed]='^13[4-9]$')

	making 121 error_paths 1 --sweep --timeout "$LIMIT"
	said 'with --fail ibv_reg_mr:3, the command crashed with SIGSEGV.* was at:. *#0 bug_uses_null_mr [^ ]*\.c:'
	mishandled >"$TMP/found"
	expect_eq "$(cut -d' ' -f1 "$TMP/found" | sort -u)" \
		"$(grep -oP '^PATH \K\w+' "$TOP/selftests/mistakes/error-paths.c" | sort)"
	expect_eq "$(wc -l <"$TMP/found")" 10
	not pgrep -x mistake

	while read -r bug option outcome; do
		tcroce check --json "$TMP/json" --timeout "$LIMIT" --fail "$option" -- \
			"$MISTAKE" error_paths "${ENDS[@]}" 2>"$TMP/said" || true
		expect_match "$(jq .status "$TMP/json")" "${status[$outcome]}"
		[[ $outcome != error ]] || satisfies '.errors > 0' <"$TMP/json"
		said "$bug"
	done <"$TMP/found"
}

sweep_passes_the_twin() {
	making 0 error_paths 0 --sweep
	satisfies '.sweep | .points > 40 and .unreached == 0 and .mishandled == []' <"$TMP/json"
}

sweep_leaves_no_process() {
	checked 0 --sweep -- sh -c 'setsid sleep 4791 & ibv_devinfo -d "$0"' "${DEV[a]}"
	not pgrep -fx 'sleep 4791'
}

sweep_needs_a_good_run() {
	checked 1 --sweep -- sh -c 'ibv_devinfo; false'
	said 'no sweep, because the command has to succeed'
}

near_and_far
find_ends
check lists_fail_part_way making 0 lists_fail_part_way 0 --fail ibv_post_send:1 --fail ibv_post_recv:1
for event in QP_FATAL=1 DEVICE_FATAL=8 PORT_ERR=10 GID_CHANGE=18; do
	check "event_${event%=*}" making 0 event_at_second_request "${event#*=}" --fail "event:2:${event%=*}"
done
for name in calls_fail every_verb_fails third_request_fails the_seed_repeats_chance \
	sweep_finds_ten_bugs sweep_passes_the_twin sweep_leaves_no_process sweep_needs_a_good_run; do
	check "$name" "$name"
done
finish
