// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Taking receives from a QP's own queue, or from a shared one. */
#include "private.h"

/* Takes the oldest receive, if there is one. @receive has room for rq->max_sge. */
bool rq_take(struct tcroce_rq *rq, struct tcroce_receive *receive)
{
	const struct tcroce_recv_wqe *wqe;
	u32 num_sge;

	if (rq->consumer == tcroce_ring_producer(&rq->ring))
		return false;

	wqe = tcroce_ring_slot(&rq->ring, rq->consumer);
	num_sge = READ_ONCE(wqe->num_sge);
	receive->wr_id = wqe->wr_id;
	receive->malformed = num_sge > rq->max_sge;
	receive->num_sge = receive->malformed ? 0 : num_sge;
	for (u32 i = 0; i < receive->num_sge; i++)
		receive->sge[i] = wqe->sge[i];

	rq->consumer = tcroce_ring_next(&rq->ring, rq->consumer);
	tcroce_ring_consumed(&rq->ring, rq->consumer);
	return true;
}

bool srq_take(struct tcroce_srq *srq, struct tcroce_receive *receive)
{
	const struct tcroce_ring *ring = &srq->rq.ring;

	guard(spinlock)(&srq->lock);
	if (!rq_take(&srq->rq, receive))
		return false;
	if (tcroce_ring_count(ring, srq->rq.consumer, tcroce_ring_producer(ring)) < srq->limit) {
		srq->limit = 0;
		queue_work(system_bh_wq, &srq->limit_work);
	}
	return true;
}
