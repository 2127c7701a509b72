// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For "tcroce check --fail". Each expects the failure that its comment gives, and all that follows. */
#include <fcntl.h>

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

#define FAILS(call)	EXPECT_EQ(call, ENOSPC)
#define MAKES_NONE(call)	REFUSED(call, ENOSPC)

/* Each verb that the test names fails with ENOSPC, at the call that follows those made to set up. */
MISTAKE(every_verb_fails)
{
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT };
	struct ibv_qp_open_attr opened = { IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE };
	struct ibv_alloc_dm_attr memory = { 64 };
	struct ibv_td_init_attr thread = {};
	struct ibv_srq_attr sizes = {};
	struct ibv_ah_attr path;
	struct ibv_xrcd *xrcd;
	struct ibv_recv_wr *bad;
	struct ibv_mw *mw;
	struct ibv_dm *dm;
	struct ibv_td *td;
	struct ibv_ah *ah;

	open_both(SETUP());
	path = side_path(&a, b.gid);
	MAKES_NONE(ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1 } }));
	side_add_srq(&a);
	MAKES_NONE(ibv_create_ah(a.pd, &path));
	ah = MADE(ibv_create_ah(a.pd, &path));
	MAKES_NONE(ibv_alloc_mw(a.pd, IBV_MW_TYPE_1));
	mw = MADE(ibv_alloc_mw(a.pd, IBV_MW_TYPE_1));
	MAKES_NONE(ibv_alloc_dm(a.ctx, &memory));
	dm = MADE(ibv_alloc_dm(a.ctx, &memory));
	MAKES_NONE(ibv_alloc_td(a.ctx, &thread));
	td = MADE(ibv_alloc_td(a.ctx, &thread));
	MAKES_NONE(ibv_open_xrcd(a.ctx, &domain));
	xrcd = MADE(ibv_open_xrcd(a.ctx, &domain));
	opened.xrcd = xrcd;

	MAKES_NONE(ibv_open_qp(a.ctx, &opened));
	MAKES_NONE(ibv_alloc_parent_domain(a.ctx, &(struct ibv_parent_domain_init_attr){ a.pd }));
	MAKES_NONE(ibv_reg_dm_mr(a.pd, dm, 0, 64, IBV_ACCESS_ZERO_BASED));
	MAKES_NONE(ibv_reg_dmabuf_mr(a.pd, 0, 64, 0, -1, 0));
	EXPECT_EQ(ibv_rereg_mr(a.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0), IBV_REREG_MR_ERR_CMD);
	FAILS(ibv_advise_mr(a.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &sge, 1));
	FAILS(ibv_bind_mw(a.qp, mw, &(struct ibv_mw_bind){}));
	FAILS(ibv_attach_mcast(a.qp, &b.gid, 0));
	FAILS(ibv_detach_mcast(a.qp, &b.gid, 0));
	FAILS(ibv_query_qp(a.qp, &(struct ibv_qp_attr){}, 0, &(struct ibv_qp_init_attr){}));
	FAILS(ibv_query_srq(a.srq, &sizes));
	FAILS(ibv_modify_srq(a.srq, &sizes, IBV_SRQ_LIMIT));
	FAILS(ibv_post_srq_recv(a.srq, &(struct ibv_recv_wr){}, &bad));
	FAILS(ibv_modify_cq(a.cq, &(struct ibv_modify_cq_attr){ IBV_CQ_ATTR_MODERATE }));
	FAILS(ibv_resize_cq(a.cq, 1000));
	FAILS(ibv_req_notify_cq(a.cq, 0));
	FAILS(-ibv_poll_cq(a.cq, 1, &(struct ibv_wc){}));

	/* An object that could not be destroyed is still there. */
#define ONLY_ONCE(call)	({ FAILS(call); OK(call); })
	ONLY_ONCE(ibv_destroy_ah(ah));
	ONLY_ONCE(ibv_dealloc_mw(mw));
	ONLY_ONCE(ibv_free_dm(dm));
	ONLY_ONCE(ibv_dealloc_td(td));
	ONLY_ONCE(ibv_close_xrcd(xrcd));
	ONLY_ONCE(ibv_destroy_srq(a.srq));
	ONLY_ONCE(ibv_destroy_qp(a.qp));
	ONLY_ONCE(ibv_destroy_cq(a.cq));
	ONLY_ONCE(ibv_dereg_mr(a.mr));
	ONLY_ONCE(ibv_dealloc_pd(a.pd));
	a.qp = b.qp;
}
