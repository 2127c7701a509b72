/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Slowing the READ responses to a standard requester, when it sends CNPs.
 *
 * A tcroce requester slows them itself, by asking for less. Nothing acknowledges a response, so the
 * responder can keep no window, and sets a rate instead. A CNP halves the rate, and each packet that
 * is sent raises it a little.
 */
#ifndef TCROCE_PACE_H
#define TCROCE_PACE_H

#include "base.h"
#include "maps.h"

#define PACE_FIRST_GAP_NS	1000
#define PACE_MAX_GAP_NS		2000000
#define PACE_BURST_NS		64000	/* the packets of so long a time leave together */
#define PACE_RECOVERY		256	/* a packet takes this part off the gap */
#define PACE_CNP_PACKETS	8	/* CNPs within the time of so many packets count as one */
#define PACE_MEMORY_NS		1000000000

static inline bool pace_applies(const struct tcroce_pace *pace, __u64 now_ns)
{
	return pace->gap_ns && now_ns - pace->notified_ns < PACE_MEMORY_NS;
}

static inline void pace_notified(struct tcroce_pace *pace, __u64 now_ns)
{
	if (!pace_applies(pace, now_ns))
		pace->gap_ns = PACE_FIRST_GAP_NS;
	else if (now_ns - pace->notified_ns >= (__u64)PACE_CNP_PACKETS * pace->gap_ns)
		pace->gap_ns = min32(2 * pace->gap_ns, PACE_MAX_GAP_NS);
	else
		return;
	pace->notified_ns = now_ns;
}

/* Returns how many of @wanted packets may go now. The rest may go at pace->next_ns. */
static inline __u32 pace_take(struct tcroce_pace *pace, __u32 wanted, __u64 now_ns)
{
	__u32 gap_ns = min32(max32(pace->gap_ns, 1), PACE_MAX_GAP_NS), count;

	if (!pace_applies(pace, now_ns)) {
		pace->gap_ns = 0;
		return wanted;
	}
	if (now_ns < pace->next_ns)
		return 0;
	count = min32(wanted, max32(PACE_BURST_NS / gap_ns, 1));
	pace->next_ns = now_ns + count * gap_ns;
	gap_ns -= count * gap_ns / PACE_RECOVERY;
	pace->gap_ns = gap_ns < PACE_FIRST_GAP_NS / 2 ? 0 : gap_ns;
	return count;
}

#endif /* TCROCE_PACE_H */
