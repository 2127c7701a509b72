#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# In a guest without tcroce, "make install" gives a working device, and "make uninstall" leaves
# nothing. The clone is compiled on the host; see prepare-install.
# set: full
# timeout: 900
# append: tcroce_test=install
# prepare: selftests/command/prepare-install
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

FROM=$CACHE/install-test
MODULES=/lib/modules/$(uname -r)

# Walking the host's trees would take minutes, so look where the parts go.
installed() {
	shopt -s nullglob
	printf '%s\n' /etc/{libibverbs.d,modprobe.d}/tcroce* /run/tcroce-*.lock \
		/usr/{bin,sbin,src,lib,lib/systemd/system,share,share/doc}/tcroce* \
		/usr/share/{man/man[148],bash-completion/completions}/tcroce* \
		/usr/lib/udev/rules.d/*tcroce* /run/cdi/tcroce* "$MODULES"/updates/{,dkms/}tcroce*
}

# Keep only the modules that are needed, so that depmod takes seconds, and none of tcroce.
clean_guest() {
	local needed

	mapfile -t needed < <(modprobe -a --show-depends tcroce rdma_ucm veth sch_ingress cls_bpf |
			      awk -v dir="$MODULES/" '/^insmod .*\/kernel\// {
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

from_clone() {
	make -s -C "$FROM/clone" install KDIR="$KDIR"
	rping_passes
	tcroce unload
	make -s -C "$FROM/clone" uninstall KDIR="$KDIR"
	nothing_is_left
}

KDIR=$(<"$FROM/kdir")
cd /
clean_guest
check from_clone from_clone
finish
