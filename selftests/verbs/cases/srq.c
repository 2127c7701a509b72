// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues. */
#include "cases.h"

/* Posts receives numbered, and as long as, @first onwards. */
static void post_numbered(int first, int count)
{
	while (count--)
		receive(&b, first++);
}

static void consume_numbered(int first, int count)
{
	while (count--) {
		perform(&a, request(&a, &b, IBV_WR_SEND, 1), IBV_WC_SUCCESS);
		EXPECT_EQ(expect(&b, IBV_WC_SUCCESS).wr_id, first++);
	}
}

static struct ibv_srq_attr query(void)
{
	struct ibv_srq_attr attr;

	OK(ibv_query_srq(b.srq, &attr));
	return attr;
}

CASE(serves_every_transport)
{
	const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct side from[COUNT(types)], to[COUNT(types)];
	struct ibv_recv_wr wr = {}, *bad;

	open_pair(SETUP(.srq = true));
	for (int i = 0; i < COUNT(types); i++) {
		a.setup.type = types[i];
		b.setup.type = types[i];
		from[i] = another_qp(&a);
		to[i] = another_qp(&b);
		join(&from[i], &to[i]);
	}
	for (int i = 0; i < COUNT(types); i++)
		transfer_all(&from[i], &to[i], 5000);
	EXPECT_EQ(ibv_post_recv(to->qp, &wr, &bad), EINVAL);
	EXPECT_EQ(ibv_destroy_srq(b.srq), EBUSY);
}

CASE(limit_fires_once)
{
	struct ibv_srq_attr attr = { .srq_limit = 3 };

	connect_pair(SETUP(.srq = true));
	post_numbered(1, 5);
	OK(ibv_modify_srq(b.srq, &attr, IBV_SRQ_LIMIT));
	EXPECT_EQ(query().srq_limit, 3);
	consume_numbered(1, 2);
	expect_no_event(&b);
	consume_numbered(3, 1);
	EXPECT(expect_event(&b, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq == b.srq);
	EXPECT_EQ(query().srq_limit, 0);
	consume_numbered(4, 2);
	expect_no_event(&b);

	attr.srq_limit = query().max_wr + 1;
	EXPECT_EQ(ibv_modify_srq(b.srq, &attr, IBV_SRQ_LIMIT), EINVAL);
}

CASE(resize_keeps_receives_in_order)
{
	struct ibv_srq_attr attr = { .max_wr = 2 };

	connect_pair(SETUP(.srq = true, .depth = 7));
	post_numbered(1, 5);
	consume_numbered(1, 5);
	post_numbered(6, 7);
	EXPECT_EQ(query().max_wr, 7);
	EXPECT_EQ(try_receive(&b, 0, NULL, 0), ENOMEM);
	EXPECT_EQ(ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR), EINVAL);

	attr.max_wr = 100;
	OK(ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR));
	EXPECT(attr.max_wr >= 100 && attr.max_wr == query().max_wr);
	post_numbered(13, 93);
	consume_numbered(6, 98);

	attr.max_wr = 2;
	OK(ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR));
	consume_numbered(104, 2);
}

CASE(a_failed_qp_leaves_the_receives_to_others)
{
	struct side from, to;

	connect_pair(SETUP(.srq = true));
	from = another_qp(&a);
	to = another_qp(&b);
	join(&from, &to);
	post_numbered(1, 2);
	OK(try_move(&to, IBV_QPS_ERR));
	EXPECT(expect_event(&b, IBV_EVENT_QP_LAST_WQE_REACHED).element.qp == to.qp);
	expect_idle(&b);
	consume_numbered(1, 2);
}
