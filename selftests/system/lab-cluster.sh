#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The lab as a cluster: its NICs, its router and its failures. lab/in-cluster has the inner halves.
# machine: host
# timeout: 3000
# packages: openssh-client jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"
. "$TOP/selftests/workloads/howto.sh"

LAB+=(--timeout 10m)
TWO=(--hosts 2 --cpus 1 --nics 2)
cp "$TOP/selftests/lab/in-cluster" .

the_network_breaks() {
	lab_gives 0 "${TWO[@]}" --keep kept -- ./in-cluster partitions cables impairments copies refusals pauses
	expect_match "$(<kept/timeline.txt)" \
		'--seed [0-9]+.*host2: lab partition host1 host2.*lab pause host2.*ended with status 0'
	jq -e '.devices | length == 2' kept/host2-doctor.json
}

a_host_crashes() {
	lab_gives 0 "${TWO[@]}" --disk 64M --append loglevel=7 --keep kept -- ./in-cluster crashes reboots
	expect_eq "$(grep -c 'Linux version' kept/host2-console.log)" 3
}

answered() {
	lab_gives 0 --hosts 2 --cpus 1 --seed "$1" -- ./in-cluster loses >/dev/null
	xargs <"$TMP/output"
}

a_seed_repeats_losses() {
	local first

	first=$(answered 7)
	(($(wc -w <<<"$first") > 45 && $(wc -w <<<"$first") < 80))
	expect_eq "$(answered 7)" "$first"
	[[ $(answered 8) != "$first" ]]
}

nvme_fails_over() {
	"$TOP/selftests/workloads/fetch" nvme
	export PATH=$PATH:$CACHE/workload-nvme/usr/sbin
	export LD_LIBRARY_PATH=$CACHE/workload-nvme/usr/lib/x86_64-linux-gnu
	DEV[a]=tcroce0
	recipe a lab "A failover test" >example
	tcroce-lab() {
		lab_gives 0 --cpus 1 --append loglevel=7 "$@"
	}
	# shellcheck source=/dev/null
	. ./example
	expect_match "$(<logs/host1-console.log)" 'error recovery.*Successfully reconnected'
}

ucx_uses_two_rails() {
	"$TOP/tools/deps" ucx-utils
	lab_gives 0 "${TWO[@]}" -- ./in-cluster ucx_uses_two_rails
}

a_job_sees_a_partition() {
	"$TOP/tools/deps" openmpi-bin libopenmpi-dev
	mpicc -O2 -Wall -o exchange "$TOP/selftests/workloads/mpi-exchange.c"
	lab_gives 0 --hosts 3 --cpus 1 -- ./in-cluster a_job_sees_a_partition
}

check the_network_breaks the_network_breaks
in_full_set || finish
check routed lab_gives 0 "${TWO[@]}" --routed -- ./in-cluster routes
check eight_nics_on_two_nodes lab_gives 0 --nics 8 --numa 2 -- ./in-cluster has_eight_nics_on_two_nodes
for name in a_host_crashes a_seed_repeats_losses nvme_fails_over ucx_uses_two_rails \
	    a_job_sees_a_partition; do
	check "$name" "$name"
done
finish
