#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The manual page, the completion and the unit agree with the command; the SELinux rule compiles.
# machine: host
# packages: secilc setools
. "$(dirname "$0")/../lib.sh"

TCROCE=$BUILD/tcroce/tcroce
FROM=$TOP/tools/packaging

commands() {
	"$TCROCE" help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p' | grep -vx attach
}

options_of() {
	{ "$TCROCE" "$1" --help; echo --help; } | grep -oE -e '--[a-z]+' | sort -u
}

# completions WORD...: for the last one.
completions() {
	# shellcheck source=tools/packaging/completion.bash
	. "$FROM/completion.bash"
	COMP_WORDS=(tcroce "$@") COMP_CWORD=$#
	_tcroce || true
	printf '%s\n' "${COMPREPLY[@]}" | sort
}

completion() {
	local command

	expect_eq "$(completions '' | grep -vx help)" "$(commands | sort)"
	for command in $(commands | grep -vx 'fault\|reload'); do
		expect_eq "$(completions "$command" --)" "$(options_of "$command")"
	done
	expect_eq "$(completions fault drop x --)" "$(options_of fault)"
	expect_eq "$(completions add l | grep -x lo)" lo
	expect_eq "$(completions set x recovery o)" $'off\non'
}

manual() {
	local command word page

	page=$(sed 's/\\-/-/g' "$FROM/tcroce.8")
	for command in $(commands); do
		expect_match "$page" "\.B[IR]? \"?$command"
		for word in $(options_of "$command" | grep -vx -e --help); do
			expect_match "$page" "$word"
		done
	done
}

unit() {
	need systemd-analyze
	sed "s|@PREFIX@/sbin/tcroce|$TCROCE|; /^Documentation/d" "$FROM/tcroce@.service" \
		>"$TMP/tcroce@.service"
	expect_eq "$(XDG_RUNTIME_DIR=$TMP systemd-analyze --user verify "$TMP/tcroce@.service" 2>&1)" ""
}

# Against a policy that has only the names which the rule takes from Fedora's.
selinux_rule() {
	secilc -M true -o "$TMP/policy" -f "$TMP/contexts" "$TOP/selftests/package/base.cil" \
		"$FROM/tcroce.cil"
	expect_match "$(sesearch -T -s kernel_t "$TMP/policy")" 'tcroce_exec_t:process unconfined_service_t'
	grep -qE "^$(cut -f1 "$TMP/contexts")\$" <<</usr/sbin/tcroce
}

check selinux_rule selinux_rule
check version expect_eq "$("$TCROCE" --version)" "tcroce $(tail -n 1 "$FROM/version")"
check completion completion
check manual manual
check unit unit
finish
