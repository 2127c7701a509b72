/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Waiting for a receive, with an rnr_retry that sets no limit.
 *
 * The peer does not say when it has a receive again, so the QP has to keep trying. It backs off
 * for a few milliseconds at most, and then takes its turn in a line, with one packet. The line
 * slows down while its tries are refused, and speeds up when they are accepted. So thousands of
 * waiting QPs cost no more than a few, and they get the receives of a shared queue in turn.
 *
 * QPs that have waited long have a line of their own, so that they hold up no other.
 */
#ifndef TCROCE_RNR_H
#define TCROCE_RNR_H

#include "grant.h"

#define RNR_MAX_BACKOFF_NS	8000000
#define RNR_LONG_NS		250000000
#define RNR_MIN_SPACING_NS	16000
#define RNR_MAX_SPACING_NS	1000000
#define RNR_WINDOW_SHARE	4	/* tries in flight, as a part of the path's window */

/* The pause after an RNR NAK that asks for @asked_ns, for a QP that has @waited_ns already. */
static inline __u64 rnr_pause_ns(__u64 asked_ns, __u64 waited_ns)
{
	return max64(asked_ns, min64(waited_ns, RNR_MAX_BACKOFF_NS));
}

static inline enum tcroce_line_id rnr_line_for(__u64 waited_ns)
{
	return waited_ns < RNR_LONG_NS ? LINE_RNR : LINE_RNR_LONG;
}

/* Sets a line's terms, from those of the line of ordinary requests. */
static inline void rnr_set_terms(struct tcroce_line *line, const struct tcroce_line *requests)
{
	line->grant.window = max32(requests->grant.window / RNR_WINDOW_SHARE, 2);
	line->stall_us = requests->stall_us;
	line->turn = 1;
}

/* A try that left the line at @sent_ns has been @accepted, or has drawn another RNR NAK. */
static inline void rnr_answered(struct tcroce_line *line, bool accepted, __u64 sent_ns, __u64 now_ns)
{
	__u32 spacing_ns = line->spacing_ns;

	if (accepted) {
		line->spacing_ns = spacing_ns / 4 < RNR_MIN_SPACING_NS ? 0 : spacing_ns / 4;
		line->open_ns = 0;
	} else {
		line->spacing_ns = min32(max32(2 * spacing_ns, RNR_MIN_SPACING_NS), RNR_MAX_SPACING_NS);
	}
	line->answered_ns = sent_ns;
	line->heard_ns = now_ns;
}

#endif /* TCROCE_RNR_H */
