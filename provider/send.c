// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ibv_post_send() and ibv_bind_mw(). */
#include "wqe.h"

static const void *sge_pointer(const struct ibv_sge *sge)
{
	return (const void *)(uintptr_t)sge->addr;
}

static void set_data(struct send_queue *sq, const struct ibv_send_wr *wr)
{
	if (!(wr->send_flags & IBV_SEND_INLINE) || wr->num_sge < 0) {
		sq_set_sges(sq, wr->sg_list, wr->num_sge);
		return;
	}
	for (int i = 0; i < wr->num_sge; i++)
		sq_append_inline(sq, sge_pointer(&wr->sg_list[i]), wr->sg_list[i].length);
}

static void add_request(struct tcroce_qp *qp, const struct ibv_send_wr *wr)
{
	enum ibv_qp_type type = qp->verbs.pub.qp_type;
	struct send_queue *sq = &qp->sq;
	struct tcroce_send_wqe *wqe;

	wqe = sq_add(sq, wr->opcode, wr->wr_id, wr->send_flags);
	if (!wqe)
		return;
	wqe->imm_data = wr->imm_data;	/* or the key to invalidate */
	if (type == IBV_QPT_XRC_SEND)
		wqe->xrc.remote_srqn = wr->qp_type.xrc.remote_srqn;

	switch ((uint32_t)wr->opcode) {
	case IBV_WR_SEND:
	case IBV_WR_SEND_WITH_IMM:
	case IBV_WR_SEND_WITH_INV:
		if (type == IBV_QPT_UD)
			sq_set_address(sq, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				       wr->wr.ud.remote_qkey);
		set_data(sq, wr);
		break;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_RDMA_READ:
		wqe_set_rdma(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		set_data(sq, wr);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		wqe_set_atomic(wqe, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
			       wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		set_data(sq, wr);
		break;
	case WR_ATOMIC_WRITE:
		wqe_set_rdma(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		if (wr->num_sge == 1 && wr->sg_list->length == sizeof(uint64_t))
			wqe_set_atomic_write(wqe, sge_pointer(wr->sg_list));
		else
			sq_fail(sq);
		break;
	case IBV_WR_BIND_MW:
		if (wr->bind_mw.mw && wr->bind_mw.mw->type == IBV_MW_TYPE_2)
			wqe_set_bind(wqe, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
		else
			sq_fail(sq);
		break;
	case IBV_WR_LOCAL_INV:
		break;
	default:	/* struct ibv_send_wr cannot describe a FLUSH */
		sq_fail(sq);
	}
}

/* The requests before a bad one are posted. */
int tcroce_post_send(struct ibv_qp *pub, struct ibv_send_wr *first, struct ibv_send_wr **bad)
{
	struct tcroce_qp *qp = to_qp(pub);
	struct send_queue *sq = &qp->sq;
	struct ibv_send_wr *wr;
	int err, bell_err = 0;
	uint32_t end = 0;

	sq_begin(qp);
	for (wr = first; wr; wr = wr->next) {
		add_request(qp, wr);
		if (sq->err)
			break;
		end = sq->next;
	}

	err = sq->err;
	if (wr == first)
		sq_abort(sq);
	else
		bell_err = sq_commit(qp, end);

	if (bell_err || err)
		*bad = bell_err ? first : wr;
	return bell_err ?: err;
}

/* For windows of type 1, whose next key we choose. */
int tcroce_bind_mw(struct ibv_qp *pub, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	uint32_t rkey = ibv_inc_rkey(mw->rkey);
	struct tcroce_qp *qp = to_qp(pub);
	struct tcroce_send_wqe *wqe;
	int err;

	if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		return refuse_post(pub->context, pub->qp_num, EINVAL,
				   POST_WHY(bad_work_request, VERB_bind_mw));

	sq_begin(qp);
	wqe = sq_add(&qp->sq, IBV_WR_BIND_MW, bind->wr_id, bind->send_flags);
	if (wqe)
		wqe_set_bind(wqe, mw, rkey, &bind->bind_info);
	err = sq_commit_all(qp);
	if (!err)
		mw->rkey = rkey;
	return err;
}
