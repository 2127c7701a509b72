// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs that have the right maps, but say that they are of the next version. */
#include "kfuncs.h"
#include "shared.h"

SEC("tc")
int tcroce_ingress(struct __sk_buff *skb)
{
	return TC_ACT_SHOT;
}

SEC("tc")
int tcroce_egress(struct __sk_buff *skb)
{
	return TC_ACT_SHOT;
}

SEC("tc")
int tcroce_bind(struct __sk_buff *skb)
{
	return -bpf_tcroce_bind((void *)&tcroce_qps, TCROCE_MAP_QPS, TCROCE_LAYOUT + 1);
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
