# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Run the commands of docs/howto/, with host a as the client and host b as the server.

# recipe HOST PAGE HEADING [NAME=VALUE]...: print the page's commands as a script for that host.
# BLOCK=2 takes the second block under the heading.
recipe() {
	local setting

	for setting in "SERVER=${ADDR[b]}" "CLIENT=${ADDR[a]}" "DEVICE=${DEV[$1]}" "${@:4}"; do
		printf 'export %q\n' "$setting"
	done
	awk -v heading="## $3" -v wanted="${BLOCK:-1}" '
		/^```$/		{ inside = 0 }
		inside		{ print; found = 1 }
		/^## /		{ here = $0 == heading }
		here && /^```sh$/	{ inside = ++block == wanted }
		END		{ exit !found }' "$TOP/docs/howto/$2.md" ||
		printf 'echo %q >&2; exit 1\n' "docs/howto/$2.md has no commands under '$3'"
}

# follow HOST PAGE HEADING [NAME=VALUE]...: run them there.
follow() {
	on "$1" bash -euc "$(recipe "$@")"
}

# start_recipes PORT SERVER_SCRIPT CLIENT_SCRIPT: start_pair for what recipe printed.
start_recipes() {
	local limit=$((60 * ${TEST_SLOW:-1}))

	start_pair "$1" timeout --foreground $limit bash -euc "$2" -- \
			timeout --foreground $limit bash -euc "$3"
}

await_gids() {
	gid_index a >/dev/null
	gid_index b >/dev/null
}

# unpack_workload NAME PROGRAM: install what "fetch NAME" cached, unless the program is there.
unpack_workload() {
	command -v "$2" >/dev/null ||
		tar -C "${XDG_CACHE_HOME:?}/tcroce/workload-$1" -c --exclude=./usr/share . |
		tar -C / -x --no-same-owner --keep-directory-symlink --skip-old-files
}
