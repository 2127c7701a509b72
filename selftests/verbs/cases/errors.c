// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each class of error gives its status, state and event, and touches no memory. */
#include "cases.h"

#define WATCHED		(8 * KIB)

enum flaw { WRONG_KEY, OTHER_PD, NO_RIGHT, PAST_THE_END, BEFORE_THE_START, WRAPS, DEREGISTERED,
FLAWS };

/* Sets up memory at the start of @side's buffer, and returns a flawed way to name @length of it. */
static struct ibv_sge flawed(struct side *side, enum flaw flaw, uint32_t length, int right)
{
	struct ibv_pd *pd = flaw == OTHER_PD ? MADE(ibv_alloc_pd(side->ctx)) : side->pd;
	int lesser = right == IBV_ACCESS_LOCAL_WRITE ? 0 : ALL_RIGHTS & ~right;
	int access = flaw == NO_RIGHT ? lesser : ALL_RIGHTS;
	struct ibv_mr *mr = MADE(ibv_reg_mr(pd, side->buf + KIB, 4 * KIB, access));
	struct ibv_sge sge = { (uintptr_t)mr->addr, length,
	right & REMOTE_RIGHTS ? mr->rkey : mr->lkey };

	memset(side->buf, UNTOUCHED, WATCHED);
	if (flaw == WRONG_KEY)
		sge.lkey ^= 1;
	else if (flaw == PAST_THE_END)
		sge.addr += mr->length - length + 8;
	else if (flaw == BEFORE_THE_START)
		sge.addr -= 8;
	else if (flaw == WRAPS)
		sge.addr = -8ull;
	else if (flaw == DEREGISTERED)
		OK(ibv_dereg_mr(mr));
	return sge;
}

static int remote_right(enum ibv_wr_opcode opcode)
{
	if (is_atomic(opcode))
		return IBV_ACCESS_REMOTE_ATOMIC;
	return opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
}

static void expect_both_failed(enum ibv_event_type type)
{
	EXPECT(expect_event(&b, type).element.qp == b.qp);
	EXPECT_EQ(state_of(&a), IBV_QPS_ERR);
	EXPECT_EQ(state_of(&b), IBV_QPS_ERR);
}

CASE(bad_remote_memory)
{
	connect_pair(SETUP());
	for (int i = 0; i < COUNT(data_opcodes) * FLAWS; i++) {
		struct ibv_send_wr *wr = request(&a, &b, data_opcodes[i / FLAWS], 3000);
		struct ibv_sge remote;

		if (takes_receive(wr->opcode))
			continue;
		trying("opcode %d with flaw %d", wr->opcode, i % FLAWS);
		remote = flawed(&b, i % FLAWS, wr->sg_list->length, remote_right(wr->opcode));
		aim(wr, remote.addr, remote.lkey);
		if (is_atomic(wr->opcode))
			wr->wr.atomic.compare_add = 1;
		memset(a.buf, 0, WATCHED);
		perform(&a, wr, IBV_WC_REM_ACCESS_ERR);
		expect_both_failed(IBV_EVENT_QP_ACCESS_ERR);
		expect_untouched(b.buf, WATCHED);
		EXPECT(!memchr(a.buf, UNTOUCHED, WATCHED));
		rejoin(&a, &b);
	}
}

CASE(bad_remote_memory_with_immediate_data)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP());
	receive(&b, 1);
	receive(&b, 2);
	wr = request(&a, &b, IBV_WR_RDMA_WRITE_WITH_IMM, 100);
	wr->wr.rdma.rkey ^= 1;
	perform(&a, wr, IBV_WC_REM_ACCESS_ERR);
	EXPECT_EQ(expect(&b, IBV_WC_LOC_ACCESS_ERR).wr_id, 1);
	EXPECT_EQ(expect(&b, IBV_WC_WR_FLUSH_ERR).wr_id, 2);
}

CASE(bad_local_memory)
{
	const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD
	};

	connect_pair(SETUP());
	for (int i = 0; i < COUNT(opcodes) * FLAWS; i++) {
		struct ibv_send_wr *wr = request(&a, &b, opcodes[i / FLAWS], 600);

		/* Reading local memory takes no right. */
		if (wr->opcode == IBV_WR_RDMA_WRITE && i % FLAWS == NO_RIGHT)
			continue;
		trying("opcode %d with flaw %d", wr->opcode, i % FLAWS);
		*wr->sg_list = flawed(&a, i % FLAWS, wr->sg_list->length, IBV_ACCESS_LOCAL_WRITE);
		perform(&a, wr, IBV_WC_LOC_PROT_ERR);
		EXPECT_EQ(state_of(&a), IBV_QPS_ERR);
		expect_untouched(a.buf, WATCHED);
		EXPECT(!memchr(b.buf, UNTOUCHED, WATCHED));
		rejoin(&a, &b);
	}
}

CASE(bad_receive_memory)
{
	connect_pair(SETUP());
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		struct ibv_sge sge = flawed(&b, flaw, 600, IBV_ACCESS_LOCAL_WRITE);

		trying("flaw %d", flaw);
		OK(try_receive(&b, 0, &sge, 1));
		perform(&a, request(&a, &b, IBV_WR_SEND, 600), IBV_WC_REM_OP_ERR);
		expect(&b, IBV_WC_LOC_PROT_ERR);
		EXPECT_EQ(state_of(&b), IBV_QPS_ERR);
		expect_untouched(b.buf, WATCHED);
		rejoin(&a, &b);
	}
}

CASE(short_receive)
{
	connect_pair(SETUP());
	memset(b.buf, UNTOUCHED, WATCHED);
	receive(&b, 5000);
	receive(&b, 6000);
	perform(&a, request(&a, &b, IBV_WR_SEND, 5001), IBV_WC_REM_INV_REQ_ERR);
	EXPECT_EQ(expect(&b, IBV_WC_LOC_LEN_ERR).wr_id, 5000);
	EXPECT_EQ(expect(&b, IBV_WC_WR_FLUSH_ERR).wr_id, 6000);
	expect_untouched(b.buf + 5000, WATCHED - 5000);
}

CASE(qp_lacks_the_right)
{
	connect_pair(SETUP());
	memset(b.buf, UNTOUCHED, WATCHED);
	for (int i = 0; i < COUNT(data_opcodes); i++) {
		if (takes_receive(data_opcodes[i]))
			continue;
		trying("opcode %d", data_opcodes[i]);
		b.setup.qp_access = REMOTE_RIGHTS & ~remote_right(data_opcodes[i]);
		rejoin(&a, &b);
		perform(&a, request(&a, &b, data_opcodes[i], 8), IBV_WC_REM_INV_REQ_ERR);
		expect_both_failed(IBV_EVENT_QP_REQ_ERR);
	}
	expect_untouched(b.buf, WATCHED);
}

CASE(misaligned_atomic)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP());
	memset(b.buf, UNTOUCHED, 16);
	wr = request(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0);
	wr->wr.atomic.remote_addr += 4;
	wr->wr.atomic.compare_add = 1;
	perform(&a, wr, IBV_WC_REM_INV_REQ_ERR);
	expect_both_failed(IBV_EVENT_QP_REQ_ERR);
	expect_untouched(b.buf, 16);
}

CASE(read_without_resources)
{
	connect_pair(SETUP(.rd_atomic = 0));
	perform(&a, request(&a, &b, IBV_WR_RDMA_READ, 8), IBV_WC_LOC_QP_OP_ERR);
}

CASE(message_above_the_maximum)
{
	struct ibv_send_wr *wr;
	struct ibv_sge sge[5];

	connect_pair(SETUP(.sges = COUNT(sge)));
	use_memory(&a, map_memory(512 * MIB), 512 * MIB, IBV_ACCESS_ON_DEMAND);
	for (int i = 0; i < COUNT(sge); i++)
		sge[i] = sge_at(&a, 0, i ? 512 * MIB : 1);
	wr = request(&a, &b, IBV_WR_RDMA_WRITE, 0);
	wr->sg_list = sge;
	wr->num_sge = COUNT(sge);
	perform(&a, wr, IBV_WC_LOC_LEN_ERR);
}

/* Earlier requests succeed, and an unsignalled one still reports its error. */
CASE(an_error_keeps_its_place)
{
	struct ibv_send_wr *good, *bad;

	connect_pair(SETUP());
	good = request(&a, &b, IBV_WR_RDMA_READ, 100 * KIB);
	bad = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	good->next = bad;
	bad->next = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
	bad->send_flags = 0;
	bad->sg_list->lkey ^= 1;
	perform(&a, good, IBV_WC_SUCCESS);
	EXPECT_EQ(expect(&a, IBV_WC_LOC_PROT_ERR).wr_id, bad->wr_id);
	EXPECT_EQ(expect(&a, IBV_WC_WR_FLUSH_ERR).wr_id, bad->next->wr_id);
}

CASE(rnr_retries_run_out)
{
	const uint64_t period_ns = 10240000;	/* of timer 20 */
	uint64_t start_ns;

	connect_pair(SETUP(.rnr_retry = 3, .rnr_timer = 20));
	start_ns = now_ns();
	perform(&a, request(&a, &b, IBV_WR_SEND, 8), IBV_WC_RNR_RETRY_EXC_ERR);
	EXPECT(now_ns() - start_ns >= 3 * period_ns);
	EXPECT_EQ(state_of(&b), IBV_QPS_RTS);
}

CASE(rnr_retry_7_waits_for_a_receive)
{
	connect_pair(SETUP(.rnr_timer = 1));
	OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
	OK(ibv_req_notify_cq(a.cq, 0));
	EXPECT(!becomes_readable(a.channel->fd, 200));
	expect_idle(&a);
	receive(&b, 8);
	expect(&a, IBV_WC_SUCCESS);
}

CASE(the_peer_is_gone)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP(.timeout = 10));
	wr = request(&a, &b, IBV_WR_RDMA_READ, 8);
	wr->next = request(&a, &b, IBV_WR_SEND, 8);
	OK(ibv_destroy_qp(b.qp));
	perform(&a, wr, IBV_WC_RETRY_EXC_ERR);
	expect(&a, IBV_WC_WR_FLUSH_ERR);
	EXPECT_EQ(state_of(&a), IBV_QPS_ERR);
}

/* Sends a message that b must drop, then a good one, which must be the one to arrive. */
static void expect_dropped(struct ibv_send_wr *wr)
{
	uint32_t header = b.setup.type == IBV_QPT_UD ? GRH_SIZE : 0;

	memset(b.buf, UNTOUCHED, WATCHED);
	receive(&b, header + 100);
	perform(&a, wr, IBV_WC_SUCCESS);
	perform(&a, request(&a, &b, IBV_WR_SEND, 7), IBV_WC_SUCCESS);
	EXPECT_EQ(expect(&b, IBV_WC_SUCCESS).byte_len, header + 7);
	expect_untouched(b.buf + header + 100, WATCHED - header - 100);
	EXPECT_EQ(state_of(&b), IBV_QPS_RTS);
}

CASE(uc_drops_what_it_cannot_place)
{
	connect_pair(SETUP(.type = IBV_QPT_UC));
	expect_dropped(request(&a, &b, IBV_WR_SEND, 101));
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		struct ibv_sge remote = flawed(&b, flaw, 3000, IBV_ACCESS_REMOTE_WRITE);
		struct ibv_send_wr *wr = request(&a, &b, IBV_WR_RDMA_WRITE, 3000);

		trying("flaw %d", flaw);
		aim(wr, remote.addr, remote.lkey);
		expect_dropped(wr);
	}
}

CASE(ud_drops_what_it_cannot_place)
{
	struct ibv_send_wr *wr;

	connect_pair(SETUP(.type = IBV_QPT_UD));
	expect_dropped(request(&a, &b, IBV_WR_SEND, 101));
	wr = request(&a, &b, IBV_WR_SEND, 50);
	wr->wr.ud.remote_qkey++;
	expect_dropped(wr);
}

CASE(ud_message_above_the_mtu)
{
	connect_pair(SETUP(.type = IBV_QPT_UD));
	perform(&a, request(&a, &b, IBV_WR_SEND, mtu_bytes(&a) + 1), IBV_WC_LOC_LEN_ERR);
}
