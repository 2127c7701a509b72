// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Acting on the peer's answers, as the programs have read them. */
#include "bpf/build.h"
#include "bpf/report.h"
#include "frame.h"
#include "tracepoints.h"

#define RNR_FOR_EVER	7

static void advance(struct tcroce_qp *qp, u32 unacked_psn)
{
	struct tcroce_sq *sq = &qp->sq;

	if (psn_before(sq->send_psn, unacked_psn))
		sq->send_psn = unacked_psn;
	sq->unacked_psn = unacked_psn;
	if (unlikely(sq->after_rnr)) {
		sq->after_rnr = false;
		sq->pause_ns = 0;
	}
	tcroce_retry_reload(qp);
	tcroce_sq_publish(qp);
	tcroce_sq_retire(qp);
	qp->wanted = true;
}

/* An ACK never completes a READ or an atomic, whatever a program says. */
int tcroce_acked(struct tcroce_qp *qp, u32 end_psn)
{
	if (!psn_within(psn_prev(end_psn), qp->sq.unacked_psn, tcroce_sq_response_psn(qp)))
		return -ERANGE;
	advance(qp, end_psn);
	return 0;
}

static enum ib_wc_status check_response(const struct tcroce_qp *qp, const struct tcroce_wr *wr,
					const struct roce_packet *pkt)
{
	enum roce_op op = tcroce_wr_kinds[wr->opcode].op;
	bool atomic = op == OP_COMPARE_SWAP || op == OP_FETCH_ADD;
	u32 length = 0;

	if (!roce_needs_response(op) || pkt->op != (atomic ? OP_ATOMIC_ACK : OP_READ_RESPONSE))
		return IB_WC_BAD_RESP_ERR;
	/* First, middle and last say nothing here: a resend may begin and end anywhere. */
	if (op == OP_READ)
		length = roce_payload_len(wr->length, qp->mtu, psn_distance(wr->psn, pkt->psn));
	return pkt->length == length ? IB_WC_SUCCESS : IB_WC_BAD_RESP_ERR;
}

static int scatter(struct tcroce_qp *qp, const struct tcroce_wr *wr,
		   const struct tcroce_packet *packet, const void *payload)
{
	const struct tcroce_send_wqe *wqe = tcroce_ring_slot(&qp->sq.ring, qp->sq.head);
	struct tcroce_access access = { .qp = qp, .pd = qp->pd, .rights = IB_ACCESS_LOCAL_WRITE };
	u32 offset = psn_distance(wr->psn, packet->roce.psn) * qp->mtu;
	struct tcroce_cursor cursor;
	int err;

	tcroce_cursor_on_list(&cursor, &access, wqe->sge, wr->num_sge, offset, wr->length - offset);
	if (packet->roce.op != OP_ATOMIC_ACK)
		return tcroce_place(&cursor, packet, payload);
	err = tcroce_cursor_copy(&cursor, (void *)&packet->roce.data, sizeof(u64));
	tcroce_cursor_close(&cursor);
	return err;
}

/* Takes the response with the oldest unacknowledged PSN, and its followers. */
enum tcroce_verdict tcroce_answered(struct tcroce_qp *qp, const struct tcroce_packet *packet,
				    const void *payload)
{
	const struct roce_packet *pkt = &packet->roce;
	struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_wr *wr = &sq->wrs[sq->head];
	u32 end_psn = psn_add(pkt->psn, packet->followers + 1);
	enum ib_wc_status status;

	if (pkt->psn != sq->unacked_psn || pkt->psn == sq->next_psn)
		return VERDICT_IGNORED;

	status = check_response(qp, wr, pkt);
	if (!status) {
		int err;

		/* Followers are full packets of the same request, and so not its last. */
		if (packet->followers && !psn_before(end_psn, tcroce_sq_span(qp, 0)->end))
			return VERDICT_IGNORED;
		err = scatter(qp, wr, packet, payload);
		if (err == -EAGAIN)
			return VERDICT_PAGE_FAULT;
		if (err)
			status = IB_WC_LOC_PROT_ERR;
	}
	if (status) {
		tcroce_sq_fail(qp, status);
		return VERDICT_INVALID;
	}

	if (end_psn == tcroce_sq_span(qp, 0)->end) {
		sq->span_count--;
		if (++sq->first_span == qp->attr.max_rd_atomic)
			sq->first_span = 0;
	}
	if (!qp->user)
		tcroce_doorbell_heard(qp);
	advance(qp, end_psn);
	return VERDICT_DONE;
}

static void wait_for_receiver(struct tcroce_qp *qp, u8 syndrome)
{
	struct tcroce_sq *sq = &qp->sq;

	/* One NAK, come twice. */
	if (sq->after_rnr && sq->pause_ns)
		return;
	if (qp->attr.rnr_retry != RNR_FOR_EVER && !(syndrome & AETH_PAGING) && !sq->rnr_retries--) {
		tcroce_qp_count(qp, rnr_retry_exceeded, 1);
		tcroce_sq_fail(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}

	/* The peer is there, so earlier silences are forgiven. */
	sq->retries = qp->attr.retry_cnt;
	sq->probes = 0;
	sq->after_rnr = true;
	sq->pause_ns = ktime_get_ns() + (u64)roce_rnr_us(syndrome) * NSEC_PER_USEC;
	tcroce_sender_rewind(qp, sq->unacked_psn);
}

/* The oldest unacknowledged PSN has drawn a NAK. */
void tcroce_rejected(struct tcroce_qp *qp, u8 syndrome)
{
	if (qp->sq.unacked_psn == qp->sq.next_psn)
		return;
	trace_tcroce_nak(qp->dev->id, qp->qpn, qp->sq.unacked_psn, syndrome);

	if ((syndrome & AETH_KIND_MASK) == AETH_RNR)
		wait_for_receiver(qp, syndrome);
	else if (syndrome != AETH_NAK_SEQUENCE)
		tcroce_sq_fail(qp, syndrome == AETH_NAK_INVALID ? IB_WC_REM_INV_REQ_ERR :
				   syndrome == AETH_NAK_ACCESS ? IB_WC_REM_ACCESS_ERR :
				   syndrome == AETH_NAK_OPERATION ? IB_WC_REM_OP_ERR :
								    IB_WC_BAD_RESP_ERR);
	else if (tcroce_retry_spend(qp))
		tcroce_sender_rewind(qp, qp->sq.unacked_psn);
}
