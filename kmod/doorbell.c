// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell.
 *
 * Sending at once is right for a process that waits for the result, but one that
 * streams small messages would pay a system call, a frame and an ACK for each.
 * So once a QP looks like a stream, its doorbell only pauses the sender. What is
 * posted meanwhile needs no doorbell, and all leaves as one train. The pause is
 * twice what sending one message was seen to take, so it suits any CPU.
 *
 * A kernel consumer posts a chain for each I/O, and is taken for a stream once it
 * has posted several without hearing from its peer.
 */
#include "bpf/psn.h"
#include "frame.h"

#define STREAM		16	/* doorbells in a row */
#define KERNEL_STREAM	2
#define KERNEL_CHAIN	3	/* WQEs for one I/O */
#define SMALL_MESSAGE	1024
#define MAX_PAUSE_NS	(500 * NSEC_PER_USEC)

/* Has the process posted one more, without waiting for the small message before it? */
static bool looks_like_stream(const struct tcroce_qp *qp)
{
	const struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_wr *last = &sq->wrs[(sq->tail - 1) & sq->ring.mask];

	if (sq->after_rnr)
		return false;
	if (!qp->user)
		return tcroce_qp_reliable(qp);
	if (last->packets != 1 || last->length > SMALL_MESSAGE ||
	    tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring)) != 1)
		return false;
	return sq->head != sq->tail || !(last->flags & WR_SIGNALED) ||
	       tcroce_cq_has_entries(qp->send_cq);
}

/* The softirq that delivers the frames runs as BH is enabled, by when their number is known. */
static void unlock_and_deliver(struct tcroce_qp *qp)
{
	u32 packets;

	tcroce_qp_unlock_keep_bh(qp);
	/* Only a hint, so it may be stale. */
	packets = data_race(psn_distance(qp->sq.unacked_psn, qp->sq.end_psn));
	tcroce_tx_spare_caller(qp->user && packets <= 1);
	local_bh_enable();
	tcroce_tx_spare_caller(false);
}

void tcroce_qp_doorbell(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	u8 stream = qp->user ? STREAM : KERNEL_STREAM;
	u64 start_ns = 0;

	if (!tcroce_qp_lock_or_defer(qp))
		return;
	qp->wanted = true;

	if (!tcroce_qp_sends(qp) || !looks_like_stream(qp))
		sq->streak /= 2;
	else if (sq->streak < 4 * STREAM)
		sq->streak++;

	if (sq->streak == stream)
		start_ns = ktime_get_ns();
	else if (sq->streak > stream && !sq->pause_ns && tcroce_qp_sends(qp))
		sq->pause_ns = ktime_get_ns() + 2 * READ_ONCE(sq->doorbell_ns);
	unlock_and_deliver(qp);

	if (start_ns)
		WRITE_ONCE(sq->doorbell_ns, min_t(u64, ktime_get_ns() - start_ns, MAX_PAUSE_NS / 2));
}

/* The pause is over. If nothing more came in it, this was no stream. */
void tcroce_doorbell_unpause(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;

	sq->batching = tcroce_ring_count(&sq->ring, sq->tail, tcroce_ring_producer(&sq->ring)) >
		       (qp->user ? 1 : KERNEL_CHAIN);
	tcroce_doorbell_heard(qp);
	qp->wanted = true;
}

/* The peer has spoken, so this is a conversation, unless pauses are paying off. */
void tcroce_doorbell_heard(struct tcroce_qp *qp)
{
	if (!qp->sq.batching)
		qp->sq.streak = 0;
}
