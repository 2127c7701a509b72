#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One of two routes dies under 100 QPs.
# machine: counted
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"
. "$TOP/selftests/lib/routes.sh"

# survives OP MOVERS ROUTER...: about half of the QPs of each host in MOVERS have to move.
survives() {
	local host

	two_routes
	lose_route "$1" 2000 "${@:3}"
	expect_survival
	for host in $2; do
		expect_match "$(tcroce stats "${DEV[$host]}")" 'path_moves [1-9][0-9]'
	done
}

as_hardware() {
	two_routes
	tcroce set "${DEV[a]}" recovery off
	lose_route write 2000 near
	((LOST > 20 && LOST < 80))
	expect_eq "$(counter a path_moves)" 0
}

check write_both_ways survives write "a b" near far
check as_hardware as_hardware
if in_full_set; then
	check read_both_ways survives read "a b" near far
	check requests_only survives send a near
	check acks_only survives send b far
fi
finish
