/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From the congestion window to what the module may send, and how often it asks for an ACK. */
#ifndef TCROCE_GRANT_H
#define TCROCE_GRANT_H

#include "congestion.h"

#define GRANT_FIXED_WINDOW	256	/* with congestion control off */
#define GRANT_FIXED_INTERVAL	64

/* Enough for a train, but each ACK lets a burst go, and a long one is a queue of our own making. */
#define GRANT_BURST		16

/* @arrived of the outstanding packets wait in a hold, and so have left the network. */
static inline struct tcroce_grant grant_for(const struct tcroce_congestion *cc, bool fixed,
					    __u32 arrived)
{
	__u32 window = fixed ? GRANT_FIXED_WINDOW : cc->window ?: CC_FIRST_WINDOW;
	__u32 burst = min32(window / 4, GRANT_BURST);

	return (struct tcroce_grant){
		.window = min32(window + arrived, TCROCE_MAX_WINDOW),
		.least_data = burst,
		.least_read = window / 2,
		.ack_interval = fixed ? GRANT_FIXED_INTERVAL : max32(burst, 1),
	};
}

/* Nothing during a pause; and after an RNR NAK one packet, as more may meet the same. */
static inline struct tcroce_grant grant_held_back(const struct tcroce_retry *retry)
{
	return (struct tcroce_grant){ .window = !retry->paused_ns, .ack_interval = 1 };
}

#endif /* TCROCE_GRANT_H */
