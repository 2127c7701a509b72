// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP's queues as a whole. */
#include "private.h"

void tcroce_queues_init(struct tcroce_qp *qp, enum ib_qp_type type)
{
	qp->type = type;
	qp->attr.port_num = TCROCE_PORT;
	qp->mem = (struct tcroce_accessor){ &qp->client, tcroce_new_serial() };
	tcroce_tx_init(&qp->tx, &qp->client, type);
	spin_lock_init(&qp->sq.post_lock);
	INIT_LIST_HEAD(&qp->place.node);
	INIT_LIST_HEAD(&qp->resp.jobs);
	__skb_queue_head_init(&qp->resp.controls);
}

/* Builds all that can go now. Requests and responses share the room, so they take turns. */
void tcroce_queues_run(struct tcroce_qp *qp)
{
	enum ib_qp_state state = qp->attr.qp_state;
	bool responses = !list_empty(&qp->resp.jobs);

	lockdep_assert_held(&qp->client.lock);
	qp->responses_first ^= responses;
	if (responses && qp->responses_first)
		responses_run(qp);

	if (tcroce_qp_sends(qp))
		sender_run(qp);
	else if (state == IB_QPS_ERR || state == IB_QPS_SQE)
		sq_flush(qp);
	if (state == IB_QPS_ERR)
		rq_flush(qp);

	if (responses && !qp->responses_first)
		responses_run(qp);

	if (unlikely(qp->overflowed_cqe) && qp->attr.qp_state != IB_QPS_ERR)
		tcroce_qp_fatal(qp, tcroce_fault(&qp->client, cq_overflow, qp->overflowed_cqe));
	qp->overflowed_cqe = 0;
}
