#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Under lockdown a device works, and messages name the right cause. Only a reboot ends a lockdown.
# append: tcroce_test=lockdown
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

a_device_can_be_added() {
	two_hosts
	between rping -V -C 5
}

trace_blames_the_lockdown() {
	# The kernel logs what it refuses, unless it has just done so for the case before.
	allow_dmesg 'Lockdown: tcroce: use of bpf to read kernel RAM'
	two_hosts
	start_trace
	between rping -V -C 1
	traced 'reasons will be missing.*lockdown'
	traced 'state RTR -> RTS'
	not grep CONFIG_ "$TMP/trace"
}

the_message_names_this_distributions_key() {
	tcroce unload
	allow_dmesg 'Lockdown: '
	refuses 'only signed modules.*--import /var/lib/dkms/mok.pub' tcroce add "$1"
	install -D /dev/null /var/lib/shim-signed/mok/MOK.der
	refuses 'only signed modules.*--import /var/lib/shim-signed/mok/MOK.der' tcroce add "$1"
}

mount -t securityfs none /sys/kernel/security || skip "this kernel has no securityfs"
[[ -e /sys/kernel/security/lockdown ]] || skip "this kernel has no lockdown"
modprobe tcroce
echo confidentiality >/sys/kernel/security/lockdown
add_veth here one here other
check a_device_can_be_added a_device_can_be_added
check trace_blames_the_lockdown trace_blames_the_lockdown
check the_message_names_this_distributions_key the_message_names_this_distributions_key one
finish
