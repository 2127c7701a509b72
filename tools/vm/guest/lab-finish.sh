# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# What each host of the lab does after the command, so that it can be switched off without loss.
#
# The command may have left a dead mount or a process that cannot be killed. So a step that could
# block runs in the background, and is waited for only for a limited time.

LEFT_OVER_S=2	# for processes such as "tee" to end by themselves
STUCK_S=20	# for a step to end, or to make progress

# within SECONDS CONDITION...: wait until the condition holds, but no longer than that.
within() {
	local deadline_us=$((${EPOCHREALTIME/./} + $1 * 1000000))

	until "${@:2}"; do
		((${EPOCHREALTIME/./} < deadline_us)) || return 1
		pause 0.02
	done
}

has_ended() {
	! kill -0 "$1" 2>/dev/null
}

nothing_runs() {
	local line

	read -r line <"$COMMAND_GROUP/cgroup.events"
	[[ $line == "populated 0" ]]
}

# examine REPORT [OPTION...]
examine() {
	[[ $driver == tcroce ]] || return 0
	tcroce doctor "${@:2}" >/run/lab/doctor 2>&1 &
	within "$STUCK_S" has_ended $! || echo "(It did not end in $STUCK_S s.)" >>/run/lab/doctor
	report "$1" "$(</run/lab/doctor)"
}

# Sets "unwritten_kib".
measure_unwritten() {
	local field kib

	unwritten_kib=0
	while read -r field kib _; do
		[[ $field != Dirty: && $field != Writeback* ]] || ((unwritten_kib += kib))
	done </proc/meminfo
}

# Mapped files and loop devices hold data for the host. However much it is, wait while it shrinks.
flush() {
	local job least_kib unwritten_kib

	sync &
	job=$!
	within 1 has_ended "$job" && return
	measure_unwritten
	least_kib=$unwritten_kib
	report flushing
	until within "$STUCK_S" has_ended "$job"; do
		measure_unwritten
		((unwritten_kib < least_kib)) || return 1
		least_kib=$unwritten_kib
		report flushing
	done
}

kill_left_overs() {
	local process program

	while read -r process; do
		read -r program <"/proc/$process/comm" && report stopped "$program"
	done <"$COMMAND_GROUP/cgroup.procs" 2>/dev/null
	echo 1 >"$COMMAND_GROUP/cgroup.kill"
	within "$LEFT_OVER_S" nothing_runs
}

name_discarded_files() {
	[[ ! -d /run/lab/written$home ]] ||
		find "/run/lab/written$home" -type f,l -cnewer /run/lab/started \
			-printf 'discarded %P\0' >&3
}

# finish [examine]
finish() {
	local flushed=yes

	[[ $1 != examine ]] || examine doctor
	[[ ! $keep ]] || examine doctor-json --json --since 1000h
	if ! within "$LEFT_OVER_S" nothing_runs; then
		# One of those processes may be the server of a file system, so flush while it lives.
		flush || flushed=
		kill_left_overs
	fi
	if [[ ! $flushed ]] || ! flush; then
		report unflushed
	fi
	((!strict)) || stop_checker
	name_discarded_files
	report finished
}
