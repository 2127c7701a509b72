// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A WQE's packets. Any of them can be built at any time from the WQE and a PSN,
 * so sending and resending are one thing.
 */
#include "bpf/build.h"
#include "frame.h"
#include "key.h"

#define MAX_UNASKED	64
#define MAX_BURST	16
#define OWN_QKEY	BIT(31)

/* The first packet asked about since the last answer is the one that is timed. */
static void start_timing(struct tcroce_qp *qp, u32 psn, u32 flags)
{
	struct tcroce_requester *req = &tcroce_entry(qp)->requester;

	if (req->timed_ns || flags & NOTE_RESENT)
		return;
	req->timed_psn = psn;
	req->timed_ns = tcroce_now(qp);
}

static const struct tcroce_av *address_datagram(struct tcroce_qp *qp, struct roce_packet *pkt,
						const struct tcroce_send_wqe *wqe)
{
	struct tcroce_destination *to = tcroce_table_find(&tcroce_ah_table,
							  READ_ONCE(wqe->ud.ah_num),
							  struct tcroce_destination);

	pkt->qpn = READ_ONCE(wqe->ud.remote_qpn);
	pkt->qkey = READ_ONCE(wqe->ud.remote_qkey);
	if (pkt->qkey & OWN_QKEY)
		pkt->qkey = qp->attr.qkey;
	pkt->src_qpn = qp->qpn;
	return to && to->pd == qp->pd ? &to->av : NULL;
}

/* Each ACK lets a burst go, and a long burst is a queue of our own making. */
static u32 ask_interval(struct tcroce_qp *qp)
{
	u32 window = READ_ONCE(tcroce_entry(qp)->congestion.window) ?: TCROCE_FIRST_WINDOW;

	return READ_ONCE(qp->dev->config->no_congestion) ? MAX_UNASKED :
							   clamp(window / 4, 1u, MAX_BURST);
}

/*
 * Sends @count packets from @psn on, of the SEND or WRITE at ring @index, and asks
 * for an ACK with the last. Returns how many went: with fewer, the WQE has failed
 * or the QP will be run again.
 */
u32 tcroce_request_data(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags)
{
	struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&sq->ring, index);
	struct tcroce_wr *wr = &sq->wrs[index];
	const struct tcroce_wr_kind *kind = &tcroce_wr_kinds[wr->opcode];
	u32 interval = tcroce_qp_reliable(qp) ? ask_interval(qp) : U32_MAX;
	u32 number = psn_distance(wr->psn, psn), sent;
	const struct tcroce_av *av = &qp->av;
	struct tcroce_access source = { .qp = qp, .pd = qp->pd };
	u32 offset = number * qp->mtu;
	struct tcroce_cursor cursor;
	int last_position = -1, err = 0;
	struct roce_packet pkt = {
		.qpn = qp->attr.dest_qp_num,
		.va = wqe->rdma.remote_addr,
		.rkey = wqe->rdma.rkey,
		.dma_len = wr->length,
		.invalidate_rkey = wqe->invalidate_rkey,	/* or the immediate data */
		.srqn = wqe->xrc.remote_srqn,
	};

	if (qp->transport == ROCE_UD) {
		av = address_datagram(qp, &pkt, wqe);
		if (!av) {
			wr->status = IB_WC_LOC_QP_OP_ERR;
			return 0;
		}
	}

	tcroce_cursor_on_list(&cursor, &source, wqe->sge, wr->num_sge, offset, wr->length - offset);
	for (sent = 0; sent < count && !err; sent++, number++) {
		enum roce_position position = roce_position(number, wr->packets);
		void *payload;

		if (position != last_position) {
			last_position = position;
			roce_set_opcode(&pkt, qp->transport |
					      roce_data_row(kind->op, position, kind->trailer));
			pkt.solicited = position & POS_LAST && wr->flags & WR_SOLICITED &&
					(kind->op == OP_SEND || kind->trailer);
		}
		pkt.psn = psn_add(psn, sent);
		pkt.length = roce_payload_len(wr->length, qp->mtu, number);
		pkt.ack_req = tcroce_qp_reliable(qp) &&
			      (sent + 1 == count || sq->unasked + 1 >= interval);

		payload = tcroce_frame_begin_packet(qp, av, &pkt, flags);
		if (!payload)
			break;
		if (wr->flags & WR_INLINE)
			memcpy(payload, (const u8 *)wqe->sge + number * qp->mtu, pkt.length);
		else
			err = tcroce_cursor_copy(&cursor, payload, pkt.length);
		if (err)
			break;
		tcroce_frame_end_packet(qp, &pkt);

		sq->unasked = pkt.ack_req ? 0 : sq->unasked + 1;
		if (pkt.ack_req)
			start_timing(qp, pkt.psn, flags);

		/* Up to the next that ends the burst, or asks for an ACK. */
		if (position == POS_MIDDLE && !pkt.headers && !(wr->flags & WR_INLINE) &&
		    count - sent > 2) {
			u32 more = min(count - sent - 2, interval - sq->unasked - 1);

			err = tcroce_frame_repeat(qp, &pkt, &cursor, &more);
			sq->unasked += more;
			sent += more;
			number += more;
		}
	}
	if (err && err != -EAGAIN)
		wr->status = IB_WC_LOC_PROT_ERR;
	tcroce_cursor_close(&cursor);

	/* A frame has one IP header, which a datagram's completion hands on as its own. */
	if (qp->transport == ROCE_UD)
		tcroce_frame_close(qp);
	return sent;
}

/* Sends one READ, atomic or FLUSH request, whose response has @count packets from @psn on. */
bool tcroce_request_span(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, index);
	const struct tcroce_wr *wr = &qp->sq.wrs[index];
	const struct tcroce_wr_kind *kind = &tcroce_wr_kinds[wr->opcode];
	u32 offset = psn_distance(wr->psn, psn) * qp->mtu;
	struct roce_packet pkt = {
		.qpn = qp->attr.dest_qp_num,
		.psn = psn,
		.ack_req = true,
		.va = wqe->rdma.remote_addr + offset,
		.rkey = wqe->rdma.rkey,
		.dma_len = min(wr->length - offset, count * qp->mtu),
		.srqn = wqe->xrc.remote_srqn,
	};
	void *payload;

	if (kind->op == OP_COMPARE_SWAP || kind->op == OP_FETCH_ADD) {
		pkt.rkey = wqe->atomic.rkey;
		pkt.data = kind->op == OP_FETCH_ADD ? wqe->atomic.compare_add : wqe->atomic.swap;
		pkt.compare = kind->op == OP_FETCH_ADD ? 0 : wqe->atomic.compare_add;
	} else if (kind->op == OP_FLUSH) {
		pkt.rkey = wqe->flush.rkey;
		pkt.dma_len = wqe->flush.length;
		pkt.feth = (wqe->flush.type & FETH_TYPE_MASK) |
			   (wqe->flush.level & FETH_LEVEL_MASK) << FETH_LEVEL_SHIFT;
	} else if (kind->op == OP_ATOMIC_WRITE) {
		pkt.length = sizeof(u64);
	}

	roce_set_opcode(&pkt, qp->transport | kind->row);
	payload = tcroce_frame_begin_packet(qp, &qp->av, &pkt, flags);
	if (!payload)
		return false;
	memcpy(payload, wqe->sge, pkt.length);
	tcroce_frame_end_packet(qp, &pkt);

	qp->sq.unasked = 0;
	start_timing(qp, psn, flags);
	return true;
}
