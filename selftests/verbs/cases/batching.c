// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Messages that share frames and ACKs. That depends on timing, so run these on a counted clock. */
#include <inttypes.h>
#include <unistd.h>

#include "cases.h"

#define TOTAL	1024
#define QPS	16

static uint64_t count_acks(const struct side *side)
{
	char path[IBV_SYSFS_PATH_MAX + 64];
	uint64_t count;
	FILE *file;

	snprintf(path, sizeof(path), "%s/ports/1/hw_counters/acks_received",
		 side->ctx->device->ibdev_path);
	file = fopen(path, "r");
	if (!file)
		skip("the device shows no acks_received here");
	EXPECT_EQ(fscanf(file, "%" SCNu64, &count), 1);
	return count;
}

/* Returns how many ACKs the messages drew. */
static uint64_t write_singly(uint32_t size, bool waiting)
{
	uint64_t before = count_acks(&a);
	struct ibv_send_wr *wr = request(&a, &b, IBV_WR_RDMA_WRITE, size);

	for (int i = 0; i < TOTAL; i++) {
		OK(try_post(&a, wr));
		if (waiting)
			expect(&a, IBV_WC_SUCCESS);
	}
	for (int i = 0; i < TOTAL && !waiting; i++)
		expect(&a, IBV_WC_SUCCESS);
	return count_acks(&a) - before;
}

CASE(the_doorbell_pause_gathers_a_stream_and_spares_who_waits)
{
	connect_pair(SETUP(.depth = TOTAL, .cqe = TOTAL));
	EXPECT(write_singly(64, true) >= TOTAL);
	EXPECT(write_singly(64, false) < TOTAL / 2);
	EXPECT(write_singly(64, true) >= TOTAL);
}

/* Each of these is two frames, and asks for an ACK. */
CASE(frames_that_come_together_share_an_ack)
{
	connect_pair(SETUP(.depth = TOTAL, .cqe = TOTAL));
	EXPECT(write_singly(4096, true) >= TOTAL);
	EXPECT(write_singly(4096, false) < TOTAL / 4);
}

static struct side senders[QPS], receivers[QPS];

/* Until a QP's peer has proved to be tcroce, its packets share no train with another QP's. */
static void connect_and_prove(int i)
{
	senders[i] = another_qp(&a);
	receivers[i] = another_qp(&b);
	join(&senders[i], &receivers[i]);
	for (int n = 0; n < 4; n++)
		transfer(&senders[i], &receivers[i], IBV_WR_RDMA_WRITE, 8);
}

static void connect_many(void)
{
	open_pair(SETUP(.depth = TOTAL, .cqe = 2 * TOTAL));
	for (int i = 0; i < QPS; i++)
		connect_and_prove(i);
}

/* Message @n writes its number to its QP's word in b's buffer, and to a word of its own. */
static void post_numbered(uint64_t n)
{
	uint64_t words[] = { n % QPS, QPS + n };

	for (int i = 0; i < COUNT(words); i++) {
		struct ibv_send_wr *wr = request(&a, &b, IBV_WR_RDMA_WRITE, sizeof(n));

		wr->sg_list->addr = (uintptr_t)&n;
		wr->send_flags = IBV_SEND_INLINE | (i ? IBV_SEND_SIGNALED : 0);
		wr->wr.rdma.remote_addr += words[i] * sizeof(n);
		OK(try_post(&senders[n % QPS], wr));
	}
}

static void expect_numbered(uint64_t n)
{
	const volatile uint64_t *words = (uint64_t *)b.buf;

	WAIT_UNTIL(words[QPS + n] == n);
	EXPECT(words[n % QPS] >= n);
}

CASE(posts_to_many_qps_arrive_though_nobody_polls)
{
	connect_many();
	for (int n = 1; n <= TOTAL; n++)
		post_numbered(n);
	for (int n = 1; n <= TOTAL; n++)
		expect_numbered(n);
}

/* Each change comes in the middle of a stream, when the QP may be on its CQ's doorbell list. */
CASE(qps_and_their_cq_change_while_the_doorbell_pauses)
{
	int n = 0;

	connect_many();
	for (int change = 0; change < 48; change++) {
		int first = n + 1, i;

		while (n < first + 64 + change)
			post_numbered(++n);
		i = n % QPS;
		if (change % 3 == 0)
			OK(ibv_resize_cq(a.cq, (2 + change % 2 * 6) * TOTAL));
		else if (change % 3 == 1)
			OK(try_move(&senders[i], IBV_QPS_RESET));
		else
			OK(ibv_destroy_qp(senders[i].qp));

		for (; first <= n; first++)
			if (first % QPS != i || change % 3 == 0)
				expect_numbered(first);
		usleep(2000);
		while (ibv_poll_cq(a.cq, 1, &(struct ibv_wc){}) > 0)
			continue;
		connect_and_prove(i);
	}
}
