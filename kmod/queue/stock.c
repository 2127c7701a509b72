// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * WQEs from the stock rxe provider, whose ibv_wr_*() leave some things unsaid.
 *
 * Those clear a WQE's whole header and ibv_post_send() does not, so a mark in
 * each free slot tells which wrote it. A second mark shows whether data was.
 */
#include "private.h"

#define NO_DATA		0x8e1f5c3a96d2b7e4ull

void stock_mark_slot(struct tcroce_send_wqe *wqe)
{
	wqe->stock_mark = true;
	wqe->sge->addr = NO_DATA;
}

void tcroce_stock_mark_ring(const struct tcroce_ring *ring)
{
	for (u32 i = 0; i <= ring->mask; i++)
		stock_mark_slot(tcroce_ring_slot(ring, i));
}

/* Rewrites the WQE as our provider would have it. Returns false, with a reason drafted, if it cannot. */
bool stock_amend(struct tcroce_send_wqe *wqe)
{
	if (wqe->stock_mark)
		return true;

	switch (wqe->opcode) {
	case IB_WR_FLUSH:
		wqe->flush.length = wqe->inline_length;
		return true;
	case IB_WR_RDMA_READ:
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		/* Inline data is no place to put a result. */
		return wqe->num_sge || !wqe->inline_length ||
		       tcroce_draft(false, WHY(bad_work_request, VERB_post_send));
	}

	/* The flag is whatever the application had in wr_flags. */
	if (wqe->num_sge) {
		wqe->send_flags &= ~IB_SEND_INLINE;
		return true;
	}
	wqe->send_flags |= IB_SEND_INLINE;
	/* Before rdma-core 64, ibv_wr_set_inline_data_list() drops the length of what it copies. */
	return wqe->inline_length || wqe->sge->addr == NO_DATA ||
	       tcroce_draft(false, WHY(inline_list_lost));
}
