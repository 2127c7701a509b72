# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Disks served by host b and used on host a, and the I/O that checks them. Each attach_ function
# leaves the disk's name in NAME, and undoes its work when the case ends.

# shellcheck source=selftests/workloads/howto.sh
. "$TOP/selftests/workloads/howto.sh"
# shellcheck source=selftests/workloads/nfs.sh
. "$TOP/selftests/workloads/nfs.sh"

EXPORTED=/dev/exported
NQN=nqn.2014-08.org.example:disk
HOST_ID=0b5e55ed-0000-4000-8000-000000000001
IQN=iqn.2014-08.org.example:disk
FIO=(fio --name=check --thread --ioengine=libaio --direct=1 --eta=never "--aux-path=$TMP")
VERIFY=(--rw=randwrite --verify=crc32c --verify_fatal=1 --randrepeat=0)

mount_configfs() {
	modprobe configfs
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
}

make_null_disk() {
	mount_configfs
	modprobe null_blk nr_devices=0
	mkdir /sys/kernel/config/nullb/exported
	cd /sys/kernel/config/nullb/exported || return
	echo 256 >size
	echo 1 >memory_backed
	echo 1 >power
}

# A new disk for each case, so that no earlier case's data can pass for this one's.
blank_disk() {
	on b bash -ec "$(declare -f mount_configfs make_null_disk); make_null_disk"
	defer on b rmdir /sys/kernel/config/nullb/exported
	await_gids
}

# new_disk PREFIX [KNOWN]...: set NAME to a disk that is not among the known ones, if there is one.
new_disk() {
	local disk

	for disk in "/sys/block/$1"*; do
		NAME=${disk##*/}
		[[ " ${*:2} " != *" $NAME "* && -b /dev/$NAME && $(<"$disk/size") != 0 ]] && return
	done
	return 1
}

# If a queue's first command overtakes the CM's last message, the NVMe target executes it under
# rdma_cm's lock, and lockdep reports the target's lock order. So there, commands arrive late.
connect_nvme() {
	local opcode

	if [[ ${DEV[b]} == tcroce* ]] && on b test -e /proc/lockdep; then
		for opcode in RC_SEND_ONLY RC_SEND_FIRST; do
			on b tcroce fault delay "${DEV[b]}" --opcode $opcode --time 1s >/dev/null
		done
		follow a nvme-of Connect NQN=$NQN
		on b tcroce fault clear >/dev/null
	else
		follow a nvme-of Connect NQN=$NQN
	fi
}

attach_nvme() {
	unpack_workload nvme nvme
	mkdir -p /etc/nvme
	echo $HOST_ID >/etc/nvme/hostid
	echo nqn.2014-08.org.nvmexpress:uuid:$HOST_ID >/etc/nvme/hostnqn
	blank_disk
	follow b nvme-of "Export a disk" DISK=$EXPORTED NQN=$NQN
	defer follow b nvme-of "Remove the export" NQN=$NQN
	connect_nvme
	defer follow a nvme-of Disconnect NQN=$NQN
	wait_for new_disk nvme
}

export_srp() {
	blank_disk
	GUID=$(follow b srp "Export a disk" DISK=$EXPORTED)
	defer follow b srp "Remove the export"
}

no_srp_sessions() {
	! compgen -G '/sys/class/srp_remote_ports/*' >/dev/null
}

# srp_log_in SESSION [KNOWN DISK]...
srp_log_in() {
	follow a srp "Log in" "GUID=$GUID" "SESSION=$1"
	wait_for new_disk sd "${@:2}"
	defer follow a srp "Log out" "NAME=$NAME"
}

attach_srp() {
	export_srp
	defer wait_for no_srp_sessions
	srp_log_in 1
}

attach_iser() {
	unpack_workload iser iscsiadm
	echo "InitiatorName=$IQN-client" >/etc/iscsi/initiatorname.iscsi
	# An emulated host under load can take longer than the default to answer a ping.
	sed -i 's/\(noop_out_timeout =\).*/\1 60/' /etc/iscsi/iscsid.conf
	mkdir -p /run/lock
	modprobe ib_iser
	spawn a iscsid --foreground
	wait_for grep -q ISCSIADM /proc/net/unix

	blank_disk
	follow b iser "Export a disk" DISK=$EXPORTED IQN=$IQN
	defer follow b iser "Remove the export" IQN=$IQN
	follow a iser "Log in" IQN=$IQN
	defer follow a iser "Log out" IQN=$IQN
	expect_match "$(iscsiadm --mode session)" '^iser:'
	wait_for new_disk sd
}

# Make modprobe find the modules that "fetch rnbd" built. depmod would take minutes in a guest.
offer_rnbd() {
	local built side

	built=${XDG_CACHE_HOME:?}/tcroce/rnbd-$(uname -r)
	[[ -d $built ]] || return 0
	mkdir -p /run/modprobe.d
	for side in client server; do
		echo "install rnbd-$side modprobe rdma_cm; for m in rtrs/rtrs-core rtrs/rtrs-$side" \
		     "rnbd/rnbd-$side; do insmod $built/\$m.ko 2>/dev/null; done;" \
		     "test -d /sys/module/rnbd_$side"
	done >/run/modprobe.d/rnbd.conf
}

attach_rnbd() {
	on a offer_rnbd
	on b offer_rnbd
	blank_disk
	follow b rnbd "Start the server"
	defer follow b rnbd "Stop the server"
	follow a rnbd "Map a disk" DISK=$EXPORTED
	defer follow a rnbd "Unmap the disk"
	wait_for new_disk rnbd
}

# These protocols hide a broken connection by making another, so look for signs of that.
expect_no_transport_error() {
	local signs='error recovery|failed with status|failed: .*flushed|conn(ection)? error'
	local host counts

	signs+='|failed (send|receive|RECV|SEND|FAST REG|INV)|failure: |IB_WR_[A-Z_]*\)? failed'
	for host in a b; do
		not grep -E "$signs" <(on $host dmesg)
		[[ ${DEV[$host]} == tcroce* ]] || continue
		counts=$(counter $host access_errors invalid_requests retry_exceeded_err)
		expect_eq "$counts" $'0\n0\n0' "the error counters of host $host"
	done
}

# verify_disk [FIO OPTION]...: blocks of every size, from buffers that are not page-aligned.
verify_disk() {
	"${FIO[@]}" "--filename=/dev/$NAME" "${VERIFY[@]}" --size=16m --iodepth=16 \
		--bssplit=512/20:1536/10:4k/25:20k/20:64k/15:260k/7:1m/3 --blockalign=512 \
		--iomem_align=512 "$@"
}

# verified PROTOCOL
verified() {
	"attach_$1"
	verify_disk
	expect_no_transport_error
}

# start_load [FIO OPTION]...: write and read back until finish_load.
start_load() {
	spawn a "${FIO[@]}" "--filename=/dev/$NAME" "${VERIFY[@]}" --size=32m --iodepth=16 \
		--bsrange=4k-256k --verify_backlog=32 --time_based --runtime=1h \
		"--trigger-file=$TMP/enough" "$@"
	LOAD_PID=$! LOAD_DISK=$NAME
	await_progress
}

_requests_reach() {
	local stat disk=(/sys/block/"$LOAD_DISK")

	kill -0 "$LOAD_PID" || fail "fio has stopped"
	# Before Linux 6.2, NVMe counts requests only on the hidden device of each path.
	[[ $LOAD_DISK != nvme* ]] || linux_is_at_least 6.2 || disk=(/sys/block/nvme*c*n*)
	read -ra stat <"${disk[0]}/stat"
	REQUESTS=$((stat[0] + stat[4]))
	((REQUESTS >= $1))
}

await_progress() {
	_requests_reach 0
	WAIT=120 wait_for _requests_reach $((REQUESTS + 200))
}

finish_load() {
	await_progress
	touch "$TMP/enough"
	wait "$LOAD_PID"
}

# lossy PERCENT: in both directions.
lossy() {
	netem a loss "$1%"
	netem b loss "$1%"
}

check_every_protocol() {
	local protocol

	for protocol in nvme srp iser rnbd; do
		check $protocol verified $protocol
	done
	check nfs_3 nfs_checksums 3
	check nfs_4.2 nfs_checksums 4.2
}
