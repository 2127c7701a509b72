// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The verbs as libibverbs calls them. None fails without a reason; posting gives its own. */
#include "provider.h"

#define MAKES(type, verb, parameters, call, explain)		\
	static struct type *explained_##verb parameters		\
	{							\
		struct type *made = call;			\
		int err = errno;				\
								\
		if (!made)					\
			explain;				\
		return made;					\
	}

#define DOES(verb, parameters, call, explain)			\
	static int explained_##verb parameters			\
	{							\
		int err = call;					\
								\
		if (err)					\
			explain;				\
		return err;					\
	}

static void cq_failed(struct ibv_context *ctx, int err, uint32_t cqe, uint32_t vector)
{
	if (!cqe)
		guess_range(ctx, VERB_create_cq, err, FIELD_cqe, cqe, 1, TCROCE_MAX_CQE);
	else
		guess_range(ctx, VERB_create_cq, err, FIELD_comp_vector, vector, 0,
			    ctx->num_comp_vectors - 1);
}

DOES(advise_mr, (struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
	struct ibv_sge *sge, uint32_t count), ibv_cmd_advise_mr(pd, advice, flags, sge, count),
	guess(pd->context, 0, VERB_advise_mr, err))
MAKES(ibv_dm, alloc_dm, (struct ibv_context *ctx, struct ibv_alloc_dm_attr *attr),
	tcroce_alloc_dm(ctx, attr), guess(ctx, 0, VERB_alloc_dm, err))
MAKES(ibv_mw, alloc_mw, (struct ibv_pd *pd, enum ibv_mw_type type), tcroce_alloc_mw(pd, type),
	guess(pd->context, 0, VERB_alloc_mw, err))
MAKES(ibv_pd, alloc_parent_domain, (struct ibv_context *ctx,
	struct ibv_parent_domain_init_attr *attr), tcroce_alloc_parent_domain(ctx, attr),
	guess(ctx, 0, VERB_alloc_parent_domain, err))
MAKES(ibv_pd, alloc_pd, (struct ibv_context *ctx), tcroce_alloc_pd(ctx),
	guess(ctx, 0, VERB_alloc_pd, err))
MAKES(ibv_td, alloc_td, (struct ibv_context *ctx, struct ibv_td_init_attr *attr),
	tcroce_alloc_td(ctx, attr), guess(ctx, 0, VERB_alloc_td, err))
DOES(attach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid),
	ibv_cmd_attach_mcast(qp, gid, lid), guess(qp->context, qp->qp_num, VERB_attach_mcast, err))
DOES(close_xrcd, (struct ibv_xrcd *xrcd), tcroce_close_xrcd(xrcd),
	guess(xrcd->context, 0, VERB_close_xrcd, err))
MAKES(ibv_ah, create_ah, (struct ibv_pd *pd, struct ibv_ah_attr *attr), tcroce_create_ah(pd, attr),
	guess_path(pd->context, 0, VERB_create_ah, err, attr))
MAKES(ibv_cq, create_cq, (struct ibv_context *ctx, int cqe, struct ibv_comp_channel *channel,
	int vector), tcroce_create_cq(ctx, cqe, channel, vector), cq_failed(ctx, err, cqe, vector))
MAKES(ibv_cq_ex, create_cq_ex, (struct ibv_context *ctx, struct ibv_cq_init_attr_ex *attr),
	tcroce_create_cq_ex(ctx, attr), cq_failed(ctx, err, attr->cqe, attr->comp_vector))
MAKES(ibv_qp, create_qp, (struct ibv_pd *pd, struct ibv_qp_init_attr *attr),
	tcroce_create_qp(pd, attr), guess(pd->context, 0, VERB_create_qp, err))
MAKES(ibv_qp, create_qp_ex, (struct ibv_context *ctx, struct ibv_qp_init_attr_ex *attr),
	tcroce_create_qp_ex(ctx, attr), guess(ctx, 0, VERB_create_qp, err))
MAKES(ibv_srq, create_srq, (struct ibv_pd *pd, struct ibv_srq_init_attr *attr),
	tcroce_create_srq(pd, attr), guess(pd->context, 0, VERB_create_srq, err))
MAKES(ibv_srq, create_srq_ex, (struct ibv_context *ctx, struct ibv_srq_init_attr_ex *attr),
	tcroce_create_srq_ex(ctx, attr), guess(ctx, 0, VERB_create_srq, err))
DOES(dealloc_mw, (struct ibv_mw *mw), tcroce_dealloc_mw(mw),
	guess(mw->context, 0, VERB_dealloc_mw, err))
DOES(dealloc_pd, (struct ibv_pd *pd), tcroce_dealloc_pd(pd),
	guess(pd->context, 0, VERB_dealloc_pd, err))
DOES(dealloc_td, (struct ibv_td *td), tcroce_dealloc_td(td),
	guess(td->context, 0, VERB_dealloc_td, err))
DOES(dereg_mr, (struct verbs_mr *mr), tcroce_dereg_mr(mr),
	guess(mr->pub.context, 0, VERB_dereg_mr, err))
DOES(destroy_ah, (struct ibv_ah *ah), tcroce_destroy_ah(ah),
	guess(ah->context, 0, VERB_destroy_ah, err))
DOES(destroy_cq, (struct ibv_cq *cq), tcroce_destroy_cq(cq),
	guess(cq->context, 0, VERB_destroy_cq, err))
DOES(destroy_qp, (struct ibv_qp *qp), tcroce_destroy_qp(qp),
	guess(qp->context, qp->qp_num, VERB_destroy_qp, err))
DOES(destroy_srq, (struct ibv_srq *srq), tcroce_destroy_srq(srq),
	guess(srq->context, 0, VERB_destroy_srq, err))
DOES(detach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid),
	ibv_cmd_detach_mcast(qp, gid, lid), guess(qp->context, qp->qp_num, VERB_detach_mcast, err))
DOES(free_dm, (struct ibv_dm *dm), tcroce_free_dm(dm), guess(dm->context, 0, VERB_free_dm, err))
DOES(get_srq_num, (struct ibv_srq *srq, uint32_t *number), tcroce_get_srq_num(srq, number),
	guess(srq->context, 0, VERB_get_srq_num, err))
MAKES(ibv_dm, import_dm, (struct ibv_context *ctx, uint32_t handle), tcroce_import_dm(ctx, handle),
	guess(ctx, 0, VERB_import_dm, err))
MAKES(ibv_mr, import_mr, (struct ibv_pd *pd, uint32_t handle), tcroce_import_mr(pd, handle),
	guess(pd->context, 0, VERB_import_mr, err))
DOES(modify_cq, (struct ibv_cq *cq, struct ibv_modify_cq_attr *attr), tcroce_modify_cq(cq, attr),
	guess(cq->context, 0, VERB_modify_cq, err))
DOES(modify_qp, (struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask),
	tcroce_modify_qp(qp, attr, mask), guess_modify(qp, err, attr, mask))
DOES(modify_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask),
	tcroce_modify_srq(srq, attr, mask), guess(srq->context, 0, VERB_modify_srq, err))
MAKES(ibv_qp, open_qp, (struct ibv_context *ctx, struct ibv_qp_open_attr *attr),
	tcroce_open_qp(ctx, attr), guess(ctx, 0, VERB_open_qp, err))
MAKES(ibv_xrcd, open_xrcd, (struct ibv_context *ctx, struct ibv_xrcd_init_attr *attr),
	tcroce_open_xrcd(ctx, attr), guess(ctx, 0, VERB_open_xrcd, err))
DOES(query_port, (struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr),
	tcroce_query_port(ctx, port, attr),
	guess_range(ctx, VERB_query_port, err, FIELD_port_num, port, 1, 1))
DOES(query_qp, (struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
	struct ibv_qp_init_attr *init), tcroce_query_qp(qp, attr, mask, init),
	guess(qp->context, 0, VERB_query_qp, err))
DOES(query_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr), tcroce_query_srq(srq, attr),
	guess(srq->context, 0, VERB_query_srq, err))
MAKES(ibv_mr, reg_dm_mr, (struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length,
	unsigned int access), tcroce_reg_dm_mr(pd, dm, offset, length, access),
	guess_access(pd->context, VERB_reg_dm_mr, err, access))
MAKES(ibv_mr, reg_dmabuf_mr, (struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
	int fd, int access), tcroce_reg_dmabuf_mr(pd, offset, length, iova, fd, access),
	guess_access(pd->context, VERB_reg_dmabuf_mr, err, access))
MAKES(ibv_mr, reg_mr, (struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access),
	tcroce_reg_mr(pd, addr, length, iova, access),
	guess_access(pd->context, VERB_reg_mr, err, access))
MAKES(ibv_mr, reg_mr_ex, (struct ibv_pd *pd, struct verbs_mr_attr *attr),
	tcroce_reg_mr_ex(pd, attr), guess_access(pd->context, VERB_reg_mr, err, attr->access))
DOES(rereg_mr, (struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
	int access), tcroce_rereg_mr(mr, flags, pd, addr, length, access),
	guess_access(mr->pub.context, VERB_rereg_mr, err, access))
DOES(resize_cq, (struct ibv_cq *cq, int cqe), tcroce_resize_cq(cq, cqe),
	guess_range(cq->context, VERB_resize_cq, err, FIELD_cqe, cqe, 1, TCROCE_MAX_CQE))

/*
 * Without query_qp_data_in_order, libibverbs promises no order, and that is the truth: only the last
 * eight bytes of a message are placed after the others.
 */
const struct verbs_ops tcroce_ops = {
	.advise_mr = explained_advise_mr,
	.alloc_dm = explained_alloc_dm,
	.alloc_mw = explained_alloc_mw,
	.alloc_parent_domain = explained_alloc_parent_domain,
	.alloc_pd = explained_alloc_pd,
	.alloc_td = explained_alloc_td,
	.attach_mcast = explained_attach_mcast,
	.bind_mw = tcroce_bind_mw,
	.close_xrcd = explained_close_xrcd,
	.create_ah = explained_create_ah,
	.create_cq = explained_create_cq,
	.create_cq_ex = explained_create_cq_ex,
	.create_qp = explained_create_qp,
	.create_qp_ex = explained_create_qp_ex,
	.create_srq = explained_create_srq,
	.create_srq_ex = explained_create_srq_ex,
	.dealloc_mw = explained_dealloc_mw,
	.dealloc_pd = explained_dealloc_pd,
	.dealloc_td = explained_dealloc_td,
	.dereg_mr = explained_dereg_mr,
	.destroy_ah = explained_destroy_ah,
	.destroy_cq = explained_destroy_cq,
	.destroy_qp = explained_destroy_qp,
	.destroy_srq = explained_destroy_srq,
	.detach_mcast = explained_detach_mcast,
	.free_context = tcroce_free_context,
	.free_dm = explained_free_dm,
	.get_srq_num = explained_get_srq_num,
	.import_dm = explained_import_dm,
	.import_mr = explained_import_mr,
	.import_pd = tcroce_import_pd,
	.modify_cq = explained_modify_cq,
	.modify_qp = explained_modify_qp,
	.modify_srq = explained_modify_srq,
	.open_qp = explained_open_qp,
	.open_xrcd = explained_open_xrcd,
	.poll_cq = tcroce_poll_cq,
	.post_recv = tcroce_post_recv,
	.post_send = tcroce_post_send,
	.post_srq_recv = tcroce_post_srq_recv,
	.query_device_ex = tcroce_query_device_ex,
	.query_port = explained_query_port,
	.query_port_speed = tcroce_query_port_speed,
	.query_qp = explained_query_qp,
	.query_rt_values = tcroce_query_rt_values,
	.query_srq = explained_query_srq,
	.reg_dm_mr = explained_reg_dm_mr,
	.reg_dmabuf_mr = explained_reg_dmabuf_mr,
	.reg_mr = explained_reg_mr,
	.reg_mr_ex = explained_reg_mr_ex,
	.req_notify_cq = tcroce_req_notify_cq,
	.rereg_mr = explained_rereg_mr,
	.resize_cq = explained_resize_cq,
	.unimport_dm = tcroce_unimport_dm,
	.unimport_mr = tcroce_unimport_mr,
	.unimport_pd = tcroce_unimport_pd,
};
