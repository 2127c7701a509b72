#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tcroce-lab from a clone and from the package, for a user without root; and the how-to's steps.
# machine: host
# set: full
# timeout: 3000
# packages: git dpkg-dev python3-yaml openmpi-bin libopenmpi-dev ucx-utils tshark
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

. "$TOP/selftests/workloads/howto.sh"

# If we are root, the user is nobody, whose first run fetches a kernel into a cache of its own.
USER_ID=$UID AS_USER=()
if ((UID == 0)); then
	USER_ID=65534
	AS_USER=(setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups
		 env -u XDG_CACHE_HOME "HOME=$TMP/home" PATH=/usr/bin:/bin)
	install -d -o "$USER_ID" "$TMP/home"
	chown "$USER_ID" .
fi

# gives_the_file_and_the_7 PROGRAM
gives_the_file_and_the_7() {
	LAB=("${AS_USER[@]}" "$1")
	rm -f junit.xml
	lab_gives 7 -- sh -ec './rping-pair "$TCROCE_ADDRESS"; id -u >junit.xml; exit 7'
	expect_eq "$(stat -c %u junit.xml) $(<junit.xml)" "$USER_ID $USER_ID"
	lab_gives 0 -- ./for-soft-roce
	rm -f fifo socket mapped
	lab_gives 0 -- sh -ec 'sudo ./use-files fifo unix_socket unlinked_file; sudo chown 0:0 fifo
			       ./use-files mapped_file'
	not grep fails "$TMP/output"
	expect_eq "$(stat -c %u fifo socket mapped | uniq)" "$USER_ID"
}

from_a_clone() {
	git clone -q "file://$TOP" "$TMP/clone"
	chown -R "$USER_ID" "$TMP/clone"
	gives_the_file_and_the_7 "$TMP/clone/tools/tcroce-lab"
}

# The package is unpacked, as installing it would build for this machine's kernel.
from_the_package() {
	make -s -C "$TOP" deb
	dpkg-deb -x "$TOP"/build/tcroce_*.deb "$TMP/package"
	gives_the_file_and_the_7 "$TMP/package/usr/bin/tcroce-lab"
}

three_hosts_run_mpi_with_loss() {
	mpicc -O2 -Wall -o exchange "$TOP/selftests/workloads/mpi-exchange.c"
	DEV[a]=tcroce0
	recipe a lab "Several hosts" PROGRAM=./exchange >job
	tcroce-lab() {
		lab_gives 0 --cpus 1 --timeout 10m --capture mpi.pcap "$@"
	}
	# shellcheck source=/dev/null
	. ./job
	expect_eq "$(grep -c 'rank [012]: 0 wrong' "$TMP/output")" 3
	# UCX would as soon fall back to TCP.
	(($(tshark -r mpi.pcap -Y 'infiniband && ip.dst == 10.77.0.3' | wc -l) > 1000))
}

# steps N: the shell steps of the how-to's Nth YAML block.
steps() {
	/usr/bin/python3 - "$TOP/docs/howto/lab.md" "$1" <<-'END'
		import re, sys, yaml
		blocks = re.findall(r"```yaml\n(.*?)```", open(sys.argv[1]).read(), re.S)
		file = yaml.safe_load(blocks[int(sys.argv[2])])
		job = file.get("jobs", file)["rdma"]
		print(*job.get("script") or [step.get("run", "") for step in job["steps"]], sep="\n")
	END
}

follows_the_example() {
	((UID == 0)) || skip "a job in a container is root, and this is not"
	rm -f junit.xml
	printf 'test:\n\t./rping-pair $$TCROCE_ADDRESS && touch junit.xml\n' >Makefile
	steps "$1" >"$TMP/steps"
	HOME=$TMP/runner$1 XDG_CACHE_HOME=${CACHE%/*} TCROCE_REPOSITORY=file://$TOP sh -ex "$TMP/steps"
	[[ -e junit.xml ]]
}

check from_a_clone from_a_clone
check from_the_package from_the_package
check three_hosts_run_mpi_with_loss three_hosts_run_mpi_with_loss
check gitlab follows_the_example 1
finish
