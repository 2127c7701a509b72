// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What posting accepts and refuses, and what it costs. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "cases.h"

CASE(unsignalled_requests_complete_silently)
{
	struct ibv_send_wr *quiet;

	connect_pair(SETUP());
	quiet = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	quiet->send_flags = 0;
	OK(try_post(&a, quiet));
	transfer(&a, &b, IBV_WR_RDMA_READ, 8);
	expect_idle(&a);

	connect_pair(SETUP(.signal_all = true));
	quiet = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	quiet->send_flags = 0;
	perform(&a, quiet, IBV_WC_SUCCESS);
}

/* Polls hard, to post the moment that a completion shows. */
static void spin_for_success(struct side *side)
{
	struct ibv_wc wc;

	for (int tries = 0; !ibv_poll_cq(side->cq, 1, &wc); tries++) {
		if (tries == 1000) {
			wc = next_completion(side);
			break;
		}
	}
	EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
}

CASE(depth_one_is_never_full)
{
	connect_pair(SETUP(.depth = 1));
	EXPECT_EQ(a.cap.max_send_wr, 1);
	for (int i = 0; i < 20000; i++) {
		receive(&b, 8);
		OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
		spin_for_success(&a);
		spin_for_success(&b);
	}
}

CASE(full_queues_give_enomem)
{
	struct ibv_sge sge = {};

	connect_pair(SETUP(.depth = 10));
	EXPECT(a.cap.max_send_wr >= 10 && a.cap.max_recv_wr >= 10);
	for (int i = 0; i < a.cap.max_recv_wr; i++)
		receive(&a, 8);
	EXPECT_EQ(try_receive(&a, 0, &sge, 1), ENOMEM);

	/* b has no receives yet, so these stay. */
	for (int i = 0; i < a.cap.max_send_wr; i++)
		OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)), ENOMEM);
	a.extended = true;
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)), ENOMEM);

	receive(&b, 8);
	expect(&a, IBV_WC_SUCCESS);
	OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
}

static void expect_invalid(struct ibv_send_wr *wr)
{
	a.extended = false;
	EXPECT_EQ(try_post(&a, wr), EINVAL);
	a.extended = true;
	EXPECT_EQ(try_post(&a, wr), EINVAL);
}

CASE(malformed_requests_give_einval)
{
	struct ibv_sge many[64] = {};
	struct ibv_send_wr *wr;

	connect_pair(SETUP());
	wr = request(&a, &b, IBV_WR_SEND, 0);
	wr->sg_list = many;
	wr->num_sge = a.cap.max_send_sge + 1;
	expect_invalid(wr);
	wr->num_sge = -1;
	expect_invalid(wr);
	EXPECT_EQ(try_receive(&a, 0, many, a.cap.max_recv_sge + 1), EINVAL);
	EXPECT_EQ(try_receive(&a, 0, many, -1), EINVAL);

	wr = request(&a, &b, IBV_WR_SEND, a.cap.max_inline_data + 1);
	wr->send_flags |= IBV_SEND_INLINE;
	expect_invalid(wr);
	wr = request(&a, &b, IBV_WR_RDMA_READ, 8);
	wr->send_flags |= IBV_SEND_INLINE;
	expect_invalid(wr);
	transfer(&a, &b, IBV_WR_SEND, 8);

	connect_pair(SETUP(.type = IBV_QPT_UC));
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_RDMA_READ, 8)), EINVAL);
	connect_pair(SETUP(.type = IBV_QPT_UD));
	EXPECT_EQ(try_post(&a, request(&a, &b, IBV_WR_RDMA_WRITE, 8)), EINVAL);
	a.ah = NULL;
	expect_invalid(request(&a, &b, IBV_WR_SEND, 8));
}

CASE(a_list_stops_at_its_bad_request)
{
	struct ibv_send_wr *first, *bad = NULL;

	connect_pair(SETUP());
	first = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	first->next = request(&a, &b, IBV_WR_TSO, 8);
	first->next->next = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	EXPECT_EQ(ibv_post_send(a.qp, first, &bad), EINVAL);
	EXPECT(bad == first->next);
	EXPECT_EQ(expect(&a, IBV_WC_SUCCESS).wr_id, first->wr_id);
	transfer(&a, &b, IBV_WR_RDMA_READ, 8);
}

CASE(an_extended_list_is_all_or_nothing)
{
	struct ibv_send_wr *first;
	struct ibv_qp_ex *qp;

	connect_pair(SETUP());
	a.extended = true;
	first = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	first->next = request(&a, &b, IBV_WR_RDMA_READ, 8);
	first->next->send_flags |= IBV_SEND_INLINE;
	EXPECT_EQ(try_post(&a, first), EINVAL);

	qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	ibv_wr_rdma_write(qp, 0, 0);
	ibv_wr_set_sge_list(qp, 0, NULL);
	ibv_wr_abort(qp);
	transfer(&a, &b, IBV_WR_RDMA_READ, 8);
}

#define THREADS		4
#define PER_THREAD	250

static void *post_adds(void *wr)
{
	for (int i = 0; i < PER_THREAD; i++)
		OK(try_post(&a, wr));
	return NULL;
}

CASE(threads_share_a_qp)
{
	const int total = THREADS * PER_THREAD;
	pthread_t threads[THREADS];
	struct ibv_send_wr *wr;

	connect_pair(SETUP(.depth = total, .cqe = total));
	wr = request(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0);
	wr->wr.atomic.compare_add = 1;
	for (int i = 0; i < THREADS; i++)
		OK(pthread_create(&threads[i], NULL, post_adds, wr));
	for (int i = 0; i < total; i++)
		expect(&a, IBV_WC_SUCCESS);
	EXPECT_EQ(*(uint64_t *)b.buf, total);
}

/* From here on, any system call but exiting kills the process. */
static void forbid_system_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { COUNT(code), code };

	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		skip("the kernel has no seccomp filters");
}

CASE(receiving_polling_and_arming_make_no_system_call)
{
	struct ibv_wc wc;

	connect_pair(SETUP(.srq = true));
	receive(&b, 8);
	OK(ibv_req_notify_cq(b.cq, 0));
	perform(&a, request(&a, &b, IBV_WR_SEND, 8), IBV_WC_SUCCESS);
	take_cq_event(&b);

	forbid_system_calls();
	EXPECT_EQ(ibv_poll_cq(b.cq, 1, &wc), 1);
	expect_idle(&b);
	OK(ibv_req_notify_cq(b.cq, 0));
	receive(&a, 8);
	receive(&b, 8);
}
