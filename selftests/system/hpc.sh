#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# UCX, libfabric and Open MPI between two guests, with the commands of their how-to pages.
# machine: pair
# cpus: 1
# set: full
# timeout: 1200
# packages: ucx-utils libfabric-bin openmpi-bin libopenmpi-dev
# prepare: mkdir -p build && mpicc -O2 -Wall -o build/mpi-exchange selftests/workloads/mpi-exchange.c
# prepare: selftests/workloads/fetch-ucx
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/workloads/howto.sh"

# on_the_device PACKETS COMMAND...: these libraries would as soon fall back to TCP.
on_the_device() {
	local before after

	before=$(counter b rcvd_pkts)
	"${@:2}"
	after=$(counter b rcvd_pkts)
	((after - before >= $1)) || fail "the traffic went another way"
}

ucx_transports() {
	expect_match "$(follow a ucx "See what UCX found")" 'rc_verbs.*ud_verbs'
}

# ucx HEADING SETTING...
ucx() {
	start_recipes 13337 "$(recipe b ucx "Start a server" "${@:2}")" "$(recipe a ucx "$@")"
	finish_pair
	grep Final: "$TMP/client.log"
	not grep ERROR "$TMP/client.log" "$TMP/server.log"
}

# With the settings that the how-to pages give for this release, and for a conda environment.
ucx_1_22() {
	local bin=$XDG_CACHE_HOME/tcroce/ucx-1.22/bin

	[[ -x $bin/ucx_perftest ]] || skip "micromamba is not installed"
	ucx "Measure the protocol layer" TEST=ucp_put_bw SIZE=100000 "PATH=$bin:$PATH" \
		UCX_FENCE_MODE=ep_based RDMAV_DRIVERS=/usr/lib/tcroce/provider/libtcroce
}

# libfabric ENDPOINT PROVIDER [DOMAIN SUFFIX [SETTING...]]
libfabric() {
	local settings=("ENDPOINT=$1" "PROVIDER=$2" "DOMAIN=${DEV[a]}${3-}" "${@:4}")

	follow a libfabric "See what libfabric found" "${settings[@]}"
	start_recipes 47592 \
		"$(recipe b libfabric "Start a server" "${settings[@]}")" \
		"$(recipe a libfabric "Run the client" "${settings[@]}")"
	finish_pair
}

mpi() {
	local output

	output=$(follow a mpi "$1" "PROGRAM=${2:-$BUILD/mpi-exchange}" \
		 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
		 "OMPI_MCA_plm_rsh_agent=$TOP/selftests/workloads/peer-shell")
	expect_match "$output" 'rank 0: 0 wrong'
	expect_match "$output" 'rank 1: 0 wrong'
}

# checked COMMAND...: with both ends under "tcroce check", whose status tells of errors.
checked() {
	# shellcheck disable=SC2034
	local WRAPPER=(tcroce check --suppress "${KNOWN:-/dev/null}" --)

	"$@"
	grep '^tcroce check: 0 errors' "$TMP/server.log"
	grep '^tcroce check: 0 errors' "$TMP/client.log"
}

# ucx_perftest marks its last PUT by writing to the buffer that earlier ones are still sent from.
with_its_own_bug() {
	KNOWN=$TOP/selftests/workloads/ucx-perftest.suppress checked ucx "Measure the protocol layer" \
		TEST=ucp_put_bw SIZE=100000
}

checked_mpi() {
	mpi "$1" "$TOP/selftests/workloads/checked-mpi-exchange"
}

# It has to come first, as the doctor remembers.
strictly() {
	set_both strict on off
	ucx "Measure one transport" TRANSPORT=rc_verbs TEST=am_lat
	ucx "Measure one transport" TRANSPORT=ud_verbs TEST=am_lat
	ucx "Measure the protocol layer" TEST=tag_bw SIZE=100000
	mpi "Run over UCX"
	on a tcroce doctor
	on b tcroce doctor
}

two_hosts
# The server of ucx_perftest opens the device that its client names.
on b rdma dev set "${DEV[b]}" name "${DEV[a]}"
defer on b rdma dev set "${DEV[a]}" name "${DEV[b]}"
DEV[b]=${DEV[a]}
await_gids
check ucx_is_correct on_the_device 1000 strictly
check ucx_finds_both_transports ucx_transports
for transport in rc_verbs ud_verbs; do
	check ucx_$transport on_the_device 200 ucx "Measure one transport" TRANSPORT=$transport \
		TEST=am_lat
done
check ucx_atomics on_the_device 200 ucx "Measure one transport" TRANSPORT=rc_verbs TEST=fadd
for test in tag_bw ucp_put_bw ucp_get; do
	check ucx_$test on_the_device 50 ucx "Measure the protocol layer" TEST=$test SIZE=100000
done
check ucx_1_22 on_the_device 50 ucx_1_22
check libfabric_msg on_the_device 50 libfabric msg verbs
check libfabric_dgram on_the_device 20 libfabric dgram verbs -dgram
check libfabric_rdm on_the_device 50 libfabric rdm 'verbs;ofi_rxm'
check libfabric_xrc on_the_device 50 libfabric rdm 'verbs;ofi_rxm' -xrc FI_VERBS_PREFER_XRC=1 \
	FI_OFI_RXM_USE_SRX=1
check mpi_over_ucx on_the_device 1000 mpi "Run over UCX"
check mpi_over_libfabric on_the_device 1000 mpi "Run over libfabric"
for transport in rc_verbs ud_verbs; do
	check checked_ucx_$transport checked ucx "Measure one transport" TRANSPORT=$transport TEST=am_lat
done
for test in tag_bw ucp_get; do
	check checked_ucx_$test checked ucx "Measure the protocol layer" TEST=$test SIZE=100000
done
check checked_ucx_ucp_put_bw with_its_own_bug
check checked_libfabric_msg checked libfabric msg verbs
check checked_libfabric_dgram checked libfabric dgram verbs -dgram
check checked_libfabric_rdm checked libfabric rdm 'verbs;ofi_rxm'
check checked_mpi_over_ucx on_the_device 1000 checked_mpi "Run over UCX"
check checked_mpi_over_libfabric on_the_device 1000 checked_mpi "Run over libfabric"
finish
