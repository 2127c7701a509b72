// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs that hang or crawl, for the doctor. With a COUNT of 0, each is its corrected twin. */
#include <pthread.h>
#include <sys/mman.h>

#include "mistake.h"

static void in_background(void *(*work)(void *))
{
	pthread_t thread;

	OK(pthread_create(&thread, NULL, work, NULL));
}

static void deliver_to_b(void)
{
	begin(SETUP());
	receive((uintptr_t)b.buf, 64, b.mr->lkey);
	prepare(IBV_WR_SEND, 64);
}

MISTAKE(arms_too_late)
{
	deliver_to_b();
	succeeds();
	OK(ibv_req_notify_cq(b.cq, 0));
	if (!buggy)
		completes(&b, IBV_WC_SUCCESS, REASON_NONE);
}

static void *await_cq_event(void *unused)
{
	struct ibv_cq *cq;

	OK(ibv_get_cq_event(b.channel, &cq, &unused));
	return NULL;
}

static void *await_other_event(void *unused)
{
	OK(ibv_get_async_event(b.ctx, &(struct ibv_async_event){}));
	return NULL;
}

/* The twin leaves a completion too, but waits for something else. */
MISTAKE(never_arms)
{
	struct ibv_wc wc;

	deliver_to_b();
	post();
	WAIT_UNTIL(ibv_poll_cq(a.cq, 1, &wc));
	in_background(buggy ? await_cq_event : await_other_event);
}

static _Noreturn void *send_eagerly(void *unused)
{
	for (int i = 0; i < 16; i++)
		post();
	for (;;)
		succeeds();
}

static _Noreturn void *receive_slowly(void *unused)
{
	for (;; usleep(1000)) {
		receive((uintptr_t)b.buf, 64, b.mr->lkey);
		completes(&b, IBV_WC_SUCCESS, REASON_NONE);
	}
}

MISTAKE(leaves_rnr_timer_at_0)
{
	begin(SETUP(.rnr_timer = buggy ? 0 : 12));
	prepare(IBV_WR_SEND, 64);
	in_background(receive_slowly);
	in_background(send_eagerly);
}

static _Noreturn void *write_for_ever(void *unused)
{
	for (;;)
		succeeds();
}

/* The test loses its packets. */
MISTAKE(times_out_slowly)
{
	begin(SETUP(.timeout = 15));
	prepare(IBV_WR_RDMA_WRITE, 64);
	in_background(write_for_ever);
}

MISTAKE(reaches_rtr_late)
{
	open_both(IMPATIENT());
	side_connect(&a, b.gid, b.qp->qp_num);
	side_to_init(&b);
	prepare(IBV_WR_RDMA_WRITE, 64);
	post();
	if (buggy)
		completes(&a, IBV_WC_RETRY_EXC_ERR, REASON_never_answered);
	side_to_rtr(&b, a.gid, a.qp->qp_num);
	if (!buggy)
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
}

/* COUNT QPs, each of which waits for a receive. The twin has five that get one. */
MISTAKE(many_lack_receives)
{
	open_both(SETUP(.rnr_timer = 24));
	for (int i = 0; i < (count ?: 5); i++) {
		side_add_qp(&a);
		side_add_qp(&b);
		connect_both();
		if (!buggy)
			receive((uintptr_t)b.buf, 64, b.mr->lkey);
		prepare(IBV_WR_SEND, 64);
		post();
	}
}

/* The test sees to it that the WRITE goes astray. */
MISTAKE(tries_to_write)
{
	open_both(IMPATIENT());
	side_connect(&a, b.gid, b.qp->qp_num);
	prepare(IBV_WR_RDMA_WRITE, 64);
	ends_in(IBV_WC_RETRY_EXC_ERR, REASON_never_answered);
}

/* Neighbouring pages with different rights cannot share a mapping. */
MISTAKE(runs_out_of_mappings)
{
	size_t page = getpagesize(), pages = 8192, made = 1;
	uint8_t *memory = map_memory(pages * page);
	struct ibv_qp_init_attr_ex attr;

	open_both(SETUP());
	attr = side_qp_attr(&a);
	while (made < pages && !mprotect(memory + made * page, page, PROT_NONE))
		made += 2;
	EXPECT(made < pages);
	while (mmap(NULL, page, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
		;
	REFUSED(ibv_create_qp_ex(a.ctx, &attr), ENOMEM);
	REFUSED(ibv_create_cq(a.ctx, 8, NULL, NULL, 0), ENOMEM);
	OK(munmap(memory, pages * page));
}

/* The test has limited the address space. */
MISTAKE(runs_out_of_memory)
{
	open_both(SETUP());
	while (ibv_create_cq(a.ctx, 100000, NULL, NULL, 0))
		;
	EXPECT_EQ(errno, ENOMEM);
}

MISTAKE(frees_busy_pd)
{
	open_both(SETUP());
	EXPECT_EQ(ibv_dealloc_pd(a.pd), EBUSY);
}

/* For Soft-RoCE's provider, whose newer releases get it right. */
MISTAKE(inlines_a_list)
{
	struct ibv_qp_ex *qp;
	struct ibv_wc wc;

	begin(SETUP());
	qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buf);
	ibv_wr_set_inline_data_list(qp, 2, (struct ibv_data_buf[]){ { "one", 3 }, { "two", 3 } });
	OK(ibv_wr_complete(qp));
	wc = next_completion(&a);
	EXPECT(wc.status ? wc.vendor_err == REASON_inline_list_lost : !memcmp(b.buf, "onetwo", 6));
}
