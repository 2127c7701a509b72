// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The lines in which the QPs to one peer wait to send. bpf/policy/turn.h decides whose turn it is.
 * This file keeps the lists, and marks the first QP of each as ready when its time has come.
 */
#include "private.h"

/*
 * Marks the first QP in a line as ready, or sets the timer for it. There is no need if that QP is
 * @running. Nor if it waits for the worker: two such QPs would keep marking each other.
 */
static void call_first(struct tcroce_peer *peer, int id, const struct tcroce_qp *running, u64 now_ns)
{
	struct tcroce_qp *first = list_first_entry(&peer->waiting[id], struct tcroce_qp, place.node);
	u64 due_ns;

	lockdep_assert_held(&peer->lock);
	turn_follow_answers(&peer->state.lines[id]);
	due_ns = turn_due_ns(&peer->state.lines[id], &first->place.ticket);
	if (due_ns <= now_ns && first != running && !READ_ONCE(first->client.wants_worker)) {
		tcroce_mark_ready(&first->client, READY_SEND);
	} else if (due_ns > now_ns && due_ns < peer->timer_ns) {
		peer->timer_ns = due_ns;
		hrtimer_start(&peer->timer, due_ns, HRTIMER_MODE_ABS_SOFT);
	}
}

static enum hrtimer_restart lines_due(struct hrtimer *timer)
{
	struct tcroce_peer *peer = container_of(timer, struct tcroce_peer, timer);

	guard(spinlock)(&peer->lock);
	peer->timer_ns = TCROCE_NEVER;
	for (int id = 0; id < LINES; id++)
		if (!list_empty(&peer->waiting[id]))
			call_first(peer, id, NULL, ktime_get_ns());
	return HRTIMER_NORESTART;
}

void lines_init(struct tcroce_peer *peer)
{
	spin_lock_init(&peer->lock);
	for (int id = 0; id < LINES; id++)
		INIT_LIST_HEAD(&peer->waiting[id]);
	hrtimer_setup(&peer->timer, lines_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	peer->timer_ns = TCROCE_NEVER;
}

/* Adds the QP's packets in flight to @packets, by line. A page fault may last for ever. */
static __always_inline void count_in_flight(struct tcroce_qp *qp, u32 packets[LINES + 1])
{
	const struct tcroce_requester *req = &tcroce_entry(qp)->requester;

	if (!READ_ONCE(qp->mem.paging))
		turn_count_by_line(packets, READ_ONCE(req->line), req, sq_in_flight(&qp->sq),
				   qp->sq.fetching);
}

static noinline u32 line_contend(struct tcroce_qp *qp, int id, u32 wanted, bool whole)
{
	struct tcroce_place *place = &qp->place;
	struct tcroce_line *line = &place->peer->state.lines[id];
	struct list_head *waiting = &place->peer->waiting[id];
	enum turn_position position = TURN_OUTSIDE;
	u32 packets[LINES + 1] = {}, count;
	enum turn_move move;

	count_in_flight(qp, packets);
	guard(spinlock)(&place->peer->lock);
	turn_count(line, &place->shares[id], packets[id], false);
	if (place->line != id)
		list_del_init(&place->node);
	if (list_empty(waiting))
		position = TURN_ALONE;
	else if (!list_empty(&place->node))
		position = list_is_first(&place->node, waiting) ? TURN_FIRST : TURN_BEHIND;

	place->line = id;
	turn_ask(&place->ticket, wanted, whole, psn_distance(qp->sq.unacked_psn, qp->sq.end_psn));
	count = turn_take(line, &place->shares[id], &place->ticket, position, &move,
			  tcroce_now(&qp->client));
	if (move == TURN_LEAVE)
		list_del_init(&place->node);
	else if (move != TURN_STAY)
		list_add(&place->node, move == TURN_TO_FRONT ? waiting : waiting->prev);
	place->waits = !count && !list_empty(&place->node);
	return count;
}

/* How many of @wanted packets may go now. With none, an answer or its turn runs the QP again. */
u32 line_take(struct tcroce_qp *qp, enum tcroce_way way, u32 wanted)
{
	enum tcroce_line_id id = turn_line_of(READ_ONCE(tcroce_entry(qp)->requester.line), way);
	struct tcroce_peer *peer = qp->place.peer;

	/* Without the lock: what another CPU is sending just now is not counted yet in any case. */
	if (id == LINE_NONE ||
	    (list_empty(&peer->waiting[id]) &&
	     turn_is_free(&peer->state.lines[id], &qp->place.shares[id], sq_in_flight(&qp->sq) + wanted)))
		return wanted;
	return line_contend(qp, id, wanted, way == WAY_IN);
}

static noinline void line_update(struct tcroce_qp *qp, int id, u32 packets, bool sent)
{
	struct tcroce_place *place = &qp->place;
	struct tcroce_peer *peer = place->peer;

	guard(spinlock)(&peer->lock);
	turn_count(&peer->state.lines[id], &place->shares[id], packets, sent);
	if (!place->waits && place->line == id)
		list_del_init(&place->node);
	if (!list_empty(&peer->waiting[id]))
		call_first(peer, id, qp, tcroce_now(&qp->client));
}

/* At the end of a run in which the QP has @sent or not: counts its packets, and passes turns on. */
void lines_update(struct tcroce_qp *qp, bool sent)
{
	u32 packets[LINES + 1] = {};

	count_in_flight(qp, packets);
#pragma GCC unroll 4
	for (int id = 0; id < LINES; id++)
		if (packets[id] | qp->place.shares[id].packets ||
		    !list_empty(&qp->place.peer->waiting[id]))
			line_update(qp, id, packets[id], sent);
}

/* The QP sends no more to this peer. */
void lines_leave(struct tcroce_qp *qp)
{
	qp->place.waits = false;
	for (int id = 0; qp->place.peer && id < LINES; id++)
		line_update(qp, id, 0, false);
}
