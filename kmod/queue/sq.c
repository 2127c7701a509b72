// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The send queue: admitting WQEs, running the local ones, and completing all in order. */
#include "private.h"

const struct wr_kind wr_kinds[LAST_OPCODE + 1] = {
	[IB_WR_SEND] = { OP_SEND, IB_WC_SEND, ON_ALL },
	[IB_WR_SEND_WITH_IMM] = { OP_SEND, IB_WC_SEND, ON_ALL, HDR_IMMDT },
	[IB_WR_SEND_WITH_INV] = { OP_SEND, IB_WC_SEND, ON_RELIABLE, HDR_IETH },
	[IB_WR_RDMA_WRITE] = { OP_WRITE, IB_WC_RDMA_WRITE, ON_CONNECTED },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { OP_WRITE, IB_WC_RDMA_WRITE, ON_CONNECTED, HDR_IMMDT },
	[IB_WR_RDMA_READ] = { OP_READ, IB_WC_RDMA_READ, ON_RELIABLE },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { OP_COMPARE_SWAP, IB_WC_COMP_SWAP, ON_RELIABLE },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { OP_FETCH_ADD, IB_WC_FETCH_ADD, ON_RELIABLE },
	[IB_WR_FLUSH] = { OP_FLUSH, IB_WC_FLUSH, ON_RELIABLE },
	[IB_WR_ATOMIC_WRITE] = { OP_ATOMIC_WRITE, IB_WC_ATOMIC_WRITE, ON_RELIABLE },
	[IB_WR_LOCAL_INV] = { OP_NONE, IB_WC_LOCAL_INV, ON_CONNECTED },
	[IB_WR_BIND_MW] = { OP_NONE, IB_WC_BIND_MW, ON_CONNECTED },
	[IB_WR_REG_MR] = { OP_NONE, IB_WC_REG_MR, ON_CONNECTED },
};

/* Nothing is admitted or outstanding any more. */
static void clear(struct tcroce_sq *sq, u32 psn)
{
	sq->cursor = sq->head;
	sq->tail = sq->head;
	sq->unacked_psn = psn;
	sq->send_psn = psn;
	sq->next_psn = psn;
	sq->end_psn = psn;
	sq->fetching = 0;
	sq->unasked = 0;
	sq->first_span = 0;
	sq->span_count = 0;
	sq->failed = false;
	sq->paused = false;
}

void sq_start(struct tcroce_qp *qp, u32 psn)
{
	clear(&qp->sq, psn);
	qp->sq.revocable = 0;
	qp->sq.backlog = 0;
	tcroce_entry(qp)->requester = (struct tcroce_requester){
		.unacked_psn = psn,
		.executed_psn = psn,
	};
	sq_publish(qp);
}

void sq_reset(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;

	sq->head = 0;
	sq_start(qp, 0);
	tcroce_ring_reset(&sq->ring);
	if (qp->stock)
		tcroce_stock_mark_ring(&sq->ring);
}

/* These four return the reason for which the WQE fails, which they have recorded; or 0. */

static enum tcroce_reason run_local(struct tcroce_qp *qp, const struct tcroce_wr *wr,
				    const struct tcroce_send_wqe *wqe)
{
	int err;

	if (wr->opcode == IB_WR_REG_MR && qp->user)
		return tcroce_fault(&qp->client, wrong_opcode, qp->type, wr->opcode);
	if (wr->opcode == IB_WR_BIND_MW)
		err = tcroce_window_bind(&qp->mem, wqe);
	else if (wr->opcode == IB_WR_LOCAL_INV)
		err = tcroce_key_invalidate(&qp->mem, qp->mem.pd, READ_ONCE(wqe->invalidate_rkey),
					    false, false);
	else
		err = tcroce_fast_register(qp->mem.pd, wqe);
	return err ? tcroce_blame(&qp->client) : REASON_NONE;
}

/* Checks the whole list first, so that a bad piece sends nothing. */
static enum tcroce_reason measure_list(struct tcroce_qp *qp, struct tcroce_wr *wr,
				       const struct tcroce_send_wqe *wqe, bool scatter)
{
	struct tcroce_access access = {
		.by = &qp->mem,
		.pd = qp->mem.pd,
		.rights = scatter ? IB_ACCESS_LOCAL_WRITE : 0,
	};
	u32 num_sge = READ_ONCE(wqe->num_sge);
	bool revocable = false;
	u64 length = 0;

	if (num_sge > qp->attr.cap.max_send_sge)
		return tcroce_fault(&qp->client, too_many_sges, VERB_post_send, num_sge,
				    qp->attr.cap.max_send_sge);

	for (u32 i = 0; i < num_sge; i++) {
		access.length = READ_ONCE(wqe->sge[i].length);
		length += access.length;
		if (length > TCROCE_MAX_MESSAGE)
			return tcroce_fault(&qp->client, message_too_long);
		/* Copying the first packet out of a user's only piece checks all of it. */
		if (!access.length || (num_sge == 1 && qp->user && !scatter))
			continue;
		access.va = READ_ONCE(wqe->sge[i].addr);
		access.key = READ_ONCE(wqe->sge[i].lkey);
		if (tcroce_key_check(&access, &revocable))
			return tcroce_blame(&qp->client);
	}

	wr->num_sge = num_sge;
	wr->length = length;
	wr->flags |= revocable ? WR_REVOCABLE : 0;
	return REASON_NONE;
}

static enum tcroce_reason measure_data(struct tcroce_qp *qp, struct tcroce_wr *wr,
				       const struct tcroce_send_wqe *wqe, u32 send_flags)
{
	enum tcroce_reason fault = REASON_NONE;
	u32 mtu;

	if (send_flags & IB_SEND_INLINE) {
		wr->flags |= WR_INLINE;
		wr->length = READ_ONCE(wqe->inline_length);
		if (wr->length > qp->attr.cap.max_inline_data)
			return tcroce_fault(&qp->client, inline_too_long, wr->length,
					    qp->attr.cap.max_inline_data);
	} else {
		fault = measure_list(qp, wr, wqe, false);
	}
	if (qp->tx.transport != ROCE_UD)
		return fault;
	mtu = ib_mtu_enum_to_int(tcroce_port_mtu(qp->client.dev));
	return wr->length > mtu ? tcroce_fault(&qp->client, ud_too_long, wr->length, mtu) : fault;
}

static enum tcroce_reason measure_span(struct tcroce_qp *qp, struct tcroce_wr *wr,
				       const struct tcroce_send_wqe *wqe, enum roce_op op)
{
	enum tcroce_reason fault;

	if (!qp->attr.max_rd_atomic)
		return tcroce_fault(&qp->client, no_rd_atomic);
	if (op == OP_FLUSH || op == OP_ATOMIC_WRITE) {
		wr->length = op == OP_FLUSH ? 0 : sizeof(u64);
		return REASON_NONE;
	}

	fault = measure_list(qp, wr, wqe, true);
	if (fault || op == OP_READ)
		return fault;
	if (wr->length < sizeof(u64))
		return tcroce_fault(&qp->client, atomic_too_short, wr->length);
	wr->length = sizeof(u64);
	return REASON_NONE;
}

/*
 * A WQE is admitted only when all before it have been sent once. A key is not
 * invalidated under an earlier request that may yet be sent again.
 */
static bool must_wait(const struct tcroce_sq *sq, u32 opcode, u32 send_flags)
{
	bool fence = send_flags & IB_SEND_FENCE;

	if (opcode == IB_WR_LOCAL_INV)
		return sq->revocable || (fence && sq->head != sq->tail);
	return fence && sq->span_count;
}

/* Checks the WQE at the tail and gives it PSNs, or runs it. False if it has to wait. */
bool sq_admit(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	struct tcroce_send_wqe *wqe = tcroce_ring_slot(&sq->ring, sq->tail);
	u32 next = tcroce_ring_next(&sq->ring, sq->tail);
	struct tcroce_wr *wr = &sq->wrs[sq->tail];
	const struct wr_kind *kind;
	bool spoilt = qp->stock && !stock_amend(wqe);
	u32 opcode, send_flags;

	opcode = READ_ONCE(wqe->opcode);
	send_flags = READ_ONCE(wqe->send_flags);
	if (sq->failed || next == sq->head || must_wait(sq, opcode, send_flags))
		return false;

	*wr = (struct tcroce_wr){
		.psn = sq->end_psn,
		.opcode = opcode <= LAST_OPCODE ? opcode : NO_OPCODE,
		.flags = (qp->signal_all || send_flags & IB_SEND_SIGNALED ? WR_SIGNALED : 0) |
			 (send_flags & IB_SEND_SOLICITED ? WR_SOLICITED : 0),
	};
	kind = &wr_kinds[wr->opcode];
	if (!(kind->transports & BIT(qp->tx.transport >> 5)))
		wr->fault = opcode == TCROCE_WR_FAIL ? tcroce_fault(&qp->client, on_purpose) :
			    tcroce_fault(&qp->client, wrong_opcode, qp->type, opcode);
	else if (spoilt)
		wr->fault = tcroce_blame(&qp->client);
	else if (kind->op == OP_NONE)
		wr->fault = run_local(qp, wr, wqe);
	else if (roce_needs_response(kind->op))
		wr->fault = measure_span(qp, wr, wqe, kind->op);
	else
		wr->fault = measure_data(qp, wr, wqe, send_flags);

	if (!wr->fault && kind->op != OP_NONE)
		wr->packets = roce_packet_count(wr->length, qp->tx.mtu);
	sq->end_psn = psn_add(sq->end_psn, wr->packets);
	sq->backlog += wr->length;
	sq->revocable += !!(wr->flags & WR_REVOCABLE);
	sq->failed = wr->fault;
	sq->tail = next;
	return true;
}

/* Frees the head's slot, and only then completes it; see abi.h. */
void sq_pop(struct tcroce_qp *qp, const struct tcroce_wr *wr, enum ib_wc_status status)
{
	struct tcroce_sq *sq = &qp->sq;
	struct tcroce_send_wqe *wqe = tcroce_ring_slot(&sq->ring, sq->head);
	u32 next = tcroce_ring_next(&sq->ring, sq->head);
	bool completes = status || wr->flags & WR_SIGNALED;
	u64 wr_id = wqe->wr_id;

	if (qp->stock)
		stock_mark_slot(wqe);
	/* As on a NIC, only a completion frees the slots of a strict QP. */
	if (unlikely(sq->strict))
		WRITE_ONCE(sq->ring.header->finished, next);
	if (likely(!sq->strict) || (completes && !READ_ONCE(sq->ring.header->freed_by_poll)))
		tcroce_ring_consumed(&sq->ring, next);
	if (sq->cursor == sq->head)
		sq->cursor = next;
	sq->head = next;
	sq->backlog -= wr->length;
	sq->revocable -= !!(wr->flags & WR_REVOCABLE);

	if (completes) {
		struct ib_wc wc = {
			.wr_id = wr_id,
			.status = status,
			.opcode = wr_kinds[wr->opcode].wc_opcode,
			.byte_len = status ? 0 : wr->length,
		};

		if (unlikely(sq->strict))
			wc.src_qp = tcroce_ring_lagging(&sq->ring, next);
		cq_post(qp, qp->send_cq, &wc, false);
	}
}

void sq_flush(struct tcroce_qp *qp)
{
	static const struct tcroce_wr unadmitted = { .opcode = NO_OPCODE };
	struct tcroce_sq *sq = &qp->sq;
	u32 producer;

	if (!sq->wrs)
		return;
	while (sq->head != sq->tail)
		sq_pop(qp, &sq->wrs[sq->head], IB_WC_WR_FLUSH_ERR);

	tcroce_ring_set_hint(&sq->ring, TCROCE_HINT_NONE);
	producer = tcroce_ring_producer(&sq->ring);
	while (sq->head != producer)
		sq_pop(qp, &unadmitted, IB_WC_WR_FLUSH_ERR);
	clear(sq, sq->next_psn);
}
