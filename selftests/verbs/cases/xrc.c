// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* XRC: one receive QP delivers to any SRQ of its domain, in any process. */
#include "cases.h"

static void connect_xrc(void)
{
	connect_pair(SETUP(.type = IBV_QPT_XRC_SEND));
}

CASE(every_operation)
{
	connect_xrc();
	for (uint32_t length = 0; length < 200 * KIB; length = 5 * length + 1) {
		a.extended = !a.extended;
		transfer_all(&a, &b, length);
	}
	EXPECT_EQ(try_receive(&a, 0, NULL, 0), EINVAL);
	EXPECT_EQ(try_post(&b, request(&b, &a, IBV_WR_SEND, 8)), EINVAL);
	EXPECT_EQ(ibv_close_xrcd(b.xrcd), EBUSY);
}

/* Another SRQ in b's domain, with its own PD, CQ and memory. */
static struct side another_srq(void)
{
	struct side side = b;

	side.pd = MADE(ibv_alloc_pd(b.ctx));
	use_memory(&side, map_memory(b.setup.size), b.setup.size, ALL_RIGHTS);
	side_add_cq(&side);
	side_add_srq(&side);
	return side;
}

CASE(the_srq_chooses_the_cq_and_the_pd)
{
	struct ibv_send_wr *wr;
	struct side c;

	connect_xrc();
	c = another_srq();
	transfer_all(&a, &c, 5000);
	expect_idle(&b);
	transfer_all(&a, &b, 5000);
	expect_idle(&c);

	wr = request(&a, &c, IBV_WR_RDMA_WRITE, 8);
	aim(wr, (uintptr_t)b.buf, b.mr->rkey);
	perform(&a, wr, IBV_WC_REM_ACCESS_ERR);
}

CASE(an_srq_outside_the_domain_is_refused)
{
	struct ibv_send_wr *wr;
	struct side c;

	connect_xrc();
	c = b;
	c.xrcd = open_xrcd(&c, -1);
	side_add_srq(&c);
	receive(&c, 8);
	wr = request(&a, &c, IBV_WR_SEND, 8);
	perform(&a, wr, IBV_WC_REM_INV_REQ_ERR);
	expect_idle(&c);

	rejoin(&a, &b);
	OK(ibv_destroy_srq(c.srq));
	perform(&a, wr, IBV_WC_REM_INV_REQ_ERR);
}

CASE(an_empty_srq_draws_rnr)
{
	connect_pair(SETUP(.type = IBV_QPT_XRC_SEND, .rnr_retry = 1));
	perform(&a, request(&a, &b, IBV_WR_SEND, 8), IBV_WC_RNR_RETRY_EXC_ERR);
}

static void join_domain(int fd)
{
	side_open(&b, endpoints[1], SETUP(.type = IBV_QPT_XRC_RECV));
	b.xrcd = open_xrcd(&b, fd);
	side_add_srq(&b);
}

/* A child makes the receive QP and connects it. We open it, and it outlives the child. */
CASE(processes_share_a_domain_and_a_qp)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	int file = memfd_create("domain", 0), up[2], down[2];
	pid_t child;

	side_open(&a, endpoints[0], SETUP(.type = IBV_QPT_XRC_SEND));
	side_add_qp(&a);
	OK(pipe(up) || pipe(down));
	child = start_child();
	if (!child) {
		join_domain(file);
		side_add_qp(&b);
		side_connect(&b, a.gid, a.qp->qp_num);
		EXPECT_EQ(write(up[1], &b.qp->qp_num, 4), 4);
		EXPECT_EQ(read(down[0], &file, 1), 1);
		_exit(0);
	}
	close(up[1]);
	EXPECT_EQ(read(up[0], &attr.qp_num, 4), 4);

	join_domain(file);
	attr.xrcd = b.xrcd;
	b.qp = MADE(ibv_open_qp(b.ctx, &attr));
	side_connect(&a, b.gid, attr.qp_num);
	transfer_all(&a, &b, 5000);
	EXPECT_EQ(write(down[1], "", 1), 1);
	expect_exit(child);
	transfer_all(&a, &b, 5000);

	OK(ibv_destroy_qp(b.qp));
	REFUSED(ibv_open_qp(b.ctx, &attr), EINVAL);
}
