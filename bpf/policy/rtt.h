/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The round-trip time to a peer, and what it says of queues and of silence. */
#ifndef TCROCE_RTT_H
#define TCROCE_RTT_H

#include "base.h"
#include "maps.h"

#define RTT_MIN_LIFE_NS		10000000000ull
#define RTT_MAX_US		4000000
#define RTT_UNMEASURED_US	200000
#define RTT_UNANSWERED_US	20000	/* once a first try has been in vain */
#define RTT_MAX_SPOILT		4

/*
 * Early tries are cheap but not free, and a CPU that was descheduled looks just
 * like a lost tail. So they come soon only on a path that has lost packets lately.
 */
#define RTT_LOSS_MEMORY_NS	2000000000ull
#define RTT_TRY_LOSSY_US	1000
#define RTT_TRY_CLEAN_US	50000

/* Longer than a scheduler tick, for which the peer may be without a CPU. */
#define RTT_MIN_STALL_US	5000

/* A number from 0 to 255 that is as good as random, from a reading of the clock. */
static inline __u32 noise_of(__u64 time_ns)
{
	return (__u32)time_ns * 0x9e3779b1u >> 24;
}

/* A slow round trip may be a burst of our own, a lost ACK or a busy peer; a queue slows all. */
static inline __u32 rtt_lowest_us(const struct tcroce_congestion *cc)
{
	return min32(min32(cc->recent_us[0], cc->recent_us[1]),
		     min32(cc->recent_us[2], cc->recent_us[3]));
}

static inline __u32 rtt_highest_us(const struct tcroce_congestion *cc)
{
	return max32(max32(cc->recent_us[0], cc->recent_us[1]),
		     max32(cc->recent_us[2], cc->recent_us[3]));
}

/* A round trip that the path is known to allow. A reordered packet may have taken a short cut. */
static inline __u32 rtt_proven_us(const struct tcroce_congestion *cc)
{
	return cc->reordered ? rtt_highest_us(cc) : cc->recent_us[0];
}

static inline void rtt_reordered(struct tcroce_congestion *cc)
{
	if (cc->reordered)
		return;
	cc->reordered = true;
	cc->min_rtt_us = rtt_proven_us(cc);
}

/* Is @rtt_us above the minimum by more than one part in @share? */
static inline bool rtt_queued(const struct tcroce_congestion *cc, __u32 rtt_us, __u32 share)
{
	return rtt_us > cc->min_rtt_us + cc->min_rtt_us / share;
}

/* Has the queue lately been so far from full that it cannot have overflowed? */
static inline bool rtt_has_room(const struct tcroce_congestion *cc)
{
	return rtt_lowest_us(cc) && (!rtt_queued(cc, rtt_highest_us(cc), 8) ||
				     2 * rtt_highest_us(cc) < cc->min_rtt_us + cc->deepest_us);
}

/* Takes one sample a round. The smoothing is RFC 6298's. */
static inline void rtt_sample(struct tcroce_congestion *cc, __u64 rtt_ns, __u64 now_ns)
{
	__u32 rtt = rtt_ns < RTT_MAX_US * 1000ull ? (__u32)rtt_ns / 1000 + 1 : RTT_MAX_US;

	cc->spoilt_samples = 0;
	if (cc->min_rtt_us) {
		__u32 error = max32(rtt, cc->rtt_us) - min32(rtt, cc->rtt_us);

		cc->rtt_var_us = (3 * cc->rtt_var_us + error) / 4;
		cc->rtt_us = (7 * cc->rtt_us + rtt + 4) / 8;
	} else {
		cc->rtt_var_us = rtt / 2;
		cc->rtt_us = rtt;
	}

	cc->recent_us[3] = cc->recent_us[2];
	cc->recent_us[2] = cc->recent_us[1];
	cc->recent_us[1] = cc->recent_us[0];
	cc->recent_us[0] = rtt;
	/* The bottleneck may move to a shorter queue, so this fades. */
	cc->deepest_us = max32(cc->deepest_us - cc->deepest_us / 1024, rtt_lowest_us(cc));
	if (!cc->min_rtt_us || rtt_proven_us(cc) <= cc->min_rtt_us) {
		cc->min_rtt_us = rtt_proven_us(cc);
		cc->min_rtt_ns = now_ns;
	} else if (now_ns - cc->min_rtt_ns > RTT_MIN_LIFE_NS) {
		/* The path may have changed; but this sample may be mostly queue. */
		cc->min_rtt_us = min32(rtt_proven_us(cc), cc->min_rtt_us + cc->min_rtt_us / 4 + 1);
		cc->min_rtt_ns = now_ns;
	}
}

/* A direction that starts while the @other is busy must not take that one's queue for the path. */
static inline void rtt_start_from(struct tcroce_congestion *cc, const struct tcroce_congestion *other)
{
	if (cc->min_rtt_us || !other->min_rtt_us)
		return;
	cc->rtt_us = other->rtt_us;
	cc->rtt_var_us = other->rtt_var_us;
	cc->min_rtt_us = other->min_rtt_us;
	cc->min_rtt_ns = other->min_rtt_ns;
}

static inline __u32 rtt_guessed_us(__u64 waited_ns)
{
	return (__u32)min64(waited_ns, RTT_UNMEASURED_US * 1000) / 1000 + 1;
}

/*
 * If the first packets are sent again, there is no sample for long. The first answer has come
 * @least_ns after the last try, and @most_ns after the first. The last is taken to be the one that
 * was answered, and the variation covers the first, so that a slow path still gets measured.
 */
static inline void rtt_guess(struct tcroce_congestion *cc, __u64 least_ns, __u64 most_ns)
{
	__u32 most_us = rtt_guessed_us(most_ns);

	cc->rtt_us = rtt_guessed_us(min64(least_ns, most_ns));
	cc->rtt_var_us = (most_us + most_us / 4 - cc->rtt_us) / 2;
}

static inline bool rtt_is_guessed(const struct tcroce_congestion *cc)
{
	return !cc->min_rtt_us && cc->rtt_var_us;
}

/* A try has spoilt a sample. If the path has slowed, all would be, unless tries come later. */
static inline void rtt_sample_spoilt(struct tcroce_congestion *cc)
{
	cc->spoilt_samples = min32(cc->spoilt_samples + 1, RTT_MAX_SPOILT);
}

/* How long an answer may take before its absence means something. */
static inline __u32 rtt_answer_us(const struct tcroce_congestion *cc)
{
	return cc->rtt_us + max32(2 * cc->rtt_var_us, cc->rtt_us / 4);
}

static inline __u64 rtt_answer_ns(const struct tcroce_congestion *cc)
{
	return rtt_answer_us(cc) * 1000ull;
}

/* The same once a packet is known or suspected to be lost. A guess's variation is left out then. */
static inline __u32 rtt_repair_us(const struct tcroce_congestion *cc)
{
	return rtt_is_guessed(cc) ? cc->rtt_us + cc->rtt_us / 4 : rtt_answer_us(cc);
}

/* The least time between two tries. */
static inline __u32 rtt_retry_us(const struct tcroce_congestion *cc)
{
	return cc->rtt_us + rtt_answer_us(cc);
}

/* The silence that draws an early try, for a QP that has just @lost a packet or has not. */
static inline __u32 rtt_try_us(const struct tcroce_congestion *cc, bool lost, __u64 now_ns)
{
	bool lossy = lost || (cc->loss_ns && now_ns - cc->loss_ns < RTT_LOSS_MEMORY_NS);
	__u32 us = rtt_retry_us(cc);

	if (!cc->rtt_us)
		return lossy ? RTT_UNANSWERED_US : RTT_UNMEASURED_US;
	if (!lossy || us >= RTT_TRY_CLEAN_US)
		return max32(us, RTT_TRY_CLEAN_US);
	us <<= min32(cc->spoilt_samples, RTT_MAX_SPOILT);
	return min32(max32(us, RTT_TRY_LOSSY_US), RTT_TRY_CLEAN_US);
}

/* The silence after which a line of QPs has stalled. */
static inline __u32 rtt_stall_us(const struct tcroce_congestion *cc)
{
	return cc->rtt_us ? max32(rtt_retry_us(cc), RTT_MIN_STALL_US) : RTT_UNMEASURED_US;
}

#endif /* TCROCE_RTT_H */
