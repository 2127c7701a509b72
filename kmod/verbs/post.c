// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posting: for kernel consumers, what the provider does for users. */
#include "private.h"

static int write_inline(const struct tcroce_qp *qp, struct tcroce_send_wqe *wqe,
			const struct ib_send_wr *wr)
{
	wqe->inline_length = 0;
	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->attr.cap.max_inline_data - wqe->inline_length)
			return tcroce_refused_at(&qp->client, -EINVAL,
						 WHY(inline_too_long, wqe->inline_length + sge->length,
						     qp->attr.cap.max_inline_data));
		memcpy((u8 *)wqe->sge + wqe->inline_length, ib_virt_dma_to_ptr(sge->addr),
		       sge->length);
		wqe->inline_length += sge->length;
	}
	return 0;
}

static int write_operands(const struct tcroce_qp *qp, struct tcroce_send_wqe *wqe,
			  const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (qp->tx.transport != ROCE_UD)
			return 0;
		if (!ud_wr(wr)->ah)
			return tcroce_refused_at(&qp->client, -EINVAL,
						 WHY(bad_work_request, VERB_post_send));
		wqe->ud.remote_qpn = ud_wr(wr)->remote_qpn;
		wqe->ud.remote_qkey = ud_wr(wr)->remote_qkey;
		wqe->ud.ah_num = to_tcroce_ah(ud_wr(wr)->ah)->destination->slot.id;
		return 0;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->rdma.remote_addr = rdma_wr(wr)->remote_addr;
		wqe->rdma.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->atomic.remote_addr = atomic_wr(wr)->remote_addr;
		wqe->atomic.compare_add = atomic_wr(wr)->compare_add;
		wqe->atomic.swap = atomic_wr(wr)->swap;
		wqe->atomic.rkey = atomic_wr(wr)->rkey;
		return 0;
	case IB_WR_REG_MR:
		wqe->reg.iova = reg_wr(wr)->mr->iova;
		wqe->reg.length = reg_wr(wr)->mr->length;
		wqe->reg.key = reg_wr(wr)->key;
		wqe->reg.access = reg_wr(wr)->access;
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	default:
		return tcroce_refused_at(&qp->client, -EINVAL, WHY(wrong_opcode, qp->type, wr->opcode));
	}
}

static int write_wqe(const struct tcroce_qp *qp, struct tcroce_send_wqe *wqe,
		     const struct ib_send_wr *wr)
{
	/* Local operations come with these fields unset, or left over. */
	bool has_data = wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV;

	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->send_flags = wr->send_flags;
	wqe->invalidate_rkey = wr->ex.invalidate_rkey;
	wqe->num_sge = has_data ? wr->num_sge : 0;
	if (wqe->num_sge > qp->attr.cap.max_send_sge)
		return tcroce_refused_at(&qp->client, -EINVAL, WHY(too_many_sges, VERB_post_send,
					 wqe->num_sge, qp->attr.cap.max_send_sge));

	if (!has_data || !(wr->send_flags & IB_SEND_INLINE) || wr->opcode == IB_WR_RDMA_READ)
		memcpy(wqe->sge, wr->sg_list, wqe->num_sge * sizeof(*wqe->sge));
	else if (write_inline(qp, wqe, wr))
		return -EINVAL;
	return write_operands(qp, wqe, wr);
}

static int tcroce_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	struct tcroce_qp *qp = to_tcroce_qp(ibqp);
	struct tcroce_ring *ring = &qp->sq.ring;
	unsigned long flags;
	u32 producer;
	int err = 0;

	/* Also for a doorbell: the stock rxe provider leaves this check to us. */
	if (READ_ONCE(qp->attr.qp_state) < IB_QPS_RTS) {
		*bad_wr = wr;
		return tcroce_refused_at(&qp->client, -EINVAL,
					 WHY(post_too_soon, VERB_post_send, qp->attr.qp_state));
	}
	if (!wr) {
		tcroce_qp_doorbell(qp);
		return 0;
	}
	/* A kernel work request has no way to name an XRC SRQ. */
	if (qp->user || qp->tx.transport == ROCE_XRC) {
		*bad_wr = wr;
		return tcroce_refused_at(&qp->client, -EINVAL, WHY(bad_work_request, VERB_post_send));
	}

	spin_lock_irqsave(&qp->sq.post_lock, flags);
	producer = tcroce_ring_producer(ring);
	for (; wr; wr = wr->next) {
		u32 next = tcroce_ring_next(ring, producer);

		if (next == tcroce_ring_consumer(ring))
			err = tcroce_refused_at(&qp->client, -ENOMEM,
						WHY(send_queue_full, tcroce_ring_depth(ring)));
		else
			err = write_wqe(qp, tcroce_ring_slot(ring, producer), wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		producer = next;
	}
	tcroce_ring_produced(ring, producer);
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);

	if (tcroce_ring_hint(ring) != TCROCE_SQ_POLLING)
		tcroce_qp_doorbell(qp);
	return err;
}

static int tcroce_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	struct tcroce_qp *qp = to_tcroce_qp(ibqp);
	int err;

	*bad_wr = wr;
	if (!qp->rq.ring.header)
		return tcroce_refused_at(&qp->client, -EINVAL, WHY(bad_work_request, VERB_post_recv));
	if (READ_ONCE(qp->attr.qp_state) == IB_QPS_RESET)
		return tcroce_refused_at(&qp->client, -EINVAL,
					 WHY(post_too_soon, VERB_post_recv, IB_QPS_RESET));
	err = tcroce_rq_post(ibqp->device, ibqp->qp_num, &qp->rq, wr, bad_wr);
	if (tcroce_ring_hint(&qp->rq.ring) == TCROCE_RQ_FLUSHING)
		tcroce_qp_doorbell(qp);
	return err;
}

const struct ib_device_ops tcroce_post_ops = {
	.post_recv = tcroce_post_recv,
	.post_send = tcroce_post_send,
};
