/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Obeying the host's firewall and IPsec policies.
 *
 * RoCE frames never enter the IP stack, so netfilter would not see them. As a flowtable does,
 * the programs have a flow's first packet judged, and keep a permit that lets the rest pass
 * for a while. The module does the judging, with a copy of the packet.
 *
 * A connected QP keeps its two permits in its entry, where no other traffic can displace them.
 * Datagrams, joint trains and packets from strangers use tcroce_flows, a table of fixed size. If a
 * flow's place there is taken, each of its frames is judged: that is slower, and just as right.
 */
#ifndef TCROCE_FIREWALL_H
#define TCROCE_FIREWALL_H

#include "policy/permit.h"
#include "shared.h"
#include "train.h"

/* Fills in train->flow. @note is the sender's, or for a received frame names the address. */
__verified_once int firewall_describe(struct train *train, const struct tcroce_note *note,
				      __u32 flags)
{
	struct tcroce_flow *flow;
	__u32 fields;

	if (!train || !note)
		return 0;
	flow = &train->flow;
	__builtin_memset(flow, 0, sizeof(*flow));
	train_destination(train, &flow->local);
	if (flags & FLOW_OUT) {
		flow->remote = flow->local.gid;
		train_source(train, &flow->local.gid);
		flow->qpn = note->qpn;
	} else {
		train_source(train, &flow->remote);
	}
	flow->local.dev = note->dev;
	flow->gid_index = note->gid_index;
	fields = train_port_hops_class(&train->head);
	flow->source_port = fields >> 16;
	flow->hop_limit = fields >> 8;
	flow->traffic_class = fields;
	flow->flags = flags;
	return 0;
}

static inline __u32 flow_slot(const struct tcroce_flow *flow)
{
	const __u64 *word = (const __u64 *)flow;
	__u64 hash = 0;

	for (__u32 i = 0; i < sizeof(*flow) / sizeof(*word); i++)
		hash += word[i];
	return (((hash ^ hash >> 32) * 0x9e3779b97f4a7c15ull) >> 48) % TCROCE_MAX_FLOWS;
}

static inline bool flow_equal(const struct tcroce_flow *a, const struct tcroce_flow *b)
{
	__u64 differences = 0;

	for (__u32 i = 0; i < sizeof(*a) / sizeof(__u64); i++)
		differences |= ((const __u64 *)a)[i] ^ ((const __u64 *)b)[i];
	return !differences;
}

/* The permit of @flow in tcroce_flows, which may be a blank one; NULL if its place is taken. */
static __always_inline struct tcroce_permit *flow_permit(const struct tcroce_flow *flow, __u32 now)
{
	__u32 slot = flow_slot(flow);
	struct tcroce_flow_entry *kept = bpf_map_lookup_elem(&tcroce_flows, &slot);

	if (!kept)
		return NULL;
	if (flow_equal(&kept->flow, flow))
		return &kept->permit;
	if (!permit_abandoned(&kept->permit, now))
		return NULL;
	kept->flow = *flow;
	__builtin_memset(&kept->permit, 0, sizeof(kept->permit));
	return &kept->permit;
}

/* The same for all the connections between the addresses of @flow. */
static __always_inline struct tcroce_permit *pair_permit(struct tcroce_flow *flow, __u32 now)
{
	__u32 qpn = flow->qpn, source_port = flow->source_port;
	struct tcroce_permit *permit;

	flow->qpn = 0;
	flow->source_port = 0;
	flow->flags |= FLOW_PAIR;
	permit = flow_permit(flow, now);
	flow->qpn = qpn;
	flow->source_port = source_port;
	flow->flags &= ~FLOW_PAIR;
	return permit;
}

/* These return the enum tcroce_stop for the flow that firewall_describe() has left in @train. */

__verified_once __u32 firewall_judge_stray(struct __sk_buff *skb, struct train *train, __u32 now)
{
	struct tcroce_permit *permit;
	__u32 stop;

	if (!train)
		return STOP_UNJUDGED;
	permit = flow_permit(&train->flow, now);
	if (permit && permit_holds(permit, 0, now))
		return STOP_NONE;
	stop = bpf_tcroce_judge(skb, &train->flow, train->offset, train->len);
	if (!stop && permit)
		permit_grant(permit, 0, now);
	return stop;
}

__verified_once __u32 firewall_judge_connection(struct __sk_buff *skb, struct train *train,
						struct tcroce_permit *permit, __u32 variant, __u32 now)
{
	struct tcroce_permit *pair;
	__u32 stop;

	if (!train || !permit)
		return STOP_UNJUDGED;
	pair = pair_permit(&train->flow, now);
	if (pair && pair_vouches(pair, permit, variant, now)) {
		permit->renewals++;
		permit_grant(permit, variant, now);
		return STOP_NONE;
	}

	stop = bpf_tcroce_judge(skb, &train->flow, train->offset, train->len);
	if (pair)
		pair_judged(pair, !stop, now);
	if (!stop) {
		permit->renewals = 0;
		permit_grant(permit, variant, now);
	} else if (permit->variant == variant) {
		permit_revoke(permit);
	}
	return stop;
}

/* May the frame pass? Returns an enum tcroce_stop. @permit is its connection's, or NULL. */
static __always_inline __u32 firewall_check(struct __sk_buff *skb, struct train *train,
					    const struct tcroce_note *note, __u32 flags,
					    struct tcroce_permit *permit, __u32 variant)
{
	if (permit && permit_holds(permit, variant, note->tick))
		return STOP_NONE;
	/* A joint train has a source port of its own, and must not displace the connection's permit. */
	if (permit && permit_holds(permit, permit->variant, note->tick))
		permit = NULL;
	firewall_describe(train, note, flags);
	return permit ? firewall_judge_connection(skb, train, permit, variant, note->tick) :
			firewall_judge_stray(skb, train, note->tick);
}

/* Says in @why, which is otherwise filled in, that @stop has stopped @flow. */
static inline void firewall_explain(struct tcroce_why *why, const struct tcroce_flow *flow,
				    __u32 stop)
{
	why->reason = stop == STOP_IPSEC ? REASON_ipsec :
		      stop == STOP_UNJUDGED ? REASON_no_route :
		      flow->flags & FLOW_OUT ? REASON_firewall_out : REASON_firewall_in;
	why->peer = flow->remote;
	why_put_gid(why, WHY_AT(firewall_in, address), &flow->local.gid);
	why->value[WHY_AT(firewall_in, hook)] = stop;
}

#endif /* TCROCE_FIREWALL_H */
