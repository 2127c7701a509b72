// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell, and its pause, which the benchmark's row "write-small" needs.
 *
 * Sending at once is right for a process that waits for the result, but one that
 * streams small messages would pay a system call, a frame and an ACK for each.
 * So once a QP looks like a stream, its doorbell only pauses the sender. What is
 * posted meanwhile needs no doorbell, and all leaves as one train. The pause is
 * twice what sending one message was seen to take, so it suits any CPU.
 */

#define STREAM		16	/* doorbells in a row */
#define SMALL_MESSAGE	1024
#define MAX_PAUSE_NS	(500 * NSEC_PER_USEC)

static u32 newly_posted(const struct tcroce_sq *sq)
{
	return tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring));
}

/* Has a process posted one more, without waiting for the small message before it? */
static bool looks_like_stream(struct tcroce_qp *qp)
{
	const struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_wr *last = &sq->wrs[(sq->tail - 1) & sq->ring.mask];

	if (last->packets != 1 || last->length > SMALL_MESSAGE || newly_posted(sq) != 1)
		return false;
	if (sq->head != sq->tail || !(last->flags & WR_SIGNALED))
		return true;
	guard(spinlock)(&qp->send_cq->lock);
	return qp->send_cq->producer != tcroce_ring_consumer(&qp->send_cq->ring);
}

/*
 * Enabling BH runs softirqs, and so the consumer's completion handler, which may want
 * a lock that the caller has taken with spin_lock_irqsave(). With PREEMPT_RT such a
 * lock leaves interrupts on, and shows only as the RCU section that it opens.
 */
static bool may_enable_bh(void)
{
	if (irqs_disabled() || in_hardirq())
		return false;
	return !IS_ENABLED(CONFIG_PREEMPT_RT) || softirq_count() || !rcu_preempt_depth();
}

/* Something has been posted. For any context. */
void tcroce_qp_doorbell(struct tcroce_qp *qp)
{
	struct runner *runner = runner_of(qp);
	struct tcroce_client *client = &qp->client;
	u64 start_ns = 0;

	if (!may_enable_bh()) {
		tcroce_defer(client);
		return;
	}
	if (!tcroce_qp_lock(qp))
		return;
	client->wanted = true;

	/* If the peer has spoken this is a conversation, unless pauses are paying off. */
	if (qp->resp.heard && !runner->batching)
		runner->streak = 0;
	qp->resp.heard = false;
	if (!qp->user || !tcroce_qp_sends(qp) || !looks_like_stream(qp))
		runner->streak /= 2;
	else if (runner->streak < 4 * STREAM)
		runner->streak++;

	if (runner->streak == STREAM) {
		start_ns = tcroce_now(client);
	} else if (runner->streak > STREAM && !qp->sq.paused && tcroce_qp_sends(qp)) {
		qp->sq.paused = true;
		client->resume_ns = min(client->resume_ns,
					tcroce_now(client) + 2 * READ_ONCE(runner->doorbell_ns));
	}
	tcroce_qp_unlock(qp);

	if (start_ns)
		WRITE_ONCE(runner->doorbell_ns,
			   min_t(u64, ktime_get_ns() - start_ns, MAX_PAUSE_NS / 2));
}

/* If nothing more came in the pause, this was no stream. */
static void end_pause(struct runner *runner)
{
	struct tcroce_sq *sq = &runner->qp.sq;

	if (!sq->paused)
		return;
	sq->paused = false;
	runner->batching = newly_posted(sq) > 1;
	if (!runner->batching)
		runner->streak = 0;
	runner->qp.client.wanted = true;
}

/* Sends what was only being held back, before the QP is changed or destroyed. */
void tcroce_qp_settle(struct tcroce_qp *qp)
{
	if (!tcroce_qp_lock(qp))
		return;
	end_pause(runner_of(qp));
	tcroce_control_send_delayed(qp);
	tcroce_qp_unlock(qp);
}
