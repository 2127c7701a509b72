#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Bad neighbours on a host with two CPUs: a real-time thread, and stuck QPs beside a storage target.
# timeout: 600
# packages: fio
# prepare: selftests/workloads/fetch nvme
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/herds.sh"
. "$TOP/selftests/workloads/storage.sh"

# The responder's frames are all received on the CPU that the thread has.
reads_survive_a_spinning_thread() {
	raise_softirq_threads
	two_hosts
	on a sh -c "echo 1 >/sys/class/net/${IFACE[a]}/queues/rx-0/rps_cpus"
	on b sh -c "echo 2 >/sys/class/net/${IFACE[b]}/queues/rx-0/rps_cpus"
	RUN_UNDER="taskset -c 0" start_herd a b read qps=1 depth=1 size=1048576 warmup_ms=0 \
		interval_ms=2000
	# Started from the other CPU, so that the test can stop it.
	taskset -pc 0 "$BASHPID" >/dev/null
	spawn a taskset -c 1 chrt --fifo 10 sh -c 'while :; do :; done' {GATE}>&-
	release_herds
	finish_herds
	expect_survival
}

# The stuck QPs use the same two addresses as the disk, and so the same lines.
nvme_with_an_srq_beside() {
	modprobe nvmet-rdma use_srq=1
	defer rmmod nvmet-rdma
	one_host
	attach_nvme
	rdma resource show srq | grep -q nvmet_rdma
	RUN_UNDER="setpriv --reuid 65534" start_herd a b send qps=1000 depth=1 size=4096 "$@" \
		warmup_ms=0 interval_ms=1000000
	release_herds
	verify_disk
	expect_no_transport_error
	kill -0 "${HERDS[0]}"
}

check reads_survive_a_spinning_thread reads_survive_a_spinning_thread
if in_full_set; then
	check nvme_beside_waiting nvme_with_an_srq_beside no_receives=1
	check nvme_beside_gone nvme_with_an_srq_beside gone=1 timeout=22
fi
finish
