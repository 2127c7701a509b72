// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An RC connection between the two ends of a test, and work requests on it. */
#include <rdma/ib_cache.h>

#include "kverbs.h"

#define KV_PORT		1
#define KV_FIRST_PSN	0xffff00	/* so that the longer cases cross the wrap */
#define KV_ACK_TIMEOUT	17		/* half a second */

static int kv_open(struct kv_test *t, struct kv_end *end, enum ib_poll_context poll_ctx, int vector)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		/* Draining takes one more entry in each queue. */
		.cap = { .max_send_wr = KV_DEPTH + 1, .max_recv_wr = KV_DEPTH + 1,
			 .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u64 dma;

	end->buffer = (u8 *)__get_free_pages(GFP_KERNEL, get_order(KV_BUFFER_SIZE));
	if (!end->buffer)
		return kv_fail(t, "no memory for the buffer");
	memset(end->buffer, KV_POISON, KV_BUFFER_SIZE);

	dma = ib_dma_map_single(end->dev, end->buffer, KV_BUFFER_SIZE, DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(end->dev, dma))
		return kv_fail(t, "cannot map the buffer");
	end->dma = dma;

	pd = ib_alloc_pd(end->dev, 0);
	if (IS_ERR(pd))
		return kv_fail(t, "ib_alloc_pd: %pe", pd);
	end->pd = pd;

	cq = ib_alloc_cq(end->dev, end, 2 * (KV_DEPTH + 1), vector, poll_ctx);
	if (IS_ERR(cq))
		return kv_fail(t, "ib_alloc_cq on vector %d: %pe", vector, cq);
	end->cq = cq;

	init.send_cq = cq;
	init.recv_cq = cq;
	qp = ib_create_qp(pd, &init);
	if (IS_ERR(qp))
		return kv_fail(t, "ib_create_qp: %pe", qp);
	end->qp = qp;
	return 0;
}

static void kv_close(struct kv_end *end)
{
	if (end->irq_work.func)
		irq_work_sync(&end->irq_work);
	if (end->qp) {
		ib_drain_qp(end->qp);
		ib_destroy_qp(end->qp);
	}
	for (struct kv_region *r = end->regions; r < end->regions + KV_REGIONS; r++) {
		if (r->mr)
			ib_dereg_mr(r->mr);
		if (r->mapped)
			ib_dma_unmap_sg(end->dev, r->sg, r->pieces, DMA_BIDIRECTIONAL);
	}
	if (end->cq)
		ib_free_cq(end->cq);
	if (end->pd)
		ib_dealloc_pd(end->pd);
	if (end->dma)
		ib_dma_unmap_single(end->dev, end->dma, KV_BUFFER_SIZE, DMA_BIDIRECTIONAL);
	free_pages((unsigned long)end->buffer, get_order(KV_BUFFER_SIZE));
	memset_startat(end, 0, pd);
}

static int kv_enter(struct kv_end *end, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(end->qp, attr, IB_QP_STATE | mask);
}

/* The core resolves the peer's MAC address only for user space. */
static int kv_address(struct rdma_ah_attr *ah, const struct kv_end *end, const struct kv_end *peer)
{
	const struct ib_gid_attr *theirs = rdma_get_gid_attr(peer->dev, KV_PORT, peer->gid_index);
	int err;

	if (IS_ERR(theirs))
		return PTR_ERR(theirs);
	rdma_ah_set_port_num(ah, KV_PORT);
	rdma_ah_set_grh(ah, (union ib_gid *)&theirs->gid, 0, end->gid_index, 64, 0);
	err = rdma_read_gid_l2_fields(theirs, NULL, rdma_ah_retrieve_dmac(ah));
	rdma_put_gid_attr(theirs);
	return err;
}

static int kv_aim(struct kv_test *t, struct kv_end *end, const struct kv_end *peer)
{
	const int init = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	const int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	const int rts = IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			IB_QP_RNR_RETRY;
	struct ib_qp_attr attr = {
		.port_num = KV_PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = KV_FIRST_PSN,
		.sq_psn = KV_FIRST_PSN,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = IB_RNR_TIMER_010_24,
		.timeout = KV_ACK_TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	if (kv_try(t, kv_address(&attr.ah_attr, end, peer)))
		return -EINVAL;
	if (t->gives_no_mac)
		memset(rdma_ah_retrieve_dmac(&attr.ah_attr), 0, ETH_ALEN);
	return kv_try(t, kv_enter(end, &attr, IB_QPS_INIT, init)) ?:
	       kv_try(t, kv_enter(end, &attr, IB_QPS_RTR, rtr)) ?:
	       kv_try(t, kv_enter(end, &attr, IB_QPS_RTS, rts));
}

/* The caller calls kv_disconnect() whether or not this fails. */
int kv_connect(struct kv_test *t, enum ib_poll_context poll_ctx, int vector)
{
	return kv_open(t, &t->a, poll_ctx, vector) ?: kv_open(t, &t->b, poll_ctx, vector) ?:
	       kv_aim(t, &t->a, &t->b) ?: kv_aim(t, &t->b, &t->a);
}

void kv_disconnect(struct kv_test *t)
{
	kv_close(&t->a);
	kv_close(&t->b);
}

static void kv_work_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct kv_work *work = container_of(wc->wr_cqe, struct kv_work, cqe);

	work->wc = *wc;
	complete(&work->done);
}

/* Makes @work ready for another work request, and returns that request's wr_cqe. */
struct ib_cqe *kv_arm(struct kv_work *work)
{
	init_completion(&work->done);
	work->cqe.done = kv_work_done;
	return &work->cqe;
}

static void kv_poll_direct(struct kv_end *end)
{
	if (end->cq->poll_ctx == IB_POLL_DIRECT)
		ib_process_cq_direct(end->cq, -1);
}

int kv_wait(struct kv_test *t, struct kv_end *end, struct kv_work *work, enum ib_wc_status status)
{
	unsigned long deadline = jiffies + KV_TIMEOUT;

	while (!wait_for_completion_timeout(&work->done, 1)) {
		if (time_after(jiffies, deadline))
			return kv_fail(t, "no completion");
		kv_poll_direct(&t->a);
		kv_poll_direct(&t->b);
	}
	if (work->wc.status != status)
		return kv_fail(t, "completed with \"%s\", not \"%s\"",
			       ib_wc_status_msg(work->wc.status), ib_wc_status_msg(status));
	if (work->wc.qp != end->qp)
		return kv_fail(t, "the completion names another QP");
	return 0;
}

/* Posts @wr and expects it to complete with @status. The completion is in end->sends[0]. */
int kv_execute(struct kv_test *t, struct kv_end *end, struct ib_send_wr *wr,
	       enum ib_wc_status status)
{
	wr->wr_cqe = kv_arm(&end->sends[0]);
	wr->send_flags |= IB_SEND_SIGNALED;
	if (kv_try(t, ib_post_send(end->qp, wr, NULL)) || kv_wait(t, end, &end->sends[0], status))
		return kv_fail(t, "in a work request of opcode %d", wr->opcode);
	return 0;
}

/* Part of the buffer, under the local DMA key. */
struct ib_sge kv_direct_sge(const struct kv_end *end, u32 offset, u32 length)
{
	return (struct ib_sge){ end->dma + offset, length, end->pd->local_dma_lkey };
}

int kv_post_send(struct kv_end *end, struct ib_cqe *cqe, struct ib_sge sge)
{
	struct ib_send_wr wr = {
		.wr_cqe = cqe, .sg_list = &sge, .num_sge = 1,
		.opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
	};

	return ib_post_send(end->qp, &wr, NULL);
}

int kv_post_recv(struct kv_end *end, struct ib_cqe *cqe, struct ib_sge sge)
{
	struct ib_recv_wr wr = { .wr_cqe = cqe, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(end->qp, &wr, NULL);
}
