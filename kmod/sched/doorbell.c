// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell. bpf/policy/pause.h says when it pauses the sender instead of sending.
 *
 * A pause is for all the QPs with the same send CQ, which mostly means those of one thread. The QP
 * that began the pause times it. The provider puts the others on the CQ's list; see abi.h.
 */
#include "private.h"

/* For so long after a kernel consumer has posted behind an unfinished request, it counts as busy. */
#define BUSY_JIFFIES	(HZ / 10)

/* QPs with longer messages fill their own trains, and keep their separate paths. */
#define JOINT_MAX_MESSAGE	SZ_4K

static u32 newly_posted(const struct tcroce_sq *sq)
{
	return tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring));
}

static const struct tcroce_wr *last_admitted(const struct tcroce_sq *sq)
{
	return &sq->wrs[(sq->tail - 1) & sq->ring.mask];
}

/* Has a process posted one more, without waiting for the message before it? Under cq->lock. */
static bool looks_like_stream(const struct tcroce_sq *sq, struct tcroce_cq *cq)
{
	if (last_admitted(sq)->length > PAUSE_MAX_MESSAGE || newly_posted(sq) != 1)
		return false;
	return sq->head != sq->tail || !(last_admitted(sq)->flags & WR_SIGNALED) ||
	       cq->producer == cq->pause.completions || cq->producer != tcroce_ring_consumer(&cq->ring);
}

/* Marks the listed QPs as ready, and returns their number. The list's count becomes @count. */
static u32 empty_list(struct tcroce_cq *cq, u32 count)
{
	struct tcroce_doorbell_list *list = tcroce_doorbell_list(&cq->ring);
	u32 listed = min_t(u32, xchg(&list->count, 0) & ~TCROCE_LIST_OPEN, TCROCE_LIST_QPS);

	lockdep_assert_held(&cq->lock);
	for (u32 i = 0; i < listed; i++) {
		struct tcroce_qp *qp = tcroce_table_find(KIND_QP, READ_ONCE(list->qpn[i]),
							 struct tcroce_qp, client.slot);

		if (qp && qp->send_cq == cq)
			tcroce_mark_ready(&qp->client, READY_LISTED);
	}
	/* The provider may write the numbers again once it has seen this. */
	smp_store_release(&list->count, count);
	return listed;
}

/* Makes this run send what was posted during a pause, if possible in @joint, which may be NULL. */
void tcroce_take_posts(struct tcroce_qp *qp, struct tcroce_joint_train *joint)
{
	struct tcroce_sq *sq = &qp->sq;

	qp->client.wanted = true;
	scoped_guard(spinlock, &qp->send_cq->lock)
		qp->send_cq->pause.posted += newly_posted(sq);
	if (joint && last_admitted(sq)->length <= JOINT_MAX_MESSAGE &&
	    (sq->unacked_psn == sq->next_psn || qp->tx.request_flags) &&
	    tcroce_joint_enter(&qp->tx, joint, qp->send_cq->group))
		qp->tx.request_flags = FRAME_JOINT;
}

/* If other QPs have been listed, this one can send with them in @joint. */
void tcroce_end_pause(struct tcroce_qp *qp, struct tcroce_joint_train *joint)
{
	u32 listed;

	qp->sq.paused = false;
	qp->client.wanted = true;
	if (!runner_of(qp)->ends_pause)
		return;
	runner_of(qp)->ends_pause = false;
	scoped_guard(spinlock, &qp->send_cq->lock)
		listed = empty_list(qp->send_cq, 0);
	tcroce_take_posts(qp, listed ? joint : NULL);
}

/* Returns true if the sending that follows is to be timed. */
static bool consider_pause(struct tcroce_qp *qp, struct tcroce_cq *cq)
{
	struct tcroce_pause *pause = &cq->pause;

	if (unlikely(qp->sq.strict)) {
		tcroce_pause(qp, READ_ONCE(qp->sq.ring.header->pause_ns) %
				 (2 * TCROCE_STRICT_PAUSE_NS) ?: TCROCE_STRICT_PAUSE_NS);
		return false;
	}
	guard(spinlock)(&cq->lock);
	if (pause->posted)
		pause_ended(pause);
	if (pause_in_doubt(pause))
		pause_count(pause, looks_like_stream(&qp->sq, cq), qp->resp.heard);
	pause->completions = cq->producer;
	qp->resp.heard = false;
	if (pause->streak > PAUSE_STREAK) {
		tcroce_pause(qp, pause->ns);
		empty_list(cq, TCROCE_LIST_OPEN);
		runner_of(qp)->ends_pause = true;
	}
	return pause->streak == PAUSE_STREAK;
}

/*
 * A kernel consumer may post in any context, so its requests are sent later, together with those
 * that it posts meanwhile. A round does that soonest, but on the consumer's own CPU. So while the
 * consumer keeps several requests going, the worker sends them and another CPU can share the load.
 * A real-time task might leave the worker no CPU.
 */
static void kernel_doorbell(struct runner *runner)
{
	const struct tcroce_sq *sq = &runner->qp.sq;

	/* Without the QP's lock, since either choice gets the requests sent. */
	if (data_race(sq->head != sq->tail) || work_pending(&runner->work))
		WRITE_ONCE(runner->busy_jiffies, jiffies);
	if (jiffies - READ_ONCE(runner->busy_jiffies) <= BUSY_JIFFIES && in_task() && !rt_task(current))
		queue_work(tcroce_workers, &runner->work);
	else
		tcroce_mark_ready(&runner->qp.client, READY_SEND);
}

/* Something has been posted. */
void tcroce_qp_doorbell(struct tcroce_qp *qp)
{
	u64 start_ns = 0;
	u32 packets;

	if (!qp->user) {
		kernel_doorbell(runner_of(qp));
		return;
	}
	if (!tcroce_run_begin(qp))
		return;
	qp->client.wanted = true;
	if (tcroce_qp_sends(qp) && consider_pause(qp, qp->send_cq)) {
		start_ns = tcroce_now(&qp->client);
		packets = last_admitted(&qp->sq)->packets;
	}
	tcroce_run_end_and_send(qp);
	/* Without the lock, as the result is only an estimate. */
	if (start_ns)
		pause_measured(&qp->send_cq->pause, ktime_get_ns() - start_ns, packets);
}

/* Sends what was only being held back, before the QP is changed or destroyed. */
void tcroce_qp_send_held_back(struct tcroce_qp *qp)
{
	if (!tcroce_run_begin(qp))
		return;
	tcroce_end_pause(qp, NULL);
	tcroce_control_send_delayed(qp);
	tcroce_run_end_and_send(qp);
}
