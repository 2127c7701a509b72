/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The application under attack: live QPs, and memory that shows whether they kept to its MRs. */
#ifndef VICTIM_H
#define VICTIM_H

#include <infiniband/verbs.h>

#include "mutate.h"

#define VICTIM_QPS	5
#define VICTIM_PEER_QPN	0x4200	/* plus the QP's index */

/* What fills the memory that no peer may read. */
#define GUARD_BYTE	0xa5

struct victim_qp {
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	struct target target;
	uint32_t lkey;
};

struct victim {
	struct victim_qp qps[VICTIM_QPS];
	unsigned long successes;
	unsigned long errors;
	unsigned long restarts;
};

/* These exit with a message when a verb fails that must not. */
void victim_open(struct victim *victim, const char *device, const int gid_index[2]);
void victim_close(struct victim *victim);

/* Restarts the QP if it has failed, gives it work, and brings its target up to date. */
void victim_tend(struct victim *victim, int index, struct dice *dice);
void victim_replace(struct victim *victim, int index, struct dice *dice);

/* Exits if a byte has changed outside the writable MR. Returns how many are set inside it. */
size_t victim_check_memory(void);

#endif /* VICTIM_H */
