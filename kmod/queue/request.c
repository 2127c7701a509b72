// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A WQE's packets. Any of them can be built at any time from the WQE and a PSN,
 * so sending and resending are one thing.
 */
#include "private.h"

#define OWN_QKEY	BIT(31)

static const struct tcroce_av *address_datagram(struct tcroce_qp *qp, struct roce_packet *pkt,
						const struct tcroce_send_wqe *wqe)
{
	struct tcroce_destination *to = tcroce_table_find(KIND_AH, READ_ONCE(wqe->ud.ah_num),
							  struct tcroce_destination, slot);

	pkt->qpn = READ_ONCE(wqe->ud.remote_qpn);
	pkt->qkey = READ_ONCE(wqe->ud.remote_qkey);
	if (pkt->qkey & OWN_QKEY)
		pkt->qkey = qp->attr.qkey;
	pkt->src_qpn = qp->client.qpn;
	return to && to->pd == qp->mem.pd ? &to->av : NULL;
}

/* The first packet that asks for an ACK after the last answer is the one that the programs time. */
static inline int build_request(struct tcroce_qp *qp, struct tcroce_message *msg,
				struct tcroce_cursor *cursor, u32 count)
{
	struct tcroce_requester *req = &tcroce_entry(qp)->requester;
	int err;

	msg->flags |= qp->tx.request_flags;
	msg->unasked = qp->sq.unasked;
	err = tcroce_tx_message(&qp->tx, msg, cursor, count);
	qp->sq.unasked = msg->unasked;
	if (msg->asked && !req->timed_ns && !(msg->flags & NOTE_RESENT)) {
		req->timed_psn = psn_add(msg->psn, msg->asked - 1);
		req->timed_ns = tcroce_now(&qp->client);
	}
	return err;
}

/*
 * Sends @count packets from @psn on, of the SEND or WRITE at ring @index. Returns
 * how many went: with fewer, the WQE has failed or the QP will be run again.
 */
u32 request_data(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, index);
	struct tcroce_access source = { .by = &qp->mem, .pd = qp->mem.pd };
	struct tcroce_wr *wr = &qp->sq.wrs[index];
	const struct wr_kind *kind = &wr_kinds[wr->opcode];
	u32 first = psn_distance(wr->psn, psn), offset = first * qp->tx.mtu;
	struct tcroce_message msg = {
		.pkt.qpn = qp->tx.peer_qpn,
		.pkt.va = wqe->rdma.remote_addr,
		.pkt.rkey = wqe->rdma.rkey,
		.pkt.dma_len = wr->length,
		.pkt.invalidate_rkey = wqe->invalidate_rkey,	/* or the immediate data */
		.pkt.srqn = wqe->xrc.remote_srqn,
		.av = &qp->tx.av,
		.psn = wr->psn,
		.length = wr->length,
		.packets = wr->packets,
		.next = first,
		.flags = flags,
		.trailer = kind->trailer,
		.op = kind->op,
		.solicited = wr->flags & WR_SOLICITED && (kind->op == OP_SEND || kind->trailer),
	};
	struct tcroce_cursor cursor __uninitialized;
	int err;

	if (tcroce_tx_reliable(&qp->tx))
		msg.ack_interval = READ_ONCE(tcroce_entry(qp)->requester.grant.ack_interval) ?: 1;
	else if (qp->tx.transport == ROCE_UD)
		msg.av = address_datagram(qp, &msg.pkt, wqe);
	if (!msg.av) {
		wr->fault = tcroce_fault(&qp->client, bad_ah);
		return 0;
	}

	if (wr->flags & WR_INLINE)
		tcroce_cursor_on_bytes(&cursor, (void *)wqe->sge + offset, wr->length - offset);
	else
		tcroce_cursor_on_list(&cursor, &source, wqe->sge, wr->num_sge, offset,
				      wr->length - offset);
	err = build_request(qp, &msg, &cursor, count);
	if (err && err != -EAGAIN && err != -ENOBUFS)
		wr->fault = tcroce_blame(&qp->client);

	/* A frame has one IP header, which a datagram's completion hands on as its own. */
	if (qp->tx.transport == ROCE_UD)
		tcroce_tx_close(&qp->tx);
	return msg.next - first;
}

/* Sends one READ, atomic or FLUSH request, whose response has @count packets from @psn on. */
bool request_span(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, index);
	const struct tcroce_wr *wr = &qp->sq.wrs[index];
	u32 offset = psn_distance(wr->psn, psn) * qp->tx.mtu;
	struct tcroce_message msg = {
		.pkt.qpn = qp->tx.peer_qpn,
		.pkt.va = wqe->rdma.remote_addr + offset,
		.pkt.rkey = wqe->rdma.rkey,
		.pkt.dma_len = min(wr->length - offset, count * qp->tx.mtu),
		.pkt.srqn = wqe->xrc.remote_srqn,
		.av = &qp->tx.av,
		.psn = psn,
		.packets = 1,
		.flags = flags,
		.ack_interval = 1,
		.op = wr_kinds[wr->opcode].op,
	};
	struct tcroce_cursor cursor __uninitialized;

	if (msg.op == OP_COMPARE_SWAP) {
		msg.pkt.rkey = wqe->atomic.rkey;
		msg.pkt.data = wqe->atomic.swap;
		msg.pkt.compare = wqe->atomic.compare_add;
	} else if (msg.op == OP_FETCH_ADD) {
		msg.pkt.rkey = wqe->atomic.rkey;
		msg.pkt.data = wqe->atomic.compare_add;
	} else if (msg.op == OP_FLUSH) {
		msg.pkt.rkey = wqe->flush.rkey;
		msg.pkt.dma_len = wqe->flush.length;
		msg.pkt.feth = (wqe->flush.type & FETH_TYPE_MASK) |
			       (wqe->flush.level & FETH_LEVEL_MASK) << FETH_LEVEL_SHIFT;
	} else if (msg.op == OP_ATOMIC_WRITE) {
		msg.length = sizeof(u64);
	}

	tcroce_cursor_on_bytes(&cursor, wqe->sge, msg.length);
	return !build_request(qp, &msg, &cursor, 1);
}
