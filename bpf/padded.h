/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Putting padded UC packets back in order.
 *
 * An empty SEND over IPv4 is shorter than Ethernet's 60 bytes, and so is padded. GRO hands a
 * padded frame on at once, ahead of the earlier frames that it is still merging. RC waits for
 * a gap to close anyway, but UC takes any message as the next one.
 *
 * So a padded packet that comes early is parked, until the packets before it have come, or a
 * later one shows that they were lost, or nothing has come for PADDED_WAIT_NS. A UC QP gets no
 * responses, which leaves that side of the hold free for this.
 */
#ifndef TCROCE_PADDED_H
#define TCROCE_PADDED_H

#include "hold.h"

#define PADDED_REACH		128	/* PSNs by which a packet can overtake */
#define PADDED_WAIT_NS		10000000

static inline bool rx_padded(const struct rx *rx)
{
	return !rx->state->packet.held && rx->skb->len > rx->state->train.end;
}

static inline __u32 padded_next_psn(const struct tcroce_responder *resp)
{
	return resp->gap.held ? resp->look_psn : resp->epsn;
}

/* Returns whether it has taken the UC packet that has just arrived. */
static __subprogram bool padded_park(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 next = padded_next_psn(resp);
	__u32 ahead = psn_distance(next, rx->state->packet.roce.psn);
	__u32 slot = psn_add(next, min32(ahead, PADDED_REACH));
	bool early = ahead && ahead < PADDED_REACH && rx_padded(rx);

	if (resp->gap.due_ns ? !ahead : early)
		resp->gap.due_ns = rx_now(rx) + PADDED_WAIT_NS;
	if (!ahead || !resp->gap.due_ns)
		return false;
	/* After a loss, this one lines up behind those that wait, and they all go. */
	if (!early)
		rx->state->run.unpark_end = slot + 1;
	rx_hold(rx, SIDE_RESPONSES, slot, 1);
	return true;
}

/* Makes the first parked packet the current one, if it need wait no longer. */
static __subprogram bool padded_unpark(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 next = padded_next_psn(resp), end = rx->state->run.unpark_end;
	__u32 hole = bpf_tcroce_hole(rx->qp, SIDE_RESPONSES, next, PADDED_REACH + 1);
	__u32 missing = hole >> 16 ? 0 : hole, slot = psn_add(next, missing);

	if (missing > PADDED_REACH) {
		bpf_tcroce_discard(rx->qp, SIDE_RESPONSES);
		resp->gap.due_ns = 0;
		return false;
	}
	if (missing && !(end && psn_before(slot, end & PSN_MASK)) &&
	    !(rx->state->wake_key && rx_now(rx) >= resp->gap.due_ns))
		return false;
	return !bpf_tcroce_unhold(rx->qp, SIDE_RESPONSES, &rx->state->packet, slot);
}

#endif /* TCROCE_PADDED_H */
