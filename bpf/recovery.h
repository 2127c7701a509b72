/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the requester sends again, and when. A tcroce peer gets only what it
 * lacks; any other gets everything from the oldest unacknowledged PSN.
 */
#ifndef TCROCE_RECOVERY_H
#define TCROCE_RECOVERY_H

#include "control.h"
#include "detour.h"
#include "peer.h"
#include "policy/errors.h"
#include "policy/gap.h"
#include "policy/outlet.h"

/* A peer that sends this many NAKs without a report has stopped holding packets. */
#define SELECTIVE_NAKS		4
#define MIN_REPAIRS		4	/* packets that a pass may resend, unless the window is small */

/* After so many tries in silence, a QP takes another path at each; and gives up its packets. */
#define SILENCES_TO_MOVE	2
#define SILENCES_TO_GO_BACK	3

/* Notes which way the oldest outstanding request's data travels. */
static inline enum tcroce_way recovery_way(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (req->unacked_psn != req->next_psn)
		req->way = req->response_psn == req->unacked_psn ? WAY_IN : WAY_OUT;
	return req->way % WAYS;
}

/* Also sets the time to the next early try. A QP that is looking for a path needs many. */
static inline struct retry_context recovery_context(const struct rx *rx)
{
	const struct tcroce_congestion *path = peer_timed_path(rx->peer, recovery_way(rx));
	struct tcroce_requester *req = &rx->entry->requester;

	if (req->silences >= (rtt_is_guessed(path) ? 1 : SILENCES_TO_MOVE) && path->rtt_us)
		req->retry.try_us = max32(path->rtt_us + rtt_repair_us(path), RTT_TRY_LOSSY_US);
	else
		req->retry.try_us = rtt_try_us(path, req->silence_flags & SILENCE_LONG, rx_now(rx));
	return (struct retry_context){
		.retry = &req->retry,
		.peer = rx->peer,
		.path = path,
		.timeout_ns = rx->entry->timeout ? roce_timeout_ns(rx->entry->timeout) : 0,
		.now_ns = rx_now(rx),
		.retry_cnt = rx->entry->retry_cnt,
		.recovery = !rx->config->no_recovery,
	};
}

static inline void recovery_close_gap(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	req->gap.due_ns = 0;
	req->gap.idle_looks = 0;
	if (req->gap.held && !req->stalled)
		bpf_tcroce_discard(rx->qp, SIDE_RESPONSES);
}

/* Sends everything again, so what was known of later PSNs will be told anew. */
static __subprogram int recovery_go_back(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	req->went_back = true;
	req->executed_psn = req->unacked_psn;
	req->peer_held = 0;
	req->timed_ns = 0;
	recovery_close_gap(rx);
	bpf_tcroce_resend(rx->qp, RESEND_ALL, req->unacked_psn, 0);
	return 0;
}

static inline void recovery_give_up(const struct rx *rx)
{
	rx_count(rx, retry_exceeded);
	bpf_tcroce_fail(rx->qp, STATUS_RETRY_EXC_ERR, reason_for_silence(rx->entry));
}

/* Spends a retry, or gives up if none is left. */
static inline bool recovery_may_retry(const struct rx *rx)
{
	if (retry_spend(&rx->entry->requester.retry, rx->entry->retry_cnt, rx_now(rx)))
		return true;
	recovery_give_up(rx);
	return false;
}

static inline bool recovery_in_rnr_line(const struct tcroce_requester *req)
{
	return req->retry.awaits_receive && (req->line == LINE_RNR || req->line == LINE_RNR_LONG);
}

/* Tells the lines that the QP's oldest packet has been @accepted, or has drawn an RNR NAK. */
static inline void recovery_answered(const struct rx *rx, enum tcroce_way way, bool accepted)
{
	struct tcroce_requester *req = &rx->entry->requester;
	__u64 sent_ns = req->retry.asked_ns;

	if (recovery_in_rnr_line(req)) {
		sent_ns = req->retry.sent_ns;
		rnr_answered(peer_line(rx, req->line), accepted, sent_ns, rx_now(rx));
		if (accepted)
			rnr_accepted(&req->rnr, req->line, rx_now(rx) - req->retry.began_ns);
	}
	peer_answered(rx, way, sent_ns);
}

/* The oldest unacknowledged PSN has drawn an RNR NAK. */
static __subprogram int recovery_not_ready(const struct rx *rx, __u8 syndrome)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct tcroce_retry *retry = &req->retry;
	bool unlimited = rx->entry->rnr_retry == RETRY_RNR_FOR_EVER ||
			 (syndrome & AETH_PAGING && rx->entry->peer_is_tcroce);
	bool back_off = unlimited && !rx->config->no_recovery;

	/* The same NAK has come twice. */
	if (retry_in_rnr_pause(retry) || (retry->awaits_receive && retry->in_line))
		return 0;
	recovery_answered(rx, WAY_OUT, false);

	if (!retry_rnr(retry, rx->entry->rnr_retry, unlimited, back_off,
		       roce_rnr_us(syndrome) * 1000ull, rx_now(rx))) {
		rx_count(rx, rnr_retry_exceeded);
		bpf_tcroce_fail(rx->qp, STATUS_RNR_RETRY_EXC_ERR, REASON_peer_has_no_receive);
		return 0;
	}
	req->silences = 0;
	req->silence_flags = 0;
	req->line = LINE_OUT;
	if (back_off) {
		req->line = rnr_refused(&req->rnr, &rx->peer->lines[LINE_RNR],
					rx_now(rx) - retry->began_ns, rx_now(rx));
		rnr_set_terms(peer_line(rx, req->line), &rx->peer->lines[LINE_OUT]);
	}
	return recovery_go_back(rx);
}

/* At the end of a run, for a QP that has lately waited for a receive. */
static inline void recovery_after_waiting(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (req->unacked_psn != req->next_psn || req->retry.awaits_receive || !rx->state->run.heard ||
	    bpf_tcroce_status(rx->qp) & QP_UNSENT || !rnr_idle(&req->rnr))
		return;
	req->retry.awaits_receive = true;
	req->line = LINE_RNR;
}

/* A sequence error, told by a NAK or implied by a response. It costs a retry, once. */
static __subprogram int recovery_sequence_error(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (req->went_back)
		return 0;
	peer_path_lost(peer_path(rx, recovery_way(rx)), 1, rx_now(rx));
	req->retry.sent_ns = rx_now(rx);
	if (recovery_may_retry(rx))
		recovery_go_back(rx);
	return 0;
}

/* One pass over a list of holes. It resends at half the rate at which packets arrive. */
struct repair_pass {
	const struct rx *rx;
	struct tcroce_repair *repair;
	enum tcroce_resend_mode mode;
	__u32 overdue_end;
};

static inline enum tcroce_way pass_way(const struct repair_pass *pass)
{
	return pass->mode == RESEND_RESPONSES ? WAY_IN : WAY_OUT;
}

static inline void pass_begin(struct repair_pass *pass, __u32 delivered)
{
	const struct tcroce_requester *req = &pass->rx->entry->requester;
	__u32 window = pass->rx->peer->paths[pass_way(pass)].window;

	pass->rx->state->repairs_left = min32(MIN_REPAIRS, 1 + window / 4) + delivered / 2;
	pass->overdue_end = repair_begin(pass->repair, req->unacked_psn, req->next_psn,
					 rx_now(pass->rx));
}

static inline void pass_hole(const struct repair_pass *pass, __u32 start, __u32 end)
{
	const struct rx *rx = pass->rx;
	struct tcroce_requester *req = &rx->entry->requester;

	start = repair_from(pass->repair, pass->overdue_end, start, end);
	end = psn_earlier(end, psn_add(start, rx->state->repairs_left));
	if (start == end)
		return;
	rx->state->repairs_left -= psn_distance(start, end);
	repair_resent(pass->repair, end);
	/* Karn's rule: the answer could be to either copy. */
	if (psn_within(req->timed_psn, start, end))
		req->timed_ns = 0;
	peer_path_lost(peer_path(rx, pass_way(pass)), psn_distance(start, end), rx_now(rx));
	req->retry.sent_ns = rx_now(rx);
	bpf_tcroce_resend(rx->qp, pass->mode, start, psn_distance(start, end));
}

static inline void pass_end(const struct repair_pass *pass)
{
	const struct rx *rx = pass->rx;

	repair_end(pass->repair,
		   rx_now(rx) + rtt_repair_us(peer_timed_path(rx->peer, pass_way(pass))) * 1000ull);
}

static long pass_reported_range(__u64 index, void *context)
{
	const struct repair_pass *pass = context;
	const struct rx_state *state = pass->rx->state;
	__u32 range, start, end;

	if (index >= REPORT_RANGES)
		return 1;
	range = from_be32(state->report.lost[index]);
	start = psn_add(state->packet.roce.psn, range >> 16);
	end = psn_add(start, range & 0xffff);
	if (start == end || psn_before(start, state->cursor) ||
	    psn_before(pass->rx->entry->requester.next_psn, end))
		return 1;
	pass->rx->state->cursor = end;
	pass_hole(pass, start, end);
	return 0;
}

/* Resends the requests that state->report lists. */
static inline void recovery_repair_requests(const struct rx *rx, __u32 delivered)
{
	struct repair_pass pass = { rx, &rx->entry->requester.requests, RESEND_REQUESTS };

	rx->state->cursor = rx->state->packet.roce.psn;
	pass_begin(&pass, delivered);
	bpf_loop(REPORT_RANGES, pass_reported_range, &pass, 0);
	pass_end(&pass);
}

static long pass_missing_response(__u64 index, void *context)
{
	const struct repair_pass *pass = context;
	const struct rx *rx = pass->rx;
	__u32 count = rx_next_hole(rx, SIDE_RESPONSES, &rx->entry->requester.gap);

	if (!count)
		return 1;
	pass_hole(pass, psn_distance(count, rx->state->cursor), rx->state->cursor);
	return 0;
}

static inline void recovery_repair_responses(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct repair_pass pass = { rx, &req->responses, RESEND_RESPONSES };

	gap_asked(&req->gap, req->unacked_psn);
	rx->state->cursor = req->unacked_psn;
	pass_begin(&pass, rx->peer->paths[WAY_IN].window / 4);
	bpf_loop(REPORT_RANGES, pass_missing_response, &pass, 0);
	pass_end(&pass);
}

/* The peer has executed requests whose responses have not come. */
static inline void recovery_tend_gap(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct tcroce_gap *gap = &req->gap;

	if (req->went_back) {
		req->executed_psn = req->unacked_psn;
		/* What waited behind a page fault is on its way again. */
		if (req->gap.held)
			recovery_close_gap(rx);
		return;
	}
	if (rx->config->no_recovery) {
		recovery_sequence_error(rx);
		return;
	}

	if (!gap->due_ns || gap->high_psn != req->executed_psn)
		gap_extend(gap, req->unacked_psn, req->executed_psn, rx_now(rx));
	if (!gap_look(gap, rx_now(rx)) || !psn_before(req->unacked_psn, gap->ripe_psn))
		return;

	if (rx_selective(rx) && !gap_over(gap, req->unacked_psn))
		recovery_repair_responses(rx);
	else
		recovery_sequence_error(rx);
}

/*
 * What a silence says so far. The QP's own route may be dead, or the QP at the other end. So the
 * QP leaves the line, and congestion is blamed only once a try has been answered.
 */
static inline void recovery_note_silence(const struct rx *rx, bool timed_out)
{
	struct tcroce_requester *req = &rx->entry->requester;

	if (rx->peer->heard_ns > req->retry.sent_ns) {
		req->silence_flags &= ~SILENCE_OF_ALL;
	} else {
		if (timed_out || req->silences >= SILENCES_TO_GO_BACK - 1)
			req->silence_flags |= SILENCE_OF_ALL;
		/* The next in line would send this QP's share at once, into a queue that may be full. */
		turn_begin_scouting(peer_line(rx, recovery_way(rx)));
	}
	if (req->retry.try_us >= RTT_TRY_CLEAN_US)
		req->silence_flags |= SILENCE_LONG;
	req->silences = min32(req->silences + 1, SILENCES_TO_GO_BACK);
	req->retry.unanswered = true;
	if (req->timed_ns)
		rtt_sample_spoilt(peer_path(rx, req->way));
}

/* Progress has ended a silence. */
static inline void recovery_try_answered(const struct rx *rx, enum tcroce_way way)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct tcroce_congestion *cc = peer_path(rx, way);
	__u64 loss_ns = cc->loss_ns;

	if (req->silence_flags & SILENCE_OF_ALL)
		cc_timed_out(cc, req->retry.waiting_ns, rx_now(rx));
	/* If it took another path, congestion is in doubt: the loss is counted, but cuts nothing. */
	cc_lost(cc, req->silences, req->silences >= SILENCES_TO_MOVE ? 0 :
		req->retry.sent_ns - req->retry.try_us * 1000ull, rx_now(rx));
	/* A quick try may have been a false alarm, so it does not mark the path as lossy. */
	if (!req->silence_flags)
		cc->loss_ns = loss_ns;
	retry_refund(rx->peer);
	req->silences = 0;
	req->silence_flags = 0;
}

/*
 * Silence: the tail was lost, or a NAK, or a retransmission. The newest packet
 * makes a tcroce peer report all that it lacks, and the oldest is likely among it. While the QP is
 * going back, the newest is not in flight and cannot be sent out of turn, so it goes back again.
 */
static __subprogram int recovery_try_again(const struct rx *rx, bool timed_out)
{
	struct tcroce_requester *req = &rx->entry->requester;
	__u32 newest = psn_prev(req->next_psn);

	recovery_note_silence(rx, timed_out);
	req->retry.sent_ns = rx_now(rx);
	if (req->silences >= SILENCES_TO_MOVE || rx->config->no_recovery)
		detour_take(rx);

	if (!rx_selective(rx) || req->silences == SILENCES_TO_GO_BACK || req->went_back ||
	    bpf_tcroce_status(rx->qp) & QP_GOING_BACK) {
		recovery_go_back(rx);
		return 0;
	}
	req->timed_ns = 0;
	bpf_tcroce_resend(rx->qp, RESEND_REQUESTS, req->unacked_psn, 1);
	/* The two may well be one READ, whose responses would come twice. */
	if (newest != req->unacked_psn && req->response_psn != req->unacked_psn)
		bpf_tcroce_resend(rx->qp, RESEND_REQUESTS, newest, 1);
	return 0;
}

/* At a wake-up, while requests are outstanding or in line. */
static __subprogram int recovery_clocks(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;
	struct retry_context context = recovery_context(rx);
	enum retry_action action = retry_expire(&context, bpf_tcroce_status(rx->qp));

	if (action == RETRY_WAIT || req->unacked_psn == req->next_psn)
		return 0;
	if (action == RETRY_EARLY) {
		rx_count(rx, probes);
		return recovery_try_again(rx, false);
	}

	rx_count(rx, timeouts);
	req->selective = 0;
	if (action == RETRY_GIVE_UP) {
		recovery_give_up(rx);
		return 0;
	}
	/* An early try may be on its way. */
	if (recovery_may_retry(rx) &&
	    (!context.recovery || rx_now(rx) - req->retry.sent_ns >= rtt_answer_ns(context.path)))
		recovery_try_again(rx, true);
	return 0;
}

/* What we know was dropped in this host is sent again shortly. */
static __subprogram int recovery_refused(const struct rx *rx)
{
	struct tcroce_requester *req = &rx->entry->requester;

	rx->entry->queue_limit = outlet_refused(rx->entry->queue_limit);
	if (req->refused & REFUSED_REQUEST && qp_sends(rx->entry) &&
	    psn_within(req->refused_psn, req->unacked_psn, req->next_psn)) {
		struct tcroce_congestion *cc = peer_path(rx, WAY_OUT);

		if (retry_refused(&req->retry, !rx->config->no_recovery && !rx->config->no_congestion,
				  rx_now(rx))) {
			cc_notified(cc, rx_now(rx));
			/* The next in line would fare no better. */
			peer_line(rx, recovery_way(rx))->open_ns = req->retry.paused_ns;
		}
		bpf_tcroce_resend(rx->qp, RESEND_ALL, req->refused_psn, 0);
	}
	req->refused = 0;
	return 0;
}

#endif /* TCROCE_RECOVERY_H */
