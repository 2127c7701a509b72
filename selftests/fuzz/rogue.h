/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A BPF program that calls the kfuncs with whatever arguments a frame brings it. */
#ifndef ROGUE_H
#define ROGUE_H

#include "kfuncs.h"

#define ROGUE_ETHERTYPE	0x88b6
#define ROGUE_CALLS	4

enum rogue_act {
	ACT_BIND,
	ACT_CPU_LOCK,
	ACT_DEVICE,
	ACT_MEMBER,
	ACT_READ,
	ACT_SUM,
	ACT_CLAIM,
	ACT_STAMP,
	ACT_DELAY,
	ACT_JUDGE,
	ACT_EXPLAIN,
	ACT_QP_LOCK,
	ACT_WAKE,		/* from here on, calls need the lock */
	ACT_RECEIVE,
	ACT_RESPOND,
	ACT_CANCEL,
	ACT_CONTROL,
	ACT_REFUSE,
	ACT_ACKED,
	ACT_TAKE_RESPONSE,
	ACT_FAIL,
	ACT_PEER,		/* damages what the QPs to the peer share */
	ACT_STATUS,
	ACT_TRACE_NAK,
	ACT_RESEND,
	ACT_HOLD,
	ACT_UNHOLD,
	ACT_HOLE,
	ACT_DISCARD,
	ACT_SCRIBBLE,		/* no kfunc: damages or deletes the QP's entry in tcroce_qps */
	ROGUE_ACT_END
};

struct rogue_call {
	__u32 act;
	__u32 small;		/* mostly a value of the enum that the call takes, */
	__u32 psn;		/* a PSN near the QP's, */
	__u32 count;		/* and a small number */
};

/* The last bytes of the frame. All the calls are made under one hold of the QP's lock. */
struct rogue_orders {
	struct tcroce_packet packet;
	struct rogue_call calls[ROGUE_CALLS];
	__u32 key;
	__u32 pad;
};

struct rogue_tally {
	__aligned_u64 calls;
	__aligned_u64 breaches;	/* calls that succeeded and must not */
};

#ifndef __bpf__
#include "mutate.h"

/* Puts the program in front of tcroce's, in both directions. These exit when they fail. */
void rogue_attach(const char *object, const char *interface);
void rogue_finish(void);

/* Turns a frame from mutate_frame() into one for the program. */
void rogue_frame(struct frame *frame, struct dice *dice, const struct target *target);
#endif

#endif /* ROGUE_H */
