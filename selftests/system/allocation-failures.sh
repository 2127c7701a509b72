#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Kernel allocations fail: in every verb, while a device is made, and under traffic.
# set: debug
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/lib/streams.sh"
. "$TOP/selftests/verbs/verbs.sh"

ALLOCATORS=(/sys/kernel/debug/{failslab,fail_page_alloc})
PLENTY=1000000
[[ -d ${ALLOCATORS[0]} ]] || skip "the kernel has no fault injection; run 'make test-debug'"

# knobs NAME=VALUE...: set them for both allocators.
knobs() {
	local allocator knob

	for knob; do
		for allocator in "${ALLOCATORS[@]}"; do
			echo "${knob#*=}" >"$allocator/${knob%=*}"
		done
	done
}

# starve_module PERCENT: fail that share of the allocations with the module in their call chain.
starve_module() {
	local text

	text=$(</sys/module/tcroce/sections/.text)
	knobs "require-start=$text" \
	      "require-end=$(printf %#x $((text + $(</sys/module/tcroce/coresize))))" \
	      "times=$PLENTY" "probability=$1"
	defer knobs probability=0 require-start=0 require-end=0xffffffffffffffff
}

has_injected() {
	(($(<"${ALLOCATORS[0]}/times") + $(<"${ALLOCATORS[1]}/times") <= 2 * PLENTY - $1))
}

# The RDMA core drops a completion event that it has no memory for, and does not tell the driver.
spare_completion_events() {
	local start end

	read -r start end < <(awk '$3 == "ib_uverbs_comp_handler" { start = $1; next }
				   start { print start, $1; exit }' /proc/kallsyms)
	knobs "reject-start=0x$start" "reject-end=0x$end"
	defer knobs reject-start=0 reject-end=0
}

stream_survives() {
	spare_completion_events
	start_stream
	starve_module 3
	wait_for has_injected 200
	stream_advances
}

# The mix also has atomics, and responses that wait for pages.
mix_survives() {
	local port=$((10000 + RANDOM % 20000))

	spare_completion_events
	find_ends
	start_pair "$port" "$VERBS/mix" --odp --listen "$port" "${ENDS[1]}" -- \
		   "$VERBS/mix" --odp --rounds 0 --ops send,write,read,cas,faa \
		   --connect "${ADDR[b]}" --port "$port" "${ENDS[0]}"
	wait_for grep -q '# running' "$TMP/client.log"
	starve_module 3
	wait_for has_injected 200
	knobs probability=0
	kill -TERM "$CLIENT_PID"
	finish_pair
}

adding_fails_cleanly() {
	local percent refused=0

	allow_dmesg 'cannot attach the BPF programs'
	add_veth here spare0 here spare1
	rdma link add spare type tcroce netdev spare0
	rdma link del spare
	for percent in 100 50 30 20 15 10 8 6 5 4 3 2 1 1 1; do
		starve_module "$percent"
		if rdma link add spare type tcroce netdev spare0; then
			knobs probability=0
			rdma link del spare
		else
			knobs probability=0
			refused=$((refused + 1))
		fi
	done
	((refused > 0))
	rdma link add spare type tcroce netdev spare0
	rdma link del spare
}

# vmalloc and the per-CPU allocator report a failure with a stack, and dma-buf with a warning.
allow_dmesg 'Call Trace|WARNING: .* dma_buf_vmap\+'
knobs verbose=0 ignore-gfp-wait=0
echo 0 >"${ALLOCATORS[1]}/min-order"
near_and_far

tap "$BUILD/selftests/faults/starve" "${DEV[a]}" "$(gid_index a)"
check stream_survives stream_survives
check mix_survives mix_survives
check adding_fails_cleanly adding_fails_cleanly
check still_connects connects
finish
