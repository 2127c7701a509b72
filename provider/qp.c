// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Making, changing and destroying queue pairs. send.c, wr.c and recv.c post to them. */
#include "wqe.h"

#define KNOWN_ATTRS	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | \
			 IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

static uint32_t transport_opcodes(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_RC:
	case IBV_QPT_XRC_SEND:
		return OPS_RC;
	case IBV_QPT_UC:
		return OPS_UC;
	case IBV_QPT_UD:
		return OPS_UD;
	default:
		return 0;
	}
}

/* IBV_QP_EX_WITH_ flags are numbered as the opcodes are, up to SEND with invalidate. */
static uint64_t send_ops_flags(uint32_t opcodes)
{
	uint64_t flags = opcodes & (OP(IBV_WR_SEND_WITH_INV + 1) - 1);

	if (opcodes & OP(WR_FLUSH) && verbs_release >= RELEASE_FLUSH)
		flags |= VERBS_QP_WITH_FLUSH;
	if (opcodes & OP(WR_ATOMIC_WRITE) && verbs_release >= RELEASE_ATOMIC_WRITE)
		flags |= VERBS_QP_WITH_ATOMIC_WRITE;
	return flags;
}

/* One mapping holds both rings. A QP with a receive ring always has a send ring. */
static int map_rings(struct tcroce_qp *qp, const struct tcroce_qp_resp *resp)
{
	int err;

	if (!resp->sq.size)
		return 0;
	err = ring_map(&qp->sq.ring, qp->verbs.pub.context, &resp->sq);
	if (!err && resp->rq.size)
		ring_locate(&qp->rq.ring, qp->sq.ring.mapping, &resp->rq);
	return err;
}

struct ibv_qp *tcroce_create_qp_ex(struct ibv_context *ctx, struct ibv_qp_init_attr_ex *attr)
{
	bool locks = domain_needs_locks(attr->comp_mask & IBV_QP_INIT_ATTR_PD ? attr->pd : NULL);
	bool extended = attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	uint32_t opcodes = transport_opcodes(attr->qp_type);
	struct {
		struct ib_uverbs_ex_create_qp_resp core;
		struct tcroce_qp_resp ours;
	} resp = {};
	struct tcroce_qp *qp;
	int err;

	if (attr->comp_mask & ~KNOWN_ATTRS || (!opcodes && attr->qp_type != IBV_QPT_XRC_RECV) ||
	    (extended && attr->send_ops_flags & ~send_ops_flags(opcodes)))
		return discard(NULL, EOPNOTSUPP);
	/* libibverbs would follow the NULL pointer. */
	if (opcodes && (!attr->send_cq || (!attr->recv_cq && attr->qp_type != IBV_QPT_XRC_SEND)))
		return discard(NULL, EINVAL);
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	err = ibv_cmd_create_qp_ex2(ctx, &qp->verbs, attr, NULL, 0, &resp, sizeof(resp), NULL);
	if (err)
		return discard(qp, err);
	err = map_rings(qp, &resp.ours);
	if (err) {
		ibv_cmd_destroy_qp(&qp->verbs.pub);
		ring_unmap(&qp->sq.ring);
		return discard(qp, err);
	}

	qp->sq.opcodes = opcodes;
	qp->sq.max_sge = attr->cap.max_send_sge;
	qp->sq.max_inline = attr->cap.max_inline_data;
	qp->rq.max_sge = attr->cap.max_recv_sge;
	lock_init(&qp->sq.lock, locks);
	lock_init(&qp->rq.lock, locks);
	if (extended) {
		wr_init_extended(&qp->verbs.ex);
		release_qp_tail(&qp->verbs)->valid |= VERBS_QP_IS_EXTENDED;
	}
	return &qp->verbs.pub;
}

struct ibv_qp *tcroce_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = tcroce_create_qp_ex(pd->context, &ex);

	if (qp)
		attr->cap = ex.cap;
	return qp;
}

/* Another handle on an XRC receive QP, which has no rings. */
struct ibv_qp *tcroce_open_qp(struct ibv_context *ctx, struct ibv_qp_open_attr *attr)
{
	struct tcroce_qp *qp = calloc(1, sizeof(*qp));
	struct ib_uverbs_create_qp_resp resp;
	struct open_qp_req req = {};
	int err;

	if (!qp)
		return NULL;
	err = ibv_cmd_open_qp(ctx, &qp->verbs, sizeof(qp->verbs), attr, &req, sizeof(req), &resp,
			      sizeof(resp));
	return err ? discard(qp, err) : &qp->verbs.pub;
}

/* As on hardware, completions do not outlast the connection. */
static void forget_completions(struct ibv_qp *qp)
{
	if (!to_qp(qp)->sq.ring.header)
		return;
	poll_forget_qp(qp->send_cq, qp->qp_num);
	if (qp->qp_type != IBV_QPT_XRC_SEND && qp->recv_cq != qp->send_cq)
		poll_forget_qp(qp->recv_cq, qp->qp_num);
}

int tcroce_modify_qp(struct ibv_qp *pub, struct ibv_qp_attr *attr, int mask)
{
	struct tcroce_qp *qp = to_qp(pub);
	struct modify_qp_req req = {};
	int err;

	if (!(mask & IBV_QP_STATE) || attr->qp_state != IBV_QPS_RESET)
		return ibv_cmd_modify_qp(pub, attr, mask, &req, sizeof(req));

	/* The module is about to zero the indices, ours too. */
	lock_take(&qp->sq.lock);
	lock_take(&qp->rq.lock);
	err = ibv_cmd_modify_qp(pub, attr, mask, &req, sizeof(req));
	lock_release(&qp->rq.lock);
	lock_release(&qp->sq.lock);
	if (!err)
		forget_completions(pub);
	return err;
}

int tcroce_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init)
{
	struct query_qp_req req = {};

	return ibv_cmd_query_qp(qp, attr, mask, init, &req, sizeof(req));
}

/* qp->state is what the application last set or saw, but the module enters ERR by itself. */
bool qp_has_failed(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return !tcroce_query_qp(qp, &attr, IBV_QP_STATE, &init) && attr.qp_state == IBV_QPS_ERR;
}

int tcroce_destroy_qp(struct ibv_qp *qp)
{
	int err = ibv_cmd_destroy_qp(qp);

	if (err)
		return err;
	forget_completions(qp);
	ring_unmap(&to_qp(qp)->sq.ring);
	free(qp);
	return 0;
}
