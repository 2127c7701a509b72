// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The limits that take minutes or gigabytes to reach. They need a device to themselves. */
#include "cases.h"

#define GIB		(1024 * (size_t)MIB)
#define PERIOD		(16 * MIB)

/* The source is a few pages mapped over and over, so that only the sink costs memory. */
static uint8_t *periodic_memory(size_t size)
{
	uint8_t *memory = map_memory(size);
	int fd = memfd_create("period", 0);

	OK(ftruncate(fd, PERIOD));
	for (size_t at = 0; at < size; at += PERIOD)
		EXPECT(mmap(memory + at, PERIOD, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
			    0) != MAP_FAILED);
	fill(memory, PERIOD);
	return memory;
}

static void move_2_gib(struct side *from, struct side *to, enum ibv_wr_opcode opcode)
{
	if (sizeof(void *) < 8)
		skip("needs a 64-bit address space");
	connect_pair(SETUP());
	use_memory(&a, periodic_memory(2 * GIB), 2 * GIB, ALL_RIGHTS);
	use_memory(&b, map_memory(2 * GIB), 2 * GIB, ALL_RIGHTS);
	if (takes_receive(opcode))
		receive(&b, 2 * GIB);

	perform(from, request(from, to, opcode, 2 * GIB), IBV_WC_SUCCESS);
	if (takes_receive(opcode))
		EXPECT_EQ(expect(&b, IBV_WC_SUCCESS).byte_len, 2 * GIB);
	EXPECT_SAME(b.buf, a.buf, 2 * GIB);
}

CASE(write_2_gib)
{
	move_2_gib(&a, &b, IBV_WR_RDMA_WRITE_WITH_IMM);
}

CASE(read_2_gib)
{
	move_2_gib(&b, &a, IBV_WR_RDMA_READ);
}

/* XRC receive QPs have no rings, so vm.max_map_count is not what runs out. */
CASE(every_qp)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_qp *last = NULL, *qp;
	int count = 1;

	connect_pair(SETUP(.type = IBV_QPT_XRC_SEND));
	attr = side_qp_attr(&b);
	for (; (qp = ibv_create_qp_ex(b.ctx, &attr)); count++)
		last = qp;
	EXPECT_EQ(errno, ENOMEM);
	EXPECT_EQ(count, b.device.orig_attr.max_qp);

	transfer_all(&a, &b, 5000);
	OK(ibv_destroy_qp(last));
	EXPECT(ibv_create_qp_ex(b.ctx, &attr));
}

CASE(every_mr)
{
	struct ibv_mr *mr;
	int count = 1;

	connect_pair(SETUP());
	for (; (mr = ibv_reg_mr(b.pd, b.buf, KIB, ALL_RIGHTS)); count++)
		b.mr = mr;
	EXPECT_EQ(errno, ENOMEM);
	/* The RDMA core keeps one for its management datagrams. */
	EXPECT(count <= b.device.orig_attr.max_mr && count >= b.device.orig_attr.max_mr - 1);
	transfer_all(&a, &b, 500);
}

CASE(every_slot_of_a_deep_queue)
{
	const int depth = 16384;

	connect_pair(SETUP(.depth = depth, .cqe = depth));
	for (int i = 0; i < depth; i++)
		OK(try_post(&a, request(&a, &b, IBV_WR_SEND, 8)));
	for (int i = 0; i < depth; i++)
		receive(&b, 8 + i);
	for (int i = 0; i < depth; i++) {
		EXPECT_EQ(expect(&a, IBV_WC_SUCCESS).wr_id, 1 + i);
		EXPECT_EQ(expect(&b, IBV_WC_SUCCESS).wr_id, 8 + i);
	}
}
