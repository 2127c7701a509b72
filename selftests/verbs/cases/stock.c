// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where Soft-RoCE's provider, on a drop-in device, cannot do what ours does. */
#include "cases.h"

/* Before rdma-core 64 it drops the length of the list. */
CASE(an_inline_list_arrives_or_fails)
{
	struct ibv_send_wr *wr;
	struct ibv_sge sge[2];
	struct ibv_wc wc;

	connect_pair(SETUP());
	fill(a.buf, 100);
	sge[0] = sge_at(&a, 0, 30);
	sge[1] = sge_at(&a, 30, 70);
	wr = request(&a, &b, IBV_WR_RDMA_WRITE, 0);
	wr->sg_list = sge;
	wr->num_sge = COUNT(sge);
	wr->send_flags |= IBV_SEND_INLINE;
	a.extended = true;
	OK(try_post(&a, wr));

	wc = next_completion(&a);
	if (wc.status == IBV_WC_SUCCESS)
		EXPECT_SAME(b.buf, a.buf, 100);
	else
		EXPECT_EQ(wc.status, IBV_WC_LOC_LEN_ERR);
}
