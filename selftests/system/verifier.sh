#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The programs keep their distance from the verifier's limits, which differ a little between kernels.
# timeout: 300
. "$(dirname "$0")/../lib.sh"

TOOLS=$BUILD/selftests/verifier
# The verifier gives up after 1,000,000 instructions, and one careless branch can double the count.
MOST_INSTRUCTIONS=250000

within_the_count() {
	local name count

	while read -r name count; do
		((count > 0 && count <= MOST_INSTRUCTIONS)) || fail "$name takes $count instructions"
	done <"$TMP/counts"
	grep -q tcroce_ingress "$TMP/counts"
}

need_bpf_programs
modprobe tcroce
"$TOOLS/count" /usr/lib/tcroce/tcroce.bpf.o >"$TMP/counts"
sed "s/^/# instructions verified on $(uname -r): /" "$TMP/counts"
check instructions within_the_count
check two_frames_to_spare "$TOOLS/count" "$TOOLS/deeper.bpf.o"
finish
