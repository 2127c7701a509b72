#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Every shared structure has the same layout on every machine, member by member.
# machine: host
# packages: linux-libc-dev-arm64-cross linux-libc-dev-armhf-cross linux-libc-dev-i386-cross
. "$(dirname "$0")/../lib.sh"

declare -A TRIPLET=([arm64-64k]=aarch64-linux-gnu [armhf]=arm-linux-gnueabihf
		    [compat32]=i686-linux-gnu [x86-64]=x86_64-linux-gnu)

# layouts MACHINE [CODE]: compile the shared headers, which checks their assertions, and print
# the offset and size of every member.
layouts() {
	local triplet=${TRIPLET[$1]} object=$TMP/$1.o

	clang --target="$triplet" -ffreestanding -g -fno-eliminate-unused-debug-types \
		-isystem "/usr/$triplet/include" -idirafter "/usr/include/$triplet" \
		-include "$TOP/selftests/unit/abi.c" -include "$TOP/bpf/include/kfuncs.h" \
		-c -x c -o "$object" - <<<"${2-}"
	pahole -F dwarf --suppress_aligned_attribute --suppress_packed --suppress_force_paddings \
	       "$object" | sed -n '/^struct \(tcroce\|roce\|ib_uverbs\)_/,/^}/p'
}

same_as_x86_64() {
	layouts x86-64 "${2-}" >"$TMP/expected"
	layouts "$1" "${2-}" >"$TMP/found"
	grep -q '^struct tcroce_send_wqe' "$TMP/found"
	grep -q '^struct tcroce_qp_entry' "$TMP/found"
	diff -u "$TMP/expected" "$TMP/found"
}

for machine in arm64-64k armhf compat32; do
	check "$machine" same_as_x86_64 "$machine"
done
check sees_implicit_padding refuses '\+.* b; +/\* +4 ' \
	same_as_x86_64 compat32 'struct tcroce_padded { __u32 a; __u64 b; };'
finish
