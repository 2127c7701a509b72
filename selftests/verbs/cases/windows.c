// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory windows, which b binds and a uses. */
#include "cases.h"

#define START		100
#define LENGTH		3000

static struct ibv_mw *connect_with_window(enum ibv_mw_type type)
{
	connect_pair(SETUP(.mr_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND));
	return MADE(ibv_alloc_mw(b.pd, type));
}

static struct ibv_mw_bind_info range(unsigned int access)
{
	return (struct ibv_mw_bind_info){ b.mr, (uintptr_t)b.buf + START, LENGTH, access };
}

static void bind_window(struct ibv_mw *mw, struct ibv_mw_bind_info info, enum ibv_wc_status status)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED, .bind_info = info };

	if (mw->type == IBV_MW_TYPE_2) {
		perform(&b, window_request(mw, info), status);
		return;
	}
	OK(ibv_bind_mw(b.qp, mw, &bind));
	expect(&b, status);
}

/* Writes the window's worth of bytes at @addr. The connection is usable again afterwards. */
static void write_at(uint64_t addr, uint32_t rkey, enum ibv_wc_status status)
{
	struct ibv_send_wr *wr = request(&a, &b, IBV_WR_RDMA_WRITE, LENGTH);

	fill(a.buf, LENGTH);
	memset(b.buf, UNTOUCHED, 2 * LENGTH);
	aim(wr, addr, rkey);
	perform(&a, wr, status);
	if (status == IBV_WC_SUCCESS) {
		EXPECT_SAME(b.buf + START, a.buf, LENGTH);
		return;
	}
	expect_untouched(b.buf, 2 * LENGTH);
	rejoin(&a, &b);
}

static void write_through(uint32_t rkey, enum ibv_wc_status status)
{
	write_at((uintptr_t)b.buf + START, rkey, status);
}

CASE(type_1_follows_each_bind)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_1);
	uint32_t old;

	write_through(mw->rkey, IBV_WC_REM_ACCESS_ERR);
	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	write_through(mw->rkey, IBV_WC_SUCCESS);
	write_at((uintptr_t)b.buf + START + 1, mw->rkey, IBV_WC_REM_ACCESS_ERR);
	write_at((uintptr_t)b.buf + START - 1, mw->rkey, IBV_WC_REM_ACCESS_ERR);
	EXPECT(ibv_dereg_mr(b.mr));

	old = mw->rkey;
	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	write_through(old, IBV_WC_REM_ACCESS_ERR);
	write_through(mw->rkey, IBV_WC_SUCCESS);
	bind_window(mw, range(IBV_ACCESS_REMOTE_READ), IBV_WC_SUCCESS);
	write_through(mw->rkey, IBV_WC_REM_ACCESS_ERR);

	bind_window(mw, (struct ibv_mw_bind_info){ .mr = b.mr }, IBV_WC_SUCCESS);
	OK(ibv_dereg_mr(b.mr));
}

CASE(deallocation_ends_access)
{
	for (enum ibv_mw_type type = IBV_MW_TYPE_1; type <= IBV_MW_TYPE_2; type++) {
		struct ibv_mw *mw = connect_with_window(type);
		uint32_t rkey;

		bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
		rkey = mw->rkey;
		OK(ibv_dealloc_mw(mw));
		write_through(rkey, IBV_WC_REM_ACCESS_ERR);
		OK(ibv_dereg_mr(b.mr));
	}
}

CASE(type_2_is_invalidated_locally)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);
	struct ibv_send_wr *wr;

	for (int round = 0; round < 2; round++) {
		b.extended = round;
		bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
		write_through(mw->rkey, IBV_WC_SUCCESS);
		wr = request(&b, &a, IBV_WR_LOCAL_INV, 0);
		wr->invalidate_rkey = mw->rkey;
		perform(&b, wr, IBV_WC_SUCCESS);
		write_through(mw->rkey, IBV_WC_REM_ACCESS_ERR);
	}
}

CASE(type_2_is_invalidated_by_a_send)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);
	struct ibv_send_wr *wr = request(&a, &b, IBV_WR_SEND_WITH_INV, 5000);
	struct ibv_wc wc;

	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	wr->invalidate_rkey = mw->rkey;
	receive(&b, 5000);
	perform(&a, wr, IBV_WC_SUCCESS);
	wc = expect(&b, IBV_WC_SUCCESS);
	expect_arrival(&wc, wr, 5000);
	write_through(mw->rkey, IBV_WC_REM_ACCESS_ERR);
}

CASE(type_2_belongs_to_its_qp)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);

	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	side_add_qp(&a);
	side_add_qp(&b);
	join(&a, &b);
	write_through(mw->rkey, IBV_WC_REM_ACCESS_ERR);
}

CASE(type_2_is_not_invalidated_from_another_qp)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);
	struct side from = another_qp(&a), other = another_qp(&b);
	struct ibv_send_wr *wr = request(&other, &from, IBV_WR_LOCAL_INV, 0);

	join(&from, &other);
	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	wr->invalidate_rkey = mw->rkey;
	perform(&other, wr, IBV_WC_MW_BIND_ERR);
	write_through(mw->rkey, IBV_WC_SUCCESS);
}

CASE(type_2_can_be_zero_based)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);

	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED), IBV_WC_SUCCESS);
	write_at(0, mw->rkey, IBV_WC_SUCCESS);
	write_at(1, mw->rkey, IBV_WC_REM_ACCESS_ERR);
}

static void expect_bind_error(struct ibv_mw_bind_info info)
{
	bind_window(MADE(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2)), info, IBV_WC_MW_BIND_ERR);
	EXPECT_EQ(state_of(&b), IBV_QPS_ERR);
	rejoin(&a, &b);
}

CASE(bad_binds_fail)
{
	struct ibv_mw *mw = connect_with_window(IBV_MW_TYPE_2);
	struct ibv_mw_bind_info info = range(IBV_ACCESS_REMOTE_WRITE);

	trying("a range outside the MR");
	info.length = b.mr->length;
	expect_bind_error(info);

	trying("an MR that allows no windows");
	info.length = LENGTH;
	info.mr = MADE(ibv_reg_mr(b.pd, b.buf, 4 * KIB, ALL_RIGHTS));
	expect_bind_error(info);

	trying("a writable window on read-only memory");
	info.mr = MADE(ibv_reg_mr(b.pd, b.buf, 4 * KIB, IBV_ACCESS_MW_BIND));
	expect_bind_error(info);

	trying("an MR of another PD");
	info.mr = MADE(ibv_reg_mr(MADE(ibv_alloc_pd(b.ctx)), b.buf, 4 * KIB, b.setup.mr_access));
	expect_bind_error(info);

	trying("a window that is bound already");
	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
	bind_window(mw, range(IBV_ACCESS_REMOTE_WRITE), IBV_WC_MW_BIND_ERR);
}

CASE(a_peer_cannot_invalidate_an_ordinary_mr)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP());
	wr = request(&a, &b, IBV_WR_SEND_WITH_INV, 8);
	wr->invalidate_rkey = b.mr->rkey;
	receive(&b, 8);
	OK(try_post(&a, wr));
	EXPECT(next_completion(&b).status != IBV_WC_SUCCESS);
	rejoin(&a, &b);
	transfer_all(&a, &b, 100);
}
