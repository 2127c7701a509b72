/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packets that have to wait are kept by the module. */
#ifndef TCROCE_HOLD_H
#define TCROCE_HOLD_H

#include "explain.h"

/* Keeps the current packet for later, under @slot and the @span - 1 after it. */
static inline bool rx_hold(const struct rx *rx, enum tcroce_side side, __u32 slot, __u32 span)
{
	if (!bpf_tcroce_hold(rx->qp, side, &rx->state->packet, slot, span))
		return true;
	rx_drop(rx, TCROCE_DROP_hold_full, REASON_hold_full);
	return false;
}

/*
 * For an early wide packet that begins inside a PSN. If the start of that PSN is not in the hold, it
 * has been lost, and the whole PSN will come again as a standard packet. So this cuts the packet
 * down to the PSNs after it. Returns false if it then completes none.
 */
static __subprogram bool rx_trim_skew(const struct rx *rx, enum tcroce_side side, __u32 expected_psn)
{
	struct tcroce_packet *packet = &rx->state->packet;
	struct roce_packet *pkt = &packet->roce;
	__u32 mtu = rx->entry->mtu, cut = mtu - pkt->skew;

	if (pkt->psn != expected_psn && !(bpf_tcroce_hole(rx->qp, side, psn_prev(pkt->psn), 1) & 0xffff))
		return true;
	/* A standard packet has taken its predecessor's place. Those behind it build on this one. */
	if (packet->held) {
		bpf_tcroce_discard(rx->qp, side);
		return false;
	}
	if (pkt->length < cut + (pkt->position & POS_LAST ? 1 : mtu))
		return false;
	packet->offset += cut;
	pkt->length -= cut;
	pkt->psn = psn_add(pkt->psn, 1);
	pkt->skew = 0;
	return true;
}

/*
 * Finds the next hole between the cursor and the ripe mark, and moves the cursor
 * to its end. Returns its length, or 0 if there is none.
 */
static inline __u32 rx_next_hole(const struct rx *rx, enum tcroce_side side,
				 const struct tcroce_gap *gap)
{
	__u32 from = rx->state->cursor;
	__u32 hole;

	if (!psn_before(from, gap->ripe_psn))
		return 0;
	hole = bpf_tcroce_hole(rx->qp, side, from, psn_distance(from, gap->ripe_psn));
	rx->state->cursor = psn_add(from, (hole >> 16) + (hole & 0xffff));
	return hole & 0xffff;
}

#endif /* TCROCE_HOLD_H */
