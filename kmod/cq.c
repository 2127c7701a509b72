// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/uverbs_ioctl.h>

#include "cq.h"

/* RoCE has no SL. In its place ConnectX tells the IP version, and UCX relies on that. */
#define SL_IPV6		1
#define SL_IPV4		2

#define POLL_BUDGET	256

/* The one flag that libibverbs numbers otherwise than the kernel. */
#define USER_WC_WITH_INV	BIT(3)

static void write_user_cqe(struct tcroce_cq *cq, struct tcroce_cqe *cqe, const struct ib_wc *wc)
{
	cqe->wc = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.byte_len = wc->byte_len,
		.ex.invalidate_rkey = wc->ex.invalidate_rkey,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = (wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM)) |
			    (wc->wc_flags & IB_WC_WITH_INVALIDATE ? USER_WC_WITH_INV : 0),
		.port_num = TCROCE_PORT,
	};
	if (wc->wc_flags & IB_WC_GRH)
		cqe->wc.sl = wc->network_hdr_type == RDMA_NETWORK_IPV4 ? SL_IPV4 : SL_IPV6;
	if (cq->timestamps) {
		ktime_t now = ktime_get();

		cqe->timestamp_ns = now;
		cqe->wallclock_ns = ktime_mono_to_real(now);
	}
}

/*
 * A kernel consumer's handler posts work and takes locks of its own, so it runs
 * later, with none of ours held, on its vector's CPU. A user's only wakes a file.
 */
static void notify(struct tcroce_cq *cq)
{
	if (!cq->ibcq.comp_handler)
		return;
	if (cq->user)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	else
		queue_work_on(cpu_online(cq->cpu) ? cq->cpu : smp_processor_id(), system_bh_wq,
			      &cq->notify_work);
}

/*
 * With PREEMPT_RT one softirq can preempt another, and irq_poll then corrupts its
 * list. So a CQ that the core would hand to it is polled here, in the same context.
 */
static bool avoids_irq_poll(const struct ib_cq *ibcq)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) && ibcq->poll_ctx == IB_POLL_SOFTIRQ && ibcq->wc;
}

static void notify_work(struct work_struct *work)
{
	struct tcroce_cq *cq = container_of(work, struct tcroce_cq, notify_work);
	struct ib_cq *ibcq = &cq->ibcq;

	if (!avoids_irq_poll(ibcq))
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	else if (ib_process_cq_direct(ibcq, POLL_BUDGET) == POLL_BUDGET ||
		 tcroce_req_notify_cq(ibcq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS))
		notify(cq);
}

/*
 * For a QP that goes. The core stops its polling of a CQ once the last has gone,
 * and a handler that ran after that would start it again.
 */
void tcroce_cq_settle(struct tcroce_cq *cq)
{
	if (cq && !cq->user)
		flush_work(&cq->notify_work);
}

static void overflow_work(struct work_struct *work)
{
	struct ib_cq *ibcq = &container_of(work, struct tcroce_cq, overflow_work)->ibcq;
	struct ib_event event = { ibcq->device, .element.cq = ibcq, IB_EVENT_CQ_ERR };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/* With BH disabled. Once a CQ has overflowed it takes nothing more. */
int tcroce_cq_post(struct tcroce_cq *cq, const struct ib_wc *wc, bool solicited)
{
	u32 wakes = TCROCE_CQ_ARM_ANY;
	bool event;
	u32 next;

	if (solicited || wc->status != IB_WC_SUCCESS)
		wakes |= TCROCE_CQ_ARM_SOLICITED;

	spin_lock(&cq->lock);
	next = tcroce_ring_next(&cq->ring, cq->producer);
	if (unlikely(cq->overflowed || next == tcroce_ring_consumer(&cq->ring))) {
		if (!cq->overflowed && !cq->ignores_overflow) {
			cq->overflowed = true;
			queue_work(system_bh_wq, &cq->overflow_work);
		}
		spin_unlock(&cq->lock);
		return cq->ignores_overflow ? 0 : -EOVERFLOW;
	}

	if (cq->user)
		write_user_cqe(cq, tcroce_ring_slot(&cq->ring, cq->producer), wc);
	else
		*(struct ib_wc *)tcroce_ring_slot(&cq->ring, cq->producer) = *wc;
	cq->producer = next;
	tcroce_ring_produced(&cq->ring, next);
	event = tcroce_ring_signalled(&cq->ring) & wakes &&
		xchg(&cq->ring.header->signal, TCROCE_SIGNAL_NONE);
	spin_unlock(&cq->lock);

	if (event)
		notify(cq);
	return 0;
}

/* With BH disabled. */
bool tcroce_cq_has_entries(struct tcroce_cq *cq)
{
	bool any;

	spin_lock(&cq->lock);
	any = cq->producer != tcroce_ring_consumer(&cq->ring);
	spin_unlock(&cq->lock);
	return any;
}

int tcroce_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);
	u32 consumer, producer;
	unsigned long flags;
	int polled;

	spin_lock_irqsave(&cq->poll_lock, flags);
	consumer = tcroce_ring_consumer(&cq->ring);
	producer = tcroce_ring_producer(&cq->ring);
	for (polled = 0; polled < count && consumer != producer; polled++) {
		wc[polled] = *(struct ib_wc *)tcroce_ring_slot(&cq->ring, consumer);
		consumer = tcroce_ring_next(&cq->ring, consumer);
	}
	tcroce_ring_consumed(&cq->ring, consumer);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return polled;
}

int tcroce_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify_flags)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);
	unsigned long flags;
	bool waiting;

	spin_lock_irqsave(&cq->poll_lock, flags);
	tcroce_ring_signal(&cq->ring, READ_ONCE(cq->ring.header->signal) |
			   ((notify_flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED ?
			    TCROCE_CQ_ARM_SOLICITED : TCROCE_CQ_ARM_ANY));
	waiting = tcroce_ring_producer(&cq->ring) != tcroce_ring_consumer(&cq->ring);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return notify_flags & IB_CQ_REPORT_MISSED_EVENTS && waiting;
}

static int create_ring(struct ib_cq *ibcq, struct tcroce_ring *ring, struct tcroce_area *area,
		       u32 cqe, struct ib_udata *udata)
{
	struct tcroce_cq_resp response;
	size_t size;
	int err;

	if (!cqe || cqe > TCROCE_MAX_CQE) {
		ibdev_dbg(ibcq->device, "a CQ has 1 to %d entries, not %u\n", TCROCE_MAX_CQE, cqe);
		return -EINVAL;
	}
	size = tcroce_ring_plan(ring, cqe,
				udata ? sizeof(struct tcroce_cqe) : sizeof(struct ib_wc));
	err = tcroce_area_create(area, tcroce_udata_context(udata), size, 0);
	if (err)
		return err;
	tcroce_ring_place(ring, area->memory);

	response.ring = tcroce_area_info(area, 0);
	err = tcroce_respond_to_user(udata, &response, sizeof(response));
	if (err)
		tcroce_area_destroy(area);
	return err;
}

int tcroce_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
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
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->poll_lock);
	INIT_WORK(&cq->notify_work, notify_work);
	INIT_WORK(&cq->overflow_work, overflow_work);

	err = tcroce_quota_take(ibcq->device, QUOTA_CQ, cq->user);
	if (err)
		return err;
	err = create_ring(ibcq, &cq->ring, &cq->area, attr->cqe, udata);
	if (err) {
		tcroce_quota_return(ibcq->device, QUOTA_CQ, cq->user);
		return err;
	}
	ibcq->cqe = cq->ring.mask;
	return 0;
}

/* Returns -EAGAIN if there is more to move. Swaps @area with the old one on success. */
static int move_entries(struct tcroce_cq *cq, struct tcroce_move *move, struct tcroce_area *area,
			u32 cqe)
{
	u32 waiting;

	guard(spinlock_bh)(&cq->lock);
	guard(spinlock_irqsave)(&cq->poll_lock);
	if (!move->moved)
		move->first = tcroce_ring_consumer(&cq->ring);
	waiting = tcroce_ring_count(&cq->ring, move->first, cq->producer);
	if (waiting > cqe)
		return -EINVAL;
	if (!tcroce_ring_move(move, &cq->ring, waiting))
		return -EAGAIN;

	cq->ring = move->to;
	cq->producer = waiting;
	cq->ibcq.cqe = cq->ring.mask;
	swap(cq->area, *area);
	return 0;
}

/* A provider does not poll meanwhile. A kernel consumer may, so its entries go in one batch. */
int tcroce_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata)
{
	struct tcroce_move move = { .batch = udata ? TCROCE_MOVE_BATCH : U32_MAX };
	struct tcroce_area area;
	int err;

	err = create_ring(ibcq, &move.to, &area, cqe, udata);
	if (err)
		return err;
	while ((err = move_entries(to_tcroce_cq(ibcq), &move, &area, cqe)) == -EAGAIN)
		cond_resched();
	tcroce_area_destroy(&area);
	return err;
}

int tcroce_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct tcroce_cq *cq = to_tcroce_cq(ibcq);

	cancel_work_sync(&cq->notify_work);
	cancel_work_sync(&cq->overflow_work);
	tcroce_ring_close(&cq->ring);
	tcroce_area_destroy(&cq->area);
	tcroce_quota_return(ibcq->device, QUOTA_CQ, cq->user);
	return 0;
}
