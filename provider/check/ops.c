// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The verbs of a strict context. Each may fail on purpose or for a limit, and else calls the plain one. */
#include "private.h"

/* Follow with call_end(). Returns the errno with which the call is to fail, or 0. */
static int call_begin(enum tcroce_verb verb)
{
	pthread_rwlock_rdlock(&calls_lock);
	return fail_call(verb);
}

static int call_end(int err)
{
	pthread_rwlock_unlock(&calls_lock);
	return err;
}

/* Counts an object that is about to be made. */
static int reserve(struct ibv_context *ctx, enum tcroce_verb kind)
{
	int err;

	check_lock();
	err = limits_of_count(ctx, kind, *object_count(ctx, kind) + 1);
	*object_count(ctx, kind) += !err;
	check_unlock();
	return err;
}

/* Returns NULL if @made is, and then gives the reservation back. */
static struct object *adopt(struct ibv_context *ctx, enum tcroce_verb kind, void *made)
{
	*object_count(ctx, kind) -= !made;
	return made ? object_add(ctx, kind, made) : NULL;
}

/* @allowed gives an errno or 0. @describe fills in "object", for "made", under the lock. */
#define MAKES(type, name, verb, kind, parameters, arguments, context, allowed, describe)	\
	static struct type *checked_##name parameters						\
	{											\
		int err = call_begin(VERB_##verb) ?: (allowed) ?: reserve(context, VERB_##kind);	\
		struct type *made = NULL;							\
		struct object *object;								\
												\
		if (!err) {									\
			made = tcroce_ops.name arguments;					\
			err = errno;								\
			check_lock();								\
			object = adopt(context, VERB_##kind, made);				\
			if (object) {								\
				describe;							\
				object_link(object);						\
			}									\
			check_unlock();								\
		}										\
		errno = call_end(err);								\
		return made;									\
	}

#define DOES(name, parameters, arguments, allowed)						\
	static int checked_##name parameters							\
	{											\
		return call_end(call_begin(VERB_##name) ?: (allowed) ?: tcroce_ops.name arguments);	\
	}

/* Before it is destroyed, because another object may get its address the moment after. */
static struct object *withdraw(void *pub)
{
	struct object *object;

	check_lock();
	object = object_find(pub);
	if (object)
		object_unlink(object);
	check_unlock();
	return object;
}

/* Returns @err, which is what destroying it gave. */
static int settle(struct object *object, int err)
{
	check_lock();
	if (object && err)
		object_link(object);
	else if (object)
		object_free(object);
	check_unlock();
	return err;
}

#define DESTROYS(name, type)									\
	static int checked_##name(struct type *pub)						\
	{											\
		int err = call_begin(VERB_##name);						\
		struct object *object = withdraw(pub);						\
												\
		return call_end(settle(object, err ?: tcroce_ops.name(pub)));			\
	}

/* Memory */

static void describe_mr(struct object *object, void *start, uint64_t length, uint64_t iova, int access)
{
	object->number = ((struct ibv_mr *)object->pub)->lkey;
	object->mr.memory = true;
	object->mr.start = (uintptr_t)start;
	object->mr.iova = access & IBV_ACCESS_ZERO_BASED ? 0 : iova;
	object->mr.length = length;
}

static void describe_mr_ex(struct object *object, const struct verbs_mr_attr *attr)
{
	if (attr->valid & VERBS_MR_ADDR)
		describe_mr(object, attr->addr, attr->length,
			    attr->valid & VERBS_MR_IOVA ? attr->iova : (uintptr_t)attr->addr, attr->access);
}

static int limits_of_dmabuf(struct ibv_context *ctx, uint64_t length, int access)
{
	return limits_need(ctx, VERB_reg_dmabuf_mr, FEATURE_dmabuf) ?: limits_of_mr(ctx, length, access);
}

MAKES(ibv_mr, reg_mr, reg_mr, reg_mr,
	(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access),
	(pd, addr, length, iova, access), pd->context, limits_of_mr(pd->context, length, access),
	describe_mr(object, addr, length, iova, access))
MAKES(ibv_mr, reg_mr_ex, reg_mr, reg_mr, (struct ibv_pd *pd, struct verbs_mr_attr *attr), (pd, attr),
	pd->context, attr->valid & VERBS_MR_FD ? limits_of_dmabuf(pd->context, attr->length, attr->access) :
					       limits_of_mr(pd->context, attr->length, attr->access),
	describe_mr_ex(object, attr))
MAKES(ibv_mr, reg_dmabuf_mr, reg_dmabuf_mr, reg_mr,
	(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access),
	(pd, offset, length, iova, fd, access), pd->context, limits_of_dmabuf(pd->context, length, access),
	(void)0)
MAKES(ibv_mr, reg_dm_mr, reg_dm_mr, reg_mr,
	(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length, unsigned int access),
	(pd, dm, offset, length, access), pd->context, 0, (void)0)
MAKES(ibv_mw, alloc_mw, alloc_mw, alloc_mw, (struct ibv_pd *pd, enum ibv_mw_type type), (pd, type),
	pd->context, limits_need(pd->context, VERB_alloc_mw, FEATURE_windows), (void)0)
MAKES(ibv_dm, alloc_dm, alloc_dm, alloc_dm, (struct ibv_context *ctx, struct ibv_alloc_dm_attr *attr),
	(ctx, attr), ctx, 0, (void)0)
DOES(advise_mr, (struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		 struct ibv_sge *sge, uint32_t count), (pd, advice, flags, sge, count),
	limits_need(pd->context, VERB_advise_mr, FEATURE_odp))
DOES(bind_mw, (struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind), (qp, mw, bind), 0)
DESTROYS(dealloc_mw, ibv_mw)
DESTROYS(free_dm, ibv_dm)

/* What the module has recorded about an MR is heard while its backtraces are still known. */
static int checked_dereg_mr(struct verbs_mr *mr)
{
	int err = call_begin(VERB_dereg_mr);
	struct object *object;

	explain_hear(mr->pub.context);
	object = withdraw(mr);
	return call_end(settle(object, err ?: tcroce_ops.dereg_mr(mr)));
}

static int checked_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr,
			    size_t length, int access)
{
	bool moves = flags & IBV_REREG_MR_CHANGE_TRANSLATION;
	int err = call_begin(VERB_rereg_mr) ?: limits_of_mr(mr->pub.context, moves ? length : 0, access);
	struct object *object = withdraw(mr);

	err = err ?: tcroce_ops.rereg_mr(mr, flags, pd, addr, length, access);
	check_lock();
	if (object && !err && moves) {
		describe_mr(object, addr, length, (uintptr_t)addr, access);
		object->created = stack_here();
	}
	if (object) {
		object->number = object->number ? mr->pub.lkey : 0;
		object_link(object);
	}
	check_unlock();
	return call_end(err);
}

/* Domains and address handles */

MAKES(ibv_pd, alloc_pd, alloc_pd, alloc_pd, (struct ibv_context *ctx), (ctx), ctx, 0, (void)0)
MAKES(ibv_pd, alloc_parent_domain, alloc_parent_domain, alloc_parent_domain,
	(struct ibv_context *ctx, struct ibv_parent_domain_init_attr *attr), (ctx, attr), ctx, 0, (void)0)
MAKES(ibv_td, alloc_td, alloc_td, alloc_td, (struct ibv_context *ctx, struct ibv_td_init_attr *attr),
	(ctx, attr), ctx, 0, (void)0)
MAKES(ibv_xrcd, open_xrcd, open_xrcd, open_xrcd,
	(struct ibv_context *ctx, struct ibv_xrcd_init_attr *attr), (ctx, attr), ctx,
	limits_need(ctx, VERB_open_xrcd, FEATURE_xrc), (void)0)
MAKES(ibv_ah, create_ah, create_ah, create_ah, (struct ibv_pd *pd, struct ibv_ah_attr *attr),
	(pd, attr), pd->context, 0, (void)0)
DESTROYS(dealloc_pd, ibv_pd)
DESTROYS(dealloc_td, ibv_td)
DESTROYS(close_xrcd, ibv_xrcd)
DESTROYS(destroy_ah, ibv_ah)

/* CQs */

static int checked_start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	return fail_call(VERB_poll_cq) ?: tcroce_start_poll(cq, attr);
}

static void describe_cq(struct tcroce_cq *cq)
{
	cq->checked = true;
	cq->watched = true;
	cq->verbs.ex.start_poll = checked_start_poll;
}

MAKES(ibv_cq, create_cq, create_cq, create_cq,
	(struct ibv_context *ctx, int cqe, struct ibv_comp_channel *channel, int vector),
	(ctx, cqe, channel, vector), ctx, limits_of_cq(ctx, cqe), describe_cq(to_cq(made)))
MAKES(ibv_cq_ex, create_cq_ex, create_cq, create_cq,
	(struct ibv_context *ctx, struct ibv_cq_init_attr_ex *attr), (ctx, attr), ctx,
	limits_of_cq(ctx, attr->cqe), describe_cq(to_cq(made)))
DOES(modify_cq, (struct ibv_cq *cq, struct ibv_modify_cq_attr *attr), (cq, attr), 0)
DOES(resize_cq, (struct ibv_cq *cq, int cqe), (cq, cqe), limits_of_cq(cq->context, cqe))
DESTROYS(destroy_cq, ibv_cq)

static int checked_poll_cq(struct ibv_cq *cq, int max, struct ibv_wc *wc)
{
	return -fail_call(VERB_poll_cq) ?: tcroce_poll_cq(cq, max, wc);
}

static int checked_req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	return fail_call(VERB_req_notify_cq) ?: queues_arm(cq, solicited_only);
}

/* SRQs */

MAKES(ibv_srq, create_srq, create_srq, create_srq, (struct ibv_pd *pd, struct ibv_srq_init_attr *attr),
	(pd, attr), pd->context, limits_of_srq(pd->context, attr->attr.max_wr, attr->attr.max_sge),
	object->srq.max_wr = attr->attr.max_wr)
MAKES(ibv_srq, create_srq_ex, create_srq, create_srq,
	(struct ibv_context *ctx, struct ibv_srq_init_attr_ex *attr), (ctx, attr), ctx,
	limits_of_srq(ctx, attr->attr.max_wr, attr->attr.max_sge), object->srq.max_wr = attr->attr.max_wr)
DOES(modify_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask), (srq, attr, mask),
	limits_of_srq(srq->context, mask & IBV_SRQ_MAX_WR ? attr->max_wr : 0, 0))
DOES(query_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr), (srq, attr), 0)
DESTROYS(destroy_srq, ibv_srq)

static int checked_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return requests_post_receives(srq, true, wr, bad);
}

/* QPs */

static int checked_wr_complete(struct ibv_qp_ex *pub)
{
	struct send_queue *sq = &to_qp(pub)->sq;

	sq->err = fail_call(VERB_post_send) ?: sq->err;
	return sq_commit_all(to_qp(pub));
}

/* @cap is NULL for a second handle on a QP. */
static void describe_qp(struct object *object, const struct ibv_qp_cap *cap)
{
	struct tcroce_qp *qp = object->pub;

	qp->checked = true;
	if (!qp->sq.ring.header)
		return;
	object->number = qp->verbs.pub.qp_num;
	qp->sq.ring.header->freed_by_poll = true;
	if (qp->verbs.ex.wr_complete)
		qp->verbs.ex.wr_complete = checked_wr_complete;
	queues_add_qp(object, cap);
}

MAKES(ibv_qp, create_qp, create_qp, create_qp, (struct ibv_pd *pd, struct ibv_qp_init_attr *attr),
	(pd, attr), pd->context, limits_of_qp(pd->context, attr->qp_type, &attr->cap, attr->srq),
	describe_qp(object, &attr->cap))
MAKES(ibv_qp, create_qp_ex, create_qp, create_qp,
	(struct ibv_context *ctx, struct ibv_qp_init_attr_ex *attr), (ctx, attr), ctx,
	limits_of_qp(ctx, attr->qp_type, &attr->cap, attr->srq), describe_qp(object, &attr->cap))
MAKES(ibv_qp, open_qp, open_qp, create_qp, (struct ibv_context *ctx, struct ibv_qp_open_attr *attr),
	(ctx, attr), ctx, 0, describe_qp(object, NULL))
DOES(query_qp, (struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init),
	(qp, attr, mask, init), 0)
DOES(attach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid), (qp, gid, lid),
	limits_need(qp->context, VERB_attach_mcast, FEATURE_multicast))
DOES(detach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid), (qp, gid, lid), 0)

static int checked_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	int err = call_begin(VERB_modify_qp) ?: limits_of_attributes(qp, attr, mask) ?:
		  tcroce_ops.modify_qp(qp, attr, mask);
	struct object *object;

	if (err || !(mask & IBV_QP_STATE) || attr->qp_state != IBV_QPS_RESET)
		return call_end(err);
	check_lock();
	object = object_find(qp);
	if (object && object->number) {
		to_qp(qp)->sq.ring.header->finished = 0;
		requests_drop(object);
	}
	check_unlock();
	return call_end(0);
}

static int checked_destroy_qp(struct ibv_qp *qp)
{
	struct ibv_cq *send_cq = qp->send_cq, *recv_cq = qp->recv_cq;
	int err = call_begin(VERB_destroy_qp);
	struct object *object;

	if (err)
		return call_end(err);
	events_drop(qp->context, qp);
	object = withdraw(qp);
	err = tcroce_ops.destroy_qp(qp);
	check_lock();
	if (object && !err)
		queues_remove_qp(object, send_cq, recv_cq);
	check_unlock();
	return call_end(settle(object, err));
}

/* A call that is to fail does so half-way through its list. */
static int checked_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	int failure = fail_call(VERB_post_send), err = 0;

	if (!failure)
		return tcroce_post_send(qp, wr, bad);
	for (struct ibv_send_wr *ahead = wr; ahead && ahead->next; ahead = ahead->next->next) {
		struct ibv_send_wr alone = *wr;

		alone.next = NULL;
		err = tcroce_post_send(qp, &alone, bad);
		if (err)
			break;
		wr = wr->next;
	}
	*bad = wr;
	return err ?: failure;
}

static int checked_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return requests_post_receives(qp, false, wr, bad);
}

/* The device */

static int checked_query_device_ex(struct ibv_context *ctx, const struct ibv_query_device_ex_input *in,
				   struct ibv_device_attr_ex *attr, size_t size)
{
	int err = fail_call(VERB_query_device) ?: tcroce_ops.query_device_ex(ctx, in, attr, size);

	if (!err)
		limits_report_device(attr, size);
	return err;
}

static int checked_query_port(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr)
{
	int err = call_begin(VERB_query_port) ?: tcroce_ops.query_port(ctx, port, attr);

	if (!err)
		limits_report_port(attr);
	return call_end(err);
}

static void checked_free_context(struct ibv_context *ctx)
{
	pthread_rwlock_rdlock(&calls_lock);
	events_drop(ctx, NULL);
	explain_hear(ctx);
	check_lock();
	objects_left(ctx);
	report_repeats();
	check_unlock();
	tcroce_ops.free_context(ctx);
	call_end(0);
}

#define CHECKED(X)										\
	X(advise_mr) X(alloc_dm) X(alloc_mw) X(alloc_parent_domain) X(alloc_pd) X(alloc_td)	\
	X(attach_mcast) X(bind_mw) X(close_xrcd) X(create_ah) X(create_cq) X(create_cq_ex)	\
	X(create_qp) X(create_qp_ex) X(create_srq) X(create_srq_ex) X(dealloc_mw) X(dealloc_pd)	\
	X(dealloc_td) X(dereg_mr) X(destroy_ah) X(destroy_cq) X(destroy_qp) X(destroy_srq)	\
	X(detach_mcast) X(free_context) X(free_dm) X(modify_cq) X(modify_qp) X(modify_srq)	\
	X(open_qp) X(open_xrcd) X(poll_cq) X(post_recv) X(post_send) X(post_srq_recv)		\
	X(query_device_ex) X(query_port) X(query_qp) X(query_srq) X(reg_dm_mr) X(reg_dmabuf_mr)	\
	X(reg_mr) X(reg_mr_ex) X(req_notify_cq) X(rereg_mr) X(resize_cq)
#define TAKE_OVER(name)	.name = checked_##name,

/* Returns the verbs that take the place of the plain ones. */
const struct verbs_ops *check_opened(void)
{
	static const struct verbs_ops ops = { CHECKED(TAKE_OVER) .async_event = event_rewrite };

	session_join();
	return &ops;
}
