# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# For the tests of tcroce-lab, which run in a stranger's project. Source it after lib.sh.

LAB=("$TOP/tools/tcroce-lab" --kernel "${KERNEL:-6.12}")

mkdir "$TMP/a project"
cd "$TMP/a project" || exit
cp "$TOP"/selftests/lab/{rping-pair,for-soft-roce,use-files} .

# lab_gives STATUS ARGUMENT...: and leaves its output and its errors in $TMP.
lab_gives() {
	local status=0

	"${LAB[@]}" "${@:2}" >"$TMP/output" 2>"$TMP/errors" || status=$?
	tail -n 100 "$TMP/output" "$TMP/errors" | cut -c -200
	expect_eq "$status" "$1" "the lab's status"
}

# Before Linux 6.6, virtiofs refuses a shared mapping of a file that it does not cache.
guest_can_map_files() {
	[[ ${KERNEL-} != 6.[1-5] ]]
}

complains() {
	expect_match "$(<"$TMP/errors")" "$1"
}
