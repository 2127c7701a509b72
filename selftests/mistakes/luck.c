// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Programs that work by luck, for "tcroce check". With a COUNT of 0, each is its corrected twin.
 * Where the bug is not a finding but makes the program go wrong, an assertion here fails.
 */
#include <sys/mman.h>

#include "mistake.h"

#define TRIES	40

static struct ibv_mr *register_at(struct side *side, void *memory, size_t size, int more_access)
{
	return MADE(ibv_reg_mr(side->pd, memory, size, ALL_RIGHTS | more_access));
}

static void write_from(const struct ibv_mr *mr, size_t offset)
{
	prepare(IBV_WR_RDMA_WRITE, 64);
	sge = (struct ibv_sge){ (uintptr_t)mr->addr + offset, 64, mr->lkey };
	succeeds();
}

static void replace(void *memory, size_t size)
{
	EXPECT(mmap(memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == memory);
	memset(memory, 'n', size);
}

static void discard(void *memory, size_t size)
{
	OK(madvise(memory, size, MADV_DONTNEED));
	memset(memory, 'n', size);
}

/* Returns the MR that a registration cache has for memory whose second half has been changed. */
static struct ibv_mr *cached(struct side *side, void (*change)(void *memory, size_t size))
{
	uint8_t *memory = memset(map_memory(256 * KIB), 'o', 256 * KIB);
	struct ibv_mr *mr = register_at(side, memory, 256 * KIB, 0);

	change(memory + 128 * KIB, 128 * KIB);
	if (buggy)
		return mr;
	OK(ibv_dereg_mr(mr));
	return register_at(side, memory, 256 * KIB, 0);
}

MISTAKE(cache_misses_mmap)
{
	begin(SETUP());
	write_from(cached(&a, replace), 128 * KIB);
	EXPECT_EQ(*b.buf, buggy ? 'o' : 'n');
}

MISTAKE(cache_misses_madvise)
{
	begin(SETUP());
	write_from(cached(&a, discard), 128 * KIB);
}

MISTAKE(peer_uses_stale_mr)
{
	struct ibv_mr *mr;

	begin(SETUP());
	mr = cached(&b, replace);
	prepare(IBV_WR_RDMA_WRITE, 64);
	aim(&wr, (uintptr_t)mr->addr + 128 * KIB, mr->rkey);
	succeeds();
}

/* The twin uses only what is still mapped, after changes that leave its pages in place. */
MISTAKE(uses_unmapped_mr)
{
	uint8_t *memory = memset(map_memory(256 * KIB), 1, 256 * KIB);
	struct ibv_mr *mr;

	begin(SETUP());
	mr = register_at(&a, memory, 256 * KIB, 0);
	OK(munmap(memory + 128 * KIB, 128 * KIB));
	OK(mprotect(memory, 128 * KIB, PROT_READ));
	OK(system("true"));
	if (!fork())
		_exit(0);
	write_from(mr, buggy ? 128 * KIB : 0);
}

MISTAKE(changes_the_middle)
{
	begin(SETUP(.size = MIB));
	prepare(IBV_WR_RDMA_WRITE, MIB);
	for (int i = 0; i < 5; i++) {
		post();
		a.buf[MIB / 2] += buggy;
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
		a.buf[MIB / 2]++;
	}
}

static void give_up(void *memory, size_t size, bool on_heap)
{
	if (on_heap)
		free(memory);
	else
		OK(munmap(memory, size));
}

static void send_from(uint8_t *memory, bool on_heap)
{
	struct ibv_mr *mr;

	begin(SETUP());
	mr = register_at(&a, memset(memory, 1, 64), 64, 0);
	prepare(IBV_WR_RDMA_WRITE, 64);
	sge = (struct ibv_sge){ (uintptr_t)memory, 64, mr->lkey };
	post();
	if (buggy)
		give_up(memory, 64, on_heap);
	completes(&a, IBV_WC_SUCCESS, REASON_NONE);
	OK(ibv_dereg_mr(mr));
	if (!buggy)
		give_up(memory, 64, on_heap);
}

MISTAKE(unmaps_send_buffer)
{
	send_from(map_memory(64), false);
}

MISTAKE(frees_send_buffer)
{
	send_from(malloc(64), true);
}

/* Leaves a SEND on its way to new, uninitialised memory. */
static uint8_t *receive_on_heap(void)
{
	uint8_t *memory = malloc(64);

	begin(SETUP());
	receive((uintptr_t)memory, 64, register_at(&b, memory, 64, 0)->lkey);
	prepare(IBV_WR_SEND, 64);
	*a.buf = 7;
	succeeds();
	return memory;
}

MISTAKE(frees_receive_buffer)
{
	uint8_t *memory = receive_on_heap();

	if (buggy)
		free(memory);
	completes(&b, IBV_WC_SUCCESS, REASON_NONE);
	if (!buggy)
		free(memory);
}

MISTAKE(reads_before_completion)
{
	volatile uint8_t *memory = receive_on_heap();

	if (buggy)
		EXPECT_EQ(*memory, 7);
	completes(&b, IBV_WC_SUCCESS, REASON_NONE);
	EXPECT_EQ(*memory, 7);
}

MISTAKE(reads_past_responder)
{
	struct ibv_send_wr list[4];
	int failed = 0;

	open_both(SETUP(.rd_atomic = 4));
	b.setup.rd_atomic = buggy ? 3 : 4;
	connect_both();
	prepare(IBV_WR_RDMA_READ, 64);
	for (int i = 0; i < 4; i++) {
		list[i] = wr;
		list[i].next = i < 3 ? &list[i + 1] : NULL;
	}
	for (int round = 0; round < TRIES && !failed; round++) {
		OK(try_post(&a, list));
		for (int i = 0; i < 4; i++)
			failed += !!next_completion(&a).status;
	}
}

/* It makes do with less when it is refused, so only the finding tells. */
MISTAKE(asks_for_every_maximum)
{
	struct ibv_qp_init_attr_ex attr;

	open_both(SETUP());
	attr = side_qp_attr(&a);
	attr.cap = (struct ibv_qp_cap){ a.device.orig_attr.max_qp_wr, 1, buggy ? a.device.orig_attr.max_sge : 1, 1 };
	EXPECT_EQ(!ibv_create_qp_ex(a.ctx, &attr), buggy);
}

MISTAKE(leaves_an_ah)
{
	struct ibv_ah_attr path;
	struct ibv_ah *ah;

	open_both(SETUP());
	path = side_path(&a, b.gid);
	ah = MADE(ibv_create_ah(a.pd, &path));
	if (!buggy)
		OK(ibv_destroy_ah(ah));
}

MISTAKE(small_cq)
{
	open_both(SETUP(.depth = 8, .cqe = 16 - buggy));
}

MISTAKE(sge_of_nothing)
{
	begin(SETUP());
	prepare(IBV_WR_RDMA_WRITE, 0);
	wr.num_sge = buggy;
	succeeds();
}

MISTAKE(trusts_failed_opcode)
{
	begin(SETUP());
	for (int i = 0; i < 8; i++)
		OK(try_receive(&a, 1, NULL, 0));
	OK(ibv_modify_qp(a.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE));
	for (int i = 0; i < 8; i++) {
		struct ibv_wc wc = next_completion(&a);

		EXPECT_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
		EXPECT_EQ(wc.qp_num, a.qp->qp_num);
		EXPECT(buggy ? wc.opcode == IBV_WC_RECV && !wc.byte_len : wc.wr_id == 1);
	}
}

/* Sends a number, and then a signal that it has been sent. Both are small WRITEs. */
static void write_and_signal(struct ibv_qp *for_signal, struct ibv_mr *target, bool with_completion)
{
	volatile uint8_t *arrived = target->addr;
	struct ibv_send_wr *bad;

	for (int i = 1; i <= TRIES; i++) {
		memset(a.buf, i, 128);
		if (with_completion)
			OK(try_receive(&b, 0, NULL, 0));
		prepare(IBV_WR_RDMA_WRITE, 64);
		aim(&wr, (uintptr_t)arrived, target->rkey);
		post();
		prepare(with_completion ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE, 8);
		aim(&wr, (uintptr_t)arrived + 64, target->rkey);
		OK(ibv_post_send(for_signal, &wr, &bad));

		if (with_completion)
			completes(&b, IBV_WC_SUCCESS, REASON_NONE);
		while (arrived[64] != i)
			;
		EXPECT_EQ(arrived[0], i);
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
	}
}

MISTAKE(signals_on_other_qp)
{
	struct ibv_qp *first;

	begin(SETUP());
	first = a.qp;
	side_add_qp(&a);
	side_add_qp(&b);
	connect_both();
	write_and_signal(buggy ? first : a.qp, b.mr, false);
}

MISTAKE(polls_relaxed_memory)
{
	begin(SETUP());
	write_and_signal(a.qp, register_at(&b, b.buf, 128, IBV_ACCESS_RELAXED_ORDERING), !buggy);
}

/* It sleeps for so long that "tcroce check" has time to find out why. */
MISTAKE(sleeps_after_arming)
{
	struct ibv_wc wc;

	begin(SETUP());
	prepare(IBV_WR_RDMA_WRITE, 64);
	for (int i = 0; i < 5 * TRIES; i++) {
		post();
		while (!ibv_poll_cq(a.cq, 1, &wc)) {
			OK(ibv_req_notify_cq(a.cq, 0));
			if (!buggy && ibv_poll_cq(a.cq, 1, &wc))
				break;
			if (!becomes_readable(a.channel->fd, buggy ? patience_ms() / 10 : patience_ms()))
				return;
			take_cq_event(&a);
		}
	}
}

/* The bug is in one QP of a thousand, which all have requests under way at once. */
MISTAKE(one_of_a_thousand)
{
	static struct ibv_qp *qps[1000];

	open_both(SETUP(.depth = 1, .cqe = 2 * COUNT(qps) + 2, .sges = 1, .inline_size = 0));
	for (size_t i = 0; i < COUNT(qps); i++) {
		side_add_qp(&a);
		side_add_qp(&b);
		connect_both();
		qps[i] = a.qp;
	}
	for (size_t i = 0; i < COUNT(qps); i++) {
		a.qp = qps[i];
		prepare(IBV_WR_RDMA_WRITE, 64);
		sge.addr += 64 * i;
		post();
	}
	a.buf[64 * 500] += buggy;
	for (size_t i = 0; i < COUNT(qps); i++)
		completes(&a, IBV_WC_SUCCESS, REASON_NONE);
}
