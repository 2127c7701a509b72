# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Cases, their clean-up and their TAP output.

_SKIPPED=77
_SPLAT='BUG[: ]|WARNING:|Oops|Call [Tt]race|UBSAN:|KASAN:|kmemleak:.*leak|INFO: |refcount_t:'
_SPLAT+='|detected stall|soft lockup|unregister_netdevice: waiting|tcroce[^ ]*:'
_HARMLESS='loading out-of-tree module|module verification failed|INFO: NMI handler'
_HARMLESS+='|leak detector initialized|: Port: 1 Link (DOWN|ACTIVE)$'

_count=0
_failures=0
_deferred=()

in_full_set() {
	[[ ${TEST_FULL-} ]]
}

# defer COMMAND...: run it when the case ends, or the file if no case is running. Last first.
defer() {
	_deferred=("${*@Q}" "${_deferred[@]}")
}

_run_deferred() {
	local command

	trap - ERR
	set +e
	for command in "${_deferred[@]}"; do
		eval "$command" >/dev/null 2>&1
	done
}

fail() {
	echo "$*" >&2
	exit 1
}

# skip REASON: skip the case, or the rest of the file if no case is running.
skip() {
	if [[ ${_case-} ]]; then
		echo "$*" >"$TMP/.skip"
		exit "$_SKIPPED"
	fi
	_report ok "all # SKIP $*"
	finish
}

linux_is_at_least() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV
}

# need_linux VERSION FEATURE
need_linux() {
	linux_is_at_least "$1" || skip "$2 came with Linux $1"
}

programs_are_built_in() {
	[[ $(modinfo -F parm tcroce) == *why_builtin* ]]
}

need_bpf_programs() {
	! programs_are_built_in || skip "the programs are built into the module on this kernel"
}

need() {
	local program

	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# allow_dmesg REGEX: the case, or the rest of the file, expects these kernel messages.
allow_dmesg() {
	if [[ ${_case-} ]]; then
		echo "$1" >>"$TMP/.allowed"
	else
		_HARMLESS+="|$1"
	fi
}

# Print what the kernels have logged since the last call, and fail if any of it is a complaint.
_kernel_is_quiet() {
	local log line harmless=$_HARMLESS status=0

	[[ $TEST_MACHINE != host ]] || return 0
	log=$(dmesg -c; [[ $TEST_MACHINE != pair ]] || on-peer dmesg -c)
	[[ $log ]] || return 0
	if [[ -s $TMP/.allowed ]]; then
		while read -r line; do
			harmless+="|$line"
		done <"$TMP/.allowed"
	fi
	if [[ $log =~ $_SPLAT ]] && grep -E "$_SPLAT" <<<"$log" | grep -qvE "$harmless"; then
		echo "The kernel complained:"
		status=1
	fi
	echo "$log"
	return "$status"
}

_report() {
	_count=$((_count + 1))
	[[ $1 == ok ]] || _failures=$((_failures + 1))
	echo "$1 $_count $2"
}

_comment() {
	sed -e 's/^/# /' -e "\$a\\" "$@"
}

_blame() {
	echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $BASH_COMMAND" >&2
}

# _isolated NAME COMMAND...: run it with a clean-up list of its own, and leave its status in
# _status. Bash ignores errexit under "if" and "||", so no caller may test this function.
_isolated() {
	local _case=$1

	shift
	echo "$_case" >"$TMP/.case"
	: >"$TMP/.allowed"
	trap - ERR
	set +e
	(
		_deferred=()
		trap _run_deferred EXIT
		trap '_blame $?' ERR
		set -e
		"$@"
	) </dev/null
	_status=$?
	set -e
	trap '_blame $?' ERR
}

# _report_inner NAME LOG SECONDS: a case has passed, but for the skips of TAP programs that it ran.
_report_inner() {
	local line ran=0 skipped=0

	while read -r line; do
		if [[ $line =~ ^ok\ [0-9]+\ (.*#\ SKIP.*) ]]; then
			skipped=1
			_report ok "$1: ${BASH_REMATCH[1]}"
		elif [[ $line == ok\ [0-9]* ]]; then
			ran=1
		fi
	done <"$2"
	((skipped && !ran)) || _report ok "$1 # $3 s"
}

# check NAME COMMAND...: one case. It fails at the first command that does.
check() {
	local name=$1 log=$TMP/.log start=$SECONDS

	# shellcheck disable=SC2053 # CASE is a pattern
	[[ $name == ${CASE:-*} ]] || return 0
	_isolated "$@" >"$log" 2>&1
	_kernel_is_quiet >>"$log" 2>&1 || _status=1

	if ((_status == _SKIPPED)) && [[ -s $TMP/.skip ]]; then
		_report ok "$name # SKIP $(<"$TMP/.skip")"
		: >"$TMP/.skip"
	elif ((_status)); then
		_report "not ok" "$name"
		_comment "$log"
	else
		_report_inner "$name" "$log" $((SECONDS - start))
		[[ ! ${TEST_VERBOSE-} ]] || _comment "$log"
	fi
	: >"$log"
	: >"$TMP/.case"
}

_run_tap_program() {
	local line plan='' seen=0 failed=0 status=0
	local result='^(ok|not ok)( +[0-9]+)?( +-)? *(.*)'

	while IFS= read -r line; do
		if [[ $line =~ $result ]]; then
			seen=$((seen + 1))
			[[ ${BASH_REMATCH[1]} == ok ]] || failed=1
			_report "${BASH_REMATCH[1]}" "${BASH_REMATCH[4]}"
		elif [[ $line =~ ^1\.\.([0-9]+) ]]; then
			plan=${BASH_REMATCH[1]}
		elif [[ $line != "TAP version"* ]]; then
			echo "# ${line#\# }"
		fi
	done < <(trap - ERR; "$@" 2>&1 </dev/null)
	wait $! || status=$?

	if [[ $plan != "$seen" ]] || ((status && !failed)); then
		_report "not ok" "$1 exited with $status after $seen of ${plan:-unknown} cases"
	fi
}

_check_kernel() {
	if ! _kernel_is_quiet >"$TMP/.log" 2>&1; then
		_report "not ok" "kernel log"
		_comment "$TMP/.log"
	fi
	: >"$TMP/.log"
	: >"$TMP/.allowed"
}

# tap COMMAND...: take over the cases of a program that prints TAP.
tap() {
	_run_tap_program "$@"
	_check_kernel
}

finish() {
	trap - EXIT
	_run_deferred
	_check_kernel
	echo "1..$_count"
	exit $((_failures > 0))
}

trap _run_deferred EXIT
trap '_blame $?' ERR
