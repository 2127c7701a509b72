# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# SRP sessions that come and go under dm-multipath. Source storage.sh first.

# shellcheck source=selftests/kverbs/modules.sh
. "$TOP/selftests/kverbs/modules.sh"

# multipath_table DISK DISK
multipath_table() {
	[[ -z ${MAX_REQUEST_KIB-} ]] ||
		tee "/sys/block/$1/queue/max_sectors_kb" <<<"$MAX_REQUEST_KIB" \
			>"/sys/block/$2/queue/max_sectors_kb"
	echo "0 $(<"/sys/block/$1/size") multipath 1 queue_if_no_path 0 1 1" \
	     "round-robin 0 2 1 /dev/$1 1 /dev/$2 1"
}

remove_multipath() {
	dmsetup message paths 0 fail_if_no_path
	dmsetup remove --retry paths
}

# The older of two sessions logs out, and a new one takes its place.
srp_logins_under_load() {
	local older newer session

	attach_srp
	older=$NAME
	srp_log_in 2 "$older"
	newer=$NAME
	modprobe -a dm-multipath dm-round-robin
	dmsetup create paths --table "$(multipath_table "$older" "$newer")"
	defer remove_multipath
	wait_for new_disk dm-

	start_load
	for session in 3 4 5 6; do
		follow a srp "Log out" "NAME=$older"
		wait_for test ! -e "/sys/block/$older"
		await_progress
		older=$newer
		srp_log_in $session "$older"
		newer=$NAME
		dmsetup reload paths --table "$(multipath_table "$older" "$newer")"
		dmsetup resume --noflush --nolockfs paths
		await_progress
	done
	finish_load
}

# with_large_mr_pages COMMAND...: the SRP initiator registers pages of 64 KiB meanwhile.
with_large_mr_pages() {
	[[ $(getconf PAGESIZE) -lt 65536 ]] || skip "the CPU's pages are that large already"
	modprobe -r ib_srp || skip "ib_srp is built in, and so has chosen its page size"
	insmod "$(test_module large_mr_pages)"
	defer rmmod large_mr_pages
	allow_dmesg 'ib_srp: .*: mr_page_shift'
	modprobe ib_srp 'dyndbg=func srp_add_one +p'
	defer modprobe -r ib_srp
	expect_match "$(dmesg)" 'mr_page_shift = 16'
	# The block layer finds gaps by offsets within the CPU's pages, so it passes pieces that are
	# 64 KiB long but not aligned. ib_srp needs an MR for each, and has two for a request.
	MAX_REQUEST_KIB=64 "$@"
}
