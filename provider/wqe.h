/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Building send WQEs, for both posting interfaces.
 *
 * A list is sq_begin(), then for each request sq_add() and its setters, then
 * sq_commit(). A step that fails records its errno in sq->err, unless an
 * earlier one did.
 */
#ifndef TCROCE_WQE_H
#define TCROCE_WQE_H

#include <string.h>

#include "provider.h"

/* The kernel's values, which older headers lack. The rest of enum ibv_wr_opcode agrees too. */
#define WR_FLUSH		14
#define WR_ATOMIC_WRITE		15

#define OP(opcode)		(1u << (opcode))
#define OPS_UD			(OP(IBV_WR_SEND) | OP(IBV_WR_SEND_WITH_IMM))
#define OPS_WRITE		(OP(IBV_WR_RDMA_WRITE) | OP(IBV_WR_RDMA_WRITE_WITH_IMM))
#define OPS_UC			(OPS_UD | OPS_WRITE | OP(IBV_WR_LOCAL_INV) | OP(IBV_WR_BIND_MW))
#define OPS_FETCH		(OP(IBV_WR_RDMA_READ) | OP(IBV_WR_ATOMIC_CMP_AND_SWP) | \
				 OP(IBV_WR_ATOMIC_FETCH_AND_ADD))
#define OPS_RC			(OPS_UC | OPS_FETCH | OP(IBV_WR_SEND_WITH_INV) | OP(WR_FLUSH) | \
				 OP(WR_ATOMIC_WRITE))

static inline void copy_sges(struct tcroce_sge *to, const struct ibv_sge *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = (struct tcroce_sge){ from[i].addr, from[i].length, from[i].lkey };
}

static inline struct ibv_qp *sq_owner(struct send_queue *sq)
{
	return (void *)sq - offsetof(struct tcroce_qp, sq);
}

static inline void sq_refuse(struct send_queue *sq, int err, enum tcroce_reason reason, uint64_t a,
			     uint64_t b, uint64_t c)
{
	if (!sq->err)
		sq->err = refuse_post(sq_owner(sq)->context, sq_owner(sq)->qp_num, err, reason, a, b, c);
}

/* For a request whose parts do not go together. */
static inline void sq_fail(struct send_queue *sq)
{
	sq_refuse(sq, EINVAL, POST_WHY(bad_work_request, VERB_post_send));
}

/* Takes the lock, which sq_commit() or sq_abort() releases. */
static inline void sq_begin(struct tcroce_qp *qp)
{
	struct send_queue *sq = &qp->sq;
	struct ibv_qp *pub = &qp->verbs.pub;
	bool ready = sq->ring.header && (pub->state >= IBV_QPS_RTS || qp_has_failed(pub));

	lock_take(&sq->lock);
	sq->current = NULL;
	sq->err = 0;
	sq->next = ready ? ring_producer(&sq->ring) : 0;
	if (!sq->ring.header)
		sq_fail(sq);
	else if (!ready)
		sq_refuse(sq, EINVAL, POST_WHY(post_too_soon, VERB_post_send, pub->state));
}

/* Starts a WQE without data. Returns NULL on failure, or if the list has failed before. */
static inline struct tcroce_send_wqe *sq_add(struct send_queue *sq, uint32_t opcode, uint64_t wr_id,
					     uint32_t flags)
{
	struct tcroce_send_wqe *wqe;

	if (opcode > WR_ATOMIC_WRITE || !(sq->opcodes & OP(opcode)))
		sq_refuse(sq, EINVAL, POST_WHY(wrong_opcode, sq_owner(sq)->qp_type, opcode));
	if (!sq->err && !ring_has_room(&sq->ring, sq->next))
		sq_refuse(sq, ENOMEM, POST_WHY(send_queue_full, ring_depth(&sq->ring)));
	if (sq->err)
		return NULL;

	wqe = ring_slot(&sq->ring, sq->next);
	wqe->wr_id = wr_id;
	wqe->opcode = opcode;
	wqe->send_flags = flags & ~IBV_SEND_INLINE;
	wqe->inline_length = 0;
	wqe->num_sge = 0;
	sq->next = ring_next(&sq->ring, sq->next);
	sq->current = wqe;
	return wqe;
}

/* The WQE that setters apply to, or NULL if the list has failed. */
static inline struct tcroce_send_wqe *sq_current(struct send_queue *sq)
{
	if (!sq->current)
		sq_fail(sq);
	return sq->err ? NULL : sq->current;
}

static inline void sq_set_sges(struct send_queue *sq, const struct ibv_sge *sge, size_t count)
{
	struct tcroce_send_wqe *wqe = sq_current(sq);

	if (!wqe || count > sq->max_sge) {
		sq_refuse(sq, EINVAL, POST_WHY(too_many_sges, VERB_post_send, count, sq->max_sge));
		return;
	}
	wqe->num_sge = count;
	copy_sges(wqe->sge, sge, count);
}

static inline void sq_append_inline(struct send_queue *sq, const void *data, size_t length)
{
	struct tcroce_send_wqe *wqe = sq_current(sq);

	if (!wqe || OP(wqe->opcode) & OPS_FETCH) {
		sq_fail(sq);
		return;
	}
	if (length > sq->max_inline || wqe->inline_length > sq->max_inline - length) {
		sq_refuse(sq, EINVAL,
			  POST_WHY(inline_too_long, wqe->inline_length + (uint64_t)length, sq->max_inline));
		return;
	}
	if (length)
		memcpy((char *)wqe->sge + wqe->inline_length, data, length);
	wqe->inline_length += length;
	wqe->send_flags |= IBV_SEND_INLINE;
}

static inline void sq_set_address(struct send_queue *sq, struct ibv_ah *ah, uint32_t qpn,
				  uint32_t qkey)
{
	struct tcroce_send_wqe *wqe = sq_current(sq);

	if (!wqe || !ah) {
		sq_fail(sq);
		return;
	}
	wqe->ud.ah_num = ((struct tcroce_ah *)ah)->number;
	wqe->ud.remote_qpn = qpn;
	wqe->ud.remote_qkey = qkey;
}

static inline void wqe_set_rdma(struct tcroce_send_wqe *wqe, uint32_t rkey, uint64_t addr)
{
	wqe->rdma.remote_addr = addr;
	wqe->rdma.rkey = rkey;
}

static inline void wqe_set_atomic(struct tcroce_send_wqe *wqe, uint32_t rkey, uint64_t addr,
				  uint64_t compare_add, uint64_t swap)
{
	wqe->atomic.remote_addr = addr;
	wqe->atomic.compare_add = compare_add;
	wqe->atomic.swap = swap;
	wqe->atomic.rkey = rkey;
}

/* A slot's size is a power of two, so even one without SGEs has room for these. */
static inline void wqe_set_atomic_write(struct tcroce_send_wqe *wqe, const void *value)
{
	memcpy(wqe->sge, value, sizeof(uint64_t));
	wqe->inline_length = sizeof(uint64_t);
}

static inline void wqe_set_bind(struct tcroce_send_wqe *wqe, const struct ibv_mw *mw, uint32_t rkey,
				const struct ibv_mw_bind_info *info)
{
	wqe->bind.addr = info->addr;
	wqe->bind.length = info->length;
	wqe->bind.mr_lkey = info->mr ? info->mr->lkey : 0;
	wqe->bind.mw_rkey = mw->rkey;
	wqe->bind.rkey = rkey;
	wqe->bind.access = info->mw_access_flags;
}

static inline void sq_abort(struct send_queue *sq)
{
	lock_release(&sq->lock);
}

/* Posts the WQEs before slot @end. The doorbell fails only if the device is gone. */
static inline int sq_commit(struct tcroce_qp *qp, uint32_t end)
{
	struct send_queue *sq = &qp->sq;

	if (qp->checked)
		check_sends(qp, end);
	ring_produce(&sq->ring, end);
	lock_release(&sq->lock);
	return ring_hint(&sq->ring) == TCROCE_SQ_POLLING ? 0 : doorbell_for_sends(qp);
}

/* Posts the whole list, or none of it. */
static inline int sq_commit_all(struct tcroce_qp *qp)
{
	struct send_queue *sq = &qp->sq;
	int err = sq->err;

	if (!err && sq->current)
		return sq_commit(qp, sq->next);
	sq_abort(sq);
	return err;
}

#endif /* TCROCE_WQE_H */
