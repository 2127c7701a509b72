#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# In a guest without tcroce, the package and "make install" each give a working device, and
# their removal leaves nothing. The module is compiled on the host; see prepare-install.
# set: full
# timeout: 900
# append: tcroce_test=install
# packages: patch lsb-release
# prepare: selftests/command/prepare-install
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

FROM=$CACHE/install-test
MODULES=/lib/modules/$(uname -r)

# Walking the host's trees would take minutes, so look where the parts go.
installed() {
	shopt -s nullglob
	printf '%s\n' /etc/{libibverbs.d,modprobe.d}/tcroce* /run/tcroce-*.lock /var/lib/dkms/tcroce* \
		/usr/{sbin,src,lib,lib/systemd/system,share,share/doc}/tcroce* \
		/usr/share/{man/man[48],bash-completion/completions}/tcroce* \
		/usr/lib/*-linux-*/libibverbs/libtcroce* "$MODULES"/updates/{,dkms/}tcroce*
}

# Keep only the modules that are needed, so that depmod takes seconds, and none of tcroce.
clean_guest() {
	local needed

	mapfile -t needed < <(modprobe -a --show-depends tcroce rdma_ucm veth sch_ingress cls_bpf \
			      crc32 | awk -v dir="$MODULES/" '/^insmod .*\/kernel\// {
					sub(dir, "", $2); print $2 }' | sort -u)
	mkdir "$TMP/modules"
	(cd "$MODULES" && cp --parents "${needed[@]}" modules.{order,builtin}* "$TMP/modules")
	ln -s "$KDIR" "$TMP/modules/build"
	mount --bind "$TMP/modules" "$MODULES"
	depmod
	installed | xargs rm -rf
	not command -v tcroce
}

rping_passes() {
	one_host
	between rping -V -C 5
	expect_eq "$(tcroce doctor)" 'tcroce_a: all is well.'
}

nothing_is_left() {
	nothing_is_loaded
	expect_eq "$(installed)" ""
	not modinfo tcroce
}

package() {
	dpkg --no-triggers -i "$FROM/dkms.deb"
	dpkg --no-triggers --unpack "$FROM/tcroce.deb"
	cp "$FROM"/*.dkms.tar.gz /usr/share/tcroce
	dpkg --no-triggers --configure tcroce
	rm /usr/share/tcroce/*.dkms.tar.gz
	expect_match "$(dkms status)" 'tcroce/.*: installed'
	rping_passes
	dpkg --no-triggers --remove tcroce
	nothing_is_left
}

from_clone() {
	make -s -C "$FROM/clone" install KDIR="$KDIR"
	rping_passes
	tcroce unload
	make -s -C "$FROM/clone" uninstall KDIR="$KDIR"
	nothing_is_left
}

KDIR=$CACHE/debian-6.12$MODULES/build
[[ -d $KDIR ]] || skip "the package was built for Debian's kernel"
cd /
clean_guest
check package package
check from_clone from_clone
finish
