#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Whatever the command writes reaches the host, or the lab says that it did not.
# machine: host
# timeout: 1500
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

# From now on the lab runs in the directory "small", which has room for 256 KiB.
use_small_disk() {
	unshare --map-root-user --mount true || skip "there are no user namespaces"
	mkdir -p small
	LAB=(unshare --map-root-user --mount sh -c \
	     'mount -t tmpfs -o size=256k small small && cd small && exec "$@"' sh "${LAB[@]}")
}

# No system call of the command fails here. The files in the home are checked in the same boot.
a_full_disk_and_discarded_files_are_named() {
	use_small_disk
	mkdir -p home/{kept,old}
	echo read only >home/old/unchanged
	XDG_CACHE_HOME=${CACHE%/*} HOME=$PWD/home lab_gives 121 --share ../home/kept -- sh -ec '
		../use-files mapped_file
		head -c 3000000 /dev/zero >written || true
		cat ~/old/unchanged >~/kept/file
		echo lost >~/old/"a result"'
	if guest_can_map_files; then
		expect_eq "$(<"$TMP/output")" "mapped_file works"
		complains 'write to [^:]*/small/mapped failed on the host: No space left'
	else
		expect_eq "$(<"$TMP/output")" "mapped_file fails: [Errno 19] No such device"
	fi
	complains 'write to [^:]*/small/written failed on the host: No space left'
	complains $'are discarded[^\n]*--share[^\n]*\n  '"$PWD/home/old/a result"$'\ntcroce-lab'
	expect_eq "$(<home/kept/file)" "read only"
}

the_commands_own_failure_keeps_its_status() {
	use_small_disk
	lab_gives 1 -- sh -c 'head -c 3000000 /dev/zero >written'
	complains 'head: .*No space left.*write to [^:]*/small/written failed'
}

another_host_meets_the_full_disk() {
	use_small_disk
	mkdir -p home
	XDG_CACHE_HOME=${CACHE%/*} HOME=$PWD/home lab_gives 121 --hosts 2 --cpus 1 -- on-host host2 \
		sh -c 'head -c 3000000 /dev/zero >written; mkdir ~/many; cd ~/many; touch $(seq 50)'
	complains 'write to [^:]*/small/written failed'
	complains "are discarded.*/home/many/ \(50 files\)"
}

# The loop device's pages are in the second host's memory until something flushes them.
cached_data_of_every_host_is_written() {
	truncate -s 1M disk
	lab_gives 0 --hosts 2 --cpus 1 -- on-host host2 sh -ec '
		modprobe loop
		exec 3<>"$(losetup --find --show disk)"
		echo cached >&3
		sleep 1000 >/dev/null 2>&1 &'
	expect_eq "$(head -c 6 disk)" cached
	complains 'killed what still ran on host2: sleep'
}

# As NFS reports a full disk.
the_host_fails_when_the_file_is_closed() {
	"$TOP/tools/deps" strace
	touch closed
	LAB=(strace -f --seccomp-bpf -o /dev/null -P "$PWD/closed" -e trace=close
	     -e inject=close:error=EDQUOT:syscall=getpid "${LAB[@]}")
	lab_gives 121 -- sh -c 'echo data >closed; true'
	complains 'write to [^:]*/closed failed on the host: Disk quota exceeded'
}

the_capture_does_not_fit() {
	use_small_disk
	lab_gives 121 --hosts 2 --cpus 1 --capture link.pcap -- ping -qfc 20 -s 20000 host2
	complains 'capture .*/link.pcap is incomplete'
}

check a_full_disk_and_discarded_files_are_named a_full_disk_and_discarded_files_are_named
in_full_set || finish
for name in the_commands_own_failure_keeps_its_status another_host_meets_the_full_disk \
	    cached_data_of_every_host_is_written the_host_fails_when_the_file_is_closed \
	    the_capture_does_not_fit; do
	check "$name" "$name"
done
finish
