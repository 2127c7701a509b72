// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cases for a link that system/verbs-faults.sh has impaired. */
#include "cases.h"

CASE(fetch_adds_happen_once)
{
	const int total = 10000, window = 32;
	bool *seen = MADE(calloc(total, sizeof(*seen)));

	connect_pair(SETUP(.timeout = 16, .rd_atomic = 16));
	for (int i = 0; i < total + window; i++) {
		uint64_t *result = (uint64_t *)a.buf + i % window;
		struct ibv_send_wr *wr = request(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0);

		if (i >= window) {
			expect(&a, IBV_WC_SUCCESS);
			EXPECT(*result < total && !seen[*result]);
			seen[*result] = true;
		}
		*result = UINT64_MAX;
		wr->sg_list->addr = (uintptr_t)result;
		wr->wr.atomic.compare_add = 1;
		if (i < total)
			OK(try_post(&a, wr));
	}
	EXPECT_EQ(*(uint64_t *)b.buf, total);
}

CASE(long_reads_complete)
{
	connect_pair(SETUP(.size = 9 * MIB));
	for (int i = 0; i < 2; i++)
		transfer(&a, &b, IBV_WR_RDMA_READ, 8 * MIB);
	transfer(&b, &a, IBV_WR_RDMA_WRITE, 8 * MIB);
}

/* What a sends is held for a long time. Nothing may wait for it, and it outlives its memory. */
CASE(destroy_leaves_packets_in_flight)
{
	const uint32_t length = 4 * KIB;
	uint8_t *wanted = map_memory(length);

	connect_pair(SETUP(.timeout = 0));
	fill(wanted, length);
	memcpy(a.buf, wanted, length);
	receive(&b, length);
	OK(try_post(&a, request(&a, &b, IBV_WR_SEND, length)));

	OK(ibv_destroy_qp(a.qp));
	OK(ibv_dereg_mr(a.mr));
	OK(munmap(a.buf, a.setup.size));
	OK(ibv_close_device(a.ctx));
	expect_idle(&b);

	expect(&b, IBV_WC_SUCCESS);
	EXPECT_SAME(b.buf, wanted, length);
}

/* Unreliable messages may vanish, but those that arrive are whole and in order. */
CASE(uc_delivers_whole_messages_or_none)
{
	const uint32_t length = 5000, total = 200;
	uint32_t arrived = 0, last = 0;

	connect_pair(SETUP(.type = IBV_QPT_UC, .size = 2 * MIB, .depth = total + 1));
	fill(a.buf, length + total);
	for (uint32_t i = 0; i <= total; i++) {
		struct ibv_sge sge = sge_at(&b, i * length, length);

		OK(try_receive(&b, i, &sge, 1));
	}

	/* After the real ones, empty messages are sent until one arrives. */
	for (uint32_t i = 1; last <= total; i++) {
		struct ibv_send_wr *wr = request(&a, &b, IBV_WR_SEND_WITH_IMM,
						 i <= total ? length : 0);
		struct ibv_wc wc;

		wr->imm_data = i;
		wr->sg_list->addr += MIN(i, total);
		perform(&a, wr, IBV_WC_SUCCESS);
		if (i > total)
			usleep(10000);
		EXPECT(i < total + patience_ms() / 10);
		while (last <= total && ibv_poll_cq(b.cq, 1, &wc)) {
			EXPECT(!wc.status && wc.imm_data > last && wc.wr_id == arrived++);
			last = wc.imm_data;
			EXPECT_EQ(wc.byte_len, last <= total ? length : 0);
			EXPECT_SAME(b.buf + wc.wr_id * length, a.buf + last, wc.byte_len);
		}
	}
	EXPECT(arrived > 1 && arrived <= total);
}
