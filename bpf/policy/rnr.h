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
 *
 * A QP that has had to wait in the first line probably shares a receive queue with a crowd. Its next
 * message would be refused too, or would take a receive from a QP that is waiting. So its next few
 * messages join the line at once, and each is sent whole when its turn comes. Then one message goes
 * without the line again, to find out whether the QP still lacks receives.
 */
#ifndef TCROCE_RNR_H
#define TCROCE_RNR_H

#include "grant.h"

#define RNR_MAX_BACKOFF_NS	8000000
#define RNR_LONG_NS		250000000
#define RNR_MANY_REFUSALS	4	/* of one message */
#define RNR_MAX_CROWDING	2	/* so at most 15 messages in a row join the line unrefused */
#define RNR_MIN_SPACING_NS	16000
#define RNR_MAX_SPACING_NS	1000000
#define RNR_WINDOW_SHARE	4	/* tries in flight, as a part of the path's window */

/* The pause after an RNR NAK that asks for @asked_ns, for a QP that has @waited_ns already. */
static inline __u64 rnr_pause_ns(__u64 asked_ns, __u64 waited_ns)
{
	return max64(asked_ns, min64(waited_ns, RNR_MAX_BACKOFF_NS));
}

/*
 * The line for a QP that has just been refused, after @waited_ns. While the @first line is getting
 * receives, a long wait may only mean that this line is long, and a refusal may be bad luck.
 */
static inline enum tcroce_line_id rnr_refused(struct tcroce_rnr *rnr, const struct tcroce_line *first,
					      __u64 waited_ns, __u64 now_ns)
{
	rnr->refusals = min32(rnr->refusals + 1, RNR_MANY_REFUSALS);
	if (waited_ns < RNR_LONG_NS ||
	    (rnr->refusals < RNR_MANY_REFUSALS && now_ns - first->accepted_ns < RNR_LONG_NS))
		return LINE_RNR;
	return LINE_RNR_LONG;
}

/* The QP's try has been accepted, after @waited_ns. The second @line is no sign of a crowd. */
static inline void rnr_accepted(struct tcroce_rnr *rnr, __u32 line, __u64 waited_ns)
{
	rnr->refusals = 0;
	rnr->waited |= line == LINE_RNR && waited_ns >= RNR_MAX_BACKOFF_NS;
}

/* The QP has nothing left to send. Returns whether its next message joins the line at once. */
static inline bool rnr_idle(struct tcroce_rnr *rnr)
{
	if (rnr->messages_in_line && !rnr->waited) {
		*rnr = (struct tcroce_rnr){};
	} else if (rnr->messages_in_line) {
		rnr->messages_in_line--;
	} else {
		rnr->crowding = min32(rnr->waited ? rnr->crowding + 1 : rnr->crowding / 2, RNR_MAX_CROWDING);
		rnr->messages_in_line = (1 << 2 * rnr->crowding) - 1;
	}
	rnr->waited = false;
	return rnr->messages_in_line;
}

/* Sets a line's terms, from those of the line of ordinary requests. */
static inline void rnr_set_terms(struct tcroce_line *line, const struct tcroce_line *requests)
{
	line->grant.window = max32(requests->grant.window / RNR_WINDOW_SHARE, 2);
	line->stall_us = requests->stall_us;
	line->turn = 1;
}

/*
 * A try that left the line at @sent_ns has been @accepted, or has drawn another RNR NAK. An accepted
 * try lets the next go at once. The spacing settles where about one try in twelve is refused.
 */
static inline void rnr_answered(struct tcroce_line *line, bool accepted, __u64 sent_ns, __u64 now_ns)
{
	__u32 spacing_ns = line->spacing_ns;

	if (accepted) {
		line->spacing_ns = spacing_ns < RNR_MIN_SPACING_NS ? 0 : spacing_ns - spacing_ns / 16;
		line->accepted_ns = now_ns;
		line->open_ns = 0;
	} else {
		line->spacing_ns = min32(max32(2 * spacing_ns, RNR_MIN_SPACING_NS), RNR_MAX_SPACING_NS);
	}
	line->answered_ns = sent_ns;
	line->heard_ns = now_ns;
}

#endif /* TCROCE_RNR_H */
