// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues, plain and XRC. */
#include "rq.h"

static u32 waiting(const struct tcroce_srq *srq)
{
	const struct tcroce_ring *ring = &srq->rq.ring;

	return tcroce_ring_count(ring, srq->rq.consumer, tcroce_ring_producer(ring));
}

/* With BH disabled. */
bool tcroce_srq_take(struct tcroce_srq *srq, struct tcroce_receive *receive)
{
	bool taken;

	spin_lock(&srq->lock);
	taken = tcroce_rq_take(&srq->rq, receive);
	if (taken && srq->limit && waiting(srq) < srq->limit) {
		srq->limit = 0;
		queue_work(system_bh_wq, &srq->limit_work);
	}
	spin_unlock(&srq->lock);
	return taken;
}

static void limit_work(struct work_struct *work)
{
	struct ib_srq *ibsrq = &container_of(work, struct tcroce_srq, limit_work)->ibsrq;
	struct ib_event event = { ibsrq->device, .element.srq = ibsrq, IB_EVENT_SRQ_LIMIT_REACHED };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int create_queue(struct ib_device *ibdev, struct tcroce_rq *rq, struct tcroce_area *area,
			u32 max_wr, u32 max_sge, struct ib_udata *udata)
{
	int err;

	if (!max_wr || max_wr > TCROCE_MAX_WR || max_sge > TCROCE_MAX_SGE) {
		ibdev_dbg(ibdev, "an SRQ has 1 to %d receives of up to %d SGEs, not %u of %u\n",
			  TCROCE_MAX_WR, TCROCE_MAX_SGE, max_wr, max_sge);
		return -EINVAL;
	}
	err = tcroce_area_create(area, tcroce_udata_context(udata),
				 tcroce_rq_plan(rq, max_wr, max_sge), 0);
	if (!err)
		tcroce_ring_place(&rq->ring, area->memory);
	return err;
}

int tcroce_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);
	struct tcroce_srq_resp response = {};
	int err;

	if (init->srq_type != IB_SRQT_BASIC && init->srq_type != IB_SRQT_XRC)
		return -EOPNOTSUPP;
	spin_lock_init(&srq->lock);
	INIT_WORK(&srq->limit_work, limit_work);

	err = tcroce_quota_take(ibsrq->device, QUOTA_SRQ, !!udata);
	if (err)
		return err;
	err = create_queue(ibsrq->device, &srq->rq, &srq->area, init->attr.max_wr,
			   max(init->attr.max_sge, 1u), udata);
	if (err)
		goto err_return_quota;
	if (init->srq_type == IB_SRQT_XRC) {
		err = tcroce_table_add(&tcroce_srq_table, &srq->slot, GFP_KERNEL);
		if (err)
			goto err_free_queue;
		ibsrq->ext.xrc.srq_num = srq->slot.id;
	}

	init->attr.max_wr = srq->rq.ring.mask;
	init->attr.max_sge = srq->rq.max_sge;
	response.ring = tcroce_area_info(&srq->area, 0);
	response.srq_num = srq->slot.id;
	err = tcroce_respond_to_user(udata, &response, sizeof(response));
	if (err)
		tcroce_destroy_srq(ibsrq, udata);
	return err;

err_free_queue:
	tcroce_area_destroy(&srq->area);
err_return_quota:
	tcroce_quota_return(ibsrq->device, QUOTA_SRQ, !!udata);
	return err;
}

static int tell_new_place(struct ib_udata *udata, const struct tcroce_area *area)
{
	struct tcroce_ring_info info = tcroce_area_info(area, 0);
	struct tcroce_modify_srq_cmd command;

	if (!udata)
		return 0;
	if (udata->inlen < sizeof(command))
		return -EINVAL;
	if (ib_copy_from_udata(&command, udata, sizeof(command)) ||
	    copy_to_user(u64_to_user_ptr(command.info_addr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}

/* Returns -EAGAIN if there is more to move. Swaps @area with the old one on success. */
static int move_receives(struct tcroce_srq *srq, struct tcroce_move *move, struct tcroce_area *area,
			 u32 max_wr)
{
	struct tcroce_rq *rq = &srq->rq;
	u32 count;

	guard(spinlock_bh)(&srq->lock);
	guard(spinlock_irqsave)(&rq->post_lock);
	if (!move->moved)
		move->first = rq->consumer;
	count = tcroce_ring_count(&rq->ring, move->first, tcroce_ring_producer(&rq->ring));
	if (count > max_wr)
		return -EINVAL;
	if (!tcroce_ring_move(move, &rq->ring, count))
		return -EAGAIN;

	/* Messages have gone on taking receives. */
	rq->consumer = min(tcroce_ring_count(&rq->ring, move->first, rq->consumer), count);
	rq->ring = move->to;
	tcroce_ring_consumed(&rq->ring, rq->consumer);
	swap(srq->area, *area);
	return 0;
}

/* A provider does not post meanwhile. A kernel consumer may, so its receives go in one batch. */
static int resize(struct tcroce_srq *srq, u32 max_wr, u32 limit, struct ib_udata *udata)
{
	struct tcroce_move move = { .batch = udata ? TCROCE_MOVE_BATCH : U32_MAX };
	struct tcroce_area area;
	struct tcroce_rq rq;
	int err;

	err = create_queue(srq->ibsrq.device, &rq, &area, max_wr, srq->rq.max_sge, udata);
	if (err)
		return err;
	move.to = rq.ring;
	err = limit > rq.ring.mask ? -EINVAL : tell_new_place(udata, &area);
	if (!err)
		while ((err = move_receives(srq, &move, &area, max_wr)) == -EAGAIN)
			cond_resched();
	tcroce_area_destroy(&area);
	return err;
}

int tcroce_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);
	u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : READ_ONCE(srq->limit);
	int err = 0;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (mask & IB_SRQ_MAX_WR)
		err = resize(srq, attr->max_wr, limit, udata);
	if (err || !(mask & IB_SRQ_LIMIT))
		return err;

	guard(spinlock_bh)(&srq->lock);
	if (limit > srq->rq.ring.mask)
		return -EINVAL;
	srq->limit = limit;
	return 0;
}

int tcroce_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);

	spin_lock_bh(&srq->lock);
	*attr = (struct ib_srq_attr){ srq->rq.ring.mask, srq->rq.max_sge, srq->limit };
	spin_unlock_bh(&srq->lock);
	return 0;
}

int tcroce_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);

	/* Packets name an XRC SRQ, so no QP keeps it in use. */
	if (ibsrq->srq_type == IB_SRQT_XRC) {
		tcroce_table_remove(&tcroce_srq_table, &srq->slot);
		synchronize_rcu();
	}
	cancel_work_sync(&srq->limit_work);
	tcroce_quota_return(ibsrq->device, QUOTA_SRQ, !!srq->area.context);
	tcroce_ring_close(&srq->rq.ring);
	tcroce_area_destroy(&srq->area);
	return 0;
}

int tcroce_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return tcroce_rq_post(&to_tcroce_srq(ibsrq)->rq, wr, bad_wr);
}
