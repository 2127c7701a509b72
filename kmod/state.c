// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP's state, and what entering an error state does. */
#include "frame.h"
#include "tracepoints.h"

static_assert((int)QPS_ERR == IB_QPS_ERR && (int)QPS_RTS == IB_QPS_RTS);

void tcroce_qp_complete(struct tcroce_qp *qp, struct tcroce_cq *cq, struct ib_wc *wc,
			bool solicited)
{
	wc->qp = qp->ibqp;
	wc->port_num = TCROCE_PORT;
	if (unlikely(tcroce_cq_post(cq, wc, solicited)))
		qp->cq_overflowed = true;
}

static void discard_held(struct tcroce_qp *qp)
{
	tcroce_hold_discard(qp, SIDE_REQUESTS);
	tcroce_hold_discard(qp, SIDE_RESPONSES);
	tcroce_entry(qp)->responder.gap.due_ns = 0;
	tcroce_entry(qp)->requester.gap.due_ns = 0;
	qp->wake_ns = 0;
}

/* Drops all that is under way, without completions. */
void tcroce_qp_abandon(struct tcroce_qp *qp)
{
	discard_held(qp);
	tcroce_responses_drop(qp);
	tcroce_tx_purge(qp);
}

static void enter_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause)
{
	trace_tcroce_qp_state(qp->dev->id, qp->qpn, qp->attr.qp_state, state, cause);
	WRITE_ONCE(qp->attr.qp_state, state);
	tcroce_entry(qp)->state = (enum tcroce_qp_state)state;
}

/* @cause is the completion status that led here, or IB_WC_SUCCESS if the owner asked. */
void tcroce_qp_set_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause)
{
	lockdep_assert_held(&qp->lock);

	if (state == qp->attr.qp_state)
		return;
	enter_state(qp, state, cause);
	if (state != IB_QPS_SQD)
		qp->attr.sq_draining = false;
	if (state == IB_QPS_ERR || state == IB_QPS_SQE)
		tcroce_sq_flush(qp);
	if (state != IB_QPS_ERR)
		return;

	discard_held(qp);
	tcroce_rq_flush(qp);
	if (qp->srq)
		tcroce_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* The QP may be gone by the time anyone asks what happened. */
static void record_error(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn, bool responder)
{
	static atomic_t errors;
	u32 index = (u32)atomic_fetch_inc(&errors) % TCROCE_MAX_ERRORS;
	struct tcroce_error_entry *error = tcroce_map_find(TCROCE_MAP_ERRORS, index);

	error->dev_serial = qp->dev->serial;
	error->status = status;
	error->psn = psn;
	error->responder = responder;
	error->qp = *tcroce_entry(qp);
	error->time_ns = ktime_get_ns();
}

/* A send error stops only the send queue of an unreliable QP (IBA 10.3.1.6). */
void tcroce_qp_fail(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn, bool responder)
{
	tcroce_qp_set_state(qp, responder || tcroce_qp_reliable(qp) ? IB_QPS_ERR : IB_QPS_SQE,
			    status);
	record_error(qp, status, psn, responder);
}
