/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The congestion window, and the round-trip time that it goes by.
 *
 * Ethernet loses packets both when a queue overflows and at random, and only
 * the first calls for slowing down. Delay tells them apart: the RTT above its
 * minimum is our share of a queue. So a loss takes that share off the window,
 * which empties the queue and leaves the path full. Without a queue it takes
 * next to nothing, unless losses are too many to be chance. The window grows by
 * a packet a round while there is a queue, as TCP's does, and faster while there
 * is none. A CNP always means a queue.
 */
#ifndef TCROCE_CONGESTION_H
#define TCROCE_CONGESTION_H

#include "maps.h"
#include "psn.h"

#define CC_MIN_WINDOW		2
#define CC_FIRST_WINDOW		128
#define CC_MIN_QUEUED_BYTES	8192
#define CC_LARGE_WINDOW		64
#define CC_MIN_RTT_LIFE_NS	10000000000ull
#define CC_MAX_RTT_US		1000000

/* A queue too short to show in the RTT shows in the share of packets lost. */
#define CC_FEW_LOSSES		8
#define CC_CAUTION		10
#define CC_OVERFLOW		4

/*
 * Early tries are cheap but not free, and a CPU that was descheduled looks just
 * like a lost tail. So they come soon only on a path that has lost packets lately.
 */
#define CC_LOSS_MEMORY_NS	2000000000ull
#define CC_TRY_LOSSY_US	1000
#define CC_TRY_CLEAN_US	50000

static inline void cc_start(struct tcroce_congestion *cc)
{
	if (cc->window)
		return;
	cc->window = CC_FIRST_WINDOW;
	cc->threshold = TCROCE_MAX_WINDOW;
}

/* Has more than one packet in @share been lost of late? */
static inline bool cc_loses(const struct tcroce_congestion *cc, __u32 share)
{
	return cc->round_lost > CC_FEW_LOSSES && share * cc->round_lost > cc->round_acked;
}

/*
 * A slow round trip may be a burst of our own, a lost ACK or a busy peer; a queue
 * slows several. A large window takes many rounds to build one, so it waits for more
 * unless it is new or is losing many packets.
 */
static inline __u32 cc_standing_us(const struct tcroce_congestion *cc)
{
	__u32 rtt_us = min32(cc->last_rtt_us, cc->earlier_rtt_us[0]);

	if (cc->window < CC_LARGE_WINDOW || !cc->earlier_rtt_us[2] || cc_loses(cc, CC_CAUTION))
		return rtt_us;
	return min32(rtt_us, min32(cc->earlier_rtt_us[1], cc->earlier_rtt_us[2]));
}

/* A round trip that the path is known to allow. A reordered packet may have taken a short cut. */
static inline __u32 cc_proven_us(const struct tcroce_congestion *cc)
{
	if (!cc->reordered)
		return cc->last_rtt_us;
	return max32(max32(cc->last_rtt_us, cc->earlier_rtt_us[0]),
		     max32(cc->earlier_rtt_us[1], cc->earlier_rtt_us[2]));
}

static inline void cc_reordered(struct tcroce_congestion *cc)
{
	if (cc->reordered)
		return;
	cc->reordered = true;
	cc->min_rtt_us = cc_proven_us(cc);
}

/* Is @rtt_us above the minimum by more than one part in @share? */
static inline bool cc_queued(const struct tcroce_congestion *cc, __u32 rtt_us, __u32 share)
{
	return rtt_us > cc->min_rtt_us + cc->min_rtt_us / share;
}

/* A window that is not being used has not been tested, and does not grow. */
static inline void cc_grow(struct tcroce_congestion *cc, __u32 packets)
{
	if (2 * cc->round_peak >= cc->window)
		cc->window = min32(cc->window + packets, TCROCE_MAX_WINDOW);
}

/* @packets of the @in_flight have been acknowledged. */
static inline void cc_acked(struct tcroce_congestion *cc, __u32 packets, __u32 in_flight)
{
	cc->round_acked += packets;
	cc->round_peak = max32(cc->round_peak, in_flight);
	if (cc->window < cc->threshold)
		cc_grow(cc, packets);
}

/* A round trip has been timed, which ends a round. The smoothing is RFC 6298's. */
static inline void cc_round(struct tcroce_congestion *cc, __u64 rtt_ns, __u64 now_ns)
{
	__u32 rtt = rtt_ns < CC_MAX_RTT_US * 1000ull ? (__u32)rtt_ns / 1000 + 1 : CC_MAX_RTT_US;

	if (cc->rtt_us) {
		__u32 error = max32(rtt, cc->rtt_us) - min32(rtt, cc->rtt_us);

		cc->rtt_var_us = (3 * cc->rtt_var_us + error) / 4;
		cc->rtt_us = (7 * cc->rtt_us + rtt + 4) / 8;
	} else {
		cc->rtt_var_us = rtt / 2;
		cc->rtt_us = rtt;
	}

	cc->earlier_rtt_us[2] = cc->earlier_rtt_us[1];
	cc->earlier_rtt_us[1] = cc->earlier_rtt_us[0];
	cc->earlier_rtt_us[0] = cc->last_rtt_us;
	cc->last_rtt_us = rtt;
	if (!cc->min_rtt_us || cc_proven_us(cc) <= cc->min_rtt_us) {
		cc->min_rtt_us = cc_proven_us(cc);
		cc->min_rtt_ns = now_ns;
	} else if (now_ns - cc->min_rtt_ns > CC_MIN_RTT_LIFE_NS) {
		/* The path may have changed; but this sample may be mostly queue. */
		cc->min_rtt_us = min32(cc_proven_us(cc), cc->min_rtt_us + cc->min_rtt_us / 4 + 1);
		cc->min_rtt_ns = now_ns;
	}

	if (cc->window < cc->threshold) {
		if (cc_queued(cc, rtt, 2))
			cc->threshold = cc->window;
	} else if (cc_queued(cc, rtt, 8) || cc_loses(cc, CC_CAUTION)) {
		cc_grow(cc, 1);
	} else {
		cc_grow(cc, 1 + cc->window / 8);
	}
	cc->round_acked /= 2;
	cc->round_lost /= 2;
	cc->round_peak /= 2;
}

/* Shrinks to @window, once for all the packets now in flight. */
static inline void cc_shrink(struct tcroce_congestion *cc, __u32 window, __u32 psn, __u32 next_psn)
{
	__u32 ahead = psn_distance(psn, cc->recover_psn);

	if (ahead && ahead <= TCROCE_MAX_WINDOW)
		return;
	cc->recover_psn = next_psn;
	cc->window = max32(window, CC_MIN_WINDOW);
	cc->threshold = cc->window;
}

/* @packets from @psn on were lost. */
static inline void cc_lost(struct tcroce_congestion *cc, __u32 psn, __u32 packets, __u32 next_psn,
			   __u64 now_ns)
{
	__u32 window = cc->window - 1;

	cc->loss_ns = now_ns;
	cc->round_lost += packets;
	if (cc_queued(cc, cc_standing_us(cc), 4))
		window = max32(cc->window * cc->min_rtt_us / cc_standing_us(cc), cc->window / 2);
	else if (cc_loses(cc, CC_OVERFLOW))
		window = cc->window * 3 / 4;
	cc_shrink(cc, window, psn, next_psn);
}

/* @packets that were taken for lost had arrived after all. */
static inline void cc_not_lost(struct tcroce_congestion *cc, __u32 packets)
{
	cc->round_lost -= min32(cc->round_lost, packets);
}

/* A packet sent after @psn met congestion. */
static inline void cc_notified(struct tcroce_congestion *cc, __u32 psn, __u32 next_psn)
{
	cc_shrink(cc, cc->window * 3 / 4, psn, next_psn);
}

/* Nothing at all is getting through: start again from a small window. */
static inline void cc_timed_out(struct tcroce_congestion *cc, __u32 next_psn, __u64 now_ns)
{
	cc->loss_ns = now_ns;
	cc->recover_psn = next_psn;
	cc->threshold = max32(cc->window / 2, cc->threshold / 2);
	cc->window = max32(cc->window / 4, CC_MIN_WINDOW);
}

/*
 * The host's own queue has refused a frame. A window cannot help with that: a
 * responder and an unreliable QP have none. The row "net-tbf-read" needs this.
 */
static inline void cc_refused(struct tcroce_congestion *cc)
{
	cc->queue_limit = max32((cc->queue_limit ?: TCROCE_MAX_QUEUED_BYTES) / 2,
				CC_MIN_QUEUED_BYTES);
}

static inline void cc_sent(struct tcroce_congestion *cc, __u32 bytes)
{
	__u32 limit = cc->queue_limit;

	if (!limit)
		return;
	limit += bytes / 64 + 1;
	cc->queue_limit = limit < TCROCE_MAX_QUEUED_BYTES ? limit : 0;
}

/* How long an answer may take before its absence means something. */
static inline __u32 cc_answer_us(const struct tcroce_congestion *cc)
{
	return cc->rtt_us + max32(2 * cc->rtt_var_us, cc->rtt_us / 4);
}

static inline __u32 cc_try_us(const struct tcroce_congestion *cc, __u64 now_ns)
{
	bool lossy = cc->loss_ns && now_ns - cc->loss_ns < CC_LOSS_MEMORY_NS;

	if (!cc->rtt_us)
		return 0;
	return max32(cc->rtt_us + cc_answer_us(cc), lossy ? CC_TRY_LOSSY_US : CC_TRY_CLEAN_US);
}

#endif /* TCROCE_CONGESTION_H */
