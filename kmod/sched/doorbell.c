// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell, and its pause, which the benchmark's rows "write-small" and "nic-4k-uso" need.
 *
 * Sending at once is right for a process that waits for the result, but one that
 * streams messages would pay a system call, a frame and an ACK for each. So once a QP
 * looks like a stream, its doorbell only pauses the sender. What is posted meanwhile
 * needs no doorbell, and all leaves together. The pause starts at twice what sending one
 * message was seen to take, so it suits any CPU, and shrinks while it gathers no fewer.
 */

#define STREAM		16	/* doorbells in a row */
#define SMALL_MESSAGE	SZ_64K
#define MAX_PAUSE_NS	(500 * NSEC_PER_USEC)

/* In messages. A pause that gathers a batch is followed by another, whatever comes between. */
#define BATCH		4
#define AMPLE		64

static u32 newly_posted(const struct tcroce_sq *sq)
{
	return tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring));
}

/* Has a process posted one more, without waiting for the small message before it? */
static bool looks_like_stream(struct tcroce_qp *qp)
{
	const struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_wr *last = &sq->wrs[(sq->tail - 1) & sq->ring.mask];

	if (last->length > SMALL_MESSAGE || newly_posted(sq) != 1)
		return false;
	if (sq->head != sq->tail || !(last->flags & WR_SIGNALED))
		return true;
	guard(spinlock)(&qp->send_cq->lock);
	return qp->send_cq->producer != tcroce_ring_consumer(&qp->send_cq->ring);
}

static void count_streak(struct runner *runner)
{
	struct tcroce_qp *qp = &runner->qp;

	/* If the peer has spoken, this is a conversation. */
	if (qp->resp.heard && runner->gathered <= 1)
		runner->streak = 0;
	if (!qp->user || !tcroce_qp_sends(qp) || !looks_like_stream(qp))
		runner->streak /= 2;
	else if (runner->streak < 4 * STREAM)
		runner->streak++;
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

	if (runner->gathered < BATCH)
		count_streak(runner);
	qp->resp.heard = false;

	if (runner->streak == STREAM) {
		start_ns = tcroce_now(client);
	} else if (runner->streak > STREAM && !qp->sq.paused && tcroce_qp_sends(qp)) {
		qp->sq.paused = true;
		client->resume_ns = min(client->resume_ns, tcroce_now(client) + runner->pause_ns);
	}
	tcroce_qp_unlock(qp);

	if (start_ns) {
		WRITE_ONCE(runner->longest_ns,
			   min_t(u64, 2 * (ktime_get_ns() - start_ns), MAX_PAUSE_NS));
		WRITE_ONCE(runner->pause_ns, runner->longest_ns);
	}
}

static void end_pause(struct runner *runner)
{
	struct tcroce_sq *sq = &runner->qp.sq;
	u32 gathered;

	if (!sq->paused)
		return;
	sq->paused = false;
	runner->qp.client.wanted = true;

	gathered = min_t(u32, newly_posted(sq), AMPLE);
	if (gathered < runner->gathered)
		runner->pause_ns = min(2 * runner->pause_ns, runner->longest_ns);
	else if (gathered >= BATCH)
		runner->pause_ns -= runner->pause_ns / 16;
	/* One may have been too short. If nothing more comes in the next, this is no stream. */
	runner->gathered = max_t(u32, gathered, runner->gathered / BATCH);
	if (runner->gathered <= 1)
		runner->streak = 0;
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
