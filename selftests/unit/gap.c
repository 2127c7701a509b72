// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Telling loss from reordering, and choosing what to resend. */
#include "policy/gap.h"
#include "unit.h"

#define WAIT_NS (GAP_FIRST_WAIT_US * 1000ull)

TEST(a_hole_ripens_only_after_a_whole_wait)
{
	struct tcroce_gap gap = {};

	gap_extend(&gap, 0xfffffe, 1, 1);
	gap_extend(&gap, 0xfffffe, 9, WAIT_NS);
	CHECK(!gap_look(&gap, WAIT_NS));
	CHECK_EQ(gap.ripe_psn, 0xfffffe);
	CHECK(gap_look(&gap, WAIT_NS + 1));
	CHECK_EQ(gap.ripe_psn, 1);
	CHECK(gap_look(&gap, gap.due_ns));
	CHECK_EQ(gap.ripe_psn, 9);
	CHECK(!gap_over(&gap, 8) && gap_over(&gap, 9));
}

TEST(a_gap_whose_peer_is_silent_ends_within_seconds)
{
	struct tcroce_gap gap = {};
	__u64 now = 1;

	gap_extend(&gap, 0, 2, now);
	while (!gap_over(&gap, 0)) {
		now = gap.due_ns;
		CHECK(gap_look(&gap, now));
		CHECK(now < 3000000000ull);
	}
}

TEST(a_false_alarm_lengthens_the_wait_once_and_up_to_a_limit)
{
	struct tcroce_gap gap = {};

	gap_asked(&gap, 7);
	gap_duplicate(&gap, 6);
	CHECK_EQ(gap_wait_ns(&gap), WAIT_NS);
	gap_duplicate(&gap, 7);
	gap_duplicate(&gap, 7);
	CHECK_EQ(gap_wait_ns(&gap), 2 * WAIT_NS);
	for (int i = 0; i < 40; i++) {
		gap_asked(&gap, i);
		gap_duplicate(&gap, i);
	}
	CHECK_EQ(gap.wait_us, GAP_MAX_WAIT_US);
}

TEST(a_hole_is_resent_once_a_round_trip)
{
	for (__u32 base = 0xffffe0; base != 0x20; base = psn_add(base, 1)) {
		__u32 start = psn_add(base, 4), end = psn_add(base, 8), next = psn_add(base, 20);
		struct tcroce_repair repair = { .resent_psn = base };

		for (__u64 now = 1; now < 50; now++) {
			__u32 overdue_end = repair_begin(&repair, base, next, now);

			CHECK_EQ(repair_from(&repair, overdue_end, start, end),
				 now % 10 == 1 ? start : end);
			repair_resent(&repair, end);
			repair_end(&repair, now + 10);
		}
	}
}
