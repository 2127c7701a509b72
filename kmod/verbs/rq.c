// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a QP's receive queue and a shared one have in common. */
#include "private.h"

static_assert(sizeof(struct ib_sge) == sizeof(struct tcroce_sge));

size_t tcroce_rq_plan(struct tcroce_rq *rq, u32 max_wr, u32 max_sge, bool strict)
{
	size_t size = tcroce_ring_plan(&rq->ring, max_wr,
				       struct_size_t(struct tcroce_recv_wqe, sge, max_sge));

	tcroce_ring_narrow(&rq->ring, max_wr, strict);
	rq->max_sge = max_sge;
	spin_lock_init(&rq->post_lock);
	return size;
}

/* For kernel consumers, what the provider does for users. */
int tcroce_rq_post(struct ib_device *ibdev, u32 qpn, struct tcroce_rq *rq,
		   const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	u32 producer;
	int err = 0;

	guard(spinlock_irqsave)(&rq->post_lock);
	producer = tcroce_ring_producer(&rq->ring);
	for (; wr; wr = wr->next) {
		struct tcroce_recv_wqe *wqe = tcroce_ring_slot(&rq->ring, producer);
		u32 next = tcroce_ring_next(&rq->ring, producer);

		if ((u32)wr->num_sge > rq->max_sge)
			err = tcroce_refused(ibdev, qpn, -EINVAL, WHY(too_many_sges, VERB_post_recv,
								      wr->num_sge, rq->max_sge));
		else if (next == tcroce_ring_consumer(&rq->ring))
			err = tcroce_refused(ibdev, qpn, -ENOMEM,
					     WHY(receive_queue_full, tcroce_ring_depth(&rq->ring)));
		if (err) {
			*bad_wr = wr;
			break;
		}
		wqe->wr_id = wr->wr_id;
		wqe->num_sge = wr->num_sge;
		memcpy(wqe->sge, wr->sg_list, wr->num_sge * sizeof(*wqe->sge));
		producer = next;
	}
	tcroce_ring_produced(&rq->ring, producer);
	return err;
}
