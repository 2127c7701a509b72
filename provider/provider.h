/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The provider's objects, and the verbs by the file that implements them.
 *
 * Each object begins with the one that libibverbs knows. Each ring has one lock
 * that serialises this process's end of it. Only a resize or a reset holds a
 * lock across a system call; the doorbell is rung without one.
 */
#ifndef TCROCE_PROVIDER_H
#define TCROCE_PROVIDER_H

#include <errno.h>
#include <stdlib.h>

#include "../bpf/include/reasons.h"
#include "check/check.h"
#include "release.h"
#include "ring.h"

/* @pub is the end of the struct verbs_context, whose size varies with the release. */
struct tcroce_context {
	struct ibv_context pub;
	/* See doorbell.c. */
	unsigned int forks;
	bool write_refused;
	bool strict;
	uint64_t object_counts[VERBS];	/* see check/objects.c */
	/* See explain.c. */
	struct tcroce_context *next;
	uint32_t last_told, last_heard;
};

struct tcroce_ah {
	struct ibv_ah pub;
	uint32_t number;
};

struct tcroce_cq {
	union verbs_cq verbs;
	struct ring ring;
	struct lock poll_lock;
	struct lock arm_lock;	/* apart, since a CQ may be armed in the middle of a poll */
	pthread_spinlock_t list_lock;	/* the doorbell list; only a resize waits for it */
	/* Between ibv_start_poll() and ibv_end_poll(). */
	const struct tcroce_cqe *current;
	uint32_t next;
	bool watched;		/* polling has more to do; see poll.c */
	bool checked;
	bool was_empty;		/* at its last poll, if it is checked */
};

struct recv_queue {
	struct ring ring;
	struct lock lock;
	uint32_t max_sge;
};

struct send_queue {
	struct ring ring;
	struct lock lock;
	uint32_t max_sge;
	uint32_t max_inline;
	uint32_t opcodes;	/* a bit for each that the transport has */
	/* While a list is being built. */
	uint32_t next;
	struct tcroce_send_wqe *current;
	int err;
};

struct tcroce_srq {
	struct verbs_srq verbs;
	struct recv_queue rq;
};

struct tcroce_qp {
	struct verbs_qp verbs;
	bool checked;
	struct send_queue sq;
	struct recv_queue rq;
};

static inline struct tcroce_context *to_context(struct ibv_context *ctx)
{
	return (struct tcroce_context *)ctx;
}

/* These take the plain object or the extended one. */
static inline struct tcroce_cq *to_cq(void *cq)
{
	return cq;
}

static inline struct tcroce_qp *to_qp(void *qp)
{
	return qp;
}

/* How a verb that makes an object fails: frees it, if there is one, and sets errno. */
static inline void *discard(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

/* ah.c */
struct ibv_ah *tcroce_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int tcroce_destroy_ah(struct ibv_ah *ah);

/* cq.c */
struct ibv_cq *tcroce_create_cq(struct ibv_context *ctx, int cqe, struct ibv_comp_channel *channel,
				int vector);
struct ibv_cq_ex *tcroce_create_cq_ex(struct ibv_context *ctx, struct ibv_cq_init_attr_ex *attr);
int tcroce_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr);
int tcroce_resize_cq(struct ibv_cq *cq, int cqe);
int tcroce_destroy_cq(struct ibv_cq *cq);
int tcroce_req_notify_cq(struct ibv_cq *cq, int solicited_only);

/* device.c */
int tcroce_query_device_ex(struct ibv_context *ctx, const struct ibv_query_device_ex_input *in,
			   struct ibv_device_attr_ex *attr, size_t size);
int tcroce_query_port(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr);
int tcroce_query_port_speed(struct ibv_context *ctx, uint32_t port, uint64_t *speed);
int tcroce_query_rt_values(struct ibv_context *ctx, struct ibv_values_ex *values);
void tcroce_free_context(struct ibv_context *ctx);

/* dm.c */
struct ibv_dm *tcroce_alloc_dm(struct ibv_context *ctx, struct ibv_alloc_dm_attr *attr);
int tcroce_free_dm(struct ibv_dm *dm);
struct ibv_dm *tcroce_import_dm(struct ibv_context *ctx, uint32_t handle);
void tcroce_unimport_dm(struct ibv_dm *dm);

/* domain.c */
struct ibv_pd *tcroce_alloc_pd(struct ibv_context *ctx);
struct ibv_pd *tcroce_alloc_parent_domain(struct ibv_context *ctx,
					  struct ibv_parent_domain_init_attr *attr);
int tcroce_dealloc_pd(struct ibv_pd *pd);
struct ibv_pd *tcroce_import_pd(struct ibv_context *ctx, uint32_t handle);
void tcroce_unimport_pd(struct ibv_pd *pd);
struct ibv_td *tcroce_alloc_td(struct ibv_context *ctx, struct ibv_td_init_attr *attr);
int tcroce_dealloc_td(struct ibv_td *td);
struct ibv_xrcd *tcroce_open_xrcd(struct ibv_context *ctx, struct ibv_xrcd_init_attr *attr);
int tcroce_close_xrcd(struct ibv_xrcd *xrcd);
bool domain_needs_locks(const struct ibv_pd *pd);

/* doorbell.c */
void doorbell_init(struct tcroce_context *ctx, bool imported);
int doorbell_ring(struct ibv_qp *qp);
int doorbell_for_sends(struct tcroce_qp *qp);

/* explain.c */
#define WHY(name, ...) \
	(&(struct tcroce_why){ .reason = WHY_CHECKED(name, __VA_ARGS__), .value = { __VA_ARGS__ } })

/* The last arguments of refuse_post(), which a fast path can pass in registers. */
#define POST_WHY(name, ...)	POST_WHY_PADDED(WHY_CHECKED(name, __VA_ARGS__), __VA_ARGS__, 0, 0)
#define POST_WHY_PADDED(reason, a, b, c, ...)	reason, a, b, c

extern bool explaining;

void explain_open(struct tcroce_context *ctx);
void explain_close(struct tcroce_context *ctx);
void explain_hear(struct ibv_context *ctx);
void explain_hear_any(void);
void explain_record(struct ibv_context *ctx, struct tcroce_why *why);
void explain_poll(struct ibv_context *ctx, bool failed);
void tell(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why);
__attribute__((cold)) int refuse_post(struct ibv_context *ctx, uint32_t qpn, int err,
				      enum tcroce_reason reason, uint64_t a, uint64_t b, uint64_t c);

/* guess.c */
void guess(struct ibv_context *ctx, uint32_t qpn, enum tcroce_verb verb, int err);
void guess_path(struct ibv_context *ctx, uint32_t qpn, enum tcroce_verb verb, int err,
		const struct ibv_ah_attr *path);
void guess_modify(struct ibv_qp *qp, int err, const struct ibv_qp_attr *attr, int mask);
void guess_access(struct ibv_context *ctx, enum tcroce_verb verb, int err, int access);
void guess_range(struct ibv_context *ctx, enum tcroce_verb verb, int err, enum tcroce_field field,
		 uint32_t value, uint32_t least, uint32_t most);

/* mr.c */
struct ibv_mr *tcroce_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access);
struct ibv_mr *tcroce_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				    uint64_t iova, int fd, int access);
struct ibv_mr *tcroce_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned int access);
struct ibv_mr *tcroce_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr_attr *attr);
int tcroce_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		    int access);
int tcroce_dereg_mr(struct verbs_mr *mr);
struct ibv_mr *tcroce_import_mr(struct ibv_pd *pd, uint32_t handle);
void tcroce_unimport_mr(struct ibv_mr *mr);
struct ibv_mw *tcroce_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int tcroce_dealloc_mw(struct ibv_mw *mw);

/* ops.c */
extern const struct verbs_ops tcroce_ops;

/* poll.c */
int tcroce_poll_cq(struct ibv_cq *cq, int max, struct ibv_wc *wc);
int tcroce_start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr);
void poll_forget_qp(struct ibv_cq *cq, uint32_t qpn);
void poll_init_extended(struct ibv_cq_ex *cq);

/* qp.c */
struct ibv_qp *tcroce_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *tcroce_create_qp_ex(struct ibv_context *ctx, struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *tcroce_open_qp(struct ibv_context *ctx, struct ibv_qp_open_attr *attr);
int tcroce_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
int tcroce_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init);
int tcroce_destroy_qp(struct ibv_qp *qp);
bool qp_has_failed(struct ibv_qp *qp);

/* recv.c */
int tcroce_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int tcroce_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);

/* send.c */
int tcroce_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int tcroce_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind);

/* srq.c */
struct ibv_srq *tcroce_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
struct ibv_srq *tcroce_create_srq_ex(struct ibv_context *ctx, struct ibv_srq_init_attr_ex *attr);
int tcroce_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
int tcroce_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr);
int tcroce_get_srq_num(struct ibv_srq *srq, uint32_t *number);
int tcroce_destroy_srq(struct ibv_srq *srq);

/* wr.c */
void wr_init_extended(struct ibv_qp_ex *qp);

#endif /* TCROCE_PROVIDER_H */
