// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writing completions. */
#include "private.h"

/* RoCE has no SL. In its place ConnectX tells the IP version, and UCX relies on that. */
#define SL_IPV6		1
#define SL_IPV4		2

/* The one flag that libibverbs numbers otherwise than the kernel. */
#define USER_WC_WITH_INV	BIT(3)

static void write_user_cqe(struct tcroce_cq *cq, struct tcroce_cqe *cqe, const struct ib_wc *wc)
{
	cqe->wc = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.vendor_err = wc->vendor_err,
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
void tcroce_cq_notify(struct tcroce_cq *cq)
{
	if (!cq->ibcq.comp_handler)
		return;
	if (cq->user)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	else if (queue_work_on(cpu_online(cq->cpu) ? cq->cpu : raw_smp_processor_id(),
			       system_bh_wq, &cq->notify_work))
		atomic_inc(&cq->notifications);
}

void tcroce_cq_tell_overflow(struct work_struct *work)
{
	struct ib_cq *ibcq = &container_of(work, struct tcroce_cq, overflow_work)->ibcq;
	struct ib_event event = { ibcq->device, .element.cq = ibcq, IB_EVENT_CQ_ERR };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/* Under cq->lock. A user is told at once, so that the events of the CQ's QPs cannot come first. */
static noinline void overflow(struct tcroce_cq *cq)
{
	cq->overflowed = true;
	if (cq->user)
		tcroce_cq_tell_overflow(&cq->overflow_work);
	else
		queue_work(system_bh_wq, &cq->overflow_work);
}

/* Under cq->lock, for a completion that may have made an event @due. Is one to be given now? */
static noinline bool moderate(struct tcroce_cq *cq, bool due, bool urgent)
{
	if (!due && !cq->gathered)
		return false;
	if (urgent || cq->gathered + 1 >= cq->moderation_count || (due && cq->gathered)) {
		cq->gathered = 0;
		return true;
	}
	if (!cq->gathered++)
		hrtimer_start(&cq->moderation_timer, cq->moderation_us * NSEC_PER_USEC,
			      HRTIMER_MODE_REL_SOFT);
	return false;
}

static u32 cq_waiting(const struct tcroce_cq *cq)
{
	return tcroce_ring_count(&cq->ring, tcroce_ring_consumer(&cq->ring), cq->producer);
}

/* Once a CQ has overflowed it takes nothing more. */
void cq_post(struct tcroce_qp *qp, struct tcroce_cq *cq, struct ib_wc *wc, bool solicited)
{
	u32 wakes = TCROCE_CQ_ARM_ANY;
	bool event;
	u32 next;

	wc->qp = qp->ibqp;
	wc->port_num = TCROCE_PORT;
	if (unlikely(wc->status))
		wc->vendor_err = qp->reason;
	if (solicited || wc->status != IB_WC_SUCCESS)
		wakes |= TCROCE_CQ_ARM_SOLICITED;

	spin_lock(&cq->lock);
	next = tcroce_ring_next(&cq->ring, cq->producer);
	if (unlikely(cq->overflowed || cq_waiting(cq) >= cq->ibcq.cqe)) {
		if (!cq->overflowed && !cq->ignores_overflow)
			overflow(cq);
		spin_unlock(&cq->lock);
		if (!cq->ignores_overflow)
			qp->overflowed_cqe = cq->ibcq.cqe;
		qp->client.wanted = true;
		return;
	}

	if (cq->user)
		write_user_cqe(cq, tcroce_ring_slot(&cq->ring, cq->producer), wc);
	else
		*(struct ib_wc *)tcroce_ring_slot(&cq->ring, cq->producer) = *wc;
	cq->producer = next;
	tcroce_ring_produced(&cq->ring, next);
	event = tcroce_ring_hint(&cq->ring) & wakes &&
		xchg(&cq->ring.header->hint, TCROCE_HINT_NONE);
	if (unlikely(cq->moderation_count))
		event = moderate(cq, event, wc->status);
	spin_unlock(&cq->lock);

	if (event)
		tcroce_cq_notify(cq);
}
