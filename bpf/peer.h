/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the QPs to one peer share: the state of the path each way, and the terms of their lines. */
#ifndef TCROCE_PEER_H
#define TCROCE_PEER_H

#include "policy/retry.h"
#include "policy/turn.h"
#include "rx.h"

/* The compiler would drop a bound that it can deduce, and the verifier cannot deduce it. */
static inline __u32 bounded(__u32 index, __u32 count)
{
	asm("" : "+r"(index));
	return index % count;
}

/* For a caller that changes it. The end of the run brings the terms of its line up to date. */
static inline struct tcroce_congestion *peer_path(const struct rx *rx, enum tcroce_way way)
{
	rx->state->run.changed |= 1 << way % WAYS;
	return &rx->peer->paths[bounded(way, WAYS)];
}

static inline struct tcroce_line *peer_line(const struct rx *rx, __u32 line)
{
	return &rx->peer->lines[bounded(line, LINES)];
}

/* The path whose round-trip time holds for @way. Until that has one, the other way's will do. */
static inline const struct tcroce_congestion *peer_timed_path(const struct tcroce_peer_state *peer,
							      enum tcroce_way way)
{
	const struct tcroce_congestion *own = &peer->paths[bounded(way, WAYS)];
	const struct tcroce_congestion *other = &peer->paths[bounded(way + 1, WAYS)];

	return own->rtt_us || !other->rtt_us ? own : other;
}

static inline void peer_set_terms(struct tcroce_peer_state *peer, enum tcroce_way way)
{
	struct tcroce_line *line = &peer->lines[way];

	line->grant = grant_for(peer->paths[way].window);
	line->stall_us = rtt_stall_us(peer_timed_path(peer, way));
}

static __subprogram int peer_start(const struct rx *rx)
{
	for (int way = 0; way < WAYS; way++) {
		cc_start(&rx->peer->paths[way]);
		rx->peer->lines[way].turn = TURN_PACKETS;
		peer_set_terms(rx->peer, way);
	}
	return 0;
}

/* These have many branches and many callers, which the verifier would multiply. */

__verified_once int peer_path_timed(struct tcroce_peer_state *peer, __u32 way, __u64 sent_ns,
				    __u64 now_ns)
{
	struct tcroce_congestion *cc;

	if (!peer)
		return 0;
	cc = &peer->paths[bounded(way, WAYS)];
	rtt_start_from(cc, &peer->paths[bounded(way + 1, WAYS)]);
	cc_timed(cc, sent_ns, now_ns);
	return 0;
}

__verified_once int peer_path_lost(struct tcroce_congestion *cc, __u32 packets, __u64 now_ns)
{
	if (cc)
		cc_lost(cc, packets, cc_sent_ns(cc, now_ns), now_ns);
	return 0;
}

/* A request has been answered, and was sent no earlier than @sent_ns. */
static inline void peer_answered(const struct rx *rx, enum tcroce_way way, __u64 sent_ns)
{
	struct tcroce_line *line = peer_line(rx, way);

	if (sent_ns > line->answered_ns)
		line->answered_ns = sent_ns;
}

static inline void peer_finish_way(const struct rx *rx, enum tcroce_way way)
{
	if (rx->state->run.heard & 1 << way) {
		rx->peer->lines[way].heard_ns = rx_now(rx);
		rx->peer->lines[way].open_ns = cc_pause_until(&rx->peer->paths[way], rx_now(rx));
	}
	if (rx->state->run.changed & 1 << way)
		peer_set_terms(rx->peer, way);
}

/* The end of a run that has changed a path, or has to give the QP a new grant. */
static inline void peer_finish(const struct rx *rx)
{
	const struct tcroce_congestion *path = &rx->peer->paths[bounded(rx->entry->requester.way, WAYS)];

	if (rx->state->run.heard)
		retry_heard(&rx->entry->requester.retry, rx->peer, rx_now(rx));
	peer_finish_way(rx, WAY_OUT);
	peer_finish_way(rx, WAY_IN);
	rx->entry->congestion =
		(struct tcroce_path_report){ path->window, path->rtt_us, path->min_rtt_us };
}

#endif /* TCROCE_PEER_H */
