// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Which packets go next: those at the cursor, as far as the programs allow, and
 * those that they ask to have resent.
 *
 * A READ that is longer than the window goes as several requests. Its responses
 * then count against the window like any other packets, so a long READ floods
 * neither the path nor the peer's qdisc.
 */
#include "private.h"

/* WQEs in one run. A run has BH disabled, and a process can keep its ring full for ever. */
#define ADMIT_BUDGET	256

/* How many of the @wanted PSNs the programs allow now: this QP, and all those to its peer. */
static u32 allowance(struct tcroce_qp *qp, u32 wanted, enum tcroce_way way)
{
	struct tcroce_grant grant = tcroce_entry(qp)->requester.grant;
	u32 in_flight = sq_in_flight(&qp->sq), count;

	if (!tcroce_tx_reliable(&qp->tx))
		return min_t(u32, wanted, TCROCE_MAX_WINDOW);
	/* The programs have not yet given this QP a grant. */
	if (!grant.ack_interval)
		qp->client.wake_ns = 0;
	count = grant_allows(grant, in_flight, wanted, way == WAY_IN);
	if (count)
		count = line_take(qp, way, count);
	return count ?: grant_allows_asking(grant, in_flight, qp->sq.unasked);
}

static bool has_psn(const struct tcroce_wr *wr, u32 psn)
{
	return psn_distance(wr->psn, psn) < wr->packets;
}

static u32 psns_left(const struct tcroce_wr *wr, u32 psn)
{
	return wr->packets - psn_distance(wr->psn, psn);
}

static bool is_span(const struct tcroce_wr *wr)
{
	return roce_needs_response(wr_kinds[wr->opcode].op);
}

/* The request that an outstanding PSN of a READ or atomic belongs to. */
static const struct tcroce_span *find_span(const struct tcroce_qp *qp, u32 psn)
{
	for (u32 i = 0; i < qp->sq.span_count; i++) {
		const struct tcroce_span *span = sq_span(qp, i);

		if (psn_within(psn, span->start, span->end))
			return span;
	}
	WARN_ON_ONCE(1);
	return NULL;
}

static void count_resent(struct tcroce_qp *qp, u32 psn, u32 packets)
{
	trace_tcroce_resend(qp->client.dev->id, qp->client.qpn, psn, packets);
	tcroce_count(&qp->client, retransmissions, packets);
}

/* These return how many PSNs they moved the cursor by. */

static u32 send_new_span(struct tcroce_qp *qp, const struct tcroce_wr *wr)
{
	struct tcroce_sq *sq = &qp->sq;
	u32 count;

	if (sq->span_count == qp->attr.max_rd_atomic)
		return 0;
	count = allowance(qp, psns_left(wr, sq->send_psn), WAY_IN);
	if (!count || !request_span(qp, sq->cursor, sq->send_psn, count, FRAME_IN_SEQUENCE))
		return 0;
	*sq_span(qp, sq->span_count++) =
		(struct tcroce_span){ sq->send_psn, psn_add(sq->send_psn, count) };
	return count;
}

/* The peer may not have seen the request, so it keeps its end whatever the window. */
static u32 send_old_span(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	const struct tcroce_span *span = find_span(qp, sq->send_psn);
	u32 count = span ? psn_distance(sq->send_psn, span->end) : 0;

	if (!count || !allowance(qp, count, WAY_IN) ||
	    !request_span(qp, sq->cursor, sq->send_psn, count, FRAME_IN_SEQUENCE | NOTE_RESENT))
		return 0;
	count_resent(qp, sq->send_psn, 1);
	return count;
}

/* Sets *@interrupted if the rest has to wait for another run. */
static u32 send_data(struct tcroce_qp *qp, const struct tcroce_wr *wr, bool *interrupted)
{
	struct tcroce_sq *sq = &qp->sq;
	u32 old = psn_distance(sq->send_psn, sq->next_psn);
	u32 allowed = allowance(qp, min_not_zero(psns_left(wr, sq->send_psn), old), WAY_OUT);
	u32 flags = (tcroce_tx_reliable(&qp->tx) ? FRAME_IN_SEQUENCE : 0) | (old ? NOTE_RESENT : 0);
	u32 count = allowed ? request_data(qp, sq->cursor, sq->send_psn, allowed, flags) : 0;

	*interrupted = count < allowed;
	if (count && old)
		count_resent(qp, sq->send_psn, count);
	return count;
}

/* Returns false if the WQE at the cursor has to wait, or has failed. */
static bool send_at_cursor(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	bool fresh = sq->send_psn == sq->next_psn;
	const struct tcroce_wr *wr;
	bool interrupted = false;
	u32 count;

	for (;; sq->cursor = tcroce_ring_next(&sq->ring, sq->cursor)) {
		if (WARN_ON_ONCE(sq->cursor == sq->tail))
			return false;
		wr = &sq->wrs[sq->cursor];
		if (wr->fault)
			return false;
		if (has_psn(wr, sq->send_psn))
			break;
	}

	if (is_span(wr)) {
		count = fresh ? send_new_span(qp, wr) : send_old_span(qp);
		sq->fetching += count;
	} else {
		count = send_data(qp, wr, &interrupted);
	}

	sq->send_psn = psn_add(sq->send_psn, count);
	if (fresh)
		sq->next_psn = sq->send_psn;
	if (!tcroce_tx_reliable(&qp->tx))
		sq->unacked_psn = sq->send_psn;
	return count && !interrupted;
}

/* Is there a WQE to admit? If not, the next one must ring the doorbell. */
static bool more_posted(struct tcroce_sq *sq)
{
	if (sq->tail != tcroce_ring_producer(&sq->ring))
		return true;
	if (!READ_ONCE(sq->ring.header->hint))
		return false;
	tcroce_ring_set_hint(&sq->ring, TCROCE_HINT_NONE);
	return sq->tail != tcroce_ring_producer(&sq->ring);
}

/* Returns false if it stopped for want of work, and true if something will run it again. */
static bool send_all(struct tcroce_qp *qp, int *budget)
{
	struct tcroce_sq *sq = &qp->sq;

	qp->place.waits = false;
	while (!sq->paused) {
		if (sq->send_psn != sq->end_psn) {
			if (sq->backlog > qp->max_backlog) {
				qp->place.waits = !list_empty(&qp->place.node);
				qp->client.wants_worker = true;
				break;
			}
			if (!send_at_cursor(qp))
				break;
		} else if (!more_posted(sq)) {
			return false;
		} else if (--*budget < 0) {
			qp->client.wants_worker = true;
			break;
		} else if (qp->attr.qp_state == IB_QPS_SQD || !sq_admit(qp)) {
			break;
		}
	}
	return true;
}

/* Tells the programs' clocks that the QP has @sent, or has begun or ceased to wait in line. */
static void tell_clocks(struct tcroce_qp *qp, bool sent, bool was_idle)
{
	struct tcroce_retry *retry = &tcroce_entry(qp)->requester.retry;
	bool in_line = qp->place.waits && !sq_in_flight(&qp->sq);

	if (sent || in_line != retry->in_line)
		qp->client.wake_ns = min(qp->client.wake_ns,
					 retry_start(retry, was_idle, in_line, tcroce_now(&qp->client)));
}

void sender_run(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;
	u32 send_psn = sq->send_psn, next_psn = sq->next_psn, head;
	int budget = ADMIT_BUDGET;
	bool blocked;

	/* Completing a WQE that needs no ACK can be what another was waiting for. */
	do {
		blocked = send_all(qp, &budget);
		head = sq->head;
		sq_retire(qp);
		if (!tcroce_qp_sends(qp))
			return;
	} while (blocked && head != sq->head && sq->head == sq->tail && budget >= 0);

	if (blocked && !READ_ONCE(sq->ring.header->hint))
		tcroce_ring_set_hint(&sq->ring, TCROCE_SQ_POLLING);
	if (next_psn != sq->next_psn)
		sq_publish(qp);
	if (qp->place.peer) {
		tell_clocks(qp, send_psn != sq->send_psn, sq->unacked_psn == next_psn);
		lines_update(qp, send_psn != sq->send_psn);
	}
}

/* Tells the programs what the interface did not take. With the port down, it is simply lost. */
void tcroce_frames_refused(struct tcroce_qp *qp, const struct tcroce_refusals *refusals)
{
	struct tcroce_requester *req = &tcroce_entry(qp)->requester;

	tcroce_count(&qp->client, local_drops, refusals->frames);
	if (refusals->request && !(req->refused & REFUSED_REQUEST) &&
	    READ_ONCE(qp->client.dev->port_state) == IB_PORT_ACTIVE) {
		req->refused_psn = refusals->psn;
		req->refused |= REFUSED_REQUEST;
		qp->place.ticket.refused = true;
	}
	req->refused |= REFUSED_FRAME;
	qp->client.wake_ns = 0;
}

/* The admitted WQE with the outstanding @psn: the last that does not start after it. */
static u32 find_wr(const struct tcroce_sq *sq, u32 psn)
{
	u32 base = sq->wrs[sq->head].psn;
	u32 low = 0, high = tcroce_ring_count(&sq->ring, sq->head, sq->tail);

	while (high - low > 1) {
		u32 middle = (low + high) / 2;
		u32 start = sq->wrs[(sq->head + middle) & sq->ring.mask].psn;

		if (psn_distance(base, start) <= psn_distance(base, psn))
			low = middle;
		else
			high = middle;
	}
	return (sq->head + low) & sq->ring.mask;
}

/* Returns how many of the @count PSNs from @psn on have been dealt with. */
static u32 resend_from(struct tcroce_qp *qp, enum tcroce_resend_mode mode, u32 psn, u32 count)
{
	u32 index = find_wr(&qp->sq, psn);
	const struct tcroce_wr *wr = &qp->sq.wrs[index];
	const struct tcroce_span *span;
	u32 start = psn, end;

	if (wr->fault || WARN_ON_ONCE(!has_psn(wr, psn)))
		return 0;
	if (!is_span(wr)) {
		count = min(count, psns_left(wr, psn));
		if (mode == RESEND_RESPONSES)
			return count;
		count = request_data(qp, index, psn, count, NOTE_RESENT);
		count_resent(qp, psn, count);
		return count;
	}

	span = find_span(qp, psn);
	if (!span)
		return 0;
	count = min(count, psn_distance(psn, span->end));
	end = psn_add(psn, count);
	/* A request that the peer may not have seen goes again as it was. */
	if (mode == RESEND_REQUESTS) {
		start = psn_later(span->start, qp->sq.unacked_psn);
		end = span->end;
	}
	if (!request_span(qp, index, start, psn_distance(start, end), NOTE_RESENT))
		return 0;
	count_resent(qp, start, 1);
	return count;
}

/* What does not fit now is reported again; what lies beyond the cursor goes in its turn. */
void tcroce_resend(struct tcroce_qp *qp, enum tcroce_resend_mode mode, u32 psn, u32 count)
{
	struct tcroce_sq *sq = &qp->sq;

	qp->client.wanted = true;
	tcroce_joint_forget(&qp->tx);
	if (!psn_within(psn, sq->unacked_psn, sq->send_psn))
		return;
	if (mode == RESEND_ALL) {
		sq->send_psn = psn;
		sq->cursor = sq->head;
		sq->fetching = min(sq->fetching, sq_in_flight(sq));
		sq->unasked = 0;
		return;
	}

	count = min(count, psn_distance(psn, sq->send_psn));
	while (count) {
		u32 done = resend_from(qp, mode, psn, count);

		if (!done)
			break;
		psn = psn_add(psn, done);
		count -= done;
	}
}
