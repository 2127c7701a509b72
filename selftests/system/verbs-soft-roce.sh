#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The verified random mix between two guests, one of which runs Soft-RoCE.
# machine: pair
# set: full
# timeout: 600
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/verbs/verbs.sh"

# Soft-RoCE's provider miscounts the lists of ibv_wr_*(), and its windows have faults of their own.
# It repeats an ATOMIC WRITE with address 0.
without_loss() {
	mix_between --plain --ops send,send_imm,write,write_imm,read,cas,faa --timeout 20
}

# It can report success for a READ or an atomic whose answer was lost.
under_loss() {
	impair loss 1%
	mix_between --plain --ops send,send_imm,write,write_imm --rounds 2 --timeout 17
}

on peer modprobe -n rdma_rxe || skip "this kernel has no Soft-RoCE"
DRIVER[b]=rxe
two_hosts
find_ends
check mix without_loss
check mix_under_loss under_loss
finish
