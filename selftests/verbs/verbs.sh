# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# For the files in system/ that run the programs built here. Source it after lib.sh.

VERBS=$BUILD/selftests/verbs

# find_ends: set ENDS to the endpoints of hosts a and b. IPV=6 takes their ADDR6.
find_ends() {
	local host address index

	ENDS=()
	for host in a b; do
		address=${ADDR[$host]}
		[[ ${IPV-} != 6 ]] || address=${ADDR6[$host]}
		index=$(gid_index "$host" "$address")
		ENDS+=("${DEV[$host]}:$index")
	done
}

# cases GLOB...: run the cases of those names between ENDS, and print TAP.
cases() {
	"$VERBS/cases" "${ENDS[@]}" "$@"
}

# one_case NAME: for use inside check, whose name is not the case's.
one_case() {
	CASE='' cases "$1"
}

# mix OPTION...: the verified random mix between ENDS, in one process.
mix() {
	"$VERBS/mix" "$@" "${ENDS[@]}"
}

# mix_between OPTION...: the same with a process on each host, as two guests need.
mix_between() {
	local port=$((10000 + RANDOM % 20000))

	client_server "$port" "$VERBS/mix" "$@" --listen "$port" "${ENDS[1]}" -- \
		"$VERBS/mix" "$@" --connect "${ADDR[b]}" --port "$port" "${ENDS[0]}"
}

# counter HOST NAME: print one of the device's hw_counters.
counter() {
	on "$1" cat "/sys/class/infiniband/${DEV[$1]}/ports/1/hw_counters/$2"
}
