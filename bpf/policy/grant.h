/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From the congestion window to what the module may send, and how often it asks for an ACK. */
#ifndef TCROCE_GRANT_H
#define TCROCE_GRANT_H

#include "base.h"
#include "maps.h"

#define GRANT_FIXED_WINDOW	256	/* with congestion control off */
#define GRANT_FIXED_INTERVAL	64

/* Enough for a train, but each ACK lets a burst go, and a long one is a queue of our own making. */
#define GRANT_BURST		16

static inline struct tcroce_grant grant_for(__u32 window)
{
	__u32 burst = min32(window / 8, GRANT_BURST);

	return (struct tcroce_grant){
		.window = window,
		.least_data = burst,
		.least_read = window / 2,
		.ack_interval = max32(burst, 1),
	};
}

/* Packets that wait in a hold have left the network, and so make room. */
static inline struct tcroce_grant grant_widened(struct tcroce_grant grant, __u32 packets)
{
	grant.window = min32(grant.window + packets, TCROCE_MAX_WINDOW);
	return grant;
}

static inline struct tcroce_grant grant_fixed(void)
{
	struct tcroce_grant grant = grant_for(GRANT_FIXED_WINDOW);

	grant.ack_interval = GRANT_FIXED_INTERVAL;
	return grant;
}

/* Nothing during a pause; and after an RNR NAK one packet, as more may meet the same. */
static inline struct tcroce_grant grant_held_back(const struct tcroce_retry *retry)
{
	return (struct tcroce_grant){ .window = !retry->paused_ns, .ack_interval = 1 };
}

/* A short message leaves as one train, and draws one ACK. */
static inline struct tcroce_grant grant_whole(__u32 packets)
{
	return (struct tcroce_grant){ .window = packets, .ack_interval = packets };
}

/* How many of @wanted packets @grant allows beside those @in_flight. A READ asks for them @whole. */
static inline __u32 grant_allows(struct tcroce_grant grant, __u32 in_flight, __u32 wanted, bool whole)
{
	__u32 window = min32(grant.window, TCROCE_MAX_WINDOW);
	__u32 room = window - min32(window, in_flight);

	if (room >= wanted)
		return wanted;
	return !in_flight || room >= (whole ? grant.least_read : grant.least_data) ? room : 0;
}

/*
 * A QP finds no room, and its last @unasked packets had no AckReq. It would wait for an ACK that
 * never comes, so it may send one more packet to ask for that.
 */
static inline bool grant_allows_asking(struct tcroce_grant grant, __u32 in_flight, __u32 unasked)
{
	return unasked && grant.window && in_flight < TCROCE_MAX_WINDOW;
}

#endif /* TCROCE_GRANT_H */
