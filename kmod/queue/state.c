// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP's state, and what entering an error state does. */

static_assert((int)QPS_ERR == IB_QPS_ERR && (int)QPS_RTS == IB_QPS_RTS);

static void discard_held(struct tcroce_qp *qp)
{
	tcroce_hold_discard(qp, SIDE_REQUESTS);
	tcroce_hold_discard(qp, SIDE_RESPONSES);
}

/* Drops all that is under way, without completions. */
void tcroce_qp_abandon(struct tcroce_qp *qp)
{
	discard_held(qp);
	tcroce_share_end(qp);
	tcroce_responses_cancel(qp, 0, CANCEL_ALL);
	tcroce_tx_close(&qp->tx);
	__skb_queue_purge(&qp->tx.queue);
	__skb_queue_purge(&qp->tx.unordered);
	qp->tx.queued_bytes = 0;
}

/* @cause is the completion status that led here, or IB_WC_SUCCESS if the owner asked. */
void tcroce_qp_set_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause)
{
	if (state == qp->attr.qp_state)
		return;
	trace_tcroce_qp_state(qp->client.dev->id, qp->client.qpn, qp->attr.qp_state, state, cause);
	WRITE_ONCE(qp->attr.qp_state, state);
	tcroce_entry(qp)->state = (enum tcroce_qp_state)state;
	if (state != IB_QPS_SQD)
		qp->attr.sq_draining = false;
	if (state == IB_QPS_ERR || state == IB_QPS_SQE)
		sq_flush(qp);
	if (state != IB_QPS_ERR)
		return;

	discard_held(qp);
	tcroce_share_end(qp);
	tcroce_control_send_delayed(qp);
	rq_flush(qp);
	if (qp->srq)
		tcroce_notify(&qp->client, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* The QP may be gone by the time anyone asks what happened. */
static void record_error(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn, bool responder)
{
	static atomic_t errors;
	u32 index = (u32)atomic_fetch_inc(&errors) % TCROCE_MAX_ERRORS;
	struct tcroce_error_entry *error = tcroce_map_find(TCROCE_MAP_ERRORS, index);

	error->dev_serial = qp->client.dev->serial;
	error->status = status;
	error->psn = psn;
	error->responder = responder;
	error->qp = *tcroce_entry(qp);
	error->time_ns = ktime_get_ns();
}

/* A send error stops only the send queue of an unreliable QP (IBA 10.3.1.6). */
static void qp_fail(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn, bool responder)
{
	bool whole = responder || tcroce_tx_reliable(&qp->tx);

	tcroce_qp_set_state(qp, whole ? IB_QPS_ERR : IB_QPS_SQE, status);
	record_error(qp, status, psn, responder);
}

/* Fails the oldest WQE, which must have been admitted, and the queue with it. */
void tcroce_sq_fail(struct tcroce_qp *qp, enum ib_wc_status status)
{
	sq_pop(qp, &qp->sq.wrs[qp->sq.head], status);
	qp_fail(qp, status, qp->sq.unacked_psn, false);
}

/* The error is told by the receive in use, or else by an asynchronous event (IBA 9.9.3). */
void tcroce_refuse(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn)
{
	if (qp->resp.receiving)
		fail_receive(qp, status);
	else if (status == IB_WC_LOC_ACCESS_ERR)
		tcroce_notify(&qp->client, IB_EVENT_QP_ACCESS_ERR);
	else
		tcroce_notify(&qp->client, IB_EVENT_QP_REQ_ERR);
	qp_fail(qp, status, psn, true);
}
