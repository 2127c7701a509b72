/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which request may come next, and how long it may be. */
#ifndef TCROCE_ORDER_H
#define TCROCE_ORDER_H

#include "full.h"
#include "reasons.h"

enum psn_verdict {
	PSN_EXPECTED,
	PSN_GAP,
	PSN_DUPLICATE,
};

/* The half of the circle behind ePSN has been seen before. */
static inline enum psn_verdict psn_classify(__u32 psn, __u32 epsn)
{
	if (psn == epsn)
		return PSN_EXPECTED;
	return psn_before(psn, epsn) ? PSN_DUPLICATE : PSN_GAP;
}

/* @open_op is the message in progress, or OP_NONE between messages. */
static inline bool request_in_order(const struct roce_packet *pkt, enum roce_op open_op)
{
	if (pkt->op == OP_NONE)
		return false;
	return open_op == (pkt->position & POS_FIRST ? OP_NONE : pkt->op);
}

static inline enum roce_op request_leaves_open(const struct roce_packet *pkt)
{
	return pkt->position & POS_LAST ? OP_NONE : pkt->op;
}

static inline bool request_length_ok(const struct roce_packet *pkt, __u32 mtu)
{
	if (pkt->headers & HDR_RETH && pkt->dma_len > ROCE_MAX_MESSAGE)
		return false;
	if (pkt->op == OP_ATOMIC_WRITE)
		return pkt->length == 8 && pkt->dma_len == 8;
	if (roce_needs_response(pkt->op))
		return !pkt->length;
	if (pkt->format & FORMAT_WIDE)
		return wide_is_sound(pkt, mtu);
	if (!(pkt->position & POS_LAST))
		return pkt->length == mtu;
	return pkt->length <= mtu && (pkt->length || pkt->position == POS_ONLY);
}

/* Why a request may not be executed, or REASON_NONE. @open_op is as above. */
static __always_inline enum tcroce_reason request_fault(const struct roce_packet *pkt,
							enum roce_op open_op, __u32 mtu,
							__u32 access)
{
	if (!request_in_order(pkt, open_op))
		return REASON_bad_request;
	if (!request_length_ok(pkt, mtu))
		return pkt->op <= OP_WRITE && pkt->length && pkt->length != mtu ?
		       REASON_mtu_mismatch : REASON_bad_request;
	return request_access(pkt) & ~access ? REASON_qp_access : REASON_NONE;
}

/* A READ takes one PSN for each packet of its response. */
static inline __u32 request_span(const struct roce_packet *pkt, __u32 mtu)
{
	return pkt->op == OP_READ && mtu ? roce_packet_count(pkt->dma_len, mtu) : roce_psns(pkt, 0, mtu);
}

#endif /* TCROCE_ORDER_H */
