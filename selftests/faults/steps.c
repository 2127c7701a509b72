// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Every verb that enters the kernel, in an order in which each finds what it needs. */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/udmabuf.h>

#include "steps.h"

#define PORT	1
#define SIZE	(256 << 10)
#define MESSAGE	9000
#define ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
		 IBV_ACCESS_REMOTE_ATOMIC)

static struct ibv_device *device;
static struct ibv_ah_attr self = { .is_global = 1, .grh.hop_limit = 64, .port_num = PORT };
static const union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
static char *pinned, *paged;
static int dmabuf;

static struct ibv_context *context;
static struct ibv_comp_channel *channel;
static struct ibv_pd *pd;
static struct ibv_mr *mr, *odp_mr, *implicit_mr, *dm_mr, *dmabuf_mr;
static struct ibv_mw *mw;
static struct ibv_dm *dm;
static struct ibv_cq *cq;
static struct ibv_ah *ah;
static struct ibv_xrcd *xrcd;
static struct ibv_srq *srq, *xrc_srq;
static struct ibv_qp *rc_qp, *uc_qp, *ud_qp, *xrc_send_qp, *xrc_recv_qp, *opened_qp;

static struct ibv_qp *create_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.srq = type == IBV_QPT_UD ? srq : NULL,
		.cap = { 16, 16, 2, 2, 64 },
		.comp_mask = type == IBV_QPT_XRC_RECV ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD,
		.pd = pd,
		.xrcd = xrcd,
	};

	return ibv_create_qp_ex(context, &init);
}

static struct ibv_qp *open_qp(void)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = xrc_recv_qp->qp_num,
		.xrcd = xrcd,
		.qp_type = IBV_QPT_XRC_RECV,
	};

	return ibv_open_qp(context, &attr);
}

static struct ibv_srq *create_srq(enum ibv_srq_type type)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 16, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = type,
		.pd = pd,
		.xrcd = xrcd,
		.cq = cq,
	};

	if (type == IBV_SRQT_XRC)
		init.comp_mask |= IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
	return ibv_create_srq_ex(context, &init);
}

static struct ibv_xrcd *open_xrcd(void)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(context, &init);
}

#define OBJECT(name, create, destroy)			\
	static int make_##name(void)			\
	{						\
		name = create;				\
		return name ? 0 : errno ?: EIO;		\
	}						\
	static int undo_##name(void)			\
	{						\
		return destroy(name);			\
	}

OBJECT(context, ibv_open_device(device), ibv_close_device)
OBJECT(channel, ibv_create_comp_channel(context), ibv_destroy_comp_channel)
OBJECT(pd, ibv_alloc_pd(context), ibv_dealloc_pd)
OBJECT(mr, ibv_reg_mr(pd, pinned, SIZE, ACCESS), ibv_dereg_mr)
OBJECT(odp_mr, ibv_reg_mr(pd, paged, SIZE, ACCESS | IBV_ACCESS_ON_DEMAND), ibv_dereg_mr)
OBJECT(implicit_mr, ibv_reg_mr(pd, NULL, SIZE_MAX, ACCESS | IBV_ACCESS_ON_DEMAND), ibv_dereg_mr)
OBJECT(dmabuf_mr, ibv_reg_dmabuf_mr(pd, 0, SIZE, 0, dmabuf, ACCESS), ibv_dereg_mr)
OBJECT(dm, ibv_alloc_dm(context, &(struct ibv_alloc_dm_attr) { .length = MESSAGE }), ibv_free_dm)
OBJECT(dm_mr, ibv_reg_dm_mr(pd, dm, 0, MESSAGE, ACCESS | IBV_ACCESS_ZERO_BASED), ibv_dereg_mr)
OBJECT(mw, ibv_alloc_mw(pd, IBV_MW_TYPE_2), ibv_dealloc_mw)
OBJECT(cq, ibv_create_cq(context, 16, NULL, channel, 0), ibv_destroy_cq)
OBJECT(ah, ibv_create_ah(pd, &self), ibv_destroy_ah)
OBJECT(xrcd, open_xrcd(), ibv_close_xrcd)
OBJECT(srq, create_srq(IBV_SRQT_BASIC), ibv_destroy_srq)
OBJECT(xrc_srq, create_srq(IBV_SRQT_XRC), ibv_destroy_srq)
OBJECT(rc_qp, create_qp(IBV_QPT_RC), ibv_destroy_qp)
OBJECT(uc_qp, create_qp(IBV_QPT_UC), ibv_destroy_qp)
OBJECT(ud_qp, create_qp(IBV_QPT_UD), ibv_destroy_qp)
OBJECT(xrc_send_qp, create_qp(IBV_QPT_XRC_SEND), ibv_destroy_qp)
OBJECT(xrc_recv_qp, create_qp(IBV_QPT_XRC_RECV), ibv_destroy_qp)
OBJECT(opened_qp, open_qp(), ibv_destroy_qp)

static int query(void)
{
	struct ibv_device_attr_ex device_attr;
	struct ibv_qp_init_attr init;
	struct ibv_port_attr port;
	struct ibv_gid_entry gid;
	struct ibv_srq_attr srq_attr;
	struct ibv_qp_attr qp_attr;

	return ibv_query_device_ex(context, NULL, &device_attr) ?:
	       ibv_query_port(context, PORT, &port) ?:
	       ibv_query_gid_ex(context, PORT, self.grh.sgid_index, &gid, 0) ?:
	       ibv_query_srq(srq, &srq_attr) ?:
	       ibv_query_qp(rc_qp, &qp_attr, IBV_QP_STATE | IBV_QP_AV, &init);
}

static int find_address(void)
{
	return ibv_query_gid(context, PORT, self.grh.sgid_index, &self.grh.dgid) ? EIO : 0;
}

static int rereg_mr(void)
{
	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pinned, SIZE, 0) ? EIO : 0;
}

static int advise_mr(void)
{
	struct ibv_sge all = { (uintptr_t)paged, SIZE, odp_mr->lkey };

	madvise(paged, SIZE, MADV_DONTNEED);
	return ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH,
			     &all, 1) ?:
	       ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &all, 1);
}

static int resize_cq(void)
{
	return ibv_resize_cq(cq, cq->cqe > 100 ? 16 : 200) ?: ibv_req_notify_cq(cq, 1);
}

static int resize_srq(void)
{
	static struct ibv_srq_attr attr;

	attr.max_wr = attr.max_wr > 100 ? 16 : 200;
	return ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR);
}

static int join(void)
{
	return ibv_attach_mcast(ud_qp, &group, 0);
}

static int leave(void)
{
	return ibv_detach_mcast(ud_qp, &group, 0);
}

static int move_qp(enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = PORT,
		.qp_access_flags = ACCESS,
		.ah_attr = self,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = rc_qp->qp_num,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 12,
		.timeout = 16,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	return ibv_modify_qp(rc_qp, &attr, IBV_QP_STATE | mask);
}

static int connect_to_self(void)
{
	return move_qp(IBV_QPS_RESET, 0) ?:
	       move_qp(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) ?:
	       move_qp(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				    IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) ?:
	       move_qp(IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				    IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

/* To the transport a frame that cannot be made is a lost one, so the data must still arrive. */
static int write_to_self(void)
{
	static char fill;
	struct ibv_sge sge = { (uintptr_t)pinned, MESSAGE, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)pinned + MESSAGE, mr->rkey },
	};
	struct ibv_wc wc;
	int err;

	memset(pinned, ++fill, MESSAGE);
	err = ibv_post_send(rc_qp, &wr, &bad);
	if (err)
		return err;
	while (!ibv_poll_cq(cq, 1, &wc))
		usleep(1000);
	if (wc.status || memcmp(pinned, pinned + MESSAGE, MESSAGE))
		error(1, 0, "the WRITE ended with status %d, or with wrong data", wc.status);
	return 0;
}

#define STEP(name) { #name, make_##name, undo_##name }

const struct step steps[] = {
	STEP(context), STEP(channel), STEP(pd), { "query_gid", find_address },
	STEP(mr), { "rereg_mr", rereg_mr },
	STEP(odp_mr), { "advise_mr", advise_mr }, STEP(implicit_mr),
	STEP(dmabuf_mr), STEP(dm), STEP(dm_mr), STEP(mw),
	STEP(cq), { "resize_cq", resize_cq },
	STEP(ah), STEP(xrcd),
	STEP(srq), { "resize_srq", resize_srq }, STEP(xrc_srq),
	STEP(rc_qp), STEP(uc_qp), STEP(ud_qp), { "attach_mcast", join, leave },
	STEP(xrc_send_qp),
	{ "xrc_recv_qp", make_xrc_recv_qp, undo_xrc_recv_qp,
	  "the RDMA core of 6.12 keeps its reference to the XRC domain when it fails" },
	STEP(opened_qp),
	{ "modify_qp", connect_to_self }, { "query", query }, { "post_send", write_to_self },
};

const unsigned int step_count = sizeof(steps) / sizeof(steps[0]);

int steps_prepare(struct ibv_device *chosen, int gid_index)
{
	struct udmabuf_create create = { .size = SIZE };
	int memory = memfd_create("dmabuf", MFD_ALLOW_SEALING);

	device = chosen;
	self.grh.sgid_index = gid_index;
	pinned = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pinned == MAP_FAILED || ftruncate(memory, SIZE) ||
	    fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK))
		return errno;
	paged = pinned + SIZE;
	create.memfd = memory;
	dmabuf = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &create);
	return dmabuf < 0 ? errno : 0;
}
