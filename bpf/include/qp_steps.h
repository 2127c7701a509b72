/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Why ibv_modify_qp() refused a step. The RDMA core decides, but says only no. These functions find
 * the attribute that is missing or too many, by the rules of IBA 11.2.4.2.
 */
#ifndef TCROCE_QP_STEPS_H
#define TCROCE_QP_STEPS_H

#include "maps.h"

/* The bits of attr_mask. */
enum step_attribute {
	STEP_STATE = 1 << 0,
	STEP_CUR_STATE = 1 << 1,
	STEP_SQD_NOTIFY = 1 << 2,
	STEP_ACCESS = 1 << 3,
	STEP_PKEY = 1 << 4,
	STEP_PORT = 1 << 5,
	STEP_QKEY = 1 << 6,
	STEP_AV = 1 << 7,
	STEP_MTU = 1 << 8,
	STEP_TIMEOUT = 1 << 9,
	STEP_RETRIES = 3 << 10,
	STEP_RQ_PSN = 1 << 12,
	STEP_READS = 1 << 13,
	STEP_ALT_PATH = 1 << 14,
	STEP_RNR_TIMER = 1 << 15,
	STEP_SQ_PSN = 1 << 16,
	STEP_PEER_READS = 1 << 17,
	STEP_MIGRATION = 1 << 18,
	STEP_DEST_QPN = 1 << 20,
};

struct step {
	bool exists;
	__u32 needed, optional;
};

/* The attributes that a QP of @type has at all. */
static inline __u32 step_attributes_of(__u32 type)
{
	const __u32 any = STEP_STATE | STEP_CUR_STATE | STEP_SQD_NOTIFY | STEP_PKEY | STEP_SQ_PSN;
	const __u32 connected = any | STEP_PORT | STEP_ACCESS | STEP_AV | STEP_MTU | STEP_RQ_PSN |
				STEP_ALT_PATH | STEP_MIGRATION | STEP_DEST_QPN;
	const __u32 requester = STEP_TIMEOUT | STEP_RETRIES | STEP_READS;
	const __u32 responder = STEP_TIMEOUT | STEP_RNR_TIMER | STEP_PEER_READS;

	if (type == QPT_GSI || type == QPT_UD)
		return any | STEP_QKEY | (type == QPT_UD ? STEP_PORT : 0);
	return connected | (type == QPT_RC || type == QPT_XRC_SEND ? requester : 0) |
	       (type == QPT_RC || type == QPT_XRC_RECV ? responder : 0);
}

static inline struct step step_for(__u64 from, __u64 to, __u32 type)
{
	const __u32 access = STEP_ACCESS | STEP_QKEY, init = STEP_PKEY | STEP_PORT | access;
	const __u32 running = STEP_CUR_STATE | access | STEP_ALT_PATH | STEP_MIGRATION | STEP_RNR_TIMER;
	const __u32 retries = STEP_TIMEOUT | STEP_RETRIES | STEP_READS;
	const bool reliable = step_attributes_of(type) & STEP_TIMEOUT;
	const struct step steps[QPS_ERR + 1][QPS_ERR + 1] = {
		[QPS_RESET][QPS_INIT] = { true, init, 0 },
		[QPS_INIT][QPS_INIT] = { true, 0, init },
		[QPS_INIT][QPS_RTR] = { true, STEP_AV | STEP_MTU | STEP_DEST_QPN | STEP_RQ_PSN |
					STEP_PEER_READS | STEP_RNR_TIMER, STEP_PKEY | access | STEP_ALT_PATH },
		[QPS_RTR][QPS_RTS] = { true, STEP_SQ_PSN | retries, running },
		[QPS_RTS][QPS_RTS] = { true, 0, running },
		[QPS_RTS][QPS_SQD] = { true, 0, STEP_SQD_NOTIFY },
		[QPS_SQD][QPS_RTS] = { true, 0, running },
		[QPS_SQD][QPS_SQD] = { true, 0, (running & ~STEP_CUR_STATE) | STEP_PKEY | STEP_AV | retries |
				       STEP_PEER_READS | (reliable ? STEP_PORT : 0) },
		[QPS_SQE][QPS_RTS] = { true, 0, STEP_CUR_STATE | access },
	};
	struct step step = { false, 0, 0 };

	if (from > QPS_ERR || to > QPS_ERR)
		return step;
	step = steps[from][to];
	step.exists |= to == QPS_RESET || (to == QPS_ERR && from != QPS_RESET);
	step.needed &= step_attributes_of(type);
	step.optional = (step.optional & step_attributes_of(type)) | step.needed | STEP_STATE;
	return step;
}

/* Returns the reason for a refused step. Sets *@to to the step meant, and *@mask to the bits at fault. */
static inline enum tcroce_reason step_blame(__u32 from, __u32 *to, __u32 type, __u32 *mask)
{
	struct step step = step_for(from, *to, type), next = step_for(from, from + 1, type);
	/* Without IB_QP_STATE, the core adds the port to an address. */
	__u32 given = *mask & STEP_AV ? *mask & ~STEP_PORT : *mask;

	if (!(*mask & STEP_STATE) && from < QPS_RTS && !(next.needed & ~given) && !(given & ~next.optional)) {
		*to = from + 1;
		*mask = STEP_STATE;
		return REASON_missing_attribute;
	}
	if (step.exists && step.needed & ~*mask) {
		*mask = step.needed & ~*mask;
		return REASON_missing_attribute;
	}
	if (step.exists && *mask & ~step.optional) {
		*mask &= ~step.optional;
		return REASON_extra_attribute;
	}
	return REASON_bad_transition;
}

#endif /* TCROCE_QP_STEPS_H */
