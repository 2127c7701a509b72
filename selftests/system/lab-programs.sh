#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The lab's CPU and its shared directories can do what ordinary programs expect.
# machine: host
# timeout: 1500
# shellcheck disable=SC2016 # the lab's shell expands them
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lab/lab.sh"

special_files_work_in_the_directory() {
	lab_gives 0 -- ./use-files fifo unix_socket unlinked_file mapped_file
	expect_eq "$(head -n 3 "$TMP/output")" "$(printf '%s works\n' fifo unix_socket unlinked_file)"
	[[ -p fifo && -S socket ]]
	if guest_can_map_files; then
		expect_eq "$(tail -n +4 "$TMP/output")" "mapped_file works"
		expect_eq "$(tr -cd x <mapped | wc -c)" 400000
	else
		expect_eq "$(tail -n +4 "$TMP/output")" "mapped_file fails: [Errno 19] No such device"
	fi
}

the_cpu_has_x86_64_v2() {
	gcc -O2 -Wall -mno-red-zone -o cmpxchg16b "$TOP/selftests/lab/cmpxchg16b.c"
	lab_gives 0 -- sh -ec './cmpxchg16b; grep -qw cx16 /proc/cpuinfo'
}

special_files_work_on_two_hosts() {
	mkdir two
	cd two
	lab_gives 0 --hosts 2 --cpus 1 -- sh -ec '
		on-host host2 ../use-files fifo unix_socket unlinked_file mapped_file
		for word in one two; do echo $word >note; on-host host2 cat note; done'
	expect_match "$(<"$TMP/output")" \
		'^fifo works.unix_socket works.unlinked_file works.mapped_file fails: .*one.two$'
}

valkey_serves_on_a_socket() {
	PATH=$("$TOP/selftests/lab/fetch-valkey"):$PATH
	lab_gives 0 --timeout 2m -- sh -ec '
		valkey-server --port 0 --unixsocket valkey.sock --appendonly yes &
		until valkey-cli -s valkey.sock set greeting hello; do kill -0 $!; sleep 0.2; done
		valkey-cli -s valkey.sock shutdown save
		wait $!'
	grep -q greeting dump.rdb
}

a_tree_is_larger_than_the_limit_on_open_files() {
	mkdir many
	touch many/{1..1500}
	ulimit -n 1024
	lab_gives 0 -- sh -c 'ls -l many | grep -c ^-'
	expect_eq "$(<"$TMP/output")" 1500
}

the_directory_has_an_odd_name() {
	local name=$'é ,it\'s\n$x'

	mkdir "$name"
	cd "$name"
	lab_gives 0 -- sh -c 'echo here >file'
	expect_eq "$(<file)" here
	mkdir $'\xff'
	lab_gives 125 --share $'\xff' -- true
	complains 'not valid UTF-8. Rename'
}

# As in a container that was started with no capabilities.
root_has_no_capabilities() {
	((UID == 0)) || skip "it needs root, to give up the capabilities"
	LAB=(setpriv --groups 1 --bounding-set -all --inh-caps -all "${LAB[@]}")
	lab_gives 0 -- sh -c 'echo here >capless'
	expect_eq "$(<capless)" here
}

check special_files_work_in_the_directory special_files_work_in_the_directory
check the_cpu_has_x86_64_v2 the_cpu_has_x86_64_v2
in_full_set || finish
for name in special_files_work_on_two_hosts valkey_serves_on_a_socket \
	    a_tree_is_larger_than_the_limit_on_open_files the_directory_has_an_odd_name \
	    root_has_no_capabilities; do
	check "$name" "$name"
done
finish
