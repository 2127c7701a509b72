// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * For "tcroce check --like". The variable LIMITS has words such as send_sge=13, each a limit that
 * has to be accepted at its value and refused one above it. With "<" for "=", only the refusal is
 * tried. LACKS names the features to be refused.
 */
#include <fcntl.h>

#include "mistake.h"

static bool made_qp(enum ibv_qp_type type, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr attr = { .send_cq = a.cq, .recv_cq = a.cq, .cap = cap, .qp_type = type };
	struct ibv_qp *qp = ibv_create_qp(a.pd, &attr);

	return qp && !ibv_destroy_qp(qp);
}

static bool send_wr(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_send_wr = value });
}

static bool recv_wr(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_recv_wr = value });
}

static bool send_sge(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_send_sge = value });
}

static bool recv_sge(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_recv_sge = value });
}

static bool inline_bytes(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_inline_data = value });
}

/* How many requests fit, if each has all the SGEs that a ConnectX-6 allows. */
static bool widest_wr(uint64_t value)
{
	return made_qp(IBV_QPT_RC, (struct ibv_qp_cap){ .max_send_wr = value, .max_send_sge = 30 });
}

static bool cqe(uint64_t value)
{
	struct ibv_cq *cq = ibv_create_cq(a.ctx, value, NULL, NULL, 0);

	return cq && !ibv_destroy_cq(cq);
}

static bool made_srq(uint32_t max_wr, uint32_t max_sge)
{
	struct ibv_srq *srq = ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){ .attr = { max_wr, max_sge } });

	return srq && !ibv_destroy_srq(srq);
}

static bool srq_wr(uint64_t value)
{
	return made_srq(value, 1);
}

static bool srq_sge(uint64_t value)
{
	return made_srq(1, value);
}

static bool reads_in(uint64_t value)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR, .ah_attr = side_path(&a, b.gid), .path_mtu = a.mtu,
		.dest_qp_num = b.qp->qp_num, .max_dest_rd_atomic = value,
	};

	side_add_qp(&a);
	side_to_init(&a);
	return !ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			      IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
}

static bool reads_out(uint64_t value)
{
	return reads_in(1) &&
	       !ibv_modify_qp(a.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS, .max_rd_atomic = value },
			      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			      IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

/* One exists already. */
static bool pds(uint64_t value)
{
	static uint64_t made = 1;

	while (made < value && ibv_alloc_pd(a.ctx))
		made++;
	return made == value;
}

/* No guest has so much memory. So an MR counts as accepted if it fails later, for its pages. */
static bool mr_size(uint64_t value)
{
	return ibv_reg_mr(a.pd, a.buf, value, 0) || errno != EINVAL;
}

static void reconnect(void)
{
	side_add_qp(&a);
	side_add_qp(&b);
	connect_both();
}

/* Likewise, a message counts as accepted if it fails for running past its MR. */
static bool message(uint64_t value)
{
	reconnect();
	prepare(IBV_WR_RDMA_WRITE, value);
	post();
	return next_completion(&a).vendor_err == REASON_past_mr;
}

/* A QP with more SGEs than it may have is refused too. */
static bool read_sge(uint64_t value)
{
	struct ibv_qp_init_attr_ex attr = side_qp_attr(&a);
	struct ibv_sge list[32];

	attr.cap.max_send_sge = value;
	a.qp = ibv_create_qp_ex(a.ctx, &attr);
	if (!a.qp) {
		side_add_qp(&a);
		return false;
	}
	side_add_qp(&b);
	connect_both();
	prepare(IBV_WR_RDMA_READ, 8);
	for (uint64_t i = 0; i < value; i++)
		list[i] = sge;
	wr.sg_list = list;
	wr.num_sge = value;
	post();
	return !next_completion(&a).status;
}

#define REPORTED(field)	offsetof(struct ibv_device_attr, field)
#define LIMIT(name, ...)	{ #name, name, __VA_ARGS__ }

static const struct limit {
	const char *name;
	bool (*accepts)(uint64_t value);
	size_t reported;	/* an int that must not promise more */
} limits[] = {
	LIMIT(send_wr, REPORTED(max_qp_wr)), LIMIT(recv_wr, REPORTED(max_qp_wr)),
	LIMIT(send_sge, REPORTED(max_sge)), LIMIT(recv_sge, REPORTED(max_sge)),
	LIMIT(read_sge, REPORTED(max_sge_rd)), LIMIT(cqe, REPORTED(max_cqe)),
	LIMIT(srq_wr, REPORTED(max_srq_wr)), LIMIT(srq_sge, REPORTED(max_srq_sge)),
	LIMIT(reads_in, REPORTED(max_qp_rd_atom)), LIMIT(reads_out, REPORTED(max_qp_init_rd_atom)),
	LIMIT(pds, REPORTED(max_pd)), LIMIT(inline_bytes), LIMIT(widest_wr), LIMIT(mr_size), LIMIT(message),
};

static void try_limit(char *word)
{
	char *sign = strpbrk(word, "=<");
	uint64_t value = strtoull(sign + 1, NULL, 0);
	bool reachable = *sign == '=';
	const struct limit *limit = limits;

	trying("%s", word);
	*sign = 0;
	while (strcmp(limit->name, word))
		EXPECT(++limit < limits + COUNT(limits));
	EXPECT(!reachable || limit->accepts(value));
	EXPECT(!limit->accepts(value + 1));
	EXPECT(!limit->reported || *(int *)((char *)&a.device.orig_attr + limit->reported) <= value);
}

static void expect_feature(const char *name, bool works, bool reported)
{
	trying("%s", name);
	EXPECT_EQ(works, !strstr(getenv("LACKS"), name));
	EXPECT_EQ(reported, works);
}

static void try_features(void)
{
	const struct ibv_device_attr *device = &a.device.orig_attr;
	union ibv_gid group = { { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	struct ibv_xrcd_init_attr xrcd = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT };
	bool uc = made_qp(IBV_QPT_UC, (struct ibv_qp_cap){});
	/* Where it is not refused outright, it fails for its descriptor. */
	bool dmabuf = ibv_reg_dmabuf_mr(a.pd, 0, 64, 0, -1, 0) || errno != EOPNOTSUPP;

	expect_feature("uc", uc, uc);
	expect_feature("dmabuf", dmabuf, dmabuf);
	expect_feature("srq", made_srq(1, 1), device->max_srq);
	expect_feature("xrc", ibv_open_xrcd(a.ctx, &xrcd), device->device_cap_flags & IBV_DEVICE_XRC);
	expect_feature("windows", ibv_alloc_mw(a.pd, IBV_MW_TYPE_1), device->max_mw);
	expect_feature("odp", ibv_reg_mr(a.pd, a.buf, 64, IBV_ACCESS_ON_DEMAND), a.device.odp_caps.general_caps);
	reconnect();
	prepare(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	post();
	expect_feature("atomics", !next_completion(&a).status, device->atomic_cap);
	a.setup.type = IBV_QPT_UD;
	side_add_qp(&a);
	expect_feature("multicast", !ibv_attach_mcast(a.qp, &group, 0), device->max_mcast_grp);
}

MISTAKE(meets_limits)
{
	open_both(SETUP(.sges = 1, .inline_size = 0));
	for (char *rest = getenv("LIMITS"), *word; (word = strtok_r(rest, " \t\n", &rest));)
		try_limit(word);
	try_features();
}
