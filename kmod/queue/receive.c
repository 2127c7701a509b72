// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Placing SENDs and WRITEs that the programs have accepted, and completing receives. */
#include "private.h"

/* Under RCU, which is all that keeps it. */
static struct tcroce_srq *find_xrc_srq(const struct tcroce_qp *qp, u32 srqn)
{
	struct tcroce_srq *srq = tcroce_table_find(KIND_SRQ, srqn, struct tcroce_srq, slot);

	return srq && srq->ibsrq.ext.xrc.xrcd == qp->ibqp->xrcd ? srq : NULL;
}

static struct tcroce_srq *srq_of(const struct tcroce_qp *qp, u32 srqn)
{
	return qp->type == IB_QPT_XRC_TGT ? find_xrc_srq(qp, srqn) : qp->srq;
}

/* Notes that a request has come, and finds the PD that its R_Key belongs to. */
bool find_domain(struct tcroce_qp *qp, const struct roce_packet *pkt, u64 *pd)
{
	struct tcroce_srq *srq;

	if (unlikely(!qp->resp.established)) {
		qp->resp.established = true;
		if (qp->attr.qp_state == IB_QPS_RTR && qp->tx.transport != ROCE_UD)
			tcroce_notify(&qp->client, IB_EVENT_COMM_EST);
	}

	qp->resp.heard = true;
	*pd = qp->mem.pd;
	if (likely(qp->type != IB_QPT_XRC_TGT))
		return true;
	srq = find_xrc_srq(qp, pkt->srqn);
	if (!srq || (qp->resp.receiving && qp->resp.srqn != pkt->srqn))
		return tcroce_draft(false, WHY(unknown_srq, pkt->srqn));
	*pd = tcroce_pd_serial(srq->ibsrq.pd);
	return true;
}

/* A message that is given up leaves its receive here for the next. */
static bool take_receive(struct tcroce_qp *qp, struct tcroce_srq *srq, u32 srqn)
{
	struct tcroce_responder_state *resp = &qp->resp;
	u64 capacity = 0;

	if (resp->receiving)
		return true;
	if (srq && !srq_take(srq, resp->receive))
		return false;
	if (!srq && (!qp->rq.ring.header || !rq_take(&qp->rq, resp->receive)))
		return false;

	for (u32 i = 0; i < resp->receive->num_sge; i++)
		capacity += resp->receive->sge[i].length;
	resp->capacity = min_t(u64, capacity, TCROCE_MAX_MESSAGE);
	resp->received = 0;
	resp->srqn = srqn;
	resp->receiving = true;
	return true;
}

static void complete_receive(struct tcroce_qp *qp, struct ib_wc *wc, bool solicited)
{
	struct tcroce_cq *cq = qp->recv_cq;

	qp->resp.receiving = false;
	if (qp->type == IB_QPT_XRC_TGT) {
		struct tcroce_srq *srq = find_xrc_srq(qp, qp->resp.srqn);

		if (!srq)
			return;
		cq = to_tcroce_cq(srq->ibsrq.ext.cq);
	}
	wc->wr_id = qp->resp.receive->wr_id;
	cq_post(qp, cq, wc, solicited);
}

void fail_receive(struct tcroce_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV };

	complete_receive(qp, &wc, false);
}

static void describe_origin(const struct tcroce_dev *dev, struct ib_wc *wc,
			    const struct tcroce_packet *packet)
{
	const struct tcroce_origin *origin = &packet->origin;

	wc->src_qp = packet->roce.src_qpn;
	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = origin->ipv6 ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_IPV4;
	memcpy(wc->smac, origin->mac, sizeof(wc->smac));
	wc->sl = origin->priority;
	wc->vlan_id = READ_ONCE(dev->addresses[origin->gid_index % TCROCE_GIDS].core_vlan);
	if (wc->vlan_id != TCROCE_NO_VLAN)
		wc->wc_flags |= IB_WC_WITH_VLAN;
}

static void complete_message(struct tcroce_qp *qp, const struct tcroce_packet *packet,
			     enum ib_wc_opcode opcode, u32 length)
{
	const struct roce_packet *pkt = &packet->roce;
	struct ib_wc wc = { .opcode = opcode, .byte_len = length, .src_qp = qp->attr.dest_qp_num };

	if (pkt->headers & HDR_IMMDT) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = pkt->imm;
	} else if (pkt->headers & HDR_IETH) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = pkt->invalidate_rkey;
	}
	if (qp->tx.transport == ROCE_UD)
		describe_origin(qp->client.dev, &wc, packet);
	complete_receive(qp, &wc, pkt->solicited);
}

/* Where a packet goes in a message that has had @received bytes. It may repeat some of the last PSN. */
static u32 message_offset(const struct tcroce_qp *qp, const struct roce_packet *pkt, u32 received)
{
	return pkt->position & POS_FIRST ? 0 : round_down(received, qp->tx.mtu) + pkt->skew;
}

static enum tcroce_verdict too_long(const struct tcroce_qp *qp, u32 offset, u32 length)
{
	u32 room = qp->resp.capacity;

	if (qp->tx.transport != ROCE_UD)
		return tcroce_draft(VERDICT_TOO_LONG, WHY(receive_too_short, offset + length, room));
	if (length > room)
		return tcroce_draft(VERDICT_TOO_LONG, WHY(receive_too_short, length, room));
	return tcroce_draft(VERDICT_TOO_LONG, WHY(no_room_for_grh, length, room));
}

static enum tcroce_verdict receive_send(struct tcroce_qp *qp, const struct tcroce_arrival *arrival,
					u64 pd)
{
	const struct tcroce_packet *packet = &arrival->packet;
	const struct roce_packet *pkt = &packet->roce;
	struct tcroce_responder_state *resp = &qp->resp;
	struct tcroce_srq *srq = srq_of(qp, pkt->srqn);
	const struct tcroce_receive *receive = resp->receive;
	struct tcroce_access access = { .by = &qp->mem, .rights = IB_ACCESS_LOCAL_WRITE };
	bool last = pkt->position & POS_LAST;
	u32 length = stretch_len(packet), offset;
	struct tcroce_cursor cursor __uninitialized;
	int err = 0;

	if (unlikely(qp->sq.strict))
		strict_settle(qp);
	if (!take_receive(qp, srq, pkt->srqn))
		return VERDICT_NO_RECEIVE;
	if (receive->malformed)
		return tcroce_draft(VERDICT_LOCAL_ERROR, WHY(bad_ring));

	offset = qp->tx.transport == ROCE_UD ? ROCE_GRH_LEN : message_offset(qp, pkt, resp->received);
	if (offset + length > resp->capacity)
		return too_long(qp, offset, length);
	if (pkt->headers & HDR_IETH &&
	    tcroce_key_invalidate(&qp->mem, pd, pkt->invalidate_rkey, true, true))
		return VERDICT_NO_ACCESS;

	access.pd = srq ? tcroce_pd_serial(srq->ibsrq.pd) : pd;
	if (qp->tx.transport == ROCE_UD) {
		tcroce_cursor_on_list(&cursor, &access, receive->sge, receive->num_sge, 0,
				      offset + length);
		err = tcroce_cursor_copy(&cursor, (void *)packet->origin.grh, ROCE_GRH_LEN);
	} else {
		tcroce_cursor_on_list(&cursor, &access, receive->sge, receive->num_sge, offset,
				      last ? length : resp->capacity - offset);
	}
	err = err ?: tcroce_place(&cursor, arrival);
	tcroce_cursor_close(&cursor);
	if (err)
		return err == -EAGAIN ? VERDICT_PAGING : VERDICT_LOCAL_ERROR;
	resp->received = offset + length;

	if (pkt->headers & HDR_IETH &&
	    tcroce_key_invalidate(&qp->mem, pd, pkt->invalidate_rkey, true, false))
		return VERDICT_NO_ACCESS;
	if (last)
		complete_message(qp, packet, IB_WC_RECV, resp->received);
	return VERDICT_DONE;
}

static enum tcroce_verdict receive_write(struct tcroce_qp *qp, const struct tcroce_arrival *arrival,
					 u64 pd)
{
	const struct tcroce_packet *packet = &arrival->packet;
	const struct roce_packet *pkt = &packet->roce;
	struct tcroce_responder_state *resp = &qp->resp;
	bool immediate = pkt->headers & HDR_IMMDT;
	u32 length = stretch_len(packet), offset = message_offset(qp, pkt, resp->written), left;
	struct tcroce_access access;
	struct tcroce_cursor cursor __uninitialized;
	int err;

	if (pkt->position & POS_FIRST) {
		resp->va = pkt->va;
		resp->rkey = pkt->rkey;
		resp->length = pkt->dma_len;
	}
	left = resp->length - offset;
	if (offset > resp->length || (pkt->position & POS_LAST ? length != left : length >= left))
		return tcroce_invalid(pkt);
	if (!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_WRITE))
		return tcroce_draft(VERDICT_NO_ACCESS, WHY(qp_access, IB_ACCESS_REMOTE_WRITE,
							   qp->attr.qp_access_flags));

	/* Each packet checks all that is left, so a bad range writes nothing. */
	access = (struct tcroce_access){
		&qp->mem, pd, resp->va + offset, left, resp->rkey, IB_ACCESS_REMOTE_WRITE
	};
	if (immediate) {
		bool allowed = !left || !tcroce_key_check(&access, NULL);

		/* On a reliable QP the receive reports a bad key, if there is one (IBA 9.9.3.1). */
		if ((allowed || tcroce_tx_reliable(&qp->tx)) &&
		    !take_receive(qp, srq_of(qp, pkt->srqn), pkt->srqn) && allowed)
			return VERDICT_NO_RECEIVE;
		if (!allowed)
			return VERDICT_NO_ACCESS;
	}
	tcroce_cursor_on_range(&cursor, &access);
	err = unlikely(qp->sq.strict) && strict_delay_write(qp, &access, arrival) ? 0 :
	      tcroce_place(&cursor, arrival);
	if (err)
		return err == -EAGAIN ? VERDICT_PAGING : VERDICT_NO_ACCESS;

	resp->written = offset + length;
	if (immediate)
		complete_message(qp, packet, IB_WC_RECV_RDMA_WITH_IMM, resp->length);
	return VERDICT_DONE;
}

enum tcroce_verdict tcroce_receive(struct tcroce_qp *qp, const struct tcroce_arrival *arrival)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	u64 pd;

	if (!find_domain(qp, pkt, &pd))
		return VERDICT_INVALID;
	if (pkt->op == OP_SEND)
		return receive_send(qp, arrival, pd);
	if (pkt->op == OP_WRITE && qp->tx.transport != ROCE_UD)
		return receive_write(qp, arrival, pd);
	return tcroce_invalid(pkt);
}

void receiver_reset(struct tcroce_qp *qp)
{
	qp->resp.receiving = false;
	qp->resp.established = false;
	qp->resp.length = 0;
	qp->resp.persisted = 0;
	qp->rq.consumer = 0;
	tcroce_ring_reset(&qp->rq.ring);
}

void rq_flush(struct tcroce_qp *qp)
{
	if (qp->resp.receiving)
		fail_receive(qp, IB_WC_WR_FLUSH_ERR);
	if (!qp->rq.ring.header)
		return;

	/* What is posted meanwhile rings the doorbell, so one ring's worth will do. */
	tcroce_ring_set_hint(&qp->rq.ring, TCROCE_RQ_FLUSHING);
	for (u32 left = qp->rq.ring.mask; left && rq_take(&qp->rq, qp->resp.receive); left--)
		fail_receive(qp, IB_WC_WR_FLUSH_ERR);
}

/* For a device that is going: no other QP will take these receives either. */
void tcroce_srq_flush(struct tcroce_qp *qp)
{
	for (u32 left = TCROCE_MAX_WR; left && qp->srq && take_receive(qp, qp->srq, 0); left--)
		fail_receive(qp, IB_WC_WR_FLUSH_ERR);
}
