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

/* Under srq->lock. Swaps @area with the old one on success. */
static int move_queue(struct tcroce_srq *srq, struct tcroce_ring *ring, struct tcroce_area *area,
		      u32 max_wr)
{
	unsigned long flags;
	u32 count;

	spin_lock_irqsave(&srq->rq.post_lock, flags);
	count = waiting(srq);
	if (count <= max_wr) {
		tcroce_ring_move(ring, &srq->rq.ring, srq->rq.consumer, count);
		srq->rq.ring = *ring;
		srq->rq.consumer = 0;
		swap(srq->area, *area);
	}
	spin_unlock_irqrestore(&srq->rq.post_lock, flags);
	return count <= max_wr ? 0 : -EINVAL;
}

int tcroce_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct tcroce_srq *srq = to_tcroce_srq(ibsrq);
	bool resize = mask & IB_SRQ_MAX_WR;
	struct tcroce_area area = {};
	struct tcroce_rq rq = {};
	int err = 0;
	u32 limit;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (resize)
		err = create_queue(ibsrq->device, &rq, &area, attr->max_wr, srq->rq.max_sge,
				   udata) ?: tell_new_place(udata, &area);
	if (err)
		goto out;

	spin_lock_bh(&srq->lock);
	limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : srq->limit;
	if (limit > (resize ? rq.ring.mask : srq->rq.ring.mask))
		err = -EINVAL;
	else if (resize)
		err = move_queue(srq, &rq.ring, &area, attr->max_wr);
	if (!err)
		srq->limit = limit;
	spin_unlock_bh(&srq->lock);
out:
	tcroce_area_destroy(&area);
	return err;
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
	tcroce_area_destroy(&srq->area);
	return 0;
}

int tcroce_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return tcroce_rq_post(&to_tcroce_srq(ibsrq)->rq, wr, bad_wr);
}
