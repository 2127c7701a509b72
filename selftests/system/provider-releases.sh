#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The one provider with other releases of rdma-core than Debian's, and their stock provider.
# set: full
# prepare: selftests/verbs/build-releases
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

# Between them, these cases call every verb that the provider has.
works_with() {
	VERBS=$1
	export RDMAV_DRIVERS=/usr/lib/tcroce/provider/libtcroce
	mix --rounds 1
	inner_cases {xrc,memory,domains,srq}'/*' 'data/flush*' 'cq/resize_keeps*' 'cq/timestamps*' \
		'multicast/detach*' 'windows/type_1*' 'odp/prefetch*' odp/rc_faults 'limits/port_speed*'
}

# later_release ABI: release 65 under the name of 70, and looking for that number's provider.
later_release() {
	local library=$TMP/$1/libibverbs.so.1.20.70.0

	mkdir "$TMP/$1"
	LC_ALL=C sed "s/-rdmav65\.so/-rdmav$1.so/g" "$CACHE/rdma-core-65/lib/libibverbs.so.1" >"$library"
	ln -s "$library" "$TMP/$1/libibverbs.so.1"
	expect_match "$(RDMAV_DRIVERS=/usr/lib/tcroce/provider/libtcroce \
			LD_LIBRARY_PATH=$CACHE/rdma-core-65/lib LD_PRELOAD=$TMP/$1/libibverbs.so.1 \
			"$CACHE/rdma-core-65/bin/ibv_devinfo" 2>&1)" \
		'rdma-core 39 to 65.*seems to be 70.*newer tcroce.*--type rxe.*No IB devices'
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
check a_later_release_is_refused later_release 65
check a_later_abi_is_refused later_release 70
finish
