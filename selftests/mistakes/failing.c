// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For "tcroce check --fail". Each expects the failure that its comment gives, and all that follows. */
#include "mistake.h"

/* ibv_reg_mr:3 and ibv_create_qp:3:EINVAL, after the two of each in open_both(). */
MISTAKE(calls_fail)
{
	struct ibv_qp_init_attr_ex attr;

	open_both(SETUP());
	attr = side_qp_attr(&a);
	REFUSED(ibv_reg_mr(a.pd, a.buf, 64, 0), ENOMEM);
	EXPECT(ibv_reg_mr(a.pd, a.buf, 64, 0));
	REFUSED(ibv_create_qp_ex(a.ctx, &attr), EINVAL);
	EXPECT(ibv_create_qp_ex(a.ctx, &attr));
}

/* ibv_post_send:1 and ibv_post_recv:1 */
MISTAKE(lists_fail_part_way)
{
	struct ibv_recv_wr receives[4] = {}, *bad_receive;
	struct ibv_send_wr sends[4], *bad_send;
	struct ibv_wc wc;

	begin(SETUP());
	prepare(IBV_WR_RDMA_WRITE_WITH_IMM, 8);
	for (int i = 0; i < 4; i++) {
		sends[i] = wr;
		sends[i].next = i < 3 ? &sends[i + 1] : NULL;
		receives[i].next = i < 3 ? &receives[i + 1] : NULL;
	}
	EXPECT_EQ(ibv_post_recv(b.qp, receives, &bad_receive), ENOMEM);
	EXPECT_EQ(ibv_post_send(a.qp, sends, &bad_send), ENOMEM);
	EXPECT(bad_send == &sends[2] && bad_receive == &receives[2]);
	for (int i = 0; i < 2; i++) {
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
		completes(&b, IBV_WC_SUCCESS, REASON_NONE);
	}
	OK(try_receive(&b, 0, NULL, 0));
	succeeds();
	OK(ibv_poll_cq(a.cq, 1, &wc));
}

static enum ibv_qp_state state_of(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr;

	OK(ibv_query_qp(qp, &attr, IBV_QP_STATE, &(struct ibv_qp_init_attr){}));
	return attr.qp_state;
}

/* completion:3:REM_ACCESS_ERR */
MISTAKE(third_request_fails)
{
	begin(SETUP());
	memset(a.buf, 1, 5);
	for (int i = 0; i < 5; i++) {
		prepare(IBV_WR_RDMA_WRITE, 1);
		aim(&wr, (uintptr_t)b.buf + i, b.mr->rkey);
		post();
	}
	for (int i = 0; i < 5; i++) {
		completes(&a, i < 2 ? IBV_WC_SUCCESS : i == 2 ? IBV_WC_REM_ACCESS_ERR : IBV_WC_WR_FLUSH_ERR,
			  i < 2 ? REASON_NONE : REASON_on_purpose);
		EXPECT_EQ(b.buf[i], i < 2);
	}
	EXPECT_EQ(state_of(a.qp), IBV_QPS_ERR);
}

/* event:2:EVENT, whose number is COUNT. */
MISTAKE(event_at_second_request)
{
	struct ibv_async_event event;
	struct ibv_port_attr port;

	begin(SETUP());
	prepare(IBV_WR_RDMA_WRITE, 8);
	succeeds();
	EXPECT(!becomes_readable(a.ctx->async_fd, 0));
	post();
	EXPECT(becomes_readable(a.ctx->async_fd, patience_ms()));
	OK(ibv_get_async_event(a.ctx, &event));
	EXPECT_EQ(event.event_type, count);
	EXPECT(count == IBV_EVENT_QP_FATAL ? event.element.qp == a.qp :
	       count == IBV_EVENT_DEVICE_FATAL || event.element.port_num == 1);
	ibv_ack_async_event(&event);

	EXPECT_EQ(next_completion(&a).status, count == IBV_EVENT_GID_CHANGE ? IBV_WC_SUCCESS :
					      count == IBV_EVENT_PORT_ERR ? IBV_WC_RETRY_EXC_ERR : IBV_WC_WR_FLUSH_ERR);
	EXPECT_EQ(ibv_query_port(a.ctx, 1, &port), count == IBV_EVENT_DEVICE_FATAL ? EIO : 0);
	EXPECT(count == IBV_EVENT_DEVICE_FATAL || (port.state == IBV_PORT_DOWN) == (count == IBV_EVENT_PORT_ERR));
	OK(ibv_destroy_qp(a.qp));
	a.qp = b.qp;
}

/* Prints which of 200 posts are refused. */
MISTAKE(posts_by_chance)
{
	begin(SETUP(.depth = 200));
	prepare(IBV_WR_RDMA_WRITE, 8);
	for (int i = 0; i < 200; i++)
		if (try_post(&a, &wr))
			printf("refused %d\n", i);
}
