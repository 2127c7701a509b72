# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154,SC2034
# --strict: one "tcroce check" for all that runs on a host of the lab, however it is started.
# Its own command only tells the directory that the others need, and then waits to be let go.

pass_on_findings() {
	local line

	while IFS= read -r line; do
		[[ $line == *'check: the seed is'* ]] || report check "$line"
	done
}

# Sets "check_directory".
start_checker() {
	local options

	eval "options=($check_options)"
	mkfifo /run/lab/{checking,checked}
	# shellcheck disable=SC2016
	TMPDIR=/run/lab tcroce check --json /run/lab/findings "${options[@]}" -- \
		sh -c 'echo "$TCROCE_CHECK" >/run/lab/checking; read -r _ </run/lab/checked' 2>&1 |
		pass_on_findings &
	checker=$!
	read -r -t 60 check_directory <>/run/lab/checking
}

stop_checker() {
	exec 7<>/run/lab/checked
	echo >&7
	within "$STUCK_S" has_ended "$checker" && report findings "$(</run/lab/findings)"
}
