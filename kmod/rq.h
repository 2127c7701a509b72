/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Receive queues: a QP's own, and shared ones. */
#ifndef TCROCE_KMOD_RQ_H
#define TCROCE_KMOD_RQ_H

#include "context.h"
#include "ring.h"
#include "table.h"

struct tcroce_rq {
	struct tcroce_ring ring;
	u32 consumer;		/* under the QP's lock, or the SRQ's */
	u32 max_sge;
	spinlock_t post_lock;	/* a kernel consumer, in any context */
};

/* A receive, copied out of its ring. */
struct tcroce_receive {
	u64 wr_id;
	u32 num_sge;
	bool malformed;
	struct tcroce_sge sge[];
};

struct tcroce_srq {
	struct ib_srq ibsrq;
	spinlock_t lock;	/* the consumer, and limit; see qp.h for the order */
	struct tcroce_rq rq;
	u32 limit;
	struct tcroce_slot slot;	/* XRC only */
	struct work_struct limit_work;
	struct tcroce_area area;
};

static inline struct tcroce_srq *to_tcroce_srq(struct ib_srq *ibsrq)
{
	return ibsrq ? container_of(ibsrq, struct tcroce_srq, ibsrq) : NULL;
}

/* rq.c */
size_t tcroce_rq_plan(struct tcroce_rq *rq, u32 max_wr, u32 max_sge);
bool tcroce_rq_take(struct tcroce_rq *rq, struct tcroce_receive *receive);
int tcroce_rq_post(struct tcroce_rq *rq, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);

/* srq.c */
bool tcroce_srq_take(struct tcroce_srq *srq, struct tcroce_receive *receive);
int tcroce_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata);
int tcroce_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata);
int tcroce_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int tcroce_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int tcroce_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);

#endif /* TCROCE_KMOD_RQ_H */
