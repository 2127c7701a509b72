/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The delayed ACK, which the benchmark's row "latency" needs.
 *
 * In a conversation, each message is soon followed by one of ours, and the ACK
 * can save a frame by going with that. Each ACK that waits in vain makes it take
 * a longer conversation before we try again.
 */
#ifndef TCROCE_DELAY_H
#define TCROCE_DELAY_H

#include "base.h"
#include "maps.h"

#define DELAY_NS		500000
#define DELAY_TURNS		7	/* that make a conversation */
#define DELAY_MAX_WARINESS	5
#define DELAY_BULK_BYTES	2048	/* the row "nic-4k-uso" needs this */

/* An ACK is due, and our own requests have come as far as @next_psn. */
static inline bool delay_pays(struct tcroce_delay *delay, __u32 next_psn)
{
	delay->turns = next_psn == delay->request_psn ? 0 : min32(delay->turns + 1, 0xff);
	delay->request_psn = next_psn;
	return delay->turns >= DELAY_TURNS << min32(delay->wariness, DELAY_MAX_WARINESS);
}

/* A frame of @bytes seldom comes alone, and one ACK will do for all of a NAPI round. */
static inline bool delay_for_round(__u32 bytes)
{
	return bytes >= DELAY_BULK_BYTES;
}

static inline __u64 delay_due_ns(const struct tcroce_delay *delay)
{
	return delay->waiting ? delay->due_ns : TCROCE_NEVER;
}

static inline void delay_was_in_vain(struct tcroce_delay *delay)
{
	delay->turns = 0;
	delay->wariness = min32(delay->wariness + 1, DELAY_MAX_WARINESS);
}

#endif /* TCROCE_DELAY_H */
