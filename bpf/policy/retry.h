/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When a requester tries again, and when it gives up.
 *
 * It has two clocks. The ACK timeout is the QP's attribute, runs from the last
 * progress, and spends retry_cnt. An early try comes much sooner, runs from the
 * last request, backs off, and is free. An RNR NAK stops both for its pause.
 */
#ifndef TCROCE_RETRY_H
#define TCROCE_RETRY_H

#include "kfuncs.h"

#define RETRY_RNR_FOR_EVER	7
#define RETRY_UNMEASURED_US	200000
#define RETRY_MAX_DOUBLINGS	16
#define RETRY_REFUSED_PAUSE_NS	500000

enum retry_action {
	RETRY_WAIT,
	RETRY_EARLY,
	RETRY_TIMEOUT,
};

static inline void retry_restart(struct tcroce_retry *retry, __u64 now_ns)
{
	retry->waiting_ns = now_ns;
	retry->sent_ns = now_ns;
}

static inline void retry_progress(struct tcroce_retry *retry)
{
	retry->paused_ns = 0;
	retry->spent = 0;
	retry->rnr_spent = 0;
	retry->tries = 0;
	retry->after_rnr = false;
	retry->excused = false;
}

/* Returns false if no retry is left. */
static inline bool retry_spend(struct tcroce_retry *retry, __u32 retry_cnt, __u64 now_ns)
{
	if (retry->spent >= retry_cnt)
		return false;
	retry->spent++;
	retry_restart(retry, now_ns);
	return true;
}

static inline bool retry_awaits_receiver(const struct tcroce_retry *retry)
{
	return retry->after_rnr && retry->paused_ns;
}

/* An RNR NAK, which is @free if it only excuses paging. Returns false if no retry is left. */
static inline bool retry_rnr(struct tcroce_retry *retry, __u32 rnr_retry, __u32 timer, bool free,
			     __u64 now_ns)
{
	if (rnr_retry != RETRY_RNR_FOR_EVER && !free) {
		if (retry->rnr_spent >= rnr_retry)
			return false;
		retry->rnr_spent++;
	}

	/* The peer is there, so earlier silences are forgiven. */
	retry->spent = 0;
	retry->tries = 0;
	retry->after_rnr = true;
	retry->paused_ns = now_ns + roce_rnr_us(timer) * 1000ull;
	retry_restart(retry, retry->paused_ns);
	return true;
}

/* Our own interface has refused a request. That costs no retry, but the clocks run on. */
static inline void retry_refused(struct tcroce_retry *retry, __u64 now_ns)
{
	if (!retry->paused_ns)
		retry->paused_ns = now_ns + RETRY_REFUSED_PAUSE_NS;
}

static inline __u64 retry_timeout_ns(const struct tcroce_retry *retry, __u32 timeout)
{
	return timeout ? retry->waiting_ns + roce_timeout_ns(timeout) : TCROCE_NEVER;
}

static inline __u64 retry_early_ns(const struct tcroce_retry *retry, bool early)
{
	__u64 wait_ns = (retry->try_us ?: RETRY_UNMEASURED_US) * 1000ull;

	if (!early)
		return TCROCE_NEVER;
	return retry->sent_ns + (wait_ns << min32(retry->tries, RETRY_MAX_DOUBLINGS));
}

/* When retry_expire() next has something to do, while requests are outstanding. */
static inline __u64 retry_due_ns(const struct tcroce_retry *retry, __u32 timeout, bool early)
{
	if (retry_awaits_receiver(retry))
		return retry->paused_ns;
	return min64(min64(retry_timeout_ns(retry, timeout), retry_early_ns(retry, early)),
		     retry->paused_ns ?: TCROCE_NEVER);
}

/* The soonest after a request that a clock can run out. */
static inline __u32 retry_look_us(const struct tcroce_retry *retry, __u32 timeout, bool early)
{
	__u64 look_us = early ? retry->try_us ?: RETRY_UNMEASURED_US : ~0u;

	return timeout ? min64(look_us, roce_timeout_ns(timeout) >> 10) : look_us;
}

/* The peer is not to blame for our paging, nor at once for our queues. */
static inline enum retry_action retry_expire(struct tcroce_retry *retry, __u32 timeout, bool early,
					     enum tcroce_excuse excuse, __u64 now_ns)
{
	if (now_ns >= retry->paused_ns)
		retry->paused_ns = 0;
	if (retry_awaits_receiver(retry))
		return RETRY_WAIT;

	if (now_ns >= retry_timeout_ns(retry, timeout)) {
		if (excuse == EXCUSE_NONE || (excuse == EXCUSE_QUEUED && retry->excused))
			return RETRY_TIMEOUT;
		retry->excused = true;
		retry_restart(retry, now_ns);
	} else if (now_ns >= retry_early_ns(retry, early)) {
		retry->sent_ns = now_ns;
		if (excuse == EXCUSE_NONE) {
			retry->tries = min32(retry->tries + 1, RETRY_MAX_DOUBLINGS);
			return RETRY_EARLY;
		}
	}
	return RETRY_WAIT;
}

#endif /* TCROCE_RETRY_H */
