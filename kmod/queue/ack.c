// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completing requests, as the programs find them acknowledged or responded to. */
#include "private.h"

static enum ib_wc_status status_of_fault(const struct tcroce_wr *wr)
{
	switch (wr->fault) {
	case REASON_wrong_opcode:
	case REASON_too_many_sges:
	case REASON_bad_work_request:
	case REASON_no_rd_atomic:
	case REASON_bad_ah:
		return IB_WC_LOC_QP_OP_ERR;
	case REASON_message_too_long:
	case REASON_inline_too_long:
	case REASON_inline_list_lost:
	case REASON_ud_too_long:
	case REASON_atomic_too_short:
		return IB_WC_LOC_LEN_ERR;
	default:
		return wr_kinds[wr->opcode].op == OP_NONE ? IB_WC_MW_BIND_ERR : IB_WC_LOC_PROT_ERR;
	}
}

/* Completes what unacked_psn has passed. An error takes effect when its turn comes. */
void sq_retire(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;

	while (sq->head != sq->tail) {
		const struct tcroce_wr *wr = &sq->wrs[sq->head];

		if (unlikely(wr->fault)) {
			sq_fail(qp, status_of_fault(wr), wr->fault);
			return;
		}
		if (psn_distance(wr->psn, sq->unacked_psn) < wr->packets)
			return;
		sq_pop(qp, wr, IB_WC_SUCCESS);
	}

	if (unlikely(qp->attr.sq_draining)) {
		qp->attr.sq_draining = false;
		if (qp->attr.en_sqd_async_notify)
			tcroce_notify(&qp->client, IB_EVENT_SQ_DRAINED);
	}
}

static void advance(struct tcroce_qp *qp, u32 unacked_psn)
{
	struct tcroce_sq *sq = &qp->sq;

	if (psn_before(sq->send_psn, unacked_psn))
		sq->send_psn = unacked_psn;
	sq->unacked_psn = unacked_psn;
	if (unacked_psn == sq->next_psn)
		tcroce_joint_forget(&qp->tx);
	sq_publish(qp);
	sq_retire(qp);
	qp->client.wanted = true;
}

/* An ACK never completes a READ or an atomic, whatever a program says. */
int tcroce_acked(struct tcroce_qp *qp, u32 end_psn)
{
	if (!psn_within(psn_prev(end_psn), qp->sq.unacked_psn, sq_response_psn(qp)))
		return -ERANGE;
	advance(qp, end_psn);
	return 0;
}

/* Where a response's payload belongs in the request's buffers. */
static u32 response_offset(const struct tcroce_qp *qp, const struct tcroce_wr *wr,
			   const struct roce_packet *pkt)
{
	return psn_distance(wr->psn, pkt->psn) * qp->tx.mtu + pkt->skew;
}

static bool response_fits(const struct tcroce_qp *qp, const struct tcroce_wr *wr,
			  const struct tcroce_packet *packet)
{
	const struct roce_packet *pkt = &packet->roce;
	u32 end = response_offset(qp, wr, pkt) + stretch_len(packet);
	enum roce_op op = wr_kinds[wr->opcode].op;
	bool atomic = op == OP_COMPARE_SWAP || op == OP_FETCH_ADD;

	if (!roce_needs_response(op) || pkt->op != (atomic ? OP_ATOMIC_ACK : OP_READ_RESPONSE))
		return false;
	if (op != OP_READ)
		return !pkt->length && !pkt->skew;
	if (pkt->format & FORMAT_WIDE)
		return end == wr->length ||
		       (end < wr->length && !(pkt->position & POS_LAST && end % qp->tx.mtu));
	/* First, middle and last say nothing here: a resend may begin and end anywhere. */
	return !pkt->skew &&
	       pkt->length == roce_payload_len(wr->length, qp->tx.mtu, psn_distance(wr->psn, pkt->psn));
}

static int scatter(struct tcroce_qp *qp, const struct tcroce_wr *wr,
		   const struct tcroce_arrival *arrival)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, qp->sq.head);
	struct tcroce_access access = { &qp->mem, qp->mem.pd, .rights = IB_ACCESS_LOCAL_WRITE };
	u32 offset = response_offset(qp, wr, pkt);
	struct tcroce_cursor cursor __uninitialized;
	int err;

	tcroce_cursor_on_list(&cursor, &access, wqe->sge, wr->num_sge, offset, wr->length - offset);
	if (pkt->op != OP_ATOMIC_ACK)
		return tcroce_place(&cursor, arrival);
	err = tcroce_cursor_copy(&cursor, (void *)&pkt->data, sizeof(u64));
	tcroce_cursor_close(&cursor);
	return err;
}

/* Takes the response with the oldest unacknowledged PSN, and its followers. */
enum tcroce_verdict tcroce_take_response(struct tcroce_qp *qp, const struct tcroce_arrival *arrival)
{
	const struct tcroce_packet *packet = &arrival->packet;
	const struct roce_packet *pkt = &packet->roce;
	struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_wr *wr = &sq->wrs[sq->head];
	u32 psns = roce_psns(pkt, packet->followers, qp->tx.mtu), end_psn = psn_add(pkt->psn, psns);
	int err;

	if (pkt->psn != sq->unacked_psn || pkt->psn == sq->next_psn)
		return VERDICT_IGNORED;

	if (!response_fits(qp, wr, packet)) {
		tcroce_request_failed(qp, IB_WC_BAD_RESP_ERR, REASON_bad_response);
		return VERDICT_INVALID;
	}
	/* Followers are middle packets, so their request has at least one more PSN. */
	if (psns + !!packet->followers > psn_distance(pkt->psn, sq_span(qp, 0)->end))
		return VERDICT_IGNORED;
	err = scatter(qp, wr, arrival);
	if (err == -EAGAIN)
		return VERDICT_PAGING;
	if (err) {
		sq_fail(qp, IB_WC_LOC_PROT_ERR, tcroce_blame(&qp->client));
		return VERDICT_INVALID;
	}

	if (end_psn == sq_span(qp, 0)->end) {
		sq->span_count--;
		if (++sq->first_span == qp->attr.max_rd_atomic)
			sq->first_span = 0;
	}
	sq->fetching -= sq->span_count ? min(sq->fetching, psns) : sq->fetching;
	advance(qp, end_psn);
	return VERDICT_DONE;
}
