// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The QP state machine, its events, and what queries say. */
#include "cases.h"

CASE(posting_too_early_is_refused)
{
	open_pair(SETUP());
	EXPECT_EQ(try_receive(&a, 0, NULL, 0), EINVAL);
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)), EINVAL);
	side_to_init(&a);
	receive(&a, 8);
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)), EINVAL);
	side_to_rtr(&a, b.gid, b.qp->qp_num);
	a.extended = true;
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)), EINVAL);
}

CASE(illegal_changes_are_refused_whole)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 2 };
	const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;

	open_pair(SETUP());
	EXPECT_EQ(try_move(&a, IBV_QPS_RTS), EINVAL);
	EXPECT_EQ(try_move(&a, IBV_QPS_INIT), EINVAL);
	EXPECT_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	attr.port_num = 1;
	attr.pkey_index = 1000;
	EXPECT_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	EXPECT_EQ(state_of(&a), IBV_QPS_RESET);

	join(&a, &b);
	EXPECT_EQ(try_move(&a, IBV_QPS_SQE), EINVAL);
	OK(try_move(&a, IBV_QPS_ERR));
	EXPECT_EQ(try_move(&a, IBV_QPS_RTS), EINVAL);
}

CASE(query_reports_what_was_set)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	connect_pair(SETUP(.psn = 0x123456, .timeout = 19, .retry_cnt = 5, .rnr_retry = 4,
			   .rnr_timer = 9, .rd_atomic = 2, .signal_all = true,
			   .qp_access = IBV_ACCESS_REMOTE_READ));
	OK(ibv_query_qp(a.qp, &attr, IBV_QP_RATE_LIMIT - 1, &init));
	EXPECT_EQ(attr.qp_state, IBV_QPS_RTS);
	EXPECT_EQ(attr.path_mtu, a.mtu);
	EXPECT_EQ(attr.dest_qp_num, b.qp->qp_num);
	EXPECT_EQ(attr.sq_psn, 0x123456);
	EXPECT_EQ(attr.rq_psn, 0x123456);
	EXPECT_EQ(attr.timeout, 19);
	EXPECT_EQ(attr.retry_cnt, 5);
	EXPECT_EQ(attr.rnr_retry, 4);
	EXPECT_EQ(attr.min_rnr_timer, 9);
	EXPECT_EQ(attr.max_rd_atomic, 2);
	EXPECT_EQ(attr.max_dest_rd_atomic, 2);
	EXPECT_EQ(attr.qp_access_flags, IBV_ACCESS_REMOTE_READ);
	EXPECT_EQ(attr.port_num, 1);
	EXPECT_EQ(attr.ah_attr.grh.sgid_index, a.gid_index);
	EXPECT_EQ(attr.ah_attr.grh.hop_limit, 64);
	EXPECT_SAME(&attr.ah_attr.grh.dgid, &b.gid, sizeof(b.gid));
	EXPECT_SAME(&init.cap, &a.cap, sizeof(a.cap));
	EXPECT(init.sq_sig_all);
}

CASE(err_flushes_old_and_new_requests)
{
	const enum ibv_qp_type types[] = { IBV_QPT_UD, IBV_QPT_UC, IBV_QPT_RC };

	for (int i = 0; i < COUNT(types); i++) {
		connect_pair(SETUP(.type = types[i]));
		receive(&a, 1);
		receive(&a, 2);
		OK(try_move(&a, IBV_QPS_ERR));
		EXPECT_EQ(expect(&a, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
		EXPECT_EQ(expect(&a, IBV_WC_WR_FLUSH_ERR).wr_id, 2);

		receive(&a, 3);
		EXPECT_EQ(expect(&a, IBV_WC_WR_FLUSH_ERR).wr_id, 3);
		perform(&a, request(&a, &b, IBV_WR_SEND, 8), IBV_WC_WR_FLUSH_ERR);
		expect_idle(&a);
	}
}

static void connect_with_b_in_rtr(void)
{
	open_pair(SETUP());
	side_connect(&a, b.gid, b.qp->qp_num);
	side_to_init(&b);
	side_to_rtr(&b, a.gid, a.qp->qp_num);
}

CASE(first_request_in_rtr_raises_comm_est)
{
	connect_with_b_in_rtr();
	transfer_all(&a, &b, 100);
	EXPECT(expect_event(&b, IBV_EVENT_COMM_EST).element.qp == b.qp);
	expect_no_event(&b);
}

/* The application still believes that the QP is in RTR. */
CASE(a_qp_that_failed_by_itself_flushes)
{
	struct ibv_send_wr *wr;

	connect_with_b_in_rtr();
	receive(&b, 1);
	wr = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	wr->wr.rdma.rkey ^= 1;
	perform(&a, wr, IBV_WC_REM_ACCESS_ERR);
	expect(&b, IBV_WC_WR_FLUSH_ERR);
	perform(&b, request(&b, &a, IBV_WR_SEND, 8), IBV_WC_WR_FLUSH_ERR);
	receive(&b, 2);
	EXPECT_EQ(expect(&b, IBV_WC_WR_FLUSH_ERR).wr_id, 2);
}

CASE(reset_forgets_posted_requests)
{
	connect_pair(SETUP(.depth = 3));
	for (int round = 0; round < 5; round++) {
		receive(&a, 1);
		OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
		OK(try_move(&a, IBV_QPS_RESET));
		expect_idle(&a);
		rejoin(&a, &b);
		transfer(&b, &a, IBV_WR_SEND, 100);
		transfer(&a, &b, IBV_WR_SEND, 100);
	}
}

CASE(reset_drops_only_its_own_completions)
{
	struct side other;

	connect_pair(SETUP(.cqe = 7));
	other = another_qp(&a);
	side_to_init(&other);
	OK(try_move(&other, IBV_QPS_ERR));
	for (int round = 0; round < 3; round++) {
		OK(try_move(&a, IBV_QPS_ERR));
		for (int i = 1; i <= 6; i++)
			receive(i % 2 ? &other : &a, i);
		OK(try_move(&a, IBV_QPS_RESET));
		for (int i = 1; i <= 6; i += 2)
			EXPECT_EQ(expect(&other, IBV_WC_WR_FLUSH_ERR).wr_id, i);
		expect_idle(&a);
		side_to_init(&a);
	}
}

CASE(destroy_drops_only_its_own_completions)
{
	struct side other;

	connect_pair(SETUP());
	other = another_qp(&a);
	side_to_init(&other);
	receive(&a, 1);
	receive(&other, 2);
	OK(try_move(&a, IBV_QPS_ERR) || try_move(&other, IBV_QPS_ERR));
	OK(ibv_destroy_qp(a.qp));
	EXPECT_EQ(expect(&other, IBV_WC_WR_FLUSH_ERR).wr_id, 2);
	expect_idle(&other);
}

CASE(sqd_finishes_what_began_and_holds_the_rest)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_qp_init_attr init;

	connect_pair(SETUP());
	OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
	OK(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	OK(ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init));
	EXPECT(attr.sq_draining);
	expect_no_event(&a);

	receive(&b, 8);
	expect(&a, IBV_WC_SUCCESS);
	expect(&b, IBV_WC_SUCCESS);
	EXPECT(expect_event(&a, IBV_EVENT_SQ_DRAINED).element.qp == a.qp);
	OK(ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init));
	EXPECT(attr.qp_state == IBV_QPS_SQD && !attr.sq_draining);

	OK(try_post(&a, request(&a, &b, IBV_WR_RDMA_READ, 8)));
	transfer(&b, &a, IBV_WR_SEND, 100);
	expect_idle(&a);
	OK(try_move(&a, IBV_QPS_RTS));
	EXPECT_EQ(expect(&a, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_READ);
}

static void sqe_stops_only_sending(enum ibv_qp_type type)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP(.type = type));
	wr = request(&a, &b, IBV_WR_SEND, 8);
	wr->sg_list->lkey ^= 1;
	perform(&a, wr, IBV_WC_LOC_PROT_ERR);
	EXPECT_EQ(state_of(&a), IBV_QPS_SQE);
	perform(&a, request(&a, &b, IBV_WR_SEND, 8), IBV_WC_WR_FLUSH_ERR);
	transfer(&b, &a, IBV_WR_SEND, 100);
	OK(try_move(&a, IBV_QPS_RTS));
	transfer(&a, &b, IBV_WR_SEND, 100);
}

CASE(uc_recovers_from_sqe)
{
	sqe_stops_only_sending(IBV_QPT_UC);
}

CASE(ud_recovers_from_sqe)
{
	sqe_stops_only_sending(IBV_QPT_UD);
}
