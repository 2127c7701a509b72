/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When an ACK may wait, so that it saves a frame.
 *
 * In a conversation, each message is soon followed by one of ours, and the ACK can go with that.
 * Each ACK that waits in vain makes it take a longer conversation before we try again.
 */
#ifndef TCROCE_DELAY_H
#define TCROCE_DELAY_H

#include "base.h"
#include "kfuncs.h"

#define DELAY_NS		500000
#define DELAY_TURNS		7	/* that make a conversation */
#define DELAY_MAX_WASTED	5
#define DELAY_BULK_BYTES	2048

/* An ACK is due, and our own requests have come as far as @next_psn. Is this a conversation? */
static inline bool delay_in_conversation(struct tcroce_delay *delay, __u32 next_psn)
{
	delay->turns = next_psn == delay->request_psn ? 0 : min32(delay->turns + 1, 0xff);
	delay->request_psn = next_psn;
	return delay->turns >= DELAY_TURNS << min32(delay->wasted, DELAY_MAX_WASTED);
}

/*
 * How to send the ACK for an in-order frame of @bytes. @status has the QP_ bits, or is 0 outside a
 * conversation. Joining a train saves nothing if the kernel cuts that up again. A long frame seldom
 * comes alone, and one ACK will do for all that the softirq takes together.
 */
static inline enum tcroce_control_mode delay_mode(__u32 status, __u32 bytes)
{
	if (status & QP_TRAINS_STAY_WHOLE)
		return CONTROL_DELAYED;
	return bytes >= DELAY_BULK_BYTES ? CONTROL_AFTER_ROUND : CONTROL_IN_ORDER;
}

static inline __u64 delay_due_ns(const struct tcroce_delay *delay)
{
	return delay->waiting ? delay->due_ns : TCROCE_NEVER;
}

static inline void delay_was_in_vain(struct tcroce_delay *delay)
{
	delay->turns = 0;
	delay->wasted = min32(delay->wasted + 1, DELAY_MAX_WASTED);
}

#endif /* TCROCE_DELAY_H */
