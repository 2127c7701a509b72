/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finding out whether the NIC may cut a QP's IPv4 trains.
 *
 * The ICRC covers the IPv4 ID. It is made for IDs that count up, but a NIC may repeat
 * the first, and only the peer can see which. So a QP that has sent enough to care sends
 * a trial: a train of packets that mean nothing. The peer answers if the last has the
 * right ICRC. GRO hides the IDs of what it merges, so the train is one longer than the
 * 64 packets that it merges at most.
 *
 * Some NICs take no train that long. They get a few trains of two packets, each train shorter
 * than the last. GRO ends a merged frame at a shorter packet, so the second packet of a train
 * then begins a frame and shows its own ID. The peer answers if that has the right ICRC.
 *
 * A path can change, so trials go on, and sooner when packets have to be sent again.
 */
#ifndef TCROCE_TRIAL_H
#define TCROCE_TRIAL_H

#include "base.h"
#include "maps.h"

/* In the PSN field. */
#define TRIAL_LAST		64
#define TRIAL_SECOND		65	/* of a pair */
#define TRIAL_WIDE		66	/* see widen.h */
#define TRIAL_WIDE_ANSWER	67
#define TRIAL_ANSWER		0xffffff

#define TRIAL_PAIRS		4

/* In packets sent. */
#define TRIAL_FIRST_WAIT	256
#define TRIAL_PASSED_WAIT	16384
#define TRIAL_RESENT_WEIGHT	64

#define TRIAL_PATIENCE		2	/* one may simply be lost */
#define TRIAL_MAX_UNANSWERED	7

static inline __u32 trial_clock(const struct tcroce_counters *counters)
{
	return counters->tx_packets + TRIAL_RESENT_WEIGHT * counters->retransmissions;
}

static inline __u32 trial_wait(__u32 unanswered)
{
	return TRIAL_FIRST_WAIT << 2 * min32(unanswered, TRIAL_MAX_UNANSWERED);
}

static inline bool trial_due(const struct tcroce_trial *trial, __u32 clock)
{
	__u32 wait = trial_wait(trial->unanswered);

	if (trial->passed && !trial->unanswered)
		wait = TRIAL_PASSED_WAIT;
	return clock - trial->last >= wait;
}

/* One is due, and has been @sent unless the interface has no need of it. */
static inline void trial_begun(struct tcroce_trial *trial, __u32 clock, bool sent)
{
	trial->last = clock;
	if (!sent || trial->unanswered >= TRIAL_PATIENCE)
		trial->passed = false;
	trial->unanswered = min32(trial->unanswered + 1, TRIAL_MAX_UNANSWERED);
}

static inline void trial_answered(struct tcroce_trial *trial)
{
	trial->passed = true;
	trial->unanswered = 0;
}

/* Wide trials are spaced in the same way, by the packets that the QP has @sent. */
static inline bool full_trial_due(const struct tcroce_full *full, __u32 sent)
{
	return !full->room && sent - full->last >= trial_wait(full->unanswered);
}

static inline void full_trial_begun(struct tcroce_full *full, __u32 sent)
{
	full->last = sent;
	full->unanswered = min32(full->unanswered + 1, TRIAL_MAX_UNANSWERED);
	full->awaited = true;
}

static inline void full_stop(struct tcroce_full *full)
{
	full->room = 0;
	full->awaited = false;
}

/*
 * A wide packet that arrives early costs a retransmission, where a standard one is simply held. So a
 * QP that has just held a packet answers no wide trial until it has received this many more.
 */
#define FULL_IN_ORDER_WAIT	128

/* Returns the count of packets @received at which that wait ends. */
static inline __u16 full_disorder(__u16 received)
{
	return received + FULL_IN_ORDER_WAIT;
}

static inline bool full_in_order(__u16 wait_ends, __u16 received)
{
	return (__u16)(wait_ends - received - 1) >= FULL_IN_ORDER_WAIT;
}

/* The peer has received a wide trial of @len bytes; or with 0, wants no full frames. */
static inline void full_answered(struct tcroce_full *full, __u32 len)
{
	if (len && !full->awaited)
		return;
	full_stop(full);
	full->room = len;
	if (len)
		full->unanswered = 0;
}

#endif /* TCROCE_TRIAL_H */
