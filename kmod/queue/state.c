// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP's state, and what entering an error state does. */
#include "private.h"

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
	lines_leave(qp);
	tcroce_responses_cancel(qp, 0, CANCEL_ALL);
	tcroce_tx_discard(&qp->tx);
}

/* @cause is the completion status that led here, or IB_WC_SUCCESS if the owner asked. */
void tcroce_qp_set_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause)
{
	if (state == qp->attr.qp_state)
		return;
	trace_tcroce_qp_state(qp->client.dev->id, qp->client.qpn, qp->attr.qp_state, state, cause);
	if (!cause)
		qp->reason = REASON_flushed;
	WRITE_ONCE(qp->attr.qp_state, state);
	tcroce_entry(qp)->state = (enum tcroce_qp_state)state;
	if (state != IB_QPS_SQD)
		qp->attr.sq_draining = false;
	if (state == IB_QPS_ERR || state == IB_QPS_SQE)
		sq_flush(qp);
	if (state != IB_QPS_ERR)
		return;

	discard_held(qp);
	lines_leave(qp);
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
	error->reason = qp->reason;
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
void sq_fail(struct tcroce_qp *qp, enum ib_wc_status status, enum tcroce_reason reason)
{
	qp->reason = reason;
	sq_pop(qp, &qp->sq.wrs[qp->sq.head], status);
	qp_fail(qp, status, qp->sq.unacked_psn, false);
}

/* The same for what the peer did or did not do. Those reasons have the REQUEST_VALUES. */
void tcroce_request_failed(struct tcroce_qp *qp, enum ib_wc_status status,
			   enum tcroce_reason reason)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, qp->sq.head);
	const struct tcroce_wr *wr = &qp->sq.wrs[qp->sq.head];
	bool atomic = wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	u32 rkey = wr->opcode == IB_WR_FLUSH ? wqe->flush.rkey : wqe->rdma.rkey;
	u32 length = wr->opcode == IB_WR_FLUSH ? wqe->flush.length : wr->length;

	if (wr->opcode == IB_WR_SEND_WITH_INV)
		rkey = wqe->invalidate_rkey;
	tcroce_draft(0, reason, qp->tx.peer_qpn, qp->sq.unacked_psn, wr->opcode, length,
		     wr_kinds[wr->opcode].op == OP_SEND ? 0 : wqe->rdma.remote_addr,
		     atomic ? wqe->atomic.rkey : rkey, 0);
	sq_fail(qp, status, tcroce_blame(&qp->client));
}

/* An error that belongs to no request. */
void tcroce_qp_fatal(struct tcroce_qp *qp, enum tcroce_reason reason)
{
	qp->reason = reason;
	tcroce_notify(&qp->client, IB_EVENT_QP_FATAL);
	qp_fail(qp, IB_WC_FATAL_ERR, 0, true);
}

/* The error is told by the receive in use, or else by an asynchronous event (IBA 9.9.3). */
void tcroce_refuse(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn,
		   enum tcroce_reason reason)
{
	qp->reason = reason;
	if (qp->resp.receiving)
		fail_receive(qp, status);
	else if (status == IB_WC_LOC_ACCESS_ERR)
		tcroce_notify(&qp->client, IB_EVENT_QP_ACCESS_ERR);
	else
		tcroce_notify(&qp->client, IB_EVENT_QP_REQ_ERR);
	qp_fail(qp, status, psn, true);
}
