// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The lines of QPs, and the pace of responses. crowd.c tries the lines with many QPs. */
#include "policy/pace.h"
#include "policy/pause.h"
#include "policy/turn.h"
#include "unit.h"

#define MS 1000000ull

static struct tcroce_line line = { .grant.window = 32, .stall_us = 5000, .turn = TURN_PACKETS };
static __u64 now = 1000 * MS;

/* A QP with nothing in flight wants to send a turn. */
static __u32 take(enum turn_position position)
{
	struct tcroce_ticket ticket = {};
	struct tcroce_share share = {};
	enum turn_move move;
	__u32 count;

	turn_ask(&ticket, TURN_PACKETS, false, TURN_PACKETS);
	count = turn_take(&line, &share, &ticket, position, &move, now);
	turn_count(&line, &share, count, count);
	return count;
}

static void answer(__u64 sent_ns)
{
	now += MS;
	line.answered_ns = sent_ns;
	line.heard_ns = now;
	turn_follow_answers(&line);
}

TEST(a_share_is_written_off_once_a_later_round_has_been_answered)
{
	struct tcroce_share silent = {};

	turn_count(&line, &silent, 20, true);
	answer(now);
	CHECK_EQ(turn_in_flight(&line), 20);
	answer(now - 1);
	CHECK_EQ(turn_in_flight(&line), 20);
	answer(now);
	CHECK_EQ(turn_in_flight(&line), 0);

	/* It was only late. */
	turn_count(&line, &silent, 4, false);
	CHECK_EQ(turn_in_flight(&line), 4);
}

static bool overtakes(void)
{
	struct tcroce_ticket ticket = {};
	enum turn_move move;

	turn_ask(&ticket, 1, false, 1);
	return turn_take(&line, &(struct tcroce_share){}, &ticket, TURN_OUTSIDE, &move, now);
}

TEST(lone_packets_go_ahead_without_limit_only_while_half_of_the_window_is_idle)
{
	int ahead = 0;

	line.grant = grant_for(32);
	for (int i = 0; i < 100; i++)
		CHECK(overtakes());
	CHECK_EQ(take(TURN_FIRST), TURN_PACKETS);
	for (int i = 0; i < 100; i++)
		ahead += overtakes();
	CHECK_EQ(ahead, TURN_PACKETS);
}

TEST(each_stall_sends_four_times_the_scouts_and_an_answer_stops_them)
{
	CHECK_EQ(take(TURN_ALONE) + take(TURN_ALONE) + take(TURN_ALONE), 32);
	for (__u32 batch = 1; batch <= 4096; batch *= 4) {
		__u32 scouts = 0;

		now += 5 * MS - 1;
		CHECK_EQ(take(TURN_FIRST), 0);
		now++;
		while (take(TURN_FIRST))
			scouts++;
		CHECK_EQ(scouts, min32(batch, TURN_MAX_SCOUTS));
	}
	now += 5 * MS;
	CHECK_EQ(take(TURN_FIRST), 1);
	answer(now);

	/* So much has been written off that turns begin with one packet, for a while. */
	CHECK_EQ(take(TURN_FIRST), 1);
	answer(now);
	answer(now);
	CHECK_EQ(take(TURN_FIRST), TURN_PACKETS);
}

/* Sends as fast as @pace allows for @ns, and returns how many packets that was. */
static __u32 respond_for(struct tcroce_pace *pace, __u64 ns)
{
	__u32 packets = 0;

	for (__u64 end = now + ns; now < end; now += 1000)
		packets += pace_take(pace, 100, now);
	return packets;
}

TEST(cnps_halve_the_rate_of_responses_and_it_recovers_without_them)
{
	struct tcroce_pace pace = {};

	for (int cnp = 0; cnp < 11; cnp++, now += 8 * MS)
		for (int copy = 0; copy < 3; copy++)
			pace_notified(&pace, now);
	CHECK_EQ(pace.gap_ns, PACE_FIRST_GAP_NS << 10);
	CHECK_EQ(respond_for(&pace, 10 * MS), 10);
	respond_for(&pace, 300 * MS);
	CHECK_EQ(pace.gap_ns, 0);
}

TEST(the_doorbell_pauses_for_a_stream_until_the_pauses_gather_nothing)
{
	struct tcroce_pause pause = {};

	for (int doorbell = 0; doorbell <= PAUSE_STREAK; doorbell++)
		pause_count(&pause, true, false);
	pause_measured(&pause, 10000, 1);
	pause.posted = 16;
	pause_ended(&pause);
	CHECK(pause.streak > PAUSE_STREAK && pause.ns < 20000);
	pause.posted = 1;
	pause_ended(&pause);
	CHECK(pause.streak > PAUSE_STREAK && pause.ns == 20000);
	pause.posted = 1;
	pause_ended(&pause);
	CHECK_EQ(pause.streak, 0);
}
