// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Puts off the early tries of the QP whose number the frame begins with. */
#include "env.h"
#include "policy/retry.h"

TCROCE_MAP(tcroce_qps, BPF_MAP_TYPE_HASH, __u32, struct tcroce_qp_entry, TCROCE_MAX_QP_ENTRIES,
	   BPF_F_NO_PREALLOC);

SEC("tc")
int patience(struct __sk_buff *skb)
{
	struct tcroce_qp_entry *entry;
	__u32 qpn;

	bpf_skb_load_bytes(skb, 0, &qpn, sizeof(qpn));
	entry = bpf_map_lookup_elem(&tcroce_qps, &qpn);
	if (entry)
		entry->requester.retry.tries = RETRY_MAX_DOUBLINGS;
	return !entry;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
