#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The last release's names are all still there, and its provider says that it does not match.
# timeout: 300
# packages: jq git
# prepare: selftests/released/build provider
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

RELEASED=$TOP/build/released

every_name_is_kept() {
	mistake none 7
	mistake bad_rkey
	"$TOP/selftests/released/describe" >"$TMP/names"
	expect_eq "$(grep -v '^#' "$TOP/selftests/released/names" | grep -vxFf "$TMP/names")" ""
}

its_provider_is_refused() {
	[[ -d $RELEASED/etc ]] || skip "the checkout has no history to build the release from"
	mount --bind "$RELEASED/etc/libibverbs.d" /etc/libibverbs.d
	defer umount /etc/libibverbs.d
	expect_match "$(LD_DEBUG=files ibv_devices 2>&1)" "calling init: $RELEASED/"
	expect_match "$(ibv_devinfo 2>&1)" "the module has ABI 4, the provider 1. Install both from one"
}

two_hosts
find_ends
check every_name_is_kept every_name_is_kept
check its_provider_is_refused its_provider_is_refused
finish
