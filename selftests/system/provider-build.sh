#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the provider's build refuses, and that it compiles for 32-bit machines.
# machine: host
# packages: libc6-dev-i386-cross libc6-dev-armhf-cross
. "$(dirname "$0")/../lib.sh"

compile() {
	make -s -C "$TOP/provider" O="$TMP/$1" "${@:2}" objects
}

# The assertions on sizes and offsets in the headers do the checking.
compiles_for() {
	compile "$1" CC=clang CFLAGS=-O0 \
		CPPFLAGS="--target=$1 -nostdlibinc -isystem /usr/$1/include -idirafter /usr/include"
}

check compiles_for_i386 compiles_for i686-linux-gnu
check compiles_for_armhf compiles_for arm-linux-gnueabihf
check unknown_abi_is_refused refuses 'unknown private ABI' compile abi verbs_abi=99
check unknown_release_is_refused refuses 'unknown private ABI' \
	compile release verbs_abi=65 verbs_release=99
finish
