// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The programs' entry points. */
#include "egress.h"
#include "ingress.h"

SEC("tc")
int tcroce_ingress(struct __sk_buff *skb)
{
	return ingress(skb);
}

SEC("tc")
int tcroce_egress(struct __sk_buff *skb)
{
	return egress(skb);
}

#define BIND(map, role) bpf_tcroce_bind((void *)&(map), TCROCE_MAP_##role, TCROCE_LAYOUT)

/* Run once, by hand or by the command, to give the module the maps. Returns an errno. */
SEC("tc")
int tcroce_bind(struct __sk_buff *skb)
{
	return -(BIND(tcroce_qps, QPS) ?:
		 BIND(tcroce_gids, GIDS) ?:
		 BIND(tcroce_devs, DEVS) ?:
		 BIND(tcroce_config, CONFIG) ?:
		 BIND(tcroce_stats, STATS) ?:
		 BIND(tcroce_errors, ERRORS) ?:
		 BIND(tcroce_allow, ALLOW) ?:
		 BIND(tcroce_faults, FAULTS) ?:
		 BIND(tcroce_trace, TRACE) ?:
		 BIND(tcroce_reasons, REASONS) ?:
		 BIND(tcroce_flows, FLOWS));
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
