// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell, and its pause, which the rows "write-small", "nic-4k-uso" and "nvme-read" need.
 *
 * Sending at once is right for a process that waits for the result, but one that
 * streams messages would pay a system call, a frame and an ACK for each. So once a QP
 * looks like a stream, its doorbell only pauses the sender. What is posted meanwhile
 * needs no doorbell, and all leaves together. The pause starts at twice what sending one
 * packet was seen to take, so it suits any CPU, and shrinks while it gathers no fewer.
 *
 * A kernel consumer's completions are taken as they come, so nothing shows that it could
 * post more. It gets a pause now and then, and keeps it if that gathers a batch.
 */

#define STREAM		16	/* doorbells in a row */
#define SMALL_MESSAGE	SZ_64K
#define MAX_PAUSE_NS	(500 * NSEC_PER_USEC)
#define MAX_WARINESS	8	/* doublings of the doorbells between a kernel consumer's tries */

/* In posts. A pause that gathers a batch is followed by another, whatever comes between. */
#define BATCH		4
#define AMPLE		64

static u32 newly_posted(const struct tcroce_sq *sq)
{
	return tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring));
}

static const struct tcroce_wr *last_admitted(const struct tcroce_sq *sq)
{
	return &sq->wrs[(sq->tail - 1) & sq->ring.mask];
}

/* Has a process posted one more, without waiting for the message before it? */
static bool looks_like_stream(struct tcroce_qp *qp)
{
	const struct tcroce_sq *sq = &qp->sq;

	if (newly_posted(sq) != 1)
		return false;
	if (sq->head != sq->tail || !(last_admitted(sq)->flags & WR_SIGNALED))
		return true;
	guard(spinlock)(&qp->send_cq->lock);
	return qp->send_cq->producer != tcroce_ring_consumer(&qp->send_cq->ring);
}

static void count_streak(struct pause *pause, struct tcroce_qp *qp)
{
	bool streams = tcroce_qp_sends(qp) && last_admitted(&qp->sq)->length <= SMALL_MESSAGE;

	if (qp->user) {
		/* If the peer has spoken, this is a conversation. */
		if (qp->resp.heard && pause->gathered <= 1)
			pause->streak = 0;
		streams = streams && looks_like_stream(qp);
	} else if (pause->waiting) {
		pause->waiting--;
		return;
	}
	if (!streams || (!qp->user && !tcroce_tx_reliable(&qp->tx)))
		pause->streak /= 2;
	else if (pause->streak < 4 * STREAM)
		pause->streak++;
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
	struct pause *pause = &runner_of(qp)->pause;
	struct tcroce_client *client = &qp->client;
	u64 start_ns = 0;
	u32 packets;

	if (!may_enable_bh()) {
		tcroce_defer(client);
		return;
	}
	if (!tcroce_qp_lock(qp))
		return;
	client->wanted = true;

	if (pause->gathered < BATCH)
		count_streak(pause, qp);
	qp->resp.heard = false;

	if (pause->streak == STREAM && tcroce_qp_sends(qp)) {
		start_ns = tcroce_now(client);
		packets = last_admitted(&qp->sq)->packets ?: 1;
	} else if (pause->streak > STREAM && !qp->sq.paused && tcroce_qp_sends(qp)) {
		qp->sq.paused = true;
		pause->post = newly_posted(&qp->sq);
		client->resume_ns = min(client->resume_ns, tcroce_now(client) + pause->ns);
	}
	tcroce_qp_unlock(qp);

	if (start_ns) {
		u32 took_ns = min_t(u64, ktime_get_ns() - start_ns, NSEC_PER_SEC);

		WRITE_ONCE(pause->longest_ns, min_t(u32, 2 * took_ns / packets, MAX_PAUSE_NS));
		WRITE_ONCE(pause->ns, pause->longest_ns);
	}
}

static void end_pause(struct tcroce_qp *qp)
{
	struct pause *pause = &runner_of(qp)->pause;
	u32 gathered;

	if (!qp->sq.paused)
		return;
	qp->sq.paused = false;
	qp->client.wanted = true;

	gathered = min_t(u32, newly_posted(&qp->sq) / (pause->post ?: 1), AMPLE);
	if (gathered < pause->gathered)
		pause->ns = min(2 * pause->ns, pause->longest_ns);
	else if (gathered >= BATCH)
		pause->ns -= pause->ns / 16;
	/* One may have been too short, so it takes more than that to end a stream. */
	pause->gathered = max_t(u32, gathered, pause->gathered / BATCH);

	if (gathered >= BATCH) {
		pause->wariness = 0;
	} else if (pause->gathered <= (qp->user ? 1 : BATCH - 1)) {
		pause->streak = 0;
		pause->wariness = min(pause->wariness + 1, MAX_WARINESS);
		pause->waiting = STREAM << pause->wariness;
	}
}

/* Sends what was only being held back, before the QP is changed or destroyed. */
void tcroce_qp_settle(struct tcroce_qp *qp)
{
	if (!tcroce_qp_lock(qp))
		return;
	end_pause(qp);
	tcroce_control_send_delayed(qp);
	tcroce_qp_unlock(qp);
}
