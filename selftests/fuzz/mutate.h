/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packets that are nearly right: each field is what the QP expects, until the dice say not. */
#ifndef MUTATE_H
#define MUTATE_H

#include "frame.h"

/* The source of every choice: libFuzzer's input, or seeded noise. Zeros follow its end. */
struct dice {
	const uint8_t *next;
	size_t left;
};

uint64_t roll(struct dice *dice, int bytes);

/* True about once in @n times, and never for zeros. */
bool rarely(struct dice *dice, unsigned int n);

struct region {
	uint64_t va;
	uint32_t length;
	uint32_t rkey;
};

/* What a peer would know of a QP. Making packets moves it on. */
struct target {
	bool ipv6;
	uint8_t transport;	/* the opcode's top three bits */
	uint32_t token;		/* that an offer or a proof must carry */
	bool introduce;		/* the next packet is one of those */
	uint32_t qpn;
	uint32_t mtu;
	uint32_t qkey;
	uint32_t srqn;
	uint32_t epsn;
	uint32_t unacked_psn;	/* of the QP's own oldest request, */
	uint32_t awaited;	/* and how many bytes that would read */
	struct region regions[3];	/* only the first grants everything */
	uint8_t next_row;	/* the Middle opcode of the open message, or 0 */
	uint32_t write_left;
	bool wide;		/* data packets are, for now */
	bool no_trains;		/* each frame has one packet */
	uint32_t skews[2];	/* of the next request, and of the next response */
};

/* @right, or now and then a value near it, at an edge or at random. */
uint64_t mutate(struct dice *dice, uint64_t right);

/* One packet or a train, with every ICRC right. No payload byte has its top bit set. */
void mutate_frame(struct frame *frame, struct dice *dice, struct target *target);

#endif /* MUTATE_H */
