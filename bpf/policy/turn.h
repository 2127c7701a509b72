/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Whose turn it is, among the QPs that share a window.
 *
 * QPs that find the window full wait in a line, and each then sends a turn of packets. The
 * programs set a line's terms. The module keeps the list of waiting QPs, and calls the functions
 * here under the peer's lock, because a doorbell cannot wait for a program to run.
 *
 * A QP whose peer has gone must not keep its share of the window, so time is cut into rounds. A
 * round ends when a packet that was sent in it is answered. A QP that has neither sent nor been
 * answered since before that round is written off: its packets no longer count. While much is
 * being written off, each QP begins its turn as a scout: with one packet, and the rest once that
 * has been answered.
 *
 * If such QPs fill the whole window, no later packet can be sent, and the line stalls. Then the
 * first QP in line goes as a scout beyond the window. Each further stall sends four times as
 * many, so a healthy QP behind a thousand dead ones is reached after seven stalls.
 */
#ifndef TCROCE_TURN_H
#define TCROCE_TURN_H

#include "grant.h"

#define TURN_PACKETS		16
#define TURN_MUCH_WRITTEN_OFF	8	/* packets in a round, if that is a quarter of the window */
#define TURN_SCOUT_FACTOR	4
#define TURN_MAX_SCOUTS		512	/* half of what a CPU's backlog takes by default */

/* A QP's packets in flight, as one line counts them. */
struct tcroce_share {
	__u32 packets;
	__u32 round;		/* in which it last sent, or was answered */
};

/* What a QP asks of a line, and what it has been given. */
struct tcroce_ticket {
	__u32 wanted;		/* packets */
	__u32 turn;		/* what is left of it, or 0 between turns */
	bool whole;		/* see grant_allows() */
	bool lone;		/* it wants to send one packet, and has no other under way */
	bool scout;		/* it has sent one packet, and the rest of its turn awaits the answer */
	bool refused;		/* its last packets, by our own interface */
};

enum turn_position {
	TURN_ALONE,		/* nobody is in line */
	TURN_FIRST,
	TURN_BEHIND,		/* in line, behind others */
	TURN_OUTSIDE,		/* others are in line, and it is not */
};

/* Where the QP has to be after turn_take(). */
enum turn_move {
	TURN_STAY,
	TURN_LEAVE,
	TURN_TO_FRONT,
	TURN_TO_BACK,
};

static inline __u32 turn_in_flight(const struct tcroce_line *line)
{
	return line->newer + line->older;
}

static inline bool turn_written_off(const struct tcroce_line *line, const struct tcroce_share *share)
{
	return share->packets && (__s32)(share->round - line->oldest_round) < 0;
}

static inline void turn_begin_round(struct tcroce_line *line, __u64 now_ns)
{
	line->older += line->newer;
	line->newer = 0;
	line->round++;
	line->round_ns = now_ns;
}

/* A full window is written off in every second round, so scouting lasts for two. */
static inline void turn_begin_scouting(struct tcroce_line *line)
{
	line->scouting_rounds = 2;
}

/* Ends the round if a packet that was sent in it has been answered. */
static inline void turn_follow_answers(struct tcroce_line *line)
{
	if (!line->answered_ns || line->answered_ns < line->round_ns)
		return;
	if (line->older >= max32(line->grant.window / 4, TURN_MUCH_WRITTEN_OFF))
		turn_begin_scouting(line);
	else if (line->scouting_rounds)
		line->scouting_rounds--;
	if (!line->scouting_rounds)
		line->scout_batch /= TURN_SCOUT_FACTOR;
	line->scouts = 0;
	line->older = 0;
	line->oldest_round = line->round;
	turn_begin_round(line, max64(line->heard_ns, line->answered_ns + 1));
}

/* A QP now has @packets in flight. If it has @sent or been answered, they count as new. */
static inline void turn_count(struct tcroce_line *line, struct tcroce_share *share, __u32 packets,
			      bool sent)
{
	if (packets == share->packets && !sent)
		return;
	if (share->round == line->round)
		line->newer -= min32(line->newer, share->packets);
	else if (!turn_written_off(line, share))
		line->older -= min32(line->older, share->packets);
	turn_follow_answers(line);
	*share = (struct tcroce_share){ packets, line->round };
	line->newer += packets;
}

/* The line for data that travels on @way, of a QP that the programs have put in @line. */
static inline enum tcroce_line_id turn_line_of(__u32 line, enum tcroce_way way)
{
	return line == LINE_OUT ? (enum tcroce_line_id)way : min32(line, LINE_NONE);
}

/*
 * Adds a QP's packets to @packets, by line. Of those @in_flight, @fetching await a response. What
 * waits in a hold, here or at the peer, has left the network.
 */
static inline void turn_count_by_line(__u32 packets[LINES + 1], __u32 line,
				      const struct tcroce_requester *req, __u32 in_flight, __u32 fetching)
{
	__u32 in = min32(fetching, in_flight), out = in_flight - in;

	packets[turn_line_of(line, WAY_OUT)] += out - min32(out, req->peer_held);
	packets[turn_line_of(line, WAY_IN)] += in - min32(in, req->gap.held);
}

/* A QP that has @unfinished packets, sent or not, wants to send @wanted. */
static inline void turn_ask(struct tcroce_ticket *ticket, __u32 wanted, bool whole, __u32 unfinished)
{
	ticket->wanted = wanted;
	ticket->whole = whole;
	ticket->lone = unfinished == 1;
}

/* With nobody in line, may a QP have @packets in flight without further ado? Needs no lock. */
static inline bool turn_is_free(const struct tcroce_line *line, const struct tcroce_share *share,
				__u32 packets)
{
	return !line->open_ns && !line->spacing_ns &&
	       turn_in_flight(line) + packets <= line->grant.window + share->packets;
}

static inline __u32 turn_room(const struct tcroce_line *line, const struct tcroce_ticket *ticket)
{
	return grant_allows(line->grant, turn_in_flight(line), ticket->wanted, ticket->whole);
}

static inline bool turn_has_scouts(const struct tcroce_line *line)
{
	return line->scouts && line->heard_ns < line->round_ns;
}

/* When the first QP in line may send, unless an answer comes sooner. */
static inline __u64 turn_due_ns(const struct tcroce_line *line, const struct tcroce_ticket *ticket)
{
	if (turn_room(line, ticket) || turn_has_scouts(line))
		return line->open_ns;
	return max64(max64(line->sent_ns, line->heard_ns), line->open_ns) + line->stall_us * 1000ull;
}

static inline void turn_exceed_window(struct tcroce_line *line, __u64 now_ns)
{
	if (!turn_has_scouts(line)) {
		turn_begin_round(line, now_ns);
		line->scout_batch = min32(line->scout_batch * TURN_SCOUT_FACTOR ?: 1, TURN_MAX_SCOUTS);
		line->scouts = line->scout_batch;
	}
	line->scouts--;
}

/* A few lone packets may go ahead of each turn, and any number while half of the window is idle. */
static inline bool turn_may_overtake(const struct tcroce_line *line)
{
	return line->overtakes < min32(line->turn, line->grant.least_read) ||
	       (!line->open_ns && turn_in_flight(line) < line->grant.least_read);
}

/* The QP has to wait, unless it may go ahead of bulk with a lone packet. */
static inline __u32 turn_wait(struct tcroce_line *line, struct tcroce_ticket *ticket,
			      enum turn_position position, enum turn_move *move)
{
	if (position == TURN_FIRST || position == TURN_BEHIND)
		return 0;
	if (ticket->lone && turn_may_overtake(line)) {
		line->overtakes++;
		return 1;
	}
	/* A QP whose turn was cut short goes on with it, or who gets through would be a lottery. */
	if (!ticket->refused && !ticket->scout)
		ticket->turn = 0;
	*move = ticket->turn ? TURN_TO_FRONT : TURN_TO_BACK;
	return 0;
}

/*
 * Returns how many of the wanted packets the QP may send now. With none, it either waits in line,
 * or has left the line to wait for its own answer.
 */
static inline __u32 turn_take(struct tcroce_line *line, const struct tcroce_share *share,
			      struct tcroce_ticket *ticket, enum turn_position position,
			      enum turn_move *move, __u64 now_ns)
{
	__u32 count = turn_room(line, ticket);
	bool due;

	if (position == TURN_ALONE && !count)
		line->sent_ns = now_ns;
	due = position <= TURN_FIRST && now_ns >= turn_due_ns(line, ticket);

	*move = TURN_LEAVE;
	if (turn_written_off(line, share) || (share->packets && (ticket->scout || (due && !count))))
		return 0;
	*move = TURN_STAY;
	if (!due)
		return turn_wait(line, ticket, position, move);

	ticket->turn = ticket->turn ?: line->turn;
	ticket->refused = false;
	ticket->scout = !count || (line->scouting_rounds && position == TURN_FIRST &&
				   !share->packets && !ticket->scout);
	if (!count)
		turn_exceed_window(line, now_ns);
	if (!ticket->scout && position == TURN_FIRST)
		ticket->turn -= min32(count, ticket->turn);
	if (ticket->scout || !ticket->turn)
		*move = TURN_LEAVE;

	line->overtakes = 0;
	line->sent_ns = now_ns;
	if (line->spacing_ns)
		line->open_ns = now_ns + line->spacing_ns;
	return ticket->scout ? 1 : count;
}

#endif /* TCROCE_TURN_H */
