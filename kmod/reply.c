// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sending the packets that the programs build: ACKs, NAKs, gap reports and CNPs. */
#include "frame.h"

#define MAX_BEHIND_JOBS	4	/* each says all that the ones before it did */
#define MAX_UNORDERED	64
#define ACK_DELAY_NS	(500 * NSEC_PER_USEC)

static bool responses_in_flight(struct tcroce_qp *qp)
{
	struct tcroce_tx *tx = &qp->tx;

	if (tx->responded && !tx->open && !tx->sending && skb_queue_empty(&tx->queue) &&
	    !tcroce_tx_in_flight(qp))
		tx->responded = false;
	return tx->responded;
}

/*
 * An ACK that overtook a response would tell the peer that the response was lost.
 * Otherwise it need not wait for the QP's sender, or go by way of that one's CPU.
 */
static int send_alone(struct tcroce_qp *qp, const void *packet, u32 len, bool in_order)
{
	struct sk_buff_head *replies = &qp->resp.replies;
	struct sk_buff *skb;

	if (skb_queue_len(&qp->tx.unordered) >= MAX_UNORDERED ||
	    qp->tx.queued_bytes > 4 * TCROCE_TX_LIMIT_MAX)
		return -ENOBUFS;
	skb = tcroce_frame_single(qp, packet, len);
	if (!skb)
		return -ENOBUFS;

	if (in_order && !list_empty(&qp->resp.jobs)) {
		if (skb_queue_len(replies) == MAX_BEHIND_JOBS)
			consume_skb(__skb_dequeue(replies));
		__skb_queue_tail(replies, skb);
	} else if (in_order && responses_in_flight(qp)) {
		tcroce_frame_close(qp);
		tcroce_tx_enqueue(qp, skb);
	} else {
		__skb_queue_tail(&qp->tx.unordered, skb);
	}
	return 0;
}

void tcroce_reply_drop_delayed(struct tcroce_qp *qp)
{
	qp->resp.ack_ns = 0;
	qp->resp.ack_in_work = false;
}

int tcroce_reply(struct tcroce_qp *qp, const void *packet, u32 len, enum tcroce_reply_mode mode)
{
	struct tcroce_responder_state *resp = &qp->resp;
	bool replaces = mode != REPLY_AT_ONCE && (resp->ack_ns || resp->ack_in_work);

	if (len == TCROCE_ACK_LEN &&
	    (mode == REPLY_AFTER_BURST || (mode == REPLY_DELAYED && tcroce_frame_joining_pays(qp)))) {
		memcpy(resp->delayed_ack, packet, TCROCE_ACK_LEN);
		if (mode == REPLY_AFTER_BURST && !resp->ack_in_work) {
			resp->ack_in_work = true;
			queue_work(system_bh_wq, &qp->work);
		} else if (mode == REPLY_DELAYED && !resp->ack_ns) {
			resp->ack_ns = ktime_get_ns() + ACK_DELAY_NS;
		}
		return replaces;
	}
	if (mode != REPLY_AT_ONCE)
		tcroce_reply_drop_delayed(qp);
	return send_alone(qp, packet, len, mode != REPLY_AT_ONCE) ?: replaces;
}

/* At the end of the open train if that has room, and else alone. */
void tcroce_reply_send_delayed(struct tcroce_qp *qp)
{
	struct tcroce_responder_state *resp = &qp->resp;

	if (!resp->ack_ns && !resp->ack_in_work)
		return;
	tcroce_reply_drop_delayed(qp);
	if (!list_empty(&resp->jobs) || !tcroce_frame_join(qp, resp->delayed_ack, TCROCE_ACK_LEN))
		send_alone(qp, resp->delayed_ack, TCROCE_ACK_LEN, true);
}
