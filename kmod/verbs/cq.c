// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating, resizing and polling completion queues. */
#include "private.h"

#define POLL_BUDGET	256

static int tcroce_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);
	u32 consumer, producer;
	int polled;

	guard(spinlock_irqsave)(&cq->poll_lock);
	consumer = tcroce_ring_consumer(&cq->ring);
	producer = tcroce_ring_producer(&cq->ring);
	for (polled = 0; polled < count && consumer != producer; polled++) {
		wc[polled] = *(struct ib_wc *)tcroce_ring_slot(&cq->ring, consumer);
		consumer = tcroce_ring_next(&cq->ring, consumer);
	}
	tcroce_ring_consumed(&cq->ring, consumer);
	return polled;
}

static int tcroce_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify_flags)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);

	guard(spinlock_irqsave)(&cq->poll_lock);
	tcroce_ring_set_hint(&cq->ring, READ_ONCE(cq->ring.header->hint) |
			     ((notify_flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED ?
			      TCROCE_CQ_ARM_SOLICITED : TCROCE_CQ_ARM_ANY));
	return notify_flags & IB_CQ_REPORT_MISSED_EVENTS &&
	       tcroce_ring_producer(&cq->ring) != tcroce_ring_consumer(&cq->ring);
}

static bool wants_irq_poll(const struct ib_cq *ibcq)
{
	return ibcq->poll_ctx == IB_POLL_SOFTIRQ && ibcq->wc;
}

/*
 * With PREEMPT_RT one softirq can preempt another, and irq_poll then corrupts its
 * list. So a CQ that the core would hand to it is polled here, in the same context.
 */
static bool avoids_irq_poll(const struct ib_cq *ibcq)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) && wants_irq_poll(ibcq);
}

static void notify_work(struct work_struct *work)
{
	struct tcroce_cq *cq = container_of(work, struct tcroce_cq, notify_work);
	struct ib_cq *ibcq = &cq->ibcq;

	if (!avoids_irq_poll(ibcq))
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	else if (ib_process_cq_direct(ibcq, POLL_BUDGET) == POLL_BUDGET ||
		 tcroce_req_notify_cq(ibcq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS))
		tcroce_cq_notify(cq);
	atomic_inc(&cq->notified);
}

/* Gives the event that moderation has been holding back, if there is one. */
static void release_event(struct tcroce_cq *cq)
{
	u16 gathered = 0;

	scoped_guard(spinlock_bh, &cq->lock)
		swap(gathered, cq->gathered);
	if (gathered)
		tcroce_cq_notify(cq);
}

static enum hrtimer_restart moderation_ends(struct hrtimer *timer)
{
	release_event(container_of(timer, struct tcroce_cq, moderation_timer));
	return HRTIMER_NORESTART;
}

/* An event waits for @count completions, but no longer than @period_us. */
static int tcroce_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);

	scoped_guard(spinlock_bh, &cq->lock) {
		cq->moderation_count = period_us ? count : 0;
		cq->moderation_us = period_us;
	}
	release_event(cq);
	return 0;
}

/*
 * For a QP that goes. The core stops its polling of a CQ once the last has gone,
 * and a handler that ran after that would start it again. flush_work() will not do:
 * storage drivers get here from WQ_MEM_RECLAIM queues, which a BH one cannot be.
 */
void tcroce_cq_wait_for_handler(struct tcroce_cq *cq)
{
	int queued;

	if (!cq || cq->user)
		return;
	hrtimer_cancel(&cq->moderation_timer);
	release_event(cq);
	queued = atomic_read(&cq->notifications);
	while (atomic_read(&cq->notified) - queued < 0)
		fsleep(100);
}

static struct tcroce_area *create_ring(struct ib_cq *ibcq, struct tcroce_ring *ring, u32 cqe,
				       struct ib_udata *udata)
{
	size_t slot_size = udata ? sizeof(struct tcroce_cqe) : sizeof(struct ib_wc);
	struct tcroce_cq_resp response;
	struct tcroce_area *area;
	int err;

	if (tcroce_check_range(ibcq->device, 0, FIELD_cqe, cqe, 1, TCROCE_MAX_CQE))
		return ERR_PTR(-EINVAL);
	area = tcroce_area_create(tcroce_udata_context(udata), tcroce_ring_plan(ring, cqe, slot_size) +
				  sizeof(struct tcroce_doorbell_list), 0);
	if (!area)
		return ERR_PTR(-ENOMEM);
	tcroce_ring_place(ring, area->memory);

	response.ring = tcroce_area_info(area, 0);
	err = tcroce_tell_user(udata, &response, sizeof(response));
	if (!err)
		return area;
	tcroce_area_destroy(area);
	return ERR_PTR(err);
}

static int tcroce_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = compat_cq_udata(attrs);
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);
	int err;

	if (attr->flags & ~(IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION |
			    IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN))
		return -EOPNOTSUPP;
	if (attr->comp_vector >= nr_cpu_ids)
		return -EINVAL;

	cq->user = udata;
	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	cq->ignores_overflow = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq->cpu = attr->comp_vector;
	cq->group = get_random_u64();
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->poll_lock);
	hrtimer_setup(&cq->moderation_timer, moderation_ends, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	INIT_WORK(&cq->notify_work, notify_work);
	INIT_WORK(&cq->overflow_work, tcroce_cq_tell_overflow);

	err = tcroce_quota_take(ibcq->device, QUOTA_CQ, cq->user);
	if (err)
		return err;
	cq->area = create_ring(ibcq, &cq->ring, attr->cqe, udata);
	if (IS_ERR(cq->area)) {
		tcroce_quota_return(ibcq->device, QUOTA_CQ, cq->user);
		return PTR_ERR(cq->area);
	}
	ibcq->cqe = tcroce_is_strict(ibcq->device, udata) ? attr->cqe : cq->ring.mask;
	return 0;
}

/* Returns -EAGAIN if there is more to move. */
static int move_entries(struct tcroce_cq *cq, struct tcroce_move *move, u32 cqe, bool strict)
{
	u32 waiting;

	guard(spinlock_bh)(&cq->lock);
	guard(spinlock_irqsave)(&cq->poll_lock);	/* arming writes to the ring under this one */
	if (!move->moved)
		move->first = tcroce_ring_consumer(&cq->ring);
	waiting = tcroce_ring_count(&cq->ring, move->first, cq->producer);
	if (tcroce_check_range(cq->ibcq.device, 0, FIELD_cqe, cqe, waiting, TCROCE_MAX_CQE))
		return -EINVAL;
	if (!tcroce_ring_move(move, &cq->ring, waiting))
		return -EAGAIN;

	*tcroce_doorbell_list(&move->to) = *tcroce_doorbell_list(&cq->ring);
	cq->ring = move->to;
	cq->producer = waiting;
	cq->ibcq.cqe = strict ? cqe : cq->ring.mask;
	swap(cq->area, move->area);
	return 0;
}

/* For providers, which do not poll meanwhile. */
static int tcroce_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata)
{
	struct tcroce_move move = {};
	int err;

	if (!udata)
		return -EOPNOTSUPP;
	move.area = create_ring(ibcq, &move.to, cqe, udata);
	if (IS_ERR(move.area))
		return PTR_ERR(move.area);
	while ((err = move_entries(to_tcroce_cq(ibcq), &move, cqe,
				   tcroce_is_strict(ibcq->device, udata))) == -EAGAIN)
		cond_resched();
	tcroce_area_destroy(move.area);
	return err;
}

static int tcroce_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);

	/* The core's softirq arms the CQ after irq_poll_complete(), which is all it waits for. */
	if (wants_irq_poll(ibcq))
		synchronize_rcu();
	hrtimer_cancel(&cq->moderation_timer);
	cancel_work_sync(&cq->notify_work);
	cancel_work_sync(&cq->overflow_work);
	tcroce_ring_close(&cq->ring);
	tcroce_area_destroy(cq->area);
	tcroce_quota_return(ibcq->device, QUOTA_CQ, cq->user);
	return 0;
}

/* For "tcroce doctor" and "rdma -dd resource show cq": will the owner hear of what is waiting? */
static int describe_cq(struct sk_buff *message, struct ib_cq *ibcq)
{
	struct nlattr *table = nla_nest_start(message, RDMA_NLDEV_ATTR_DRIVER);
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);
	u32 consumer;

	guard(spinlock_bh)(&cq->lock);
	consumer = tcroce_ring_consumer(&cq->ring);
	if (!table || rdma_nl_put_driver_u32(message, "consumer", consumer) ||
	    rdma_nl_put_driver_u32(message, "waiting",
				   tcroce_ring_count(&cq->ring, consumer, cq->producer)) ||
	    rdma_nl_put_driver_u32(message, "armed", tcroce_ring_hint(&cq->ring)) ||
	    rdma_nl_put_driver_u32(message, "channel", cq->user && ibcq->cq_context))
		return -EMSGSIZE;
	nla_nest_end(message, table);
	return 0;
}

const struct ib_device_ops tcroce_cq_ops = {
	.create_cq = tcroce_create_cq,
	.destroy_cq = tcroce_destroy_cq,
	.fill_res_cq_entry = describe_cq,
	.modify_cq = tcroce_modify_cq,
	.poll_cq = tcroce_poll_cq,
	.req_notify_cq = tcroce_req_notify_cq,
	.resize_user_cq = tcroce_resize_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, tcroce_cq, ibcq),
};
