# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Run the stock RDMA programs, with the server on host b and the client on host a.

WRAPPER=()

_listens() {
	local hex

	printf -v hex %04X "$2"
	on "$1" grep -qs ":$hex [0:]* 0A " /proc/net/tcp /proc/net/tcp6 ||
		[[ $(on "$1" rdma resource show cm_id) =~ LISTEN[[:print:]]*:$2\  ]]
}

# wait_listening HOST PORT: for a TCP or an rdma_cm listener.
wait_listening() {
	wait_for _listens "$1" "$2"
}

_listens_or_died() {
	_listens b "$1" || ! kill -0 "$2" 2>/dev/null
}

# start_pair PORT SERVER... -- CLIENT...: leave both running, as SERVER_PID and CLIENT_PID, with
# their output in $TMP/server.log and $TMP/client.log. WRAPPER is a command to run both with.
start_pair() {
	local port=$1 server=()

	shift
	while [[ $1 != -- ]]; do
		server+=("$1")
		shift
	done
	shift
	echo "server: ${server[*]}"$'\n'"client: $*"
	: >"$TMP/client.log"
	spawn b "${WRAPPER[@]}" "${server[@]}" >"$TMP/server.log" 2>&1
	SERVER_PID=$!
	wait_for _listens_or_died "$port" "$SERVER_PID"
	spawn a "${WRAPPER[@]}" "$@" >"$TMP/client.log" 2>&1
	CLIENT_PID=$!
}

show_pair() {
	tail -n 40 "$TMP/server.log" "$TMP/client.log" | sed -E 's/[[:graph:]]{100,}/.../g'
}

# finish_pair: wait until both ends of start_pair have succeeded.
finish_pair() {
	local status=0

	wait "$CLIENT_PID" && wait "$SERVER_PID" || status=$?
	if ((status)) || [[ ${TEST_VERBOSE-} ]]; then
		show_pair
	fi
	return "$status"
}

client_server() {
	start_pair "$@"
	finish_pair
}

# start_between TOOL ARGUMENT...: start_pair for a tool whose options are known here.
# IPV=6 uses the hosts' ADDR6. Tools that first meet over TCP do so at MEET, or at ADDR[b].
start_between() {
	local port=$((10000 + RANDOM % 20000)) gid=-x near=${ADDR[a]} far=${ADDR[b]} gid_a gid_b

	[[ ${IPV-} != 6 ]] || near=${ADDR6[a]} far=${ADDR6[b]}
	gid_a=$(gid_index a "${near%\%*}")
	gid_b=$(gid_index b "${far%\%*}")
	case $1 in
	rping)
		start_pair "$port" "$@" -p "$port" -s -a "$far" -- "$@" -p "$port" -c -a "$far"
		return
		;;
	ibv_*) gid=-g ;;
	ib_*) set -- "$@" -F ;;
	*) fail "start_between does not know the options of $1; use start_pair" ;;
	esac
	start_pair "$port" "$@" -p "$port" -d "${DEV[b]}" "$gid" "$gid_b" -- \
			   "$@" -p "$port" -d "${DEV[a]}" "$gid" "$gid_a" "${MEET:-${ADDR[b]}}"
}

# between TOOL ARGUMENT...: run it to its end. Several tools exit with 0 after bad data or a
# failed completion, so what they print counts too.
between() {
	start_between "$@"
	finish_pair
	if grep -E 'invalid data|data mismatch|completion failed|Completion with error' \
	   "$TMP/server.log" "$TMP/client.log"; then
		return 1
	fi
}
