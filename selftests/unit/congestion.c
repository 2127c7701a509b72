// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The congestion window's policy. */
#include "policy/congestion.h"
#include "unit.h"

#define MS 1000000ull

static struct tcroce_congestion cc;
static __u64 now;

/* A full window is sent and answered. */
static void pass_round(__u64 rtt_ns)
{
	now += rtt_ns;
	cc_acked(&cc, cc.window, cc.window);
	cc_timed(&cc, now - rtt_ns, now);
}

/* A window of 100 past slow start, on a path of 1 ms whose last four round trips took @rtt_ns. */
static void settle(__u64 rtt_ns)
{
	cc = (struct tcroce_congestion){};
	now = 1000 * MS;
	cc_start(&cc);
	pass_round(MS);
	for (int i = 0; i < 4; i++)
		pass_round(rtt_ns);
	cc_resize(&cc, 100 * CC_PACKET);
	cc.threshold = cc.fine_window;
}

static void lose(void)
{
	now++;
	cc_lost(&cc, 1, now, now);
}

TEST(the_window_doubles_each_round_only_while_it_is_used)
{
	cc = (struct tcroce_congestion){};
	cc_start(&cc);
	cc_acked(&cc, 4, 4);
	CHECK_EQ(cc.fine_window, CC_FIRST_WINDOW);
	cc_acked(&cc, cc.window, cc.window);
	CHECK_EQ(cc.fine_window, 2 * CC_FIRST_WINDOW);
}

TEST(the_window_grows_fast_only_long_after_a_cut_and_without_a_queue)
{
	for (int i = 0; i < 4; i++) {
		settle(MS);
		cc.calm_rounds = i & 1 ? CC_CALM_ROUNDS : 0;
		pass_round(i & 2 ? MS : 2 * MS);
		CHECK(cc.fine_window > 100 * CC_PACKET);
		CHECK(i == 3 ? cc.window > 110 : cc.window <= 101);
	}
}

TEST(a_large_window_stops_growing_behind_a_long_queue)
{
	settle(30 * MS);
	for (int round = 0; round < 200; round++)
		pass_round(30 * MS);
	CHECK_EQ(cc.fine_window / CC_PACKET, CC_BATCH_WINDOW / CC_PACKET);
}

TEST(many_qps_make_one_round)
{
	__u32 grown;

	settle(MS);
	pass_round(MS);
	grown = cc.fine_window;
	for (int qp = 1; qp < 100; qp++)
		cc_timed(&cc, now - qp, now + qp);
	CHECK_EQ(cc.fine_window, grown);
}

TEST(a_loss_behind_a_queue_cuts_the_window_once_for_all_that_was_in_flight)
{
	settle(2 * MS);
	lose();
	cc_lost(&cc, 1, now - MS, now + MS);
	CHECK_EQ(cc.window, 70);
	lose();
	CHECK_EQ(cc.window, 49);
}

TEST(after_a_loss_without_a_queue_losses_take_only_the_queue_off_the_window)
{
	static const __u32 rtt_and_window[][2] = { { 1700, 100 }, { 2333, 75 }, { 9000, 50 } };

	for (size_t i = 0; i < ARRAY_SIZE(rtt_and_window); i++) {
		settle(MS);
		lose();
		CHECK_EQ(cc.window, 100);
		for (int round = 0; round < 4; round++)
			pass_round(rtt_and_window[i][0] * 1000);
		cc_resize(&cc, 100 * CC_PACKET);
		lose();
		CHECK_EQ(cc.window, rtt_and_window[i][1]);
	}
}

TEST(a_loss_while_the_queue_is_far_from_full_is_random)
{
	settle(3 * MS);
	for (int round = 0; round < 4; round++)
		pass_round(3 * MS / 2);
	cc_resize(&cc, 100 * CC_PACKET);
	lose();
	CHECK_EQ(cc.window, 100);
}

TEST(the_window_grows_back_without_samples_after_a_loss_that_was_none)
{
	settle(MS);
	cc_lost(&cc, cc.acked / 4, now, now);
	cc_not_lost(&cc, cc.lost);
	for (int round = 0; round < 8; round++)
		cc_acked(&cc, cc.window, cc.window);
	CHECK(cc.window > 100);
}

TEST(one_long_silence_halves_the_threshold_once)
{
	settle(MS);
	for (int qp = 0; qp < 10; qp++)
		cc_timed_out(&cc, now + qp, now + 100 * MS + qp);
	CHECK_EQ(cc.window, 2);
	CHECK_EQ(cc.threshold, 50 * CC_PACKET);
}

TEST(each_further_silence_halves_the_window_down_to_its_least)
{
	settle(MS);
	for (int silence = 0; silence < 10; silence++, now += 200 * MS)
		cc_timed_out(&cc, now, now + 100 * MS);
	CHECK_EQ(cc.window, 1);
	CHECK_EQ(cc.fine_window, CC_MIN_WINDOW);
}

TEST(heavy_loss_is_not_random_although_it_shows_no_queue)
{
	settle(MS);
	cc_lost(&cc, cc.acked / 4, now, now);
	CHECK_EQ(cc.window, 70);
}

TEST(below_one_packet_a_pause_follows_each)
{
	settle(MS);
	CHECK_EQ(cc_pause_until(&cc, now), 0);
	cc_cut(&cc, CC_PACKET / 4, now);
	CHECK_EQ(cc.window, 1);
	CHECK(cc_pause_until(&cc, now) >= now + 3 * MS && cc_pause_until(&cc, now) < now + 6 * MS);
}

TEST(cnps_shrink_the_window_once_a_round_trip)
{
	settle(MS);
	for (int i = 0; i < 100; i++)
		cc_notified(&cc, now + i * MS / 100);
	CHECK_EQ(cc.window, 75);
	cc_notified(&cc, now + 2 * MS);
	CHECK_EQ(cc.window, 56);
}

TEST(a_short_cut_does_not_spoil_the_least_rtt_of_a_path_that_reorders)
{
	settle(MS);
	rtt_reordered(&cc);
	pass_round(MS / 2);
	CHECK(cc.min_rtt_us >= 1000);
}

TEST(early_tries_come_soon_only_after_a_recent_loss)
{
	CHECK_EQ(rtt_try_us(&(struct tcroce_congestion){}, false, MS), RTT_UNMEASURED_US);
	settle(MS);
	CHECK_EQ(rtt_try_us(&cc, false, now), RTT_TRY_CLEAN_US);
	lose();
	CHECK(rtt_try_us(&cc, false, now) > 2000 && rtt_try_us(&cc, false, now) < 4000);
	CHECK_EQ(rtt_try_us(&cc, false, now + RTT_LOSS_MEMORY_NS), RTT_TRY_CLEAN_US);
}

TEST(no_history_takes_the_window_out_of_bounds_or_the_wrong_way)
{
	settle(MS);
	for (int round = 0; round < 10 * ROUNDS; round++) {
		/* Calm spells let the window reach its limit. */
		__u32 event = random_below(round / 1000 % 2 ? 5 : 2), before = cc.fine_window;
		__u32 packets = 1 + random_below(cc.window);
		__u64 sent = now;

		now += (__u64)random32() << 4 >> random_below(36);
		if (event == 0)
			cc_acked(&cc, packets, cc.window);
		else if (event == 1)
			cc_timed(&cc, sent, now);
		else if (event == 2)
			cc_lost(&cc, packets, sent, now);
		else if (event == 3)
			cc_notified(&cc, now);
		else
			cc_timed_out(&cc, sent, now);

		CHECK(event < 2 ? cc.fine_window >= before : cc.fine_window <= before);
		CHECK(cc.fine_window >= CC_MIN_WINDOW && cc.window && cc.window <= TCROCE_MAX_WINDOW);
		CHECK(cc.rtt_us <= RTT_MAX_US && cc.min_rtt_us <= cc.recent_us[0]);
	}
}
