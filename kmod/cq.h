/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Completion queues. */
#ifndef TCROCE_KMOD_CQ_H
#define TCROCE_KMOD_CQ_H

#include "context.h"
#include "ring.h"

/* A user's ring holds struct tcroce_cqe, and a kernel consumer's struct ib_wc. */
struct tcroce_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* the producer; see qp.h for the order */
	struct tcroce_ring ring;
	u32 producer;
	bool user;
	bool timestamps;
	bool ignores_overflow;
	bool overflowed;
	int cpu;		/* the completion vector */
	spinlock_t poll_lock;	/* a kernel consumer, in any context */
	struct work_struct notify_work;
	struct work_struct overflow_work;
	struct tcroce_area area;
};

static inline struct tcroce_cq *to_tcroce_cq(struct ib_cq *ibcq)
{
	return ibcq ? container_of(ibcq, struct tcroce_cq, ibcq) : NULL;
}

bool tcroce_cq_has_entries(struct tcroce_cq *cq);
void tcroce_cq_settle(struct tcroce_cq *cq);
int tcroce_cq_post(struct tcroce_cq *cq, const struct ib_wc *wc, bool solicited);

int tcroce_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs);
int tcroce_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int tcroce_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata);
int tcroce_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc);
int tcroce_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

#endif /* TCROCE_KMOD_CQ_H */
