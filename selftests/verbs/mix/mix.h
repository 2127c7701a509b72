/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A seeded random mix of RC operations, in both directions, checked byte for byte.
 *
 * Two nodes work in rounds. From the seed, each derives the plan of every lane
 * (one direction of one QP) and plays it on a shadow copy of the memory. So a
 * node knows what its own memory must hold without seeing the other's, and the
 * two may be threads or separate hosts. Only barriers cross between them.
 */
#ifndef MIX_H
#define MIX_H

#include <pthread.h>
#include <stdatomic.h>

#include "../lib/side.h"

#define QPS		8
#define LANE_OPS	16
#define MAX_PIECES	4
#define MAX_LENGTH	(64 * KIB)
#define MAX_INLINE	512
#define MAX_GAP		16	/* before each piece; what lies there must not change */

#define TARGET_SIZE	(MAX_LENGTH + 4 * KIB)
#define ARENA_SIZE	(3 * MAX_LENGTH)

/* What the client decides for both nodes. The layout is the same for every word size. */
struct config {
	uint64_t seed;
	uint32_t rounds;	/* 0 for no limit */
	uint32_t seconds;	/* likewise */
	uint32_t opcodes;	/* a bit for each */
	uint32_t psn;
	uint32_t timeout;
	uint32_t one_way;
};

/* Scattered bytes of an arena. */
struct scatter {
	int count;
	uint32_t offset[MAX_PIECES];
	uint32_t length[MAX_PIECES];
};

struct op {
	enum ibv_wr_opcode opcode;
	unsigned int flags;
	uint32_t length;
	uint32_t target;	/* offset of the remote memory */
	uint32_t imm;
	uint64_t compare_add, swap;
	struct scatter local, receive;
	bool ends_list;
};

/* The memory that a lane uses. A node has the first of one lane, and the rest of its opposite. */
struct memory {
	uint8_t local[ARENA_SIZE];
	uint8_t receive[ARENA_SIZE];
	uint8_t target[TARGET_SIZE];
};

struct plan {
	struct op ops[LANE_OPS];
	int count;
	uint32_t local_used, receive_used;
	bool extended;		/* post with ibv_wr_*() */
	bool late_receives;	/* provoke RNR NAKs */
	bool invalidates;	/* the responder must have a window bound */
	const struct memory *initial;	/* what the memory holds at the start */
	struct memory shadow;	/* and at the end */
};

/* Two sets of memory, used by turns. The idle one is what gets discarded under ODP. */
struct bank {
	struct memory lanes[QPS];
	uint8_t to_whole_pages[64 * KIB - QPS * sizeof(struct memory) % (64 * KIB)];
};

struct node {
	int index;		/* 0 for the client */
	int socket;
	struct endpoint endpoint;
	struct config config;
	bool odp;
	bool plain;
	atomic_bool *stop;
	/* Results. */
	uint32_t rounds;
	uint64_t ops, bytes, discards;
};

/* churn.c */
struct churn {
	pthread_t thread;
	pthread_mutex_t lock;
	struct bank *idle;	/* NULL ends the thread */
	uint64_t discards;
};

void churn_start(struct churn *churn, struct bank *idle);
void churn_switch(struct churn *churn, struct bank *idle);
void churn_stop(struct churn *churn);

/* link.c */
int link_listen(const char *port);
int link_connect(const char *host, const char *port);
void link_exchange(int socket, const void *ours, void *theirs, size_t size);

/* node.c */
void *node_run(void *node);

/* plan.c */
void plan_make(struct plan *plan, const struct config *config, uint32_t round, int sender, int qp,
	       uint32_t mtu);

#endif /* MIX_H */
