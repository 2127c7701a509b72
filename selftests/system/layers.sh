#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The check that "make lint" holds the module's layers with, on a module of three small ones.
# machine: host
. "$(dirname "$0")/../lib.sh"

# layers_with LAYER CODE: build the module with that added to a layer, and check it.
layers_with() {
	local layer

	rm -rf "$TMP/kmod"
	mkdir -p "$TMP"/kmod/{top,middle,bottom}
	cd "$TMP/kmod" || return
	echo 'layers := top middle bottom' >Kbuild
	for layer in top middle bottom; do
		echo "void $layer(void);" | tee "$layer/$layer.h" >"$layer/private.h"
		printf '#include "%s.h"\nvoid %s(void) {}\n' "$layer" "$layer" >"$layer/$layer.c"
	done
	printf '%b\n' "$2" >>"$1/$1.c"
	for layer in top middle bottom; do
		cc -I. -c "$layer/$layer.c" -o "$layer/$layer.o"
	done
	"$TOP/tools/layers" .
}

check allows_a_call_down layers_with top '#include "bottom/bottom.h"\nvoid f(void) { bottom(); }'
check refuses_a_call_up refuses 'bottom uses top of top' \
	layers_with bottom 'void top(void);\nvoid f(void) { top(); }'
check refuses_an_include_up refuses 'top/top.h is not' layers_with middle '#include "../top/top.h"'
check refuses_a_private_header refuses 'bottom/private.h is not' \
	layers_with top '#include "bottom/private.h"'
finish
