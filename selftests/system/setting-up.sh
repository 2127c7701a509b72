#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What a user meets before anything runs: missing tools, a kernel's name, a kernel that does not fit.
# machine: host
# timeout: 300
# packages: dpkg-dev patch lsb-release rpm cpio
# prepare: selftests/command/fetch dkms
# shellcheck disable=SC2016 # make expands it
. "$(dirname "$0")/../lib.sh"

# only PROGRAM...: leave nothing else on PATH.
only() {
	local program

	rm -rf "${TMP:?}/bin"
	mkdir "$TMP/bin"
	for program; do
		ln -s "$(command -v "$program")" "$TMP/bin"
	done
	PATH=$TMP/bin
}

another_distribution_is_told_what_is_missing() {
	echo ID=arch >"$TMP/os-release"
	export OS_RELEASE=$TMP/os-release
	"$TOP/tools/deps" build
	only dirname grep sort sed head uname make gcc readelf
	refuses 'missing:.  clang .*  pahole .*Install the packages' make -s -C "$TOP" provider
}

fedora_and_rhel_get_a_dnf_command() {
	local said='dnf install clang dwarves kmod$'

	export OS_RELEASE=$TMP/os-release
	printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\n' >"$OS_RELEASE"
	cp "$TOP"/tools/deps{,.list} "$TMP"
	sed -i 's/^\(build\s*\)depmod/\1no-depmod/' "$TMP/deps.list"
	only dirname grep sort make gcc readelf
	refuses "CRB and EPEL.*$said" "$TMP/deps" build
	echo ID=fedora >"$OS_RELEASE"
	refuses "package kmod..Run as root: $said" "$TMP/deps" build
}

ubuntu_installs_its_own_packages() {
	export OS_RELEASE=$TMP/os-release XDG_CACHE_HOME=$TMP
	printf 'ID=ubuntu\nID_LIKE=debian\n' >"$OS_RELEASE"
	cp "$TOP/tools/deps" "$TMP"
	grep -w bpftool "$TOP/tools/deps.list" | sed 's/bpftool/no-&/' >"$TMP/deps.list"
	mkdir "$TMP/fakes"
	printf '#!/bin/sh\necho "$@" >>"%s"\n' "$TMP/apt-calls" | tee "$TMP"/fakes/{apt-get,sudo}
	chmod +x "$TMP"/fakes/*
	PATH=$TMP/fakes:$PATH "$TMP/deps" vm
	expect_match "$(<"$TMP/apt-calls")" ' install .* linux-tools-generic$'
}

make_says_which_kernel_it_built_for() {
	local make=(env -u KERNEL make -C "$TOP" RUNNING=6.6.0-no-headers KSUFFIX=-6.12) said

	said=$("${make[@]}" -s 2>&1)
	expect_match "$said" 'built for Linux 6\.12.*runs 6\.6\.0-no-headers.*linux-headers-6\.6\.0-no'
	said=$("${make[@]}" -n install)
	expect_match "$said" 'No module was installed for the running Linux 6\.6\.0-no-headers'
	not grep tcroce.ko <<<"$said"
}

once_set_up_apt_is_not_needed() {
	local program

	mkdir "$TMP/broken"
	for program in apt-get apt-cache sudo; do
		printf '#!/bin/sh\necho %s >>"%s"\nexit 1\n' "$program" "$TMP/called" \
			>"$TMP/broken/$program"
		chmod +x "$TMP/broken/$program"
	done
	PATH=$TMP/broken:$PATH
	make -s -C "$TOP" deps
	"$TOP/tools/vm/run" --build-only
	[[ ! -e $TMP/called ]]
}

kernel_names() {
	expect_eq "$("$TOP/tools/vm/kernel" ' Newest')" "$("$TOP/tools/vm/kernel" newest)"
	expect_match "$(env -u KERNEL make -s -C "$TOP" KERNEL=newest \
			--eval 'kdir: ; @echo $(KDIR)' kdir)" /kernel/newest/
	refuses "no kernel 'latest'.*newest" "$TOP/tools/vm/kernel" latest
	refuses 'no headers for Linux 5\.4\. Choose from: 6\.1, 6\.12' "$TOP/tools/vm/kernel" 5.4
}

# headers_without FILE: copy the newest kernel's build directory to $TMP/build, less that file.
headers_without() {
	local from

	from=$("$TOP/tools/vm/kernel" --kdir newest)
	defer rm -r "$TMP/build"
	cp -r "$from" "$TMP/build"
	ln -sfn "$(readlink -f "$from/scripts")" "$TMP/build/scripts"
	ln -sfn "$(readlink -f "$from/tools")" "$TMP/build/tools"
	sed -i "s|^KBUILD_OUTPUT=.*|KBUILD_OUTPUT=$TMP/build|" "$TMP/build/Makefile"
	rm "$TMP/build/$1"
}

# The guest of package.sh takes it from sysfs too.
btf_comes_from_the_image() {
	local make=(make -s -j2 -C "$TOP/kmod" KDIR="$TMP/build" O="$TMP/out")

	headers_without vmlinux
	refuses 'found no BTF.*after booting that kernel' "${make[@]}"
	cp "$("$TOP/tools/vm/kernel" newest)"/lib/modules/*/vmlinuz* "$TMP/vmlinuz"
	"${make[@]}"
	expect_match "$(readelf -WS "$TMP/out/tcroce.ko")" ' \.BTF '
	expect_eq "$(find "$TMP/build" -newer "$TMP/vmlinuz")" "" "written among the headers"
}

a_kernel_is_refused_for_what_it_lacks() {
	headers_without vmlinux
	sed -i '/^CONFIG_DEBUG_INFO_BTF\|^CONFIG_INFINIBAND_USER_ACCESS\|^CONFIG_NET_CLS_ACT/d' \
		"$TMP"/build/{.config,include/config/auto.conf}
	refuses 'lacks what tcroce needs: CONFIG_INFINIBAND_USER_ACCESS; CONFIG_NET_CLS_ACT;.*tcroce-lab' \
		make -s -C "$TOP/kmod" KDIR="$TMP/build" O="$TMP/unfit"
}

the_rpm_has_what_dkms_builds() {
	local root=$TMP/rpm-root rpm

	make -s -C "$TOP" rpm BUILD="$TMP/rpm"
	rpm=$(echo "$TMP"/rpm/tcroce-*.rpm)
	expect_match "$(rpm -qp --requires "$rpm")" 'dkms.*libbpf\.so'
	expect_match "$(rpm -qp --scripts "$rpm")" 'semodule -i .*dkms remove .*dkms install '
	mkdir "$root"
	rpm2cpio "$rpm" | cpio -id --quiet -D "$root"
	"$root/usr/sbin/tcroce" --version
	expect_match "$(readelf -WS "$root/usr/lib/tcroce/tcroce.bpf.o")" ' \.BTF '
	[[ -s $root/usr/share/tcroce/tcroce.cil ]]
	sh "$root"/usr/src/tcroce-*/try-build "$("$TOP/tools/vm/kernel" --kdir 6.1)" "$TMP/rpm-module"
	[[ -s $TMP/rpm-module/tcroce.ko ]]
}

# With this machine's DKMS. 77 is what its callers take for a skip.
dkms_skips_a_kernel_that_does_not_fit() {
	local root=$TMP/root release status=0 source

	headers_without arch/x86/include/generated/asm/rwonce.h
	release=$("$TOP/tools/vm/kernel" --release newest)

	"$TOP/tools/packaging/build-deb" "$TMP/deb"
	dpkg-deb -x "$TMP"/deb/tcroce_*.deb "$root"
	source=("$root"/usr/src/tcroce-*)
	mkdir "$root/dkms"
	sign_file=none "$CACHE/package-dkms/usr/sbin/dkms" build -m tcroce -v "${source[0]##*-}" \
		-k "$release" --kernelsourcedir "$TMP/build" --dkmstree "$root/dkms" \
		--sourcetree "$root/usr/src" >"$TMP/said" 2>&1 || status=$?
	expect_match "$(<"$TMP/said")" "does not build for Linux ${release/+/.}, and is skipped"
	expect_eq "$status" 77
	expect_match "$(<"$root/tcroce/$release.log")" 'error.*rwonce.h'
}

for name in another_distribution_is_told_what_is_missing once_set_up_apt_is_not_needed \
	    fedora_and_rhel_get_a_dnf_command ubuntu_installs_its_own_packages kernel_names \
	    make_says_which_kernel_it_built_for a_kernel_is_refused_for_what_it_lacks \
	    btf_comes_from_the_image dkms_skips_a_kernel_that_does_not_fit; do
	check "$name" "$name"
done
in_full_set && check the_rpm_has_what_dkms_builds the_rpm_has_what_dkms_builds
finish
