# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# NFS over RDMA, from host b to host a.

# Version 4 walks down from the server's root, and the guest's own cannot be exported.
NFS_ROOT=/run/nfs-root
SHARE=/share
MOUNT=/run/mounted

# start_nfs_server ROOT SHARE: what the packages' scripts and systemd would do.
start_nfs_server() {
	unpack_workload nfs exportfs
	grep -q ^_rpc: /etc/passwd || echo '_rpc:x:990:65534::/run/rpcbind:/bin/false' >>/etc/passwd
	mkdir -p /run/rpcbind /var/lib/nfs/v4recovery "$1"
	touch /var/lib/nfs/{etab,rmtab}
	: >/etc/exports
	printf '[exports]\nrootdir=%s\n' "$1" >/etc/nfs.conf
	mount -t tmpfs root "$1"
	mkdir "$1$2"
	mount -t tmpfs share "$1$2"
	modprobe nfsd
	mount -t nfsd nfsd /proc/fs/nfsd
	echo 1048576 >/proc/fs/nfsd/max_block_size
	rpcbind
	rpc.mountd
	rpc.nfsd --grace-time 10 4
	echo Y >/proc/fs/nfsd/v4_end_grace || true
}

stop_nfs_server() {
	local pid

	rpc.nfsd 0
	exportfs -f
	for pid in $(pidof rpc.mountd rpcbind); do
		kill -KILL "$pid"
	done
	umount -l /proc/fs/nfsd "$1"
}

# nfs_checksums VERSION: 1 MiB transfers, cached and direct, and a tail of odd length.
nfs_checksums() {
	local file sum

	unpack_workload nfs mount.nfs
	printf '[NFSMount_Global_Options]\nLock=False\n' >/etc/nfsmount.conf	# no rpc.statd here
	await_gids
	defer on b stop_nfs_server $NFS_ROOT
	on b bash -ec "$(declare -f unpack_workload start_nfs_server)
		       start_nfs_server $NFS_ROOT $SHARE"
	follow b nfs "Export a directory" SHARE=$SHARE
	defer follow b nfs "Remove the export" SHARE=$SHARE
	follow a nfs "Mount it" SHARE=$SHARE MOUNT=$MOUNT "VERSION=$1"
	defer follow a nfs "Unmount it" MOUNT=$MOUNT
	expect_match "$(grep " $MOUNT " /proc/mounts)" "vers=$1,rsize=1048576,wsize=1048576.*=rdma"

	head -c $((6 * 1048576 + 1237)) /dev/urandom >"$TMP/data"
	sum=$(md5sum <"$TMP/data")
	dd if="$TMP/data" of=$MOUNT/cached bs=1M conv=fsync
	dd if="$TMP/data" of=$MOUNT/direct bs=1M oflag=direct
	for file in cached direct; do
		expect_eq "$(on b sh -c "md5sum <$NFS_ROOT$SHARE/$file")" "$sum" "the server's $file file"
		expect_eq "$(dd if=$MOUNT/$file bs=1M iflag=direct | md5sum)" "$sum" "$file, read back"
	done
	expect_no_transport_error
}
