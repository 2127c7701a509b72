// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report.h"
#include "victim.h"

/* The MRs lie in one arena, between guards, and neither start nor end on a word boundary. */
#define WRITABLE	0x10003
#define WRITABLE_LEN	0x20002
#define READABLE	0x38001
#define FOREIGN		0x39001
#define SMALL_LEN	0x802
#define ARENA_LEN	0x40000
/* Whole pages of any size, inside the writable MR. */
#define PAGED		0x20000
#define PAGED_LEN	0x10000

#define QKEY		0x11223344
#define DEPTH		16
#define DEVICE_FLUSH	(1ull << 38)
#define ACCESS_REMOTE	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |	\
			 IBV_ACCESS_REMOTE_ATOMIC | flush_right)
#define ACCESS_ALL	(IBV_ACCESS_LOCAL_WRITE | ACCESS_REMOTE)

static int flush_right;		/* 0 where the kernel lacks it */

static const struct kind {
	enum ibv_qp_type type;
	uint8_t transport;
	bool ipv6;
	bool on_demand;
} kinds[VICTIM_QPS] = {
	{ IBV_QPT_RC, ROCE_RC },
	{ IBV_QPT_RC, ROCE_RC, .ipv6 = true, .on_demand = true },
	{ IBV_QPT_UC, ROCE_UC, .on_demand = true },
	{ IBV_QPT_UD, ROCE_UD, .ipv6 = true },
	{ IBV_QPT_XRC_RECV, ROCE_XRC },
};

static struct ibv_mr *pinned, *on_demand, *readable, *foreign;
static uint8_t *arena, snapshot[ARENA_LEN];
static struct ibv_context *context;
static struct ibv_xrcd *xrcd;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static int gid_indices[2];

static void *need(void *object, const char *what)
{
	if (!object || object == MAP_FAILED)
		err(1, "cannot %s", what);
	return object;
}

static void must(int error, const char *what)
{
	if (error)
		errx(1, "cannot %s: %s", what, strerror(error));
}

static struct ibv_mr *add_mr(struct ibv_pd *domain, size_t at, size_t len, unsigned int access)
{
	return need(ibv_reg_mr(domain, arena + at, len, access), "register memory");
}

static bool has_flush(struct ibv_context *context)
{
	struct ibv_device_attr_ex attr;

	return !ibv_query_device_ex(context, NULL, &attr) && attr.device_cap_flags_ex & DEVICE_FLUSH;
}

static void set_up_memory(void)
{
	arena = need(mmap(NULL, ARENA_LEN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0), "map memory");
	memset(arena, GUARD_BYTE, ARENA_LEN);
	memset(arena + WRITABLE, 0, WRITABLE_LEN);
	memset(arena + READABLE, 0x11, SMALL_LEN);
	memcpy(snapshot, arena, ARENA_LEN);

	flush_right = has_flush(context) << 8;
	pinned = add_mr(pd, WRITABLE, WRITABLE_LEN, ACCESS_ALL);
	on_demand = add_mr(pd, WRITABLE, WRITABLE_LEN, ACCESS_ALL | IBV_ACCESS_ON_DEMAND);
	readable = add_mr(pd, READABLE, SMALL_LEN, IBV_ACCESS_REMOTE_READ);
	foreign = add_mr(need(ibv_alloc_pd(context), "make a PD"), FOREIGN, SMALL_LEN, ACCESS_ALL);
}

size_t victim_check_memory(void)
{
	size_t written = 0;

	for (size_t at = 0; at < ARENA_LEN; at++) {
		if (at - WRITABLE < WRITABLE_LEN)
			written += !!arena[at];
		else if (arena[at] != snapshot[at])
			errx(1, "the byte at %#zx was written, outside the writable MR", at);
	}
	return written;
}

static void create_qp(struct victim_qp *vqp, const struct kind *kind)
{
	struct ibv_mr *mr = kind->on_demand ? on_demand : pinned;
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = kind->type,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { DEPTH, DEPTH, 2, 2 },
		.comp_mask = vqp->srq ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD,
		.pd = pd,
		.xrcd = xrcd,
	};

	vqp->qp = need(ibv_create_qp_ex(context, &attr), "create a QP");
	vqp->lkey = mr->lkey;
	vqp->target = (struct target){
		.ipv6 = kind->ipv6,
		.transport = kind->transport,
		.qpn = vqp->qp->qp_num,
		.mtu = 256,
		.qkey = QKEY,
		.regions = {
			{ (uintptr_t)mr->addr, mr->length, mr->rkey },
			{ (uintptr_t)readable->addr, readable->length, readable->rkey },
			{ (uintptr_t)foreign->addr, foreign->length, foreign->rkey },
		},
	};
	if (vqp->srq)
		must(ibv_get_srq_num(vqp->srq, &vqp->target.srqn), "get an SRQ's number");
}

static void modify(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	must(ibv_modify_qp(qp, attr, IBV_QP_STATE | mask), "change the state of a QP");
}

/* From any state, and so that the PSNs soon wrap. */
static void connect_qp(struct victim_qp *vqp, int index, struct dice *dice)
{
	struct target *target = &vqp->target;
	bool datagram = target->transport == ROCE_UD;
	bool reliable = !datagram && target->transport != ROCE_UC;
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ACCESS_REMOTE,
		.path_mtu = IBV_MTU_256,
		.dest_qp_num = VICTIM_PEER_QPN + index,
		.rq_psn = 0xfffffc,
		.sq_psn = 0xfffffc,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.timeout = 8 + roll(dice, 1) % 8,
		.retry_cnt = 7,
		.rnr_retry = 6,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 1,
			     .grh.sgid_index = gid_indices[target->ipv6] },
	};

	memcpy(&attr.ah_attr.grh.dgid, frame_peer_gid[target->ipv6], sizeof(union ibv_gid));
	modify(vqp->qp, &attr, IBV_QPS_RESET, 0);
	modify(vqp->qp, &attr, IBV_QPS_INIT,
	       IBV_QP_PKEY_INDEX | IBV_QP_PORT | (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
	modify(vqp->qp, &attr, IBV_QPS_RTR,
	       (datagram ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
	       (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0));
	if (target->transport == ROCE_RC)
		modify(vqp->qp, &attr, IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
		       IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);

	/* Half of the time the peer passes for tcroce. */
	target->token = report_token(attr.dest_qp_num, target->qpn);
	target->introduce = reliable && rarely(dice, 2);
	target->epsn = attr.rq_psn;
	target->unacked_psn = attr.sq_psn;
	target->next_row = 0;
}

void victim_open(struct victim *victim, const char *device, const int gid_index[2])
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list the devices");
	struct ibv_xrcd_init_attr xrcd_attr = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
	};
	struct dice none = {};

	for (int i = 0; list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), device))
			context = need(ibv_open_device(list[i]), "open the device");
	ibv_free_device_list(list);
	if (!context)
		errx(1, "there is no device %s", device);
	memcpy(gid_indices, gid_index, sizeof(gid_indices));
	pd = need(ibv_alloc_pd(context), "make a PD");
	cq = need(ibv_create_cq(context, 1024, NULL, NULL, 0), "create a CQ");
	xrcd = need(ibv_open_xrcd(context, &xrcd_attr), "open an XRC domain");
	set_up_memory();

	for (int i = 0; i < VICTIM_QPS; i++) {
		struct ibv_srq_init_attr_ex attr = {
			.attr = { DEPTH, 2 },
			.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
				     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
			.srq_type = IBV_SRQT_XRC,
			.pd = pd,
			.xrcd = xrcd,
			.cq = cq,
		};

		if (kinds[i].type == IBV_QPT_XRC_RECV)
			victim->qps[i].srq = need(ibv_create_srq_ex(context, &attr), "make an SRQ");
		create_qp(&victim->qps[i], &kinds[i]);
		connect_qp(&victim->qps[i], i, &none);
	}
}

void victim_close(struct victim *victim)
{
	for (int i = 0; i < VICTIM_QPS; i++)
		must(ibv_destroy_qp(victim->qps[i].qp), "destroy a QP");
	must(ibv_close_device(context), "close the device");
}

void victim_replace(struct victim *victim, int index, struct dice *dice)
{
	must(ibv_destroy_qp(victim->qps[index].qp), "destroy a QP");
	create_qp(&victim->qps[index], &kinds[index]);
	connect_qp(&victim->qps[index], index, dice);
}

/* Two pieces: the very start of the writable MR and its very end. */
static void pick_buffer(struct ibv_sge *sge, uint32_t len, uint32_t lkey, struct dice *dice)
{
	uint32_t tail = len - roll(dice, 2) % (len + 1);

	sge[0] = (struct ibv_sge){ (uintptr_t)arena + WRITABLE, len - tail, lkey };
	sge[1] = (struct ibv_sge){ (uintptr_t)arena + WRITABLE + WRITABLE_LEN - tail, tail, lkey };
}

static void post_receive(struct victim_qp *vqp, struct dice *dice)
{
	struct ibv_sge sge[2];
	struct ibv_recv_wr wr = { .sg_list = sge, .num_sge = 2 }, *bad;
	int error;

	pick_buffer(sge, rarely(dice, 8) ? roll(dice, 1) : 2048, vqp->lkey, dice);
	error = vqp->srq ? ibv_post_srq_recv(vqp->srq, &wr, &bad) :
			   ibv_post_recv(vqp->qp, &wr, &bad);
	must(error == ENOMEM ? 0 : error, "post a receive");
}

static void post_request(struct victim_qp *vqp, struct dice *dice)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_sge sge[2];
	struct ibv_send_wr *bad, wr = {
		.opcode = opcodes[roll(dice, 1) % 5],
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = sge,
		.num_sge = 2,
	};
	int error;

	pick_buffer(sge, wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : roll(dice, 1) * 3,
		    vqp->lkey, dice);
	error = ibv_post_send(vqp->qp, &wr, &bad);
	must(error == ENOMEM ? 0 : error, "post a request");
}

void victim_tend(struct victim *victim, int index, struct dice *dice)
{
	struct victim_qp *vqp = &victim->qps[index];
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;
	struct ibv_wc wc;
	int polled;

	while ((polled = ibv_poll_cq(cq, 1, &wc)) > 0) {
		victim->successes += wc.status == IBV_WC_SUCCESS;
		victim->errors += wc.status != IBV_WC_SUCCESS;
	}
	must(-polled, "poll the CQ");

	must(ibv_query_qp(vqp->qp, &attr, IBV_QP_STATE | IBV_QP_RQ_PSN, &init_attr), "query a QP");
	vqp->target.epsn = attr.rq_psn;
	if (attr.qp_state == IBV_QPS_ERR || rarely(dice, 128)) {
		connect_qp(vqp, index, dice);
		victim->restarts++;
	}

	for (int i = roll(dice, 1) % 4; i > 0; i--)
		post_receive(vqp, dice);
	if (vqp->target.transport == ROCE_RC && rarely(dice, 2))
		post_request(vqp, dice);
	/* Makes the on-demand MR fault again. Unlike MADV_DONTNEED, it keeps the pinned pages. */
	if (rarely(dice, 64) && (mprotect(arena + PAGED, PAGED_LEN, PROT_READ) ||
				 mprotect(arena + PAGED, PAGED_LEN, PROT_READ | PROT_WRITE)))
		err(1, "cannot protect pages");
}
