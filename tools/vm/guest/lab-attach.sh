# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# The guest's side of --attach; see lab_attach.py. Each order ends the previous shell. Unless it is
# empty, it has the arguments of run_second_shell.

SECOND_GROUP=/sys/fs/cgroup/attached

# run_second_shell MARK TERMINAL COMMAND
run_second_shell() {
	echo 0 >"$SECOND_GROUP/cgroup.procs"
	if [[ $2 ]]; then
		SHELL=/bin/bash script -qec "stty $2; exec /run/lab/enter $3" /dev/null <&4 >&4 4>&-
	else
		eval "/run/lab/enter $3" </dev/null 2>&1 4>&- | cat >&4
	fi
	echo "$1${PIPESTATUS[0]}" >&4
}

serve_second_shell() {
	local order ports=(/dev/vport*p[67])

	exec 4<>"${ports[1]}"
	while read -r -d '' order; do
		mkdir -p "$SECOND_GROUP"
		echo 1 >"$SECOND_GROUP/cgroup.kill"
		[[ ! $order ]] || eval "run_second_shell $order" &
	done <"${ports[0]}" 2>/dev/null
}
