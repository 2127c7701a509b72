// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The congestion window's policy. */
#include "policy/congestion.h"
#include "unit.h"

#define MS 1000000ull

/* A window of 100 past slow start, on a path of 1 ms whose last four round trips took @rtt_ns. */
static struct tcroce_congestion steady(__u64 rtt_ns)
{
	struct tcroce_congestion cc = {};

	cc_start(&cc);
	cc_round(&cc, MS, MS);
	for (int i = 0; i < 4; i++)
		cc_round(&cc, rtt_ns, 2 * MS);
	cc.window = 100;
	cc.threshold = 100;
	return cc;
}

TEST(the_window_doubles_each_round_only_while_it_is_used)
{
	struct tcroce_congestion cc = {};

	cc_start(&cc);
	cc_acked(&cc, 4, 4);
	CHECK_EQ(cc.window, CC_FIRST_WINDOW);
	cc_acked(&cc, cc.window, cc.window);
	CHECK_EQ(cc.window, 2 * CC_FIRST_WINDOW);
}

TEST(the_window_grows_slowly_behind_a_queue_and_fast_without)
{
	for (int queue = 0; queue < 2; queue++) {
		struct tcroce_congestion cc = steady(queue ? 2 * MS : MS);

		cc_acked(&cc, 100, 100);
		cc_round(&cc, queue ? 2 * MS : MS, 3 * MS);
		CHECK(queue ? cc.window == 101 : cc.window > 110);
	}
}

TEST(a_loss_takes_the_queue_off_the_window)
{
	static const __u32 rtt_and_window[][2] = { { 1000, 99 }, { 1600, 62 }, { 9000, 50 } };

	for (size_t i = 0; i < ARRAY_SIZE(rtt_and_window); i++) {
		struct tcroce_congestion cc = steady(rtt_and_window[i][0] * 1000);

		cc_lost(&cc, 5000, 1, 5100, 3 * MS);
		CHECK_EQ(cc.window, rtt_and_window[i][1]);
	}
}

TEST(one_slow_round_trip_is_no_queue)
{
	struct tcroce_congestion cc = steady(MS);

	cc_round(&cc, 3 * MS, 3 * MS);
	cc_lost(&cc, 5000, 1, 5100, 3 * MS);
	CHECK_EQ(cc.window, 99);
}

TEST(a_large_window_waits_for_four_slow_round_trips)
{
	static const __u32 slow_before_after[][3] = { { 2, 40, 20 }, { 3, 100, 99 }, { 4, 100, 50 } };

	for (size_t i = 0; i < ARRAY_SIZE(slow_before_after); i++) {
		struct tcroce_congestion cc = steady(MS);

		for (__u32 round = 0; round < slow_before_after[i][0]; round++)
			cc_round(&cc, 3 * MS, 3 * MS);
		cc.window = slow_before_after[i][1];
		cc_lost(&cc, 5000, 1, 5100, 3 * MS);
		CHECK_EQ(cc.window, slow_before_after[i][2]);
	}
}

TEST(cnps_shrink_the_window_once_a_flight_across_the_psn_wrap)
{
	struct tcroce_congestion cc = steady(MS);

	cc.recover_psn = 0xffffc0;
	for (int i = 0; i < 100; i++)
		cc_notified(&cc, psn_add(0xffffc0, i), psn_add(0xffffc0, 100));
	CHECK_EQ(cc.window, 75);
	cc_notified(&cc, psn_add(0xffffc0, 100), 200);
	CHECK_EQ(cc.window, 56);
}

TEST(early_tries_come_soon_only_after_a_recent_loss)
{
	struct tcroce_congestion cc = {};

	CHECK_EQ(cc_try_us(&cc, MS), 0);
	cc = steady(MS);
	CHECK_EQ(cc_try_us(&cc, 3 * MS), CC_TRY_CLEAN_US);
	cc_lost(&cc, 5000, 1, 5100, 3 * MS);
	CHECK(cc_try_us(&cc, 4 * MS) > 2000 && cc_try_us(&cc, 4 * MS) < 4000);
	CHECK_EQ(cc_try_us(&cc, 4 * MS + CC_LOSS_MEMORY_NS), CC_TRY_CLEAN_US);
}

TEST(no_history_takes_the_window_out_of_bounds_or_the_wrong_way)
{
	struct tcroce_congestion cc = {};
	__u64 now = 0;
	__u32 psn = 0;

	cc_start(&cc);
	for (int round = 0; round < 10 * ROUNDS; round++) {
		/* Calm spells let the window reach its limit. */
		__u32 event = random_below(round / 1000 % 2 ? 5 : 2), before = cc.window;
		__u32 packets = 1 + random_below(before), next = psn_add(psn, before);

		now += random32() >> random_below(32);
		if (event == 0)
			cc_acked(&cc, packets, before);
		else if (event == 1)
			cc_round(&cc, (__u64)random32() << 8 >> random_below(40), now);
		else if (event == 2)
			cc_lost(&cc, psn, packets, next, now);
		else if (event == 3)
			cc_notified(&cc, psn, next);
		else
			cc_timed_out(&cc, next, now);
		psn = psn_add(psn, packets);

		CHECK(event < 2 ? cc.window >= before : cc.window <= before);
		CHECK(cc.window >= CC_MIN_WINDOW && cc.window <= TCROCE_MAX_WINDOW);
		CHECK(cc.rtt_us <= CC_MAX_RTT_US && cc.min_rtt_us <= cc.last_rtt_us);
	}
}
