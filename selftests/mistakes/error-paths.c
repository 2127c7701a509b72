// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * For "tcroce check --sweep": a program that works until something fails. Ten of its error paths
 * have a bug, each in a function whose name begins with bug_. With a COUNT of 0 they have none.
 */
#include "mistake.h"

#define PATH	static __attribute__((noinline)) void

/* The right way out. */
static void give_up_if(bool failed)
{
	if (failed)
		FAIL("giving up: %m");
}

/* Whether it had to arm the CQ would vary from run to run, and with that the points of a sweep. */
static struct ibv_wc polled(void)
{
	struct ibv_wc wc;

	WAIT_UNTIL(ibv_poll_cq(a.cq, 1, &wc));
	return wc;
}

static void await_success(void)
{
	give_up_if(polled().status);
}

PATH bug_uses_null_mr(void)
{
	struct ibv_mr *mr = ibv_reg_mr(a.pd, a.buf, 64, 0);

	give_up_if(!buggy && !mr);
	culprit_key = mr->lkey;
}

PATH bug_destroys_null_cq(void)
{
	struct ibv_cq *first = ibv_create_cq(a.ctx, 1, NULL, NULL, 0);

	if (first || buggy)
		ibv_destroy_cq(first);
}

PATH bug_frees_twice(void)
{
	void *volatile state = malloc(32);

	if (!ibv_alloc_pd(a.ctx) && buggy)
		free(state);
	free(state);
}

PATH bug_divides_by_unset_limit(void)
{
	struct ibv_device_attr device = {};

	give_up_if(ibv_query_device(a.ctx, &device) && !buggy);
	culprit_key = 1000000 / device.max_sge;
}

/* It keeps the key of the MR that it has just given up. */
PATH bug_falls_back_to_old_key(void)
{
	struct ibv_mr *mr = MADE(ibv_reg_mr(a.pd, a.buf, 64, 0));
	uint32_t key = mr->lkey;

	give_up_if(ibv_dereg_mr(mr));
	mr = ibv_reg_mr(a.pd, a.buf, 128, 0);
	give_up_if(!buggy && !mr);
	prepare(IBV_WR_RDMA_WRITE, 64);
	sge.lkey = mr ? mr->lkey : key;
	post();
	await_success();
}

PATH bug_waits_for_refused_post(void)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	prepare(IBV_WR_RDMA_WRITE, 64);
	give_up_if(ibv_post_send(a.qp, &wr, &bad) && !buggy);
	while (!ibv_poll_cq(a.cq, 1, &wc))
		usleep(1000);
	give_up_if(wc.status);
}

PATH bug_sends_to_no_receive(void)
{
	struct ibv_recv_wr *bad;

	give_up_if(ibv_post_recv(b.qp, &(struct ibv_recv_wr){}, &bad) && !buggy);
	prepare(IBV_WR_RDMA_WRITE_WITH_IMM, 8);
	post();
	await_success();
}

/* The second of its two requests is never posted, but the first is under way. */
PATH bug_reuses_half_posted_list(void)
{
	struct ibv_send_wr first, *bad;

	prepare(IBV_WR_RDMA_WRITE, 64);
	first = wr;
	first.next = &wr;
	if (ibv_post_send(a.qp, &first, &bad)) {
		*a.buf += buggy;
		await_success();
		give_up_if(true);
	}
	await_success();
	await_success();
}

PATH bug_indexes_by_failed_length(void)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	prepare(IBV_WR_RDMA_READ, 64);
	give_up_if(ibv_post_send(a.qp, &wr, &bad));
	wc = polled();
	give_up_if(wc.status && !buggy);
	a.buf[wc.byte_len] = 0;
}

PATH bug_posts_to_unready_qp(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };

	side_add_qp(&a);
	give_up_if(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 IBV_QP_ACCESS_FLAGS) && !buggy);
	give_up_if(try_receive(&a, 0, NULL, 0));
}

MISTAKE(error_paths)
{
	begin(SETUP());
	bug_uses_null_mr();
	bug_destroys_null_cq();
	bug_frees_twice();
	bug_divides_by_unset_limit();
	bug_falls_back_to_old_key();
	bug_waits_for_refused_post();
	bug_sends_to_no_receive();
	bug_reuses_half_posted_list();
	bug_indexes_by_failed_length();
	bug_posts_to_unready_qp();
}
