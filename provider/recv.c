// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posting receives. The module reads them when a message arrives, so there is no doorbell. */
#include "wqe.h"

/* @qpn is 0 for an SRQ. */
static inline int post(struct ibv_context *ctx, uint32_t qpn, struct recv_queue *rq,
		       struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct ring *ring = &rq->ring;
	uint32_t index;
	int err = 0;

	lock_take(&rq->lock);
	for (index = ring_producer(ring); wr; wr = wr->next) {
		struct tcroce_recv_wqe *wqe = ring_slot(ring, index);

		if (ring_closed(ring))
			err = EIO;
		else if ((uint32_t)wr->num_sge > rq->max_sge)
			err = refuse_post(ctx, qpn, EINVAL,
					  POST_WHY(too_many_sges, qpn ? VERB_post_recv : VERB_post_srq_recv,
						   wr->num_sge, rq->max_sge));
		else if (!ring_has_room(ring, index))
			err = refuse_post(ctx, qpn, ENOMEM, POST_WHY(receive_queue_full, ring_depth(ring)));
		if (err) {
			*bad = wr;
			break;
		}

		wqe->wr_id = wr->wr_id;
		wqe->num_sge = wr->num_sge;
		copy_sges(wqe->sge, wr->sg_list, wr->num_sge);
		index = ring_next(ring, index);
	}
	ring_produce(ring, index);
	lock_release(&rq->lock);
	return err;
}

int tcroce_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct recv_queue *rq = &to_qp(qp)->rq;
	int err;

	if (!rq->ring.header || qp->state == IBV_QPS_RESET) {
		*bad = wr;
		if (!rq->ring.header)
			return refuse_post(qp->context, qp->qp_num, EINVAL,
					   POST_WHY(bad_work_request, VERB_post_recv));
		return refuse_post(qp->context, qp->qp_num, EINVAL,
				   POST_WHY(post_too_soon, VERB_post_recv, qp->state));
	}

	err = post(qp->context, qp->qp_num, rq, wr, bad);
	/* No message will come to a QP in ERR: it has to be asked for the flush. */
	if (ring_hint(&rq->ring) == TCROCE_RQ_FLUSHING) {
		int bell_err = doorbell_ring(qp);

		if (bell_err) {
			*bad = wr;
			return bell_err;
		}
	}
	return err;
}

int tcroce_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post(srq->context, 0, &((struct tcroce_srq *)srq)->rq, wr, bad);
}
