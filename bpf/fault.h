/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Faults on demand: the rules of "tcroce fault", applied to one packet. */
#ifndef TCROCE_FAULT_H
#define TCROCE_FAULT_H

#include "shared.h"
#include "train.h"

struct fault_query {
	__u32 dev_serial;
	__u32 qpn;
	__u32 opcode;
	enum tcroce_direction direction;
	enum tcroce_fault_action action;
};

/* A function of the seed and the match's number alone, so a run can be repeated. */
static inline __u32 fault_roll(__u32 seed, __u64 match)
{
	__u64 x = (match + ((__u64)seed << 32)) * 0x9e3779b97f4a7c15ull;

	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ull;
	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ull;
	return (__u32)(x >> 32) % TCROCE_PPM;
}

static long fault_try_rule(__u64 index, void *context)
{
	struct fault_query *query = context;
	struct tcroce_fault_entry *rule;
	__u32 key = index;
	__u64 match;

	rule = bpf_map_lookup_elem(&tcroce_faults, &key);
	if (!rule || rule->action == FAULT_UNUSED || rule->dev_serial != query->dev_serial ||
	    rule->direction != query->direction || (rule->qpn && rule->qpn != query->qpn) ||
	    (rule->opcode != TCROCE_ANY_OPCODE && rule->opcode != query->opcode))
		return 0;

	match = shared_add(&rule->matches, 1) + 1;
	if (rule->nth ? match != rule->nth : fault_roll(rule->seed, match) >= rule->ppm)
		return 0;

	shared_add(&rule->hits, 1);
	query->action = rule->action;
	return 1;
}

/* What the first rule that hits the train's current packet does to it. */
static __noinline enum tcroce_fault_action fault_pick(const struct train *train, __u32 dev,
						      __u32 qpn, enum tcroce_direction direction)
{
	struct tcroce_dev_entry *device = bpf_map_lookup_elem(&tcroce_devs, &dev);
	struct fault_query query = {
		.qpn = qpn,
		.opcode = from_be32(train->header[0]) >> 24,
		.direction = direction,
	};

	if (!device)
		return FAULT_UNUSED;
	query.dev_serial = device->serial;
	bpf_loop(TCROCE_MAX_FAULTS, fault_try_rule, &query, 0);
	return query.action;
}

#endif /* TCROCE_FAULT_H */
