/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Telling loss from reordering, at either end.
 *
 * A gap is open while some PSN before the newest one seen is missing. It is
 * looked at every wait_us: what was missing already at the previous look is
 * "ripe", and counts as lost. Looks slow down while nothing arrives, and end.
 * The wait doubles when a packet called lost turns up after all, and creeps
 * back while none does.
 */
#ifndef TCROCE_GAP_H
#define TCROCE_GAP_H

#include "maps.h"
#include "psn.h"

#define GAP_FIRST_WAIT_US	250
#define GAP_MAX_WAIT_US		4000
#define GAP_MAX_IDLE_LOOKS	12

static inline __u64 gap_wait_ns(const struct tcroce_gap *gap)
{
	return max32(gap->wait_us, GAP_FIRST_WAIT_US) * 1000ull;
}

static inline __u64 gap_due_ns(const struct tcroce_gap *gap)
{
	return gap->due_ns ?: TCROCE_NEVER;
}

/* Packets up to @end_psn have been seen, while @base_psn has not. */
static inline void gap_extend(struct tcroce_gap *gap, __u32 base_psn, __u32 end_psn, __u64 now_ns)
{
	if (gap->due_ns) {
		gap->high_psn = psn_later(gap->high_psn, end_psn);
	} else {
		gap->high_psn = end_psn;
		gap->mark_psn = end_psn;
		gap->ripe_psn = base_psn;
		gap->due_ns = now_ns + gap_wait_ns(gap);
	}
	if (gap->idle_looks > 1)
		gap->due_ns = now_ns + gap_wait_ns(gap);
	gap->idle_looks = 0;
}

/* Is the gap over, because it has filled or because the peer has gone quiet? */
static inline bool gap_over(const struct tcroce_gap *gap, __u32 base_psn)
{
	return !psn_before(base_psn, gap->high_psn) || gap->idle_looks > GAP_MAX_IDLE_LOOKS;
}

/* Takes a look if one is due, and says whether it did. */
static inline bool gap_look(struct tcroce_gap *gap, __u64 now_ns)
{
	if (now_ns < gap->due_ns)
		return false;
	gap->ripe_psn = gap->mark_psn;
	gap->mark_psn = gap->high_psn;
	gap->due_ns = now_ns + (gap_wait_ns(gap) << min32(gap->idle_looks, GAP_MAX_IDLE_LOOKS));
	gap->idle_looks++;
	return true;
}

/* Packets from @psn on have been called lost. */
static inline void gap_asked(struct tcroce_gap *gap, __u32 psn)
{
	if (gap->asked)
		gap->wait_us -= gap->wait_us / 16;
	gap->asked_psn = psn;
	gap->asked = true;
}

/* @psn has come twice. If it was called lost, the wait was too short. */
static inline void gap_duplicate(struct tcroce_gap *gap, __u32 psn)
{
	if (!gap->asked || psn_distance(gap->asked_psn, psn) >= TCROCE_MAX_WINDOW)
		return;
	gap->asked = false;
	gap->wait_us = min32(2 * max32(gap->wait_us, GAP_FIRST_WAIT_US), GAP_MAX_WAIT_US);
}

/*
 * The same holes are reported again and again until they fill. Two marks, in
 * place of a time per packet, say which to resend: those never resent, and
 * those resent at least a round trip ago.
 */

/* Begins a pass over the holes in [@base_psn, @next_psn). Returns where the overdue end. */
static inline __u32 repair_begin(struct tcroce_repair *repair, __u32 base_psn, __u32 next_psn,
				 __u64 now_ns)
{
	if (!psn_within(repair->resent_psn, base_psn, psn_add(next_psn, 1)))
		repair->resent_psn = base_psn;
	if (!psn_within(psn_prev(repair->overdue_psn), base_psn, repair->resent_psn))
		repair->overdue_ns = 0;
	if (!repair->overdue_ns || now_ns < repair->overdue_ns)
		return base_psn;
	repair->overdue_ns = 0;
	return repair->overdue_psn;
}

/* Of the hole [@start, @end), returns where to resend from: @end for nothing. */
static inline __u32 repair_from(const struct tcroce_repair *repair, __u32 overdue_end, __u32 start,
				__u32 end)
{
	if (psn_before(start, overdue_end))
		return start;
	return psn_earlier(psn_later(start, repair->resent_psn), end);
}

static inline void repair_resent(struct tcroce_repair *repair, __u32 end)
{
	repair->resent_psn = psn_later(repair->resent_psn, end);
}

static inline void repair_end(struct tcroce_repair *repair, __u64 answer_by_ns)
{
	if (repair->overdue_ns)
		return;
	repair->overdue_psn = repair->resent_psn;
	repair->overdue_ns = answer_by_ns;
}

#endif /* TCROCE_GAP_H */
