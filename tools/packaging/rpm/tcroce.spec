# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make rpm" builds this from the checkout, and defines tcroce_version and tcroce_top.

# The files are stripped already, and the BPF objects need the sections that strip would remove.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
# The provider is a plug-in, and no library for others to link with.
%global __provides_exclude_from ^/usr/lib/tcroce/

Name:           tcroce
Version:        %{tcroce_version}
Release:        1%{?dist}
Summary:        Software RoCEv2 RDMA device with its transport in BPF
License:        GPL-2.0-only OR BSD-2-Clause
Requires:       dkms, dwarves, kmod, binutils, gcc, make, xz, zstd, libibverbs >= 39
Requires:       (policycoreutils if selinux-policy)
Recommends:     kernel-devel, iproute, libibverbs-utils

%description
tcroce turns an Ethernet interface into an RDMA device that talks to hardware
RoCE adapters and to Soft-RoCE. This package has the kernel module's source for
DKMS, the BPF programs, the libibverbs provider and the tcroce command.

%install
%{tcroce_top}/tools/packaging/lay-out %{_builddir}/parts %{buildroot} %{version} LAB=
# Here every PATH has sbin, which may be the same directory as bin.
rm %{buildroot}/usr/bin/tcroce

%post
if selinuxenabled 2>/dev/null; then
    semodule -i /usr/share/tcroce/tcroce.cil && restorecon "$(realpath /usr/sbin/tcroce)" || :
fi
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

# After the old version has gone, which may have had the same number.
%posttrans
dkms add -m tcroce -v %{version} --rpm_safe_upgrade || :
dkms install -m tcroce -v %{version} --force || :

# An upgrade leaves the devices running. After a removal nothing could take them down.
%preun
if [ "$1" = 0 ]; then
    [ ! -d /run/systemd/system ] || systemctl stop 'tcroce@*.service' || :
    [ ! -d /sys/module/tcroce ] || /usr/sbin/tcroce unload || :
    [ ! -L /etc/modprobe.d/tcroce.conf ] || rm /etc/modprobe.d/tcroce.conf
    rm -f /etc/systemd/system/*.wants/tcroce@*.service
    semodule -r tcroce 2>/dev/null || :
fi
dkms remove -m tcroce -v %{version} --all --rpm_safe_upgrade || :
rm -rf /var/lib/tcroce

%files
%config /etc/libibverbs.d/tcroce.driver
/usr/sbin/tcroce
/usr/lib/tcroce
/usr/lib/systemd/system/tcroce@.service
/usr/lib/udev/rules.d/*-tcroce-keep-name.rules
/usr/share/bash-completion/completions/tcroce
/usr/share/man/man?/tcroce*
/usr/share/tcroce
/usr/src/tcroce-%{version}
%doc /usr/share/doc/tcroce
