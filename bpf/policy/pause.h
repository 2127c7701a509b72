/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The doorbell's pause.
 *
 * Sending at once is right for a process that waits for the result. But one that streams messages
 * would pay a system call, a frame and an ACK for each. So once the posts to a CQ's QPs look like
 * a stream, the doorbell only pauses the sender. What is posted meanwhile needs no doorbell, and all
 * leaves together. The pause starts at twice what sending one packet was seen to take, so it suits
 * any CPU. It then shrinks for as long as it gathers no fewer messages.
 *
 * The module calls these functions, because a doorbell cannot wait for a program to run.
 */
#ifndef TCROCE_PAUSE_H
#define TCROCE_PAUSE_H

#include "base.h"

#define PAUSE_STREAK		16	/* doorbells in a row that make a stream */
#define PAUSE_MAX_MESSAGE	65536	/* bytes; a longer one gains nothing */
#define PAUSE_MAX_NS		500000

/* In messages. A pause that gathers a batch is followed by another, whatever comes between. */
#define PAUSE_BATCH		4
#define PAUSE_AMPLE		64

struct tcroce_pause {
	__u32 ns;
	__u32 longest_ns;
	__u32 posted;		/* messages, by the pause that pause_ended() has yet to hear of */
	__u32 completions;	/* the CQ's producer index at the last doorbell */
	__u8 gathered;		/* messages, by the last pauses */
	__u8 streak;		/* doorbells in a row that looked like a stream */
};

/* Should a doorbell be looked at, and pause_count() told of it? */
static inline bool pause_in_doubt(const struct tcroce_pause *pause)
{
	return pause->gathered < PAUSE_BATCH;
}

/* A doorbell is part of a @stream or is not. If the peer has @spoken, this is a conversation. */
static inline void pause_count(struct tcroce_pause *pause, bool stream, bool spoken)
{
	if (spoken && pause->gathered <= 1)
		pause->streak = 0;
	pause->streak = stream ? min32(pause->streak + 1, 4 * PAUSE_STREAK) : pause->streak / 2;
}

/* The doorbell that completed the streak took @took_ns to send @packets. */
static inline void pause_measured(struct tcroce_pause *pause, __u64 took_ns, __u32 packets)
{
	pause->longest_ns = min32(2 * (__u32)min64(took_ns, 1000000000) / max32(packets, 1),
				  PAUSE_MAX_NS);
	pause->ns = pause->longest_ns;
}

/* At the first doorbell after a pause, by when its QPs have counted their messages. */
static inline void pause_ended(struct tcroce_pause *pause)
{
	__u32 gathered = min32(pause->posted, PAUSE_AMPLE);

	pause->posted = 0;
	if (gathered < pause->gathered)
		pause->ns = min32(2 * pause->ns, pause->longest_ns);
	else if (gathered >= PAUSE_BATCH)
		pause->ns -= pause->ns / 16;
	/* One pause may have been too short, so it takes more than that to end a stream. */
	pause->gathered = max32(gathered, pause->gathered / PAUSE_BATCH);
	if (pause->gathered <= 1)
		pause->streak = 0;
}

#endif /* TCROCE_PAUSE_H */
