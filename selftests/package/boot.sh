# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Booting DISK, which make-image has made. Source it after lib.sh.

on_disk() {
	/sbin/debugfs -R "$1" "$DISK" 2>/dev/null
}

# releases: of the kernels in the guest's /boot, oldest first.
releases() {
	on_disk 'ls -p /boot' | sed -n 's|.*/vmlinuz-\([^/]*\)/.*|\1|p' | sort -V
}

# step NAME RELEASE: boot that kernel, with the initramfs that the guest made for it. It gets one
# CPU, since with more QEMU 7.2 can kill it, and a step cannot be run twice.
step() {
	local log=$RESULTS/$1.log accel

	on_disk "dump /boot/vmlinuz-$2 $TMP/vmlinuz"
	on_disk "dump /boot/initrd.img-$2 $TMP/initrd"
	read -ra accel < <("$TOP/tools/vm/kernel" --accel)
	qemu-system-x86_64 -nodefaults -display none -no-reboot -machine q35 "${accel[@]}" \
		-m 3072 -drive "file=$DISK,format=raw,if=virtio,cache=unsafe" \
		-netdev user,id=nowhere,restrict=on -device virtio-net-pci,netdev=nowhere,romfile= \
		-serial "file:$RESULTS/$1-console.log" -serial "file:$log" \
		-kernel "$TMP/vmlinuz" -initrd "$TMP/initrd" -append "root=/dev/vda rw console=ttyS0 \
		panic=-1 oops=panic mitigations=off norandmaps net.ifnames=0 \
		$("$TOP/tools/vm/kernel" --clock) tcroce_step=$1"
	tail -n 40 "$log"
	grep -q '^@passed' "$log"
}
