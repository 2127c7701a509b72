// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * mistake KIND DEVICE:GID DEVICE:GID [COUNT]
 *
 * Connects two QPs with one of the mistakes that applications make, prints
 * their numbers once it has had its effect, and then waits to be killed.
 */
#include "../verbs/lib/side.h"

static struct side a, b;
static struct endpoint ends[2];
static int count = 1;

static void open_both(struct setup setup)
{
	side_open(&a, ends[0], setup);
	side_open(&b, ends[1], setup);
	side_add_qp(&a);
	side_add_qp(&b);
}

static void connect_both(void)
{
	side_connect(&a, b.gid, b.qp->qp_num);
	side_connect(&b, a.gid, a.qp->qp_num);
}

static void post(enum ibv_wr_opcode opcode, uint32_t rkey)
{
	struct ibv_sge sge = { (uintptr_t)a.buf, 64, a.mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)b.buf, rkey },
	};

	OK(ibv_post_send(a.qp, &wr, &bad));
}

static void write_all(struct setup setup)
{
	open_both(setup);
	connect_both();
	for (int i = 0; i < count; i++) {
		post(IBV_WR_RDMA_WRITE, b.mr->rkey);
		EXPECT_EQ(next_completion(&a).status, IBV_WC_SUCCESS);
	}
}

/* COUNT WRITEs of 64 bytes, one at a time. */
static void none(void)
{
	write_all(SETUP(.psn = 1000));
}

/* The same on UC, which sends nothing twice. */
static void unreliable(void)
{
	write_all(SETUP(.type = IBV_QPT_UC));
}

/* COUNT QPs more. */
static void crowd(void)
{
	open_both(SETUP(.depth = 1, .sges = 1, .inline_size = 0));
	for (int i = 0; i < count; i++)
		side_add_qp(&a);
}

static void call_absent_peer(struct setup setup)
{
	open_both(setup);
	side_connect(&a, b.gid, b.qp->qp_num);
	post(IBV_WR_RDMA_WRITE, b.mr->rkey);
}

static void silent_peer(void)
{
	call_absent_peer(SETUP(.timeout = 0));
}

static void dead_peer(void)
{
	call_absent_peer(SETUP(.timeout = 8, .retry_cnt = 1));
	EXPECT_EQ(next_completion(&a).status, IBV_WC_RETRY_EXC_ERR);
}

static void start_at(uint32_t psn)
{
	open_both(SETUP(.timeout = 0, .psn = 5000));
	a.setup.psn = psn;
	connect_both();
	post(IBV_WR_RDMA_WRITE, b.mr->rkey);
}

static void psn_ahead(void)
{
	start_at(900000);
}

static void psn_behind(void)
{
	start_at(1000);
}

static void send_unawaited(struct setup setup)
{
	open_both(setup);
	connect_both();
	post(IBV_WR_SEND, 0);
}

static void no_receive(void)
{
	send_unawaited(SETUP(.rnr_timer = 24));
}

static void no_receive_uc(void)
{
	send_unawaited(SETUP(.type = IBV_QPT_UC));
}

static void rnr_exceeded(void)
{
	send_unawaited(SETUP(.rnr_retry = 1));
	EXPECT_EQ(next_completion(&a).status, IBV_WC_RNR_RETRY_EXC_ERR);
}

static void bad_rkey(void)
{
	open_both(SETUP());
	connect_both();
	post(IBV_WR_RDMA_WRITE, b.mr->rkey ^ 1);
	EXPECT_EQ(next_completion(&a).status, IBV_WC_REM_ACCESS_ERR);
}

#define KIND(name) { #name, name }

static const struct {
	const char *name;
	void (*make)(void);
} kinds[] = {
	KIND(none), KIND(unreliable), KIND(crowd), KIND(silent_peer), KIND(dead_peer),
	KIND(psn_ahead), KIND(psn_behind), KIND(no_receive), KIND(no_receive_uc),
	KIND(rnr_exceeded), KIND(bad_rkey),
};

int main(int argc, char **argv)
{
	EXPECT(argc >= 4);
	ends[0] = endpoint_parse(argv[2]);
	ends[1] = endpoint_parse(argv[3]);
	if (argc > 4)
		count = atoi(argv[4]);
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (strcmp(argv[1], kinds[i].name))
			continue;
		kinds[i].make();
		printf("%u %u\n", a.qp->qp_num, b.qp->qp_num);
		fflush(stdout);
		return pause();
	}
	FAIL("there is no mistake '%s'", argv[1]);
}
