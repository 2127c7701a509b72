/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which request may come next, how long it may be, and what right it needs. */
#ifndef TCROCE_ORDER_H
#define TCROCE_ORDER_H

#include "build.h"

/* The values of enum ib_uverbs_access_flags, which older user-space headers lack. */
enum roce_access {
	ACCESS_WRITE = 1 << 1,
	ACCESS_READ = 1 << 2,
	ACCESS_ATOMIC = 1 << 3,
	ACCESS_FLUSH_SHIFT = 8,		/* the FETH's placement types, shifted */
};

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
	if (!(pkt->position & POS_LAST))
		return pkt->length == mtu;
	return pkt->length <= mtu && (pkt->length || pkt->position == POS_ONLY);
}

/* The rights that the QP, and the memory, must grant. */
static inline __u32 request_access(const struct roce_packet *pkt)
{
	switch (pkt->op) {
	case OP_WRITE:
	case OP_ATOMIC_WRITE:
		return ACCESS_WRITE;
	case OP_READ:
		return ACCESS_READ;
	case OP_COMPARE_SWAP:
	case OP_FETCH_ADD:
		return ACCESS_ATOMIC;
	case OP_FLUSH:
		return (pkt->feth & FETH_TYPE_MASK) << ACCESS_FLUSH_SHIFT;
	default:
		return 0;
	}
}

/* A READ takes one PSN for each packet of its response. */
static inline __u32 request_span(const struct roce_packet *pkt, __u32 mtu)
{
	return pkt->op == OP_READ && mtu ? roce_packet_count(pkt->dma_len, mtu) : 1;
}

#endif /* TCROCE_ORDER_H */
