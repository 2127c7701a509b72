// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sending the control packets that the programs build: ACKs, NAKs, gap reports and CNPs. */
#include "private.h"

#define MAX_BEHIND_JOBS	4	/* each says all that the ones before it did */

static bool responses_in_flight(struct tcroce_qp *qp)
{
	struct tcroce_tx *tx = &qp->tx;

	if (qp->resp.responded && !tx->open && !tx->sending && skb_queue_empty(&tx->queue) &&
	    !tcroce_tx_in_flight(&qp->tx))
		qp->resp.responded = false;
	return qp->resp.responded;
}

/*
 * An ACK that overtook a response would tell the peer that the response was lost.
 * Otherwise it need not wait for the QP's sender, or go by way of that one's CPU.
 */
static int send_alone(struct tcroce_qp *qp, const void *packet, u32 len, enum tcroce_control_mode mode)
{
	struct sk_buff *skb = tcroce_tx_single(&qp->tx, packet, len, mode == CONTROL_FILLING_LINK);
	struct sk_buff_head *controls = &qp->resp.controls;
	bool in_order = mode >= CONTROL_IN_ORDER;

	if (!skb)
		return -ENOBUFS;
	if (in_order && !list_empty(&qp->resp.jobs)) {
		if (skb_queue_len(controls) == MAX_BEHIND_JOBS)
			consume_skb(__skb_dequeue(controls));
		__skb_queue_tail(controls, skb);
		return 0;
	}
	/* A gap report acknowledges too. */
	strict_settle(qp);
	in_order = in_order && responses_in_flight(qp);
	if (in_order)
		tcroce_tx_close(&qp->tx);
	tcroce_tx_enqueue(&qp->tx, skb, in_order);
	return 0;
}

int tcroce_control(struct tcroce_qp *qp, const void *packet, u32 len, enum tcroce_control_mode mode)
{
	if (mode == CONTROL_NEW_TRIAL || mode == CONTROL_IN_TRIAL)
		return tcroce_tx_trial(&qp->tx, packet, len, mode == CONTROL_NEW_TRIAL);
	if (len != ROCE_ACK_LEN || mode <= CONTROL_IN_ORDER)
		return send_alone(qp, packet, len, mode);
	if (mode != CONTROL_DELAYED)
		tcroce_mark_ready(&qp->client, mode == CONTROL_JOINTLY ? READY_JOINT_ACK : READY_ACK);
	memcpy(qp->resp.delayed_ack, packet, ROCE_ACK_LEN);
	tcroce_entry(qp)->responder.delay.waiting = true;
	return 0;
}

/* At the end of the open train, or else alone. On a joint train's path it could overtake responses. */
void tcroce_control_send_delayed(struct tcroce_qp *qp)
{
	struct tcroce_delay *delay = &tcroce_entry(qp)->responder.delay;
	bool joint = qp->tx.joint || qp->tx.request_flags;

	if (!delay->waiting)
		return;
	delay->waiting = false;
	if (!list_empty(&qp->resp.jobs) || (joint && qp->resp.responded) ||
	    !tcroce_tx_join(&qp->tx, qp->resp.delayed_ack, ROCE_ACK_LEN))
		send_alone(qp, qp->resp.delayed_ack, ROCE_ACK_LEN, CONTROL_IN_ORDER);
}
