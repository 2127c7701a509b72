#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The provider with other releases of rdma-core than Debian's, and their stock provider.
# set: full
# prepare: selftests/verbs/build-releases
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

# Between them, these cases call every verb that the provider has.
works_with() {
	VERBS=$1
	export RDMAV_DRIVERS=$1/libtcroce
	mix --rounds 1
	inner_cases {xrc,memory,domains,srq}'/*' 'data/flush*' 'cq/resize_keeps*' 'cq/timestamps*' \
		'multicast/detach*' 'windows/type_1*' 'odp/prefetch*' odp/rc_faults
}

# Releases 44 and 56 have the same ABI number, but not the same layouts.
another_release_is_refused() {
	export RDMAV_DRIVERS=$BUILD/provider/libtcroce
	VERBS=$TOP/build/releases/56
	refuses 'built for rdma-core [0-9]+, not 56' mix
}

the_newest_stock_provider() {
	defer tcroce unload
	enter_drop_in_mode
	one_host
	find_ends
	VERBS=$TOP/build/releases/65 inner_cases "${STOCK_CASES[@]}" data/an_inline_list
}

[[ -d $TOP/build/releases ]] || skip "micromamba is not installed"
check the_newest_stock_provider the_newest_stock_provider
two_hosts
find_ends
for directory in "$TOP"/build/releases/*; do
	check "rdma_core_${directory##*/}" works_with "$directory"
done
check another_release_is_refused another_release_is_refused
finish
