/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The requester of RC and XRC: what ACKs, NAKs and responses mean.
 *
 * Any answer says that the peer has executed all earlier requests, and moves
 * executed_psn. unacked_psn, which completes work, follows it only as far as the
 * next READ or atomic: that one passes by its own response and by nothing else.
 */
#ifndef TCROCE_REQUESTER_H
#define TCROCE_REQUESTER_H

#include "full.h"
#include "policy/errors.h"
#include "policy/pace.h"
#include "recovery.h"

static inline void requester_heard(const struct rx *rx, enum tcroce_way way)
{
	struct tcroce_congestion *cc = peer_path(rx, way);

	if (!cc->rtt_us)
		rtt_guess(cc, rx_now(rx) - rx->entry->requester.retry.sent_ns,
			  rx_now(rx) - rx->entry->requester.retry.asked_ns);
	rx->entry->requester.answered = true;
	rx->entry->requester.way = way;
	rx->state->run.heard |= 1 << way;
}

/* Has the QP requests that a clock runs for? */
static inline bool requester_waits(const struct tcroce_requester *req)
{
	return req->unacked_psn != req->next_psn || req->retry.in_line;
}

static inline void requester_advance(const struct rx *rx, enum tcroce_way way, __u32 unacked_psn)
{
	struct tcroce_requester *req = &rx->entry->requester;

	cc_acked(peer_path(rx, way), psn_distance(req->unacked_psn, unacked_psn),
		 req->line == LINE_NONE ? psn_distance(req->unacked_psn, req->next_psn) :
					  turn_in_flight(peer_line(rx, way)));
	req->unacked_psn = unacked_psn;
	req->surplus = 0;
	req->went_back = false;
	recovery_answered(rx, way, true);
	if (req->silences)
		recovery_try_answered(rx, way);
	retry_progress(&req->retry);
	if (unacked_psn != req->next_psn)
		retry_restart(&req->retry, rx_now(rx));
}

__verified_once int requester_advance_once(struct rx_state *state, struct tcroce_qp_entry *entry,
					   struct tcroce_peer_state *peer, __u32 way, __u32 unacked_psn)
{
	if (state && entry && peer)
		requester_advance(&(struct rx){ .state = state, .entry = entry, .peer = peer }, way,
				  unacked_psn);
	return 0;
}

/* Everything before @unacked_psn has been completed. */
static inline void requester_progress(const struct rx *rx, enum tcroce_way way, __u32 unacked_psn)
{
	requester_advance_once(rx->state, rx->entry, rx->peer, way, unacked_psn);
}

/* The peer has executed everything before @end_psn. */
static inline void requester_executed(const struct rx *rx, __u32 end_psn)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (psn_before(req->executed_psn, end_psn)) {
		/* What the peer held is executed first; a report will say if more is left. */
		req->peer_held -= min32(req->peer_held, psn_distance(req->executed_psn, end_psn));
		req->executed_psn = end_psn;
	}

	end_psn = psn_earlier(req->executed_psn, req->response_psn);
	if (psn_before(req->unacked_psn, end_psn) && !bpf_tcroce_acked(rx->qp, end_psn))
		requester_progress(rx, WAY_OUT, end_psn);
}

/* The packet with @psn has reached the peer. */
static inline void requester_time(const struct rx *rx, enum tcroce_way way, __u32 psn)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (!req->timed_ns || psn_before(psn, req->timed_psn))
		return;
	peer_path_timed(rx->peer, way, req->timed_ns, rx_now(rx));
	peer_answered(rx, way, req->timed_ns);
	req->timed_ns = 0;
}

static __subprogram int requester_response(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct tcroce_packet *packet = &rx->state->packet;
	__u32 span = roce_psns(pkt, 0, rx->entry->mtu), end_psn = psn_add(pkt->psn, span);
	enum tcroce_verdict verdict;

	if (span > psn_distance(pkt->psn, req->next_psn))
		goto stale;
	if (pkt->psn != req->unacked_psn) {
		requester_executed(rx, pkt->psn);
		/* If the PSN belongs to a SEND or a WRITE, that call may have completed it. */
		if (psn_before(pkt->psn, req->unacked_psn))
			goto stale;
	}

	if (pkt->psn != req->unacked_psn || pkt->skew > req->surplus) {
		if (!req->stalled && (rx->config->no_recovery || req->went_back))
			return 0;
		if (!pkt->skew || rx_trim_skew(rx, SIDE_RESPONSES, req->unacked_psn)) {
			if (bpf_tcroce_hole(rx->qp, SIDE_RESPONSES, pkt->psn, 1) & 0xffff)
				rx_hold(rx, SIDE_RESPONSES, pkt->psn, psn_distance(pkt->psn, end_psn));
			else
				rx_count(rx, needless_retransmissions);
		}
		req->executed_psn = psn_later(req->executed_psn, end_psn);
		return 0;
	}

	verdict = bpf_tcroce_take_response(rx->qp, packet);
	req->stalled = false;
	if (verdict == VERDICT_DONE) {
		requester_progress(rx, WAY_IN, end_psn);
		req->surplus = roce_surplus(pkt, 0, rx->entry->mtu);
		requester_executed(rx, end_psn);
	} else if (verdict == VERDICT_PAGING) {
		rx->state->run.retry_paging[SIDE_RESPONSES] = false;
		req->stalled = rx_hold(rx, SIDE_RESPONSES, pkt->psn, span);
	}
	return 0;

stale:
	rx_drop(rx, TCROCE_DROP_stale_response, REASON_stale_response);
	return 0;
}

static __subprogram int requester_nak(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_requester *req = &rx->entry->requester;

	bpf_tcroce_trace_nak(rx->qp, pkt->psn, pkt->syndrome);
	requester_executed(rx, pkt->psn);
	if (!qp_sends(rx->entry))
		return 0;

	if ((pkt->syndrome & AETH_KIND_MASK) == AETH_RNR) {
		rx_count(rx, rnr_naks_received);
		if (pkt->psn == req->unacked_psn)
			recovery_not_ready(rx, pkt->syndrome);
		return 0;
	}

	rx_count(rx, naks_received);
	if (pkt->syndrome != AETH_NAK_SEQUENCE) {
		req->fatal_nak = pkt->syndrome;
		req->fatal_psn = pkt->psn;
		return 0;
	}

	rx_count(rx, seq_naks_received);
	if (req->selective && rx_selective(rx))
		req->selective--;
	else if (pkt->psn == req->executed_psn)
		recovery_sequence_error(rx);
	return 0;
}

static __subprogram int requester_report(const struct rx *rx, const struct roce_packet *pkt)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct gap_report *report = &rx->state->report;
	__u32 known = psn_add(req->executed_psn, req->peer_held), high_psn, counts, delivered;
	__u16 duplicates;

	if (pkt->length != sizeof(*report) || !rx_selective(rx) ||
	    bpf_skb_load_bytes(rx->skb, rx->state->packet.offset, report, sizeof(*report)))
		return 0;
	high_psn = from_be32(report->high_psn) & PSN_MASK;
	counts = from_be32(report->counts);
	if (psn_before(pkt->psn, req->executed_psn) ||
	    !psn_within(psn_prev(high_psn), pkt->psn, req->next_psn))
		return 0;

	/* Of a packet before the newest, a report does not tell when it came, or if. */
	if (psn_before(req->timed_psn, psn_prev(high_psn)))
		req->timed_ns = 0;
	requester_time(rx, WAY_OUT, psn_prev(high_psn));
	requester_executed(rx, pkt->psn);
	req->selective = SELECTIVE_NAKS;
	req->silences = 0;
	req->silence_flags = 0;
	req->peer_held = min32(counts >> 16, psn_distance(pkt->psn, high_psn));

	duplicates = counts - req->peer_duplicates;
	if (duplicates < 0x8000) {
		req->peer_duplicates = counts;
		rx_add(rx, needless_retransmissions, duplicates);
		cc_not_lost(peer_path(rx, WAY_OUT), duplicates);
	}
	delivered = psn_add(pkt->psn, req->peer_held);
	recovery_repair_requests(rx, psn_distance(known, psn_later(known, delivered)));
	return 0;
}

/* A CNP says that a packet of ours met congestion. It may have been a request or a response. */
static inline void requester_notified(const struct rx *rx)
{
	cc_notified(peer_path(rx, WAY_OUT), rx_now(rx));
	if (!rx->entry->peer_is_tcroce)
		pace_notified(&rx->entry->responder.pace, rx_now(rx));
}

static inline void requester_packet(const struct rx *rx)
{
	const struct roce_packet *pkt = &rx->state->packet.roce;
	struct tcroce_requester *req = &rx->entry->requester;
	__u8 kind = pkt->headers & HDR_AETH ? pkt->syndrome & AETH_KIND_MASK : AETH_ACK;

	if (!psn_within(pkt->psn, req->unacked_psn, req->next_psn)) {
		/* A duplicate ACK is ordinary; a response that came twice was asked for in vain. */
		if (pkt->op == OP_ACK && kind == AETH_ACK && psn_before(pkt->psn, req->next_psn)) {
			rx_count(rx, acks_received);
			if (psn_add(pkt->psn, 1) != req->unacked_psn)
				rtt_reordered(peer_path(rx, WAY_OUT));
			return;
		}
		if (pkt->op <= OP_ATOMIC_ACK && psn_before(pkt->psn, req->unacked_psn)) {
			rx_count(rx, needless_retransmissions);
			gap_duplicate(&req->gap, pkt->psn);
		}
		rx_drop(rx, TCROCE_DROP_stale_response, REASON_stale_response);
		return;
	}

	requester_heard(rx, pkt->op == OP_ACK || pkt->op == OP_REPORT ? WAY_OUT : WAY_IN);
	if (pkt->op == OP_REPORT) {
		requester_report(rx, pkt);
	} else if (kind == AETH_ACK && pkt->op == OP_ACK) {
		rx_count(rx, acks_received);
		requester_time(rx, WAY_OUT, pkt->psn);
		requester_executed(rx, psn_add(pkt->psn, 1));
	} else if (kind == AETH_ACK) {
		requester_time(rx, WAY_IN, pkt->psn);
		requester_response(rx, pkt);
	} else if (pkt->op == OP_ACK && (kind == AETH_RNR || kind == AETH_NAK)) {
		requester_nak(rx, pkt);
	} else {
		rx_drop(rx, TCROCE_DROP_bad_header, REASON_bad_header);
	}
}

/* The end of a run. */
static __subprogram int requester_finish(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	/* A fatal NAK waits for the responses before it, which may only be late. */
	if (req->fatal_nak && req->fatal_psn == req->unacked_psn) {
		bpf_tcroce_fail(rx->qp, error_at_requester(req->fatal_nak),
				reason_at_requester(req->fatal_nak));
		req->fatal_nak = 0;
		return 0;
	}

	if (rx->state->wake_key && requester_waits(req)) {
		recovery_clocks(rx);
		if (!qp_sends(rx->entry))
			return 0;
	}

	if (req->stalled || rx->state->run.unfinished)
		req->gap.due_ns = 0;
	else if (req->executed_psn != req->unacked_psn)
		recovery_tend_gap(rx);
	else if (req->gap.due_ns || req->gap.held)
		recovery_close_gap(rx);
	if (req->rnr.waited || req->rnr.crowding)
		recovery_after_waiting(rx);
	return 0;
}

/*
 * Without early tries a QP could keep a share of the window for long, so with recovery off it joins
 * no line. A QP that is not being answered joins none either, and sends a packet at a time.
 */
static inline void requester_grant(const struct rx *rx)
{
	const struct tcroce_line *lines = rx->peer->lines;
	struct tcroce_requester *req = &rx->entry->requester;
	__u32 arrived = req->peer_held + req->gap.held;

	if (req->retry.unanswered || rx->config->no_recovery)
		req->line = LINE_NONE;
	else if (!recovery_in_rnr_line(req))
		req->line = rx->config->no_congestion ? LINE_NONE : LINE_OUT;

	if (recovery_in_rnr_line(req) && !req->rnr.refusals && !req->retry.paused_ns) {
		req->grant = grant_whole(TURN_PACKETS);
	} else if (req->retry.paused_ns || req->retry.awaits_receive) {
		req->grant = grant_held_back(&req->retry);
	} else if (rx->config->no_congestion) {
		req->grant = grant_widened(grant_fixed(), arrived);
	} else if (req->retry.unanswered) {
		req->grant = grant_for(1);
	} else if (req->line == LINE_NONE) {
		req->grant = grant_widened(peer_line(rx, req->way % WAYS)->grant, arrived);
	} else {
		req->grant = grant_widened(lines[LINE_OUT].grant, TCROCE_MAX_WINDOW);
		req->grant.least_read = lines[LINE_IN].grant.least_read;
	}
}

/* Tells the module what it may send until the next run. Returns when that run has to be. */
static inline __u64 requester_plan(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;
	bool regrant = rx->state->run.changed || rx->state->wake_key || !req->grant.ack_interval;
	struct retry_context context;

	if (!regrant && !requester_waits(req))
		return TCROCE_NEVER;
	context = recovery_context(rx);
	if (regrant) {
		peer_finish(rx);
		requester_grant(rx);
		req->retry.look_us = retry_look_us(&context);
	}
	if (!requester_waits(req))
		return TCROCE_NEVER;
	return min64(gap_due_ns(&req->gap), retry_due_ns(&context));
}

__verified_once __u64 requester_plan_once(struct rx_state *state, struct tcroce_qp_entry *entry,
					  struct tcroce_peer_state *peer,
					  const struct tcroce_config_entry *config)
{
	struct rx rx = { .state = state, .entry = entry, .peer = peer, .config = config };

	return state && entry && peer && config ? requester_plan(&rx) : TCROCE_NEVER;
}

#endif /* TCROCE_REQUESTER_H */
