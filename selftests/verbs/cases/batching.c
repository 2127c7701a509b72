// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Messages that share frames and ACKs. That depends on timing, so run these on a counted clock. */
#include <inttypes.h>

#include "cases.h"

#define TOTAL	1024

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
