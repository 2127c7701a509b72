// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The doorbell. bpf/policy/pause.h says when it pauses the sender instead of sending. */
#include "private.h"

/* Gives a strict process the time to spoil a buffer that it has posted. */
#define STRICT_PAUSE_NS	NSEC_PER_MSEC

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

	if (last_admitted(sq)->length > PAUSE_MAX_MESSAGE || newly_posted(sq) != 1)
		return false;
	if (sq->head != sq->tail || !(last_admitted(sq)->flags & WR_SIGNALED))
		return true;
	guard(spinlock)(&qp->send_cq->lock);
	return qp->send_cq->producer != tcroce_ring_consumer(&qp->send_cq->ring);
}

static void begin_pause(struct tcroce_qp *qp, u32 ns)
{
	if (!qp->sq.paused)
		tcroce_resume_in(&qp->client, ns);
	qp->sq.paused = true;
}

void tcroce_end_pause(struct tcroce_qp *qp)
{
	if (qp->sq.paused)
		pause_ended(&runner_of(qp)->pause, newly_posted(&qp->sq));
	qp->sq.paused = false;
	qp->client.wanted = true;
}

/* Returns true if the sending that follows is to be timed. */
static bool consider_pause(struct tcroce_qp *qp, struct tcroce_pause *pause)
{
	if (unlikely(qp->sq.sums)) {
		tcroce_strict_posted(qp);
		begin_pause(qp, STRICT_PAUSE_NS);
		return false;
	}
	if (pause_in_doubt(pause))
		pause_count(pause, looks_like_stream(qp), qp->resp.heard);
	qp->resp.heard = false;
	if (pause->streak > PAUSE_STREAK)
		begin_pause(qp, pause->ns);
	return pause->streak == PAUSE_STREAK;
}

/*
 * Something has been posted. A kernel consumer may post in any context, so its requests are left
 * to a round. It can go on posting until then, and all leave together.
 */
void tcroce_qp_doorbell(struct tcroce_qp *qp)
{
	struct tcroce_pause *pause = &runner_of(qp)->pause;
	u64 start_ns = 0;
	u32 packets;

	if (!qp->user) {
		tcroce_mark_ready(&qp->client, READY_SEND);
		return;
	}
	if (!tcroce_run_begin(qp))
		return;
	qp->client.wanted = true;
	if (tcroce_qp_sends(qp) && consider_pause(qp, pause)) {
		start_ns = tcroce_now(&qp->client);
		packets = last_admitted(&qp->sq)->packets;
	}
	tcroce_run_end_and_send(qp);
	/* Without the lock, as the result is only an estimate. */
	if (start_ns)
		pause_measured(pause, ktime_get_ns() - start_ns, packets);
}

/* Sends what was only being held back, before the QP is changed or destroyed. */
void tcroce_qp_send_held_back(struct tcroce_qp *qp)
{
	if (!tcroce_run_begin(qp))
		return;
	tcroce_end_pause(qp);
	tcroce_control_send_delayed(qp);
	tcroce_run_end_and_send(qp);
}
