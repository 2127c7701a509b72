/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When a requester tries again, and when it gives up.
 *
 * It has two clocks. The ACK timeout is the QP's attribute, runs from the last progress, and
 * spends retry_cnt. An early try comes much sooner, runs from the last request, backs off, and is
 * free. An RNR NAK stops both for its pause, and so does waiting in line.
 *
 * A QP gives up when it has no retry left. It also gives up when the peer has answered no QP for
 * as long as all its retries would have taken, provided that it has made a last try itself. So
 * every QP to a dead host fails when its attributes say, however long the line is.
 *
 * Thousands of QPs that all keep trying would take the whole CPU, so the QPs to one peer share a
 * ration of tries. A try that is answered gives back more than it took.
 */
#ifndef TCROCE_RETRY_H
#define TCROCE_RETRY_H

#include "congestion.h"
#include "kfuncs.h"
#include "rnr.h"

#define RETRY_RNR_FOR_EVER	7
#define RETRY_MAX_DOUBLINGS	16
#define RETRY_TRIES_PER_TIMEOUT	8	/* enough to find a path that works both ways */
#define RETRY_PATH_EXCUSES	3	/* for each timeout that counts */
#define RETRY_LEAVING_TIMES	3

#define RETRY_QUEUED_NS		4000000
#define RETRY_REFUSED_PAUSE_NS	500000
#define RETRY_MAX_REFUSALS	16	/* after which the fault is taken for the QP's own */

#define RETRY_TRY_COST_NS	1000000
#define RETRY_RATION		128	/* tries that may be made at once */
#define RETRY_REFUND		8	/* tries */
#define RETRY_RECENT_QPS	32	/* those answered last are likely alive, and not rationed */
#define RETRY_RATIONED_NS	1000000000	/* for a QP without an ACK timeout */

enum retry_action {
	RETRY_WAIT,
	RETRY_EARLY,
	RETRY_TIMEOUT,
	RETRY_GIVE_UP,
};

/* All that the decisions below go by. */
struct retry_context {
	struct tcroce_retry *retry;
	struct tcroce_peer_state *peer;
	const struct tcroce_congestion *path;
	__u64 timeout_ns;	/* 0 for none */
	__u64 now_ns;
	__u32 retry_cnt;
	bool recovery;		/* the device's setting */
};

/*
 * For the module: the QP has sent requests in sequence, or has begun to wait @in_line with none in
 * flight. It was @idle if none was unacknowledged. Returns when the programs have to run.
 */
static inline __u64 retry_start(struct tcroce_retry *retry, bool idle, bool in_line, __u64 now_ns)
{
	if (idle && !retry->in_line)
		retry->began_ns = now_ns;
	if (idle || retry->in_line) {
		retry->asked_ns = now_ns;
		retry->waiting_ns = now_ns;
	}
	retry->in_line = in_line;
	retry->sent_ns = now_ns;
	return now_ns + retry->look_us * 1000ull;
}

static inline void retry_restart(struct tcroce_retry *retry, __u64 now_ns)
{
	retry->waiting_ns = now_ns;
	retry->sent_ns = now_ns;
}

/* The peer has answered this QP, so earlier silences are forgiven. */
static inline void retry_forgive(struct tcroce_retry *retry)
{
	retry->no_try_ns = 0;
	retry->spent = 0;
	retry->tries = 0;
	retry->refusals = 0;
	retry->skipped = false;
	retry->unanswered = false;
}

static inline void retry_progress(struct tcroce_retry *retry)
{
	retry_forgive(retry);
	retry->paused_ns = 0;
	retry->rnr_spent = 0;
	retry->awaits_receive = false;
	retry->excused = 0;
	retry->held_up = false;
}

static inline void retry_heard(struct tcroce_retry *retry, struct tcroce_peer_state *peer,
			       __u64 now_ns)
{
	if (!retry->answer_number || retry->answer_number != peer->answers)
		retry->answer_number = ++peer->answers;
	peer->heard_ns = now_ns;
}

/* A try has been answered. */
static inline void retry_refund(struct tcroce_peer_state *peer)
{
	peer->tries_ns -= min64(peer->tries_ns, RETRY_REFUND * RETRY_TRY_COST_NS);
}

/* Returns false if no retry is left. */
static inline bool retry_spend(struct tcroce_retry *retry, __u32 retry_cnt, __u64 now_ns)
{
	if (retry->spent >= retry_cnt)
		return false;
	retry->spent++;
	retry->waiting_ns = now_ns;
	return true;
}

static inline bool retry_in_rnr_pause(const struct tcroce_retry *retry)
{
	return retry->awaits_receive && retry->paused_ns;
}

/*
 * An RNR NAK that asks for a pause of @pause_ns. Unless the wait is @unlimited, it spends one of
 * @rnr_retry, and returns false if none is left. Only an unlimited wait may @back_off.
 */
static inline bool retry_rnr(struct tcroce_retry *retry, __u32 rnr_retry, bool unlimited,
			     bool back_off, __u64 pause_ns, __u64 now_ns)
{
	if (!unlimited) {
		if (retry->rnr_spent >= rnr_retry)
			return false;
		retry->rnr_spent++;
	}
	if (!retry->awaits_receive)
		retry->began_ns = now_ns;
	if (back_off)
		pause_ns = rnr_pause_ns(pause_ns, now_ns - retry->began_ns);

	retry_forgive(retry);
	retry->awaits_receive = true;
	retry->paused_ns = now_ns + pause_ns;
	retry_restart(retry, retry->paused_ns);
	return true;
}

/*
 * Our own interface has refused a request. That costs no retry, but the clocks run on. Returns
 * whether the queue is to blame. If a QP that @takes_turns gets nothing through, a filter may be.
 */
static inline bool retry_refused(struct tcroce_retry *retry, bool takes_turns, __u64 now_ns)
{
	__u32 beyond;

	retry->refusals = min32(retry->refusals + takes_turns, RETRY_MAX_REFUSALS + 4);
	beyond = retry->refusals - min32(retry->refusals, RETRY_MAX_REFUSALS);
	if (!retry->paused_ns)
		retry->paused_ns = now_ns + (RETRY_REFUSED_PAUSE_NS << beyond);
	retry->unanswered |= !!beyond;
	return !beyond;
}

static inline __u64 retry_timeout_ns(const struct retry_context *c)
{
	return c->timeout_ns ? c->retry->waiting_ns + c->timeout_ns : TCROCE_NEVER;
}

static inline __u64 retry_early_ns(const struct retry_context *c)
{
	const struct tcroce_retry *retry = c->retry;
	__u64 first_ns = retry->try_us * 1000ull;
	__u64 wait_ns = first_ns << min32(retry->tries, RETRY_MAX_DOUBLINGS);

	if (!c->recovery)
		return TCROCE_NEVER;
	if (c->timeout_ns)
		wait_ns = min64(wait_ns, c->timeout_ns / RETRY_TRIES_PER_TIMEOUT);
	return max64(retry->sent_ns + max64(wait_ns, first_ns), retry->no_try_ns);
}

/* Since when the QP has been waiting, and the peer has answered no QP. */
static inline __u64 retry_silent_since_ns(const struct retry_context *c)
{
	return max64(c->retry->began_ns, c->peer->heard_ns);
}

/* When the peer will have been silent for all of the QP's retries. */
static inline __u64 retry_deadline_ns(const struct retry_context *c)
{
	return retry_silent_since_ns(c) + (c->retry_cnt + 1) * c->timeout_ns;
}

/* How long the last try is given to be answered. */
static inline __u64 retry_last_try_lasts_ns(const struct retry_context *c)
{
	return max64(c->timeout_ns, rtt_answer_ns(c->path) ?: RTT_UNMEASURED_US * 1000ull);
}

/*
 * When a QP leaves the line for its last tries. If all left together, one full queue could drop
 * every try. So some leave a few timeouts early, but none in the first half of its wait. The lines
 * of QPs that await a receive move anyway.
 */
static inline __u64 retry_leave_line_ns(const struct retry_context *c)
{
	__u64 since_ns = retry_silent_since_ns(c), whole_ns = retry_deadline_ns(c) - since_ns;
	__u64 wait_ns = whole_ns - min64(whole_ns, retry_last_try_lasts_ns(c));
	__u64 early_ns = noise_of(c->retry->began_ns) % RETRY_LEAVING_TIMES * c->timeout_ns;

	if (!c->timeout_ns || c->retry->awaits_receive || c->retry->unanswered)
		return TCROCE_NEVER;
	if (wait_ns > whole_ns / 2 + early_ns)
		wait_ns -= early_ns;
	return since_ns + max64(wait_ns, rtt_stall_us(c->path) * 1000ull);
}

/* When retry_expire() next has something to do, while requests are outstanding or in line. */
static inline __u64 retry_due_ns(const struct retry_context *c)
{
	const struct tcroce_retry *retry = c->retry;

	if (retry_in_rnr_pause(retry))
		return retry->paused_ns;
	return min64(retry->in_line ? retry_leave_line_ns(c) :
				      min64(retry_timeout_ns(c), retry_early_ns(c)),
		     retry->paused_ns ?: TCROCE_NEVER);
}

/* The soonest after a request that a clock can run out. */
static inline __u32 retry_look_us(const struct retry_context *c)
{
	__u64 look_us = c->recovery ? c->retry->try_us : ~0u;

	return c->timeout_ns ? min64(look_us, c->timeout_ns >> 10) : look_us;
}

/* Takes a try from the peer's ration. Without one, the QP makes no early try for a timeout. */
static inline bool retry_take_ration(const struct retry_context *c)
{
	struct tcroce_peer_state *peer = c->peer;
	struct tcroce_retry *retry = c->retry;

	if (retry->answer_number && peer->answers - retry->answer_number < RETRY_RECENT_QPS)
		return true;
	if (peer->tries_ns >= c->now_ns + RETRY_RATION * RETRY_TRY_COST_NS) {
		retry->no_try_ns = c->now_ns + (c->timeout_ns ?: RETRY_RATIONED_NS);
		return false;
	}
	peer->tries_ns = max64(peer->tries_ns, c->now_ns) + RETRY_TRY_COST_NS;
	return true;
}

/* The ACK timeout has run out. Is that the doing of congestion on the way to a live peer? */
static inline bool retry_blames_path(const struct retry_context *c)
{
	struct tcroce_retry *retry = c->retry;

	if (c->peer->heard_ns <= retry->waiting_ns)
		return false;
	if (retry->excused >= RETRY_PATH_EXCUSES ||
	    (!cc_loses_heavily(c->path) && rtt_answer_ns(c->path) < c->timeout_ns)) {
		retry->excused = 0;
		return false;
	}
	retry->excused++;
	return true;
}

/* While the peer answers nobody, a try that the ration does not allow is neither made nor spent. */
static inline enum retry_action retry_timed_out(const struct retry_context *c)
{
	struct tcroce_retry *retry = c->retry;
	__u64 deadline_ns = retry_deadline_ns(c);

	if (!c->recovery)
		return RETRY_TIMEOUT;
	if (c->now_ns >= deadline_ns && !retry->skipped &&
	    c->now_ns >= retry->asked_ns + retry_last_try_lasts_ns(c))
		return RETRY_GIVE_UP;

	retry->skipped = c->peer->heard_ns < retry->asked_ns &&
			 c->now_ns + c->timeout_ns < deadline_ns && !retry_take_ration(c);
	if (!retry->skipped && !retry_blames_path(c))
		return RETRY_TIMEOUT;
	retry->waiting_ns = c->now_ns;
	return RETRY_WAIT;
}

/* The first try is never rationed if the peer has answered others since, as that shows a loss. */
static inline enum retry_action retry_try_early(const struct retry_context *c)
{
	struct tcroce_retry *retry = c->retry;

	if ((retry->tries || c->peer->heard_ns <= retry->sent_ns) && !retry_take_ration(c))
		return RETRY_WAIT;
	retry->tries = min32(retry->tries + 1, RETRY_MAX_DOUBLINGS);
	return RETRY_EARLY;
}

/*
 * The peer is not to blame for our paging. Nor is it at once to blame if our frames are still in
 * this host, unless those are of a try that has only just been made.
 */
static inline bool retry_is_held_up(const struct retry_context *c, __u32 status)
{
	return status & QP_PAGING || (status & QP_QUEUED && !c->retry->held_up &&
				      c->now_ns - c->retry->sent_ns >= RETRY_QUEUED_NS);
}

/* @status has the QP_ bits. */
static inline enum retry_action retry_expire(const struct retry_context *c, __u32 status)
{
	struct tcroce_retry *retry = c->retry;

	if (c->now_ns >= retry->paused_ns)
		retry->paused_ns = 0;
	if (retry_in_rnr_pause(retry))
		return RETRY_WAIT;
	if (retry->in_line) {
		retry->unanswered |= c->now_ns >= retry_leave_line_ns(c);
		return RETRY_WAIT;
	}

	if (c->now_ns >= retry_timeout_ns(c)) {
		if (!retry_is_held_up(c, status))
			return retry_timed_out(c);
		retry->held_up = true;
		retry->began_ns = min64(retry_silent_since_ns(c) + c->timeout_ns, c->now_ns);
		retry_restart(retry, c->now_ns);
	} else if (c->now_ns >= retry_early_ns(c)) {
		if (!(status & (QP_PAGING | QP_QUEUED)))
			return retry_try_early(c);
		retry->no_try_ns = c->now_ns + max32(retry->try_us, RTT_TRY_LOSSY_US) * 1000ull;
	}
	return RETRY_WAIT;
}

#endif /* TCROCE_RETRY_H */
