// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues, plain and XRC. */
#include "private.h"

static void limit_work(struct work_struct *work)
{
	struct ib_srq *ibsrq = &container_of(work, struct tcroce_srq, limit_work)->ibsrq;
	struct ib_event event = { ibsrq->device, .element.srq = ibsrq, IB_EVENT_SRQ_LIMIT_REACHED };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static struct tcroce_area *create_queue(struct ib_device *ibdev, struct tcroce_rq *rq, u32 max_wr,
					u32 max_sge, struct ib_udata *udata)
{
	struct tcroce_area *area;

	if (tcroce_check_range(ibdev, 0, FIELD_max_wr, max_wr, 1, TCROCE_MAX_WR) ||
	    tcroce_check_range(ibdev, 0, FIELD_max_sge, max_sge, 0, TCROCE_MAX_SGE))
		return ERR_PTR(-EINVAL);
	area = tcroce_area_create(tcroce_udata_context(udata),
				  tcroce_rq_plan(rq, max_wr, max_sge, tcroce_is_strict(ibdev, udata)), 0);
	if (!area)
		return ERR_PTR(-ENOMEM);
	tcroce_ring_place(&rq->ring, area->memory);
	return area;
}

static int tcroce_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);

	/* Packets name an XRC SRQ, so no QP keeps it in use. */
	if (ibsrq->srq_type == IB_SRQT_XRC) {
		tcroce_table_remove(&srq->slot);
		synchronize_rcu();
	}
	cancel_work_sync(&srq->limit_work);
	tcroce_quota_return(ibsrq->device, QUOTA_SRQ, !!srq->area->context);
	tcroce_ring_close(&srq->rq.ring);
	tcroce_area_destroy(srq->area);
	return 0;
}

static int tcroce_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			     struct ib_udata *udata)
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
	srq->area = create_queue(ibsrq->device, &srq->rq, init->attr.max_wr,
				 max(init->attr.max_sge, 1u), udata);
	if (IS_ERR(srq->area)) {
		tcroce_quota_return(ibsrq->device, QUOTA_SRQ, !!udata);
		return PTR_ERR(srq->area);
	}
	if (init->srq_type == IB_SRQT_XRC) {
		err = tcroce_table_add(KIND_SRQ, &srq->slot, GFP_KERNEL);
		ibsrq->ext.xrc.srq_num = srq->slot.id;
	}

	init->attr.max_wr = tcroce_ring_depth(&srq->rq.ring);
	init->attr.max_sge = srq->rq.max_sge;
	response.ring = tcroce_area_info(srq->area, 0);
	response.srq_num = srq->slot.id;
	err = err ?: tcroce_tell_user(udata, &response, sizeof(response));
	if (err)
		tcroce_destroy_srq(ibsrq, udata);
	return err;
}

static int tell_new_place(struct ib_udata *udata, const struct tcroce_area *area)
{
	struct tcroce_ring_info info = tcroce_area_info(area, 0);
	struct tcroce_modify_srq_cmd command;

	if (!udata || udata->inlen < sizeof(command))
		return -EINVAL;
	if (ib_copy_from_udata(&command, udata, sizeof(command)) ||
	    copy_to_user(u64_to_user_ptr(command.info_addr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}

/* Returns -EAGAIN if there is more to move. */
static int move_receives(struct tcroce_srq *srq, struct tcroce_move *move, u32 max_wr)
{
	struct tcroce_rq *rq = &srq->rq;
	u32 count;

	guard(spinlock_bh)(&srq->lock);
	if (!move->moved)
		move->first = rq->consumer;
	count = tcroce_ring_count(&rq->ring, move->first, tcroce_ring_producer(&rq->ring));
	if (tcroce_check_range(srq->ibsrq.device, 0, FIELD_max_wr, max_wr, count, TCROCE_MAX_WR))
		return -EINVAL;
	if (!tcroce_ring_move(move, &rq->ring, count))
		return -EAGAIN;

	/* Messages have gone on taking receives. */
	rq->consumer = min(tcroce_ring_count(&rq->ring, move->first, rq->consumer), count);
	rq->ring = move->to;
	tcroce_ring_consumed(&rq->ring, rq->consumer);
	swap(srq->area, move->area);
	return 0;
}

/* For providers, which do not post meanwhile. */
static int resize(struct tcroce_srq *srq, u32 max_wr, u32 limit, struct ib_udata *udata)
{
	struct tcroce_move move = {};
	struct tcroce_rq rq;
	int err;

	move.area = create_queue(srq->ibsrq.device, &rq, max_wr, srq->rq.max_sge, udata);
	if (IS_ERR(move.area))
		return PTR_ERR(move.area);
	move.to = rq.ring;
	err = tcroce_check_range(srq->ibsrq.device, 0, FIELD_srq_limit, limit, 0,
				 tcroce_ring_depth(&rq.ring)) ?: tell_new_place(udata, move.area);
	if (!err)
		while ((err = move_receives(srq, &move, max_wr)) == -EAGAIN)
			cond_resched();
	tcroce_area_destroy(move.area);
	return err;
}

static int tcroce_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			     enum ib_srq_attr_mask mask, struct ib_udata *udata)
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
	if (tcroce_check_range(ibsrq->device, 0, FIELD_srq_limit, limit, 0,
			       tcroce_ring_depth(&srq->rq.ring)))
		return -EINVAL;
	srq->limit = limit;
	return 0;
}

static int tcroce_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);

	guard(spinlock_bh)(&srq->lock);
	*attr = (struct ib_srq_attr){ tcroce_ring_depth(&srq->rq.ring), srq->rq.max_sge, srq->limit };
	return 0;
}

static int tcroce_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad_wr)
{
	return tcroce_rq_post(ibsrq->device, 0, &to_tcroce_srq(ibsrq)->rq, wr, bad_wr);
}

const struct ib_device_ops tcroce_srq_ops = {
	.create_srq = tcroce_create_srq,
	.destroy_srq = tcroce_destroy_srq,
	.modify_srq = tcroce_modify_srq,
	.post_srq_recv = tcroce_post_srq_recv,
	.query_srq = tcroce_query_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, tcroce_srq, ibsrq),
};
