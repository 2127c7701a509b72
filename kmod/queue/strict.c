// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What a strict QP finds out about a process's send buffers. A NIC may read one at any time from
 * the post to the completion, so each is summed at both, and the scheduler sends late.
 */
#include "private.h"

#define NOT_COMPARED	1	/* as a sum; 0 is a slot that has not been looked at */
#define SAMPLE		SZ_16K	/* bytes at each end of a longer message */
#define LOOK_BACK	64	/* WQEs, of one doorbell, and before each of those */

static bool fetches(u32 opcode)
{
	return opcode >= IB_WR_RDMA_READ && opcode <= IB_WR_ATOMIC_FETCH_AND_ADD;
}

static bool sends_from_memory(const struct tcroce_send_wqe *wqe)
{
	return (wqe->opcode <= IB_WR_SEND_WITH_IMM || wqe->opcode == IB_WR_SEND_WITH_INV) &&
	       wqe->num_sge && !(wqe->send_flags & IB_SEND_INLINE);
}

static int sum_part(struct tcroce_qp *qp, const struct tcroce_send_wqe *wqe, u32 num_sge,
		    u32 offset, u32 length, u32 *sum)
{
	struct tcroce_access source = { .by = &qp->mem, .pd = qp->mem.pd };
	struct tcroce_cursor cursor;
	u8 bytes[256];
	int err = 0;

	tcroce_cursor_on_list(&cursor, &source, wqe->sge, num_sge, offset, length);
	for (u32 piece; length && !err; length -= piece) {
		piece = min_t(u32, length, sizeof(bytes));
		err = tcroce_cursor_copy_pieces(&cursor, bytes, piece);
		*sum = crc32_le(*sum, bytes, piece);
	}
	tcroce_cursor_close(&cursor);
	return err;
}

static noinline u32 sum_buffers(struct tcroce_qp *qp, const struct tcroce_send_wqe *wqe)
{
	u32 num_sge = min(READ_ONCE(wqe->num_sge), qp->attr.cap.max_send_sge);
	u32 length = 0, sum = ~0, start, end;

	for (u32 i = 0; i < num_sge; i++)
		length += wqe->sge[i].length;
	start = min_t(u32, length, SAMPLE);
	end = min_t(u32, length - start, SAMPLE);
	if (sum_part(qp, wqe, num_sge, 0, start, &sum) ||
	    sum_part(qp, wqe, num_sge, length - end, end, &sum))
		return NOT_COMPARED;
	return max_t(u32, sum, NOT_COMPARED + 1);
}

static bool overlap(const struct tcroce_sge *a, const struct tcroce_sge *b)
{
	return a->lkey == b->lkey && a->addr < b->addr + b->length && b->addr < a->addr + a->length;
}

/* Is an earlier request to fill the first SGE at @index? Sets *@fenced if that is waited for. */
static bool awaits_fetch(const struct tcroce_sq *sq, u32 index, bool *fenced)
{
	const struct tcroce_send_wqe *own = tcroce_ring_slot(&sq->ring, index), *wqe = own;

	for (int left = LOOK_BACK; left && index != sq->head; left--) {
		*fenced |= wqe->send_flags & IB_SEND_FENCE;
		index = (index - 1) & sq->ring.mask;
		wqe = tcroce_ring_slot(&sq->ring, index);
		if (fetches(wqe->opcode) && wqe->num_sge && overlap(wqe->sge, own->sge))
			return true;
	}
	return false;
}

static u32 look_at_post(struct tcroce_qp *qp, u32 index)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, index);
	bool fenced = false;

	if (!sends_from_memory(wqe))
		return NOT_COMPARED;
	if (!awaits_fetch(&qp->sq, index, &fenced))
		return fenced && qp->sq.head != index ? NOT_COMPARED : sum_buffers(qp, wqe);
	if (!fenced)
		tcroce_fault(&qp->client, missing_fence, wqe->opcode, wqe->wr_id, wqe->sge->addr);
	return NOT_COMPARED;
}

/* At a doorbell, for a QP with sums. */
void tcroce_strict_posted(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	u32 index = tcroce_ring_producer(&sq->ring);

	for (int left = LOOK_BACK; left && index != sq->tail; left--) {
		index = (index - 1) & sq->ring.mask;
		if (sq->sums[index])
			break;
		sq->sums[index] = look_at_post(qp, index);
	}
}

/* The head's request has ended. As on a NIC, only a completion frees slots. */
void strict_pop(struct tcroce_qp *qp, bool succeeded, bool completes)
{
	struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&sq->ring, sq->head);
	u32 before = 0, after;

	if (sq->sums)
		swap(before, sq->sums[sq->head]);
	after = succeeded && before > NOT_COMPARED ? sum_buffers(qp, wqe) : NOT_COMPARED;
	if (after != NOT_COMPARED && after != before)
		tcroce_fault(&qp->client, buffer_changed, wqe->sge->addr, wqe->opcode, wqe->wr_id);
	if (qp->stock)
		stock_mark_slot(tcroce_ring_slot(&sq->ring, sq->head));
	if (completes && !sq->freed_by_poll)
		tcroce_ring_consumed(&sq->ring, tcroce_ring_next(&sq->ring, sq->head));
}
