/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The responder of RC and XRC: executes each request once, in PSN order, and
 * says so. A request that comes early waits in the module's hold until the gap
 * before it has filled; so does everything behind a page fault.
 */
#ifndef TCROCE_RESPONDER_H
#define TCROCE_RESPONDER_H

#include "control.h"
#include "detour.h"
#include "padded.h"
#include "policy/errors.h"
#include "policy/gap.h"
#include "policy/order.h"

/*
 * A page fault is waited out in silence for a while, and then with RNR NAKs. They
 * cost a tcroce peer no retry, so for one the silence ends before any ACK timeout.
 */
#define STALL_SILENCE_NS	100000000
#define STALL_BRIEF_NS		8000000
#define STALL_RNR_TIMER		26	/* 81.92 ms */

static inline bool stall_is_long(const struct rx *rx, __u64 waited_ns)
{
	return waited_ns > (rx->entry->peer_is_tcroce ? STALL_BRIEF_NS : STALL_SILENCE_NS);
}

static inline __u8 stall_timer(const struct rx *rx)
{
	return STALL_RNR_TIMER | (rx->entry->peer_is_tcroce ? AETH_PAGING : 0);
}

static inline bool responder_refusing(const struct tcroce_responder *resp)
{
	return (resp->nak_sent & AETH_KIND_MASK) == AETH_RNR && !resp->stalled_ns;
}

static inline void responder_close_gap(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	resp->gap.due_ns = 0;
	resp->gap.idle_looks = 0;
	if (resp->gap.held && !resp->stalled_ns)
		bpf_tcroce_discard(rx->qp, SIDE_REQUESTS);
}

/* Opens the gap, or keeps it alive, for a packet that ends before @end_psn. */
static inline void responder_stir_gap(const struct rx *rx, __u32 end_psn)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	if (!resp->gap.due_ns)
		resp->look_psn = resp->epsn;
	gap_extend(&resp->gap, resp->epsn, end_psn, rx_now(rx));
}

/* An error that ends the connection: NAK it, and have the module report it. */
static __subprogram int responder_fail(const struct rx *rx, enum tcroce_verdict verdict, __u32 psn,
				       enum tcroce_reason reason)
{
	reason = rx_explain(rx, reason);
	if (verdict == VERDICT_NO_ACCESS)
		rx_count(rx, access_errors);
	else if (verdict != VERDICT_LOCAL_ERROR)
		rx_count(rx, invalid_requests);
	control_nak(rx, error_syndrome(verdict), psn);
	bpf_tcroce_refuse(rx->qp, error_at_responder(verdict), psn, reason);
	return 0;
}

static inline bool responder_permits(const struct rx *rx, const struct roce_packet *pkt)
{
	return request_length_ok(pkt, rx->entry->mtu) &&
	       !(request_access(pkt) & ~rx->entry->access);
}

static inline void responder_advance(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	resp->epsn = psn_add(resp->epsn, request_span(pkt, rx->entry->mtu));
	resp->surplus = roce_surplus(pkt, 0, rx->entry->mtu);
	resp->open_op = request_leaves_open(pkt);
	if (pkt->position & POS_LAST)
		resp->msn = psn_add(resp->msn, 1);
	resp->nak_sent = 0;
	resp->stalled_ns = 0;
	resp->repeated = 0;
	resp->progressed = true;

	/* A response acknowledges all before it. */
	if (roce_needs_response(pkt->op)) {
		rx->state->run.ack_due = false;
		resp->delay.waiting = false;
	} else if (pkt->ack_req) {
		rx->state->run.ack_due = true;
	}
}

static inline void responder_stall(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	rx->state->run.retry_paging[SIDE_REQUESTS] = false;
	if (!rx_hold(rx, SIDE_REQUESTS, pkt->psn, roce_psns(pkt, 0, rx->entry->mtu))) {
		resp->stalled_ns = 0;
		control_rnr(rx, rx->entry->min_rnr_timer, REASON_paging);
		responder_close_gap(rx);
	} else if (!resp->stalled_ns) {
		resp->stalled_ns = rx_now(rx);
	}
}

static inline enum tcroce_verdict responder_respond(const struct rx *rx,
						    const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	if (resp->unsent_psn == resp->owed_psn)
		resp->unsent_psn = pkt->psn;
	resp->owed_psn = psn_add(pkt->psn, request_span(pkt, rx->entry->mtu));
	return bpf_tcroce_respond(rx->qp, &rx->state->packet,
				  roce_aeth(AETH_ACK_NO_CREDITS, resp->msn + 1), false);
}

static inline void responder_expected(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	struct tcroce_packet *packet = &rx->state->packet;
	enum tcroce_verdict verdict;
	enum tcroce_reason fault;

	if (resp->stalled_ns && !packet->held) {
		/* The peer is losing patience. Try again too, in case a wake-up was lost. */
		rx->state->run.retry_paging[SIDE_REQUESTS] = true;
		if (stall_is_long(rx, rx_now(rx) - resp->stalled_ns))
			control_rnr(rx, stall_timer(rx), REASON_paging);
		return;
	}

	fault = request_fault(pkt, resp->open_op, rx->entry->mtu, rx->entry->access);
	if (fault)
		verdict = VERDICT_INVALID;
	else if (rx->state->run.forced_rnr)
		verdict = VERDICT_NO_RECEIVE;
	else if (roce_needs_response(pkt->op))
		verdict = responder_respond(rx, pkt);
	else
		verdict = bpf_tcroce_receive(rx->qp, packet);

	if (verdict == VERDICT_DONE) {
		/* Filling a hole is a sign of life too. */
		if (resp->gap.due_ns && !packet->held)
			responder_stir_gap(rx, pkt->psn);
		responder_advance(rx, pkt);
		return;
	}
	if (verdict == VERDICT_PAGING) {
		responder_stall(rx, pkt);
		return;
	}

	resp->stalled_ns = 0;
	if (verdict == VERDICT_NO_RECEIVE) {
		resp->unsettled |= UNSETTLED_RECEIVE;
		control_rnr(rx, rx->entry->min_rnr_timer,
			    rx->state->run.forced_rnr ? REASON_injected : REASON_no_receive_yet);
		responder_close_gap(rx);
	} else if (verdict != VERDICT_IGNORED) {
		responder_fail(rx, verdict, pkt->psn, fault);
	}
}

/*
 * The peer asks again for @psn while a READ's page is on its way in. Answers wait
 * behind that READ, so this one goes round it. A NAK for a later PSN would say
 * that the READ's responses had been lost.
 */
static inline void responder_excuse_read(const struct rx *rx, __u32 psn)
{
	const struct tcroce_responder *resp = &rx->entry->responder;

	if (psn_before(resp->blocked_psn, psn) || !stall_is_long(rx, rx_now(rx) - resp->blocked_ns))
		return;
	rx_count(rx, rnr_naks_sent);
	rx_explain(rx, REASON_paging);
	control_aeth(rx, AETH_RNR | stall_timer(rx), psn, CONTROL_AT_ONCE);
}

/* The peer missed our answer. READs are read again; the rest are not executed twice. */
static __subprogram int responder_duplicate(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 since = psn_distance(pkt->psn, resp->epsn), span = request_span(pkt, rx->entry->mtu);

	rx_count(rx, duplicates);
	gap_duplicate(&resp->gap, pkt->psn);
	detour_if_unheard(rx, pkt->psn);
	if (resp->blocked == VERDICT_PAGING)
		responder_excuse_read(rx, pkt->psn);
	if (!roce_needs_response(pkt->op)) {
		rx->state->run.ack_due = true;
		return 0;
	}

	/* Duplicates that cannot be genuine get no answer, and do no harm. */
	if (!responder_permits(rx, pkt) || span > since)
		return 0;

	/* A peer that goes back will ask again for all that follows too. */
	bpf_tcroce_cancel(rx->qp, pkt->psn, rx_selective(rx) ? span : since);
	bpf_tcroce_respond(rx->qp, &rx->state->packet, roce_aeth(AETH_ACK_NO_CREDITS, resp->msn),
			   true);
	return 0;
}

/*
 * The memory has gone from under a READ. That is an error, unless all of its response
 * has left once: that may long since have been used.
 */
static inline void responder_abort_read(const struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	__u32 psn = resp->blocked_psn, end_psn = resp->blocked_end_psn;

	if (!psn_within(psn_prev(end_psn), resp->unsent_psn, resp->owed_psn)) {
		bpf_tcroce_cancel(rx->qp, psn, psn_distance(psn, end_psn));
		return;
	}
	bpf_tcroce_cancel(rx->qp, psn, CANCEL_ALL);
	responder_fail(rx, VERDICT_NO_ACCESS, psn_later(psn, resp->unsent_psn),
		       REASON_read_memory_gone);
}

static inline void responder_early(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 ahead = psn_distance(resp->epsn, pkt->psn);
	__u32 span = request_span(pkt, rx->entry->mtu), end_psn = psn_add(pkt->psn, span);

	if (!resp->stalled_ns)
		rx_count(rx, out_of_sequence);
	if (responder_refusing(resp))
		return;

	/* Even without recovery, a packet that has only overtaken in GRO is kept; see padded.h. */
	if (ahead + span > TCROCE_MAX_WINDOW ||
	    (rx->config->no_recovery && !resp->stalled_ns && !rx_padded(rx))) {
		/* One NAK for a gap, however many packets follow it. */
		if (!resp->nak_sent && !resp->stalled_ns)
			control_sequence_nak(rx);
		return;
	}

	if (!pkt->skew || rx_trim_skew(rx, SIDE_REQUESTS, resp->epsn)) {
		if (bpf_tcroce_hole(rx->qp, SIDE_REQUESTS, pkt->psn, 1) & 0xffff)
			rx_hold(rx, SIDE_REQUESTS, pkt->psn, psn_distance(pkt->psn, end_psn));
		else
			rx_count(rx, duplicates);
	}
	responder_stir_gap(rx, end_psn);
	if (pkt->ack_req || roce_needs_response(pkt->op))
		rx->state->run.report_due = true;
}

/* Until a request has been in sequence, any other may show where the peer began. */
static __subprogram int responder_note_stray(const struct rx *rx, __u32 psn)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	if (resp->unsettled & UNSETTLED_PSN && !psn_before(psn, resp->early_psn))
		return 0;
	resp->early_psn = psn;
	if (resp->progressed || resp->stalled_ns || resp->unsettled & UNSETTLED_RECEIVE)
		return 0;
	resp->unsettled |= UNSETTLED_PSN;
	rx_explain(rx, REASON_psn_mismatch);
	return 0;
}

static __subprogram int responder_packet(const struct rx *rx)
{
	const struct roce_packet *pkt = &rx->state->packet.roce;
	enum psn_verdict verdict = psn_classify(pkt->psn, rx->entry->responder.epsn);

	if (verdict == PSN_EXPECTED && pkt->skew <= rx->entry->responder.surplus) {
		responder_expected(rx, pkt);
		return 0;
	}

	responder_note_stray(rx, pkt->psn);
	rx->state->run.out_of_order = true;
	if (verdict == PSN_DUPLICATE)
		responder_duplicate(rx, pkt);
	else
		responder_early(rx, pkt);
	return 0;
}

/*
 * Tells the peer what has ripened into a loss. A NAK sends a standard peer back
 * over all the holes, so there is none while ePSN is still moving.
 */
static inline void responder_tend_gap(struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	bool report = rx->state->run.report_due || rx->state->run.ack_due, nak = false;
	struct tcroce_gap *gap = &resp->gap;

	rx->state->cursor = psn_later(resp->epsn, gap->ripe_psn);
	if (gap_look(gap, rx_now(rx))) {
		nak = !resp->nak_sent && resp->look_psn == resp->epsn &&
		      psn_before(resp->epsn, gap->ripe_psn);
		resp->look_psn = resp->epsn;
		if (rx_next_hole(rx, SIDE_REQUESTS, gap)) {
			gap_asked(gap, resp->epsn);
			report = true;
		}
		report |= nak || gap->idle_looks > 1;
	}
	if (resp->stalled_ns || rx->state->run.unfinished)
		return;

	if (report && rx_selective(rx))
		control_report(rx);
	if (nak)
		control_sequence_nak(rx);
}

/* The end of a run. */
static __subprogram int responder_finish(struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	if (resp->unsettled)
		explain_settled(rx->skb, rx->state, resp);
	if (resp->blocked == VERDICT_NO_ACCESS) {
		responder_abort_read(rx);
		if (!qp_receives(rx->entry))
			return 0;
	}
	if (rx->state->wake_key && rx_now(rx) >= delay_due_ns(&resp->delay)) {
		delay_was_in_vain(&resp->delay);
		rx->state->run.ack_due = true;
	}

	/* A page fault has outlasted the gap behind it. */
	if (resp->gap.held && !resp->gap.due_ns && !resp->stalled_ns)
		responder_stir_gap(rx, resp->gap.high_psn);
	if (resp->gap.due_ns) {
		if (gap_over(&resp->gap, resp->epsn))
			responder_close_gap(rx);
		else
			responder_tend_gap(rx);
	}
	if (rx->state->run.ack_due)
		control_ack(rx);
	return 0;
}

static inline __u64 responder_due_ns(const struct tcroce_responder *resp)
{
	return min64(gap_due_ns(&resp->gap), delay_due_ns(&resp->delay));
}

#endif /* TCROCE_RESPONDER_H */
