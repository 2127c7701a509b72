// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each size that the device reports works, and one more is refused. large.c has the counts. */
#include <dlfcn.h>
#include <sys/resource.h>

#include "cases.h"

#define NOBODY		65534

static const struct ibv_device_attr *const limit = &a.device.orig_attr;

CASE(are_above_what_users_bring)
{
	struct ibv_port_attr port;

	open_pair(SETUP());
	OK(ibv_query_port(a.ctx, 1, &port));
	EXPECT(limit->max_qp >= 65536);
	EXPECT(limit->max_mr >= 1 << 20);
	EXPECT(limit->max_cqe >= 1 << 20);
	EXPECT(limit->max_qp_wr >= 16384 && limit->max_srq_wr >= 16384);
	EXPECT(limit->max_sge >= 32 && limit->max_srq_sge >= 32);
	EXPECT(port.max_msg_sz >= 0x80000000);
}

static struct ibv_qp *create_qp(struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr_ex attr = side_qp_attr(&a);

	attr.cap = cap;
	return ibv_create_qp_ex(a.ctx, &attr);
}

CASE(of_a_qp)
{
	uint32_t wrs, sges;

	open_pair(SETUP());
	wrs = limit->max_qp_wr;
	sges = limit->max_sge;
	OK(ibv_destroy_qp(MADE(create_qp((struct ibv_qp_cap){ wrs, wrs, 1, 1, 0 }))));
	OK(ibv_destroy_qp(MADE(create_qp((struct ibv_qp_cap){ 1, 1, sges, sges, 1024 }))));
	REFUSED(create_qp((struct ibv_qp_cap){ .max_send_wr = wrs + 1 }), EINVAL);
	REFUSED(create_qp((struct ibv_qp_cap){ .max_recv_wr = wrs + 1 }), EINVAL);
	REFUSED(create_qp((struct ibv_qp_cap){ .max_send_sge = sges + 1 }), EINVAL);
	REFUSED(create_qp((struct ibv_qp_cap){ .max_recv_sge = sges + 1 }), EINVAL);
	REFUSED(create_qp((struct ibv_qp_cap){ .max_inline_data = 1025 }), EINVAL);
	REFUSED(create_qp((struct ibv_qp_cap){ -1, -1, -1, -1, -1 }), EINVAL);
}

CASE(of_reads_in_flight)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD };

	open_pair(SETUP());
	a.setup.rd_atomic = limit->max_qp_init_rd_atom;
	b.setup.rd_atomic = limit->max_qp_rd_atom;
	join(&a, &b);
	transfer(&a, &b, IBV_WR_RDMA_READ, 100);

	OK(try_move(&a, IBV_QPS_SQD));
	attr.max_rd_atomic = limit->max_qp_init_rd_atom + 1;
	attr.max_dest_rd_atomic = limit->max_qp_rd_atom + 1;
	EXPECT_EQ(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_MAX_QP_RD_ATOMIC), EINVAL);
	EXPECT_EQ(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_MAX_DEST_RD_ATOMIC), EINVAL);
}

static struct ibv_srq *create_srq(uint32_t max_wr, uint32_t max_sge)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = max_wr, .max_sge = max_sge } };

	return ibv_create_srq(a.pd, &attr);
}

CASE(of_an_srq)
{
	open_pair(SETUP());
	OK(ibv_destroy_srq(MADE(create_srq(limit->max_srq_wr, 1))));
	OK(ibv_destroy_srq(MADE(create_srq(1, limit->max_srq_sge))));
	REFUSED(create_srq(limit->max_srq_wr + 1, 1), EINVAL);
	REFUSED(create_srq(1, limit->max_srq_sge + 1), EINVAL);
}

CASE(of_a_cq)
{
	open_pair(SETUP());
	OK(ibv_destroy_cq(MADE(ibv_create_cq(a.ctx, 1 << 20, NULL, NULL, 0))));
	REFUSED(ibv_create_cq(a.ctx, limit->max_cqe + 1, NULL, NULL, 0), EINVAL);
	REFUSED(ibv_create_cq(a.ctx, 0, NULL, NULL, 0), EINVAL);
	REFUSED(ibv_create_cq(a.ctx, 1, NULL, NULL, a.ctx->num_comp_vectors), EINVAL);
}

/* Changing user after the device is open also makes the doorbell find another way in. */
CASE(of_locked_memory)
{
	const struct rlimit memlock = { 4 * MIB, 4 * MIB };
	uint8_t *memory = map_memory(8 * MIB);
	struct ibv_mr *first;

	connect_pair(SETUP());
	OK(setrlimit(RLIMIT_MEMLOCK, &memlock));
	OK(setuid(NOBODY));

	REFUSED(ibv_reg_mr(a.pd, memory, 5 * MIB, ALL_RIGHTS), ENOMEM);
	first = MADE(ibv_reg_mr(a.pd, memory, 2 * MIB, ALL_RIGHTS));
	REFUSED(ibv_reg_mr(a.pd, memory + 2 * MIB, 2 * MIB, ALL_RIGHTS), ENOMEM);
	OK(ibv_dereg_mr(first));
	use_memory(&a, memory + 2 * MIB, 2 * MIB, ALL_RIGHTS);
	use_memory(&b, map_memory(64 * MIB), 64 * MIB, ALL_RIGHTS | IBV_ACCESS_ON_DEMAND);
	transfer_all(&a, &b, 5000);
}

CASE(no_order_of_data_is_promised)
{
	open_pair(SETUP());
	EXPECT_EQ(ibv_query_qp_data_in_order(a.qp, IBV_WR_RDMA_WRITE, 0), 0);
}

CASE(port_speed_is_the_rate_in_sysfs)
{
	int (*query_speed)(struct ibv_context *ctx, uint32_t port, uint64_t *speed) =
		dlsym(RTLD_DEFAULT, "ibv_query_port_speed");
	char path[2 * IBV_SYSFS_PATH_MAX];
	uint64_t speed;
	double gbps;
	FILE *rate;

	open_pair(SETUP());
	if (!query_speed)
		skip("this libibverbs has no ibv_query_port_speed");
	snprintf(path, sizeof(path), "%s/ports/1/rate", a.ctx->device->ibdev_path);
	rate = MADE(fopen(path, "r"));
	EXPECT_EQ(fscanf(rate, "%lf", &gbps), 1);
	OK(query_speed(a.ctx, 1, &speed));
	EXPECT_EQ(speed, gbps * 10);
	EXPECT_EQ(query_speed(a.ctx, 2, &speed), EINVAL);
}
