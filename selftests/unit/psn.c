// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* PSN arithmetic, against plain integers that never wrap. */
#include "policy/order.h"
#include "unit.h"

/* Half of the values lie near the wrap. */
static __u32 random_psn(void)
{
	return (random_below(2) ? random32() : random_below(64) - 32) & PSN_MASK;
}

TEST(psn_edges)
{
	CHECK_EQ(psn_add(0xffffff, 1), 0);
	CHECK_EQ(psn_prev(0), 0xffffff);
	CHECK_EQ(psn_classify(0xffffff, 0xffffff), PSN_EXPECTED);
	CHECK_EQ(psn_classify(0, 0xffffff), PSN_GAP);
	CHECK_EQ(psn_classify(0xffffff, 0), PSN_DUPLICATE);
	CHECK_EQ(psn_classify(0x7fffff, 0), PSN_GAP);
	CHECK_EQ(psn_classify(0x800000, 0), PSN_DUPLICATE);
	CHECK(!psn_within(5, 5, 5));
}

TEST(psn_order_is_that_of_the_integers)
{
	for (int round = 0; round < ROUNDS; round++) {
		__u32 range = random_below(2) ? PSN_HALF : 8;
		__u32 x = random_below(range), y = random_below(range), z = random_below(range);
		__u32 base = random_psn(), a = psn_add(base, x), b = psn_add(base, y);

		CHECK_EQ(a, (base + x) % 0x1000000);
		CHECK_EQ(psn_distance(base, a), x);
		CHECK_EQ(psn_before(a, b), x < y);
		CHECK_EQ(psn_later(a, b), x < y ? b : a);
		CHECK_EQ(psn_earlier(a, b), x < y ? a : b);
		CHECK_EQ(psn_classify(a, b),
			 x == y ? PSN_EXPECTED : x < y ? PSN_DUPLICATE : PSN_GAP);
		if (x <= y)
			CHECK_EQ(psn_within(psn_add(base, z), a, b), x <= z && z < y);
	}
}
