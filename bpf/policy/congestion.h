/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The congestion window. All the QPs to one peer share one for each direction.
 *
 * Ethernet loses packets both when a queue overflows and by chance, and only the first
 * calls for slowing down. A loss is taken for overflow, and met as TCP meets it, unless the
 * path has lately lost packets while it had no queue at all. Then delay decides: a loss
 * takes off the window only what stands in a queue, which leaves the path full.
 *
 * Many senders behind one short queue need less than a packet each, so the window has a
 * fraction. Below one packet, a pause follows each.
 */
#ifndef TCROCE_CONGESTION_H
#define TCROCE_CONGESTION_H

#include "rtt.h"

#define CC_PACKET		64	/* in the units of fine_window and threshold */
#define CC_MIN_WINDOW		(CC_PACKET / 16)
#define CC_FIRST_WINDOW		(32 * CC_PACKET)
#define CC_MAX_WINDOW		(TCROCE_MAX_WINDOW * CC_PACKET)
#define CC_SMALL_WINDOW		(8 * CC_PACKET)
#define CC_SMOOTH_WINDOW	(16 * CC_PACKET)	/* from here on, packets go in bursts */

/* Delay does not end the doubling below this, as smaller windows make short trains. */
#define CC_BATCH_WINDOW		(128 * CC_PACKET)

/* After a loss without a queue, so many more are taken for random ones, up to a limit. */
#define CC_RANDOM_LOSSES	8
#define CC_MAX_RANDOM_LOSSES	64

/* More than one loss in so many packets is not random. */
#define CC_HEAVY_SHARE		10
#define CC_FEW_LOSSES		8
#define CC_LOSS_HISTORY		512	/* packets */

#define CC_CALM_ROUNDS		32

/* A longer queue would hold up the ACKs of the other direction, and come near the ACK timeout. */
#define CC_MAX_QUEUE_US		25000

static inline void cc_resize(struct tcroce_congestion *cc, __u32 fine_window)
{
	cc->fine_window = min32(max32(fine_window, CC_MIN_WINDOW), CC_MAX_WINDOW);
	cc->window = max32(cc->fine_window / CC_PACKET, 1);
}

static inline void cc_start(struct tcroce_congestion *cc)
{
	cc->threshold = CC_MAX_WINDOW;
	cc_resize(cc, CC_FIRST_WINDOW);
}

static inline bool cc_loses_heavily(const struct tcroce_congestion *cc)
{
	return cc->lost > CC_FEW_LOSSES && CC_HEAVY_SHARE * cc->lost > cc->acked + cc->lost;
}

/* A window that is not being used has not been tested, and does not grow. */
static inline void cc_grow(struct tcroce_congestion *cc, __u32 fine)
{
	if (2 * cc->round_peak >= cc->window)
		cc_resize(cc, cc->fine_window + fine);
}

static inline __u32 cc_growth(const struct tcroce_congestion *cc)
{
	bool room = !rtt_queued(cc, cc->recent_us[0], cc->random_losses ? 2 : 4);

	if (cc->fine_window >= CC_BATCH_WINDOW && rtt_lowest_us(cc) > cc->min_rtt_us + CC_MAX_QUEUE_US)
		return 0;
	if (cc->random_losses || cc->calm_rounds >= CC_CALM_ROUNDS)
		return CC_PACKET + (room ? cc->fine_window / 8 : 0);
	if (cc->fine_window < CC_SMALL_WINDOW)
		return CC_PACKET / 4;
	return max32(CC_PACKET / 2, room ? cc->fine_window / 64 : 0);
}

static inline void cc_end_round(struct tcroce_congestion *cc)
{
	if (cc->fine_window >= cc->threshold)
		cc_grow(cc, cc_growth(cc));
	cc->calm_rounds = min32(cc->calm_rounds + 1, CC_CALM_ROUNDS);
	cc->round_peak /= 2;
	cc->untimed = 0;
	if (cc->acked > CC_LOSS_HISTORY) {
		cc->acked /= 2;
		cc->lost /= 2;
	}
}

/* @packets have been acknowledged, of @in_flight. */
static inline void cc_acked(struct tcroce_congestion *cc, __u32 packets, __u32 in_flight)
{
	cc->acked += packets;
	cc->round_peak = max32(cc->round_peak, in_flight);
	if (cc->fine_window < cc->threshold)
		cc_grow(cc, packets * min32(cc->fine_window, CC_PACKET));
	/* Loss and reordering spoil samples, and rounds must go by all the same. */
	cc->untimed += packets;
	if (cc->untimed >= 2 * cc->window)
		cc_end_round(cc);
}

/*
 * A request has been answered. Returns the time before which nothing is to be sent, or 0.
 *
 * A sender that fills each place in a queue just as that frees would lock all others out. So
 * behind a queue that overflows, it waits for a random part of its time between packets.
 */
static inline __u64 cc_pause_until(const struct tcroce_congestion *cc, __u64 now_ns)
{
	__u32 spacing_us, noise = noise_of(now_ns);

	if (!cc->cut_ns || cc->random_losses || cc->calm_rounds >= CC_CALM_ROUNDS ||
	    cc->fine_window >= CC_SMOOTH_WINDOW)
		return 0;
	spacing_us = cc->rtt_us * CC_PACKET / max32(cc->fine_window, CC_MIN_WINDOW);
	return now_ns + (__u64)spacing_us * noise * 2 +
	       (spacing_us - min32(spacing_us, cc->rtt_us)) * 1000ull;
}

/* A packet that left at @sent_ns has been answered. The first to leave in a round ends it. */
static inline void cc_timed(struct tcroce_congestion *cc, __u64 sent_ns, __u64 now_ns)
{
	if (sent_ns < cc->round_ns)
		return;
	cc->round_ns = now_ns;
	rtt_sample(cc, now_ns - sent_ns, now_ns);
	cc_end_round(cc);
	if (rtt_queued(cc, cc->recent_us[0], 2))
		cc->threshold = min32(cc->threshold, max32(cc->fine_window, CC_BATCH_WINDOW));
}

/* What left before a cut cannot be the reason for another. */
static inline void cc_cut(struct tcroce_congestion *cc, __u32 fine_window, __u64 now_ns)
{
	cc_resize(cc, fine_window);
	cc->threshold = cc->fine_window;
	cc->calm_rounds = 0;
	cc->cut_ns = now_ns;
}

/* When a packet left, if what became of it is only now being told. */
static inline __u64 cc_sent_ns(const struct tcroce_congestion *cc, __u64 now_ns)
{
	return now_ns - min64(now_ns, rtt_answer_ns(cc) ?: RTT_UNMEASURED_US * 1000ull);
}

/* The window, less what stands in a queue. A little is left, to cover for lost packets. */
static inline __u32 cc_drained(const struct tcroce_congestion *cc)
{
	__u32 wanted_us = cc->min_rtt_us + cc->min_rtt_us * 3 / 4, standing_us = rtt_lowest_us(cc);

	if (standing_us <= wanted_us)
		return cc->fine_window;
	return cc->fine_window * max32(wanted_us * 256 / standing_us, 128) / 256;
}

/* @packets that left at @sent_ns were lost. */
static inline void cc_lost(struct tcroce_congestion *cc, __u32 packets, __u64 sent_ns, __u64 now_ns)
{
	cc->loss_ns = now_ns;
	cc->lost = min32(cc->lost + packets, CC_MAX_WINDOW);
	if (sent_ns <= cc->cut_ns)
		return;

	if (cc_loses_heavily(cc))
		cc->random_losses = 0;
	else if (rtt_has_room(cc))
		cc->random_losses = min32(cc->random_losses + CC_RANDOM_LOSSES, CC_MAX_RANDOM_LOSSES);
	else if (cc->random_losses)
		cc->random_losses--;
	cc_cut(cc, cc->random_losses ? cc_drained(cc) : cc->fine_window * 7 / 10, now_ns);
}

/* @packets that were taken for lost had arrived after all. If most had, make up for it. */
static inline void cc_not_lost(struct tcroce_congestion *cc, __u32 packets)
{
	if (packets && 2 * packets >= cc->lost)
		cc->calm_rounds = CC_CALM_ROUNDS;
	cc->lost -= min32(cc->lost, packets);
}

/* A switch has marked a packet, or our own interface has refused one. */
static inline void cc_notified(struct tcroce_congestion *cc, __u64 now_ns)
{
	if (cc_sent_ns(cc, now_ns) >= cc->cut_ns)
		cc_cut(cc, cc->fine_window * 3 / 4, now_ns);
}

/*
 * The peer answered no QP from @sent_ns on, and now has answered a try. So the path was at fault
 * and not one QP, and all start again from a small window.
 */
static inline void cc_timed_out(struct tcroce_congestion *cc, __u64 sent_ns, __u64 now_ns)
{
	__u32 half = cc->fine_window / 2;

	if (sent_ns < cc->cut_ns)
		return;
	cc_cut(cc, min32(half, 2 * CC_PACKET), now_ns);
	cc->threshold = half;
}

#endif /* TCROCE_CONGESTION_H */
