// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Verbs objects. Any failure ends the process, which is also what frees them. */
#include <errno.h>

#include "load.h"

#define PORT		1
#define ACCESS		(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)
#define RNR_TIMER	12	/* 0.64 ms, as in perftest */

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "cannot %s", what);
	return object;
}

struct ibv_context *device_find(const struct side *side)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list the RDMA devices");
	const char *name = side->device;

	if (!name)
		errx(2, "say which RDMA device to use, with device=NAME");
	for (; *list; list++)
		if (!strcmp(ibv_get_device_name(*list), name))
			return need(ibv_open_device(*list), "open the device");
	errx(1, "%s is not among the devices that ibv_devices lists", name);
}

void device_open(struct device *dev, struct ibv_context *context, const struct side *side,
		 unsigned int cq_entries)
{
	struct ibv_port_attr port;

	*dev = (struct device){ .context = context };
	dev->pd = need(ibv_alloc_pd(dev->context), "allocate a PD");
	dev->channel = need(ibv_create_comp_channel(dev->context), "create a completion channel");
	dev->cq = need(ibv_create_cq(dev->context, cq_entries, NULL, dev->channel, 0),
		       "create a CQ");
	if (ibv_query_port(dev->context, PORT, &port) ||
	    ibv_query_gid(dev->context, PORT, side->gid_index, &dev->gid))
		errx(1, "cannot read GID %u of %s", side->gid_index, side->device);
	dev->gid_index = side->gid_index;
	dev->mtu = port.active_mtu;
}

struct ibv_mr *device_register(struct device *dev, void *start, size_t length, bool odp)
{
	unsigned int access = ACCESS | (odp ? IBV_ACCESS_ON_DEMAND : 0);

	return need(ibv_reg_mr(dev->pd, start, length, access), "register memory");
}

struct ibv_qp_init_attr device_qp_attr(struct device *dev, unsigned int sends,
				       unsigned int receives)
{
	return (struct ibv_qp_init_attr){
		.send_cq = dev->cq, .recv_cq = dev->cq, .srq = dev->srq,
		.qp_type = IBV_QPT_RC, .sq_sig_all = 1,
		.cap = { .max_send_wr = sends, .max_recv_wr = receives,
			 .max_send_sge = 1, .max_recv_sge = 1 },
	};
}

struct ibv_qp *device_create_qp(struct device *dev, unsigned int sends, unsigned int receives)
{
	struct ibv_qp_init_attr init = device_qp_attr(dev, sends, receives);

	return need(ibv_create_qp(dev->pd, &init), "create a QP");
}

static void enter(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	errno = ibv_modify_qp(qp, attr, IBV_QP_STATE | mask);
	if (errno)
		err(1, "cannot move a QP to state %d", state);
}

void device_connect_qp(struct device *dev, struct ibv_qp *qp, union ibv_gid gid, uint32_t qpn,
		       uint8_t timeout)
{
	struct ibv_qp_attr attr = {
		.port_num = PORT, .qp_access_flags = ACCESS, .path_mtu = dev->mtu,
		.dest_qp_num = qpn, .max_dest_rd_atomic = READS, .max_rd_atomic = READS,
		.min_rnr_timer = RNR_TIMER, .timeout = timeout, .retry_cnt = 7, .rnr_retry = 7,
		.ah_attr = {
			.is_global = 1, .port_num = PORT,
			.grh = { .dgid = gid, .sgid_index = dev->gid_index, .hop_limit = 64 },
		},
	};

	enter(qp, &attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	enter(qp, &attr, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
	      IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	enter(qp, &attr, IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
	      IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
}
