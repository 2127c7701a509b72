// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* When a QP tries out its NIC's segmentation, and what it concludes. */
#include "unit.h"

#include "policy/calm.h"
#include "policy/trial.h"

/* Sends packets until a trial is due, begins it, and returns how many that took. */
static __u32 next_trial(struct tcroce_trial *trial)
{
	__u32 start = trial->last, clock = start;

	while (!trial_due(trial, clock))
		clock++;
	trial_begun(trial, clock, true);
	return clock - start;
}

TEST(unanswered_trials_become_rare)
{
	struct tcroce_trial trial = { .last = -100 };
	__u32 wait = 0;

	CHECK_EQ(next_trial(&trial), TRIAL_FIRST_WAIT);
	for (int i = 0; i < 10; i++)
		wait = next_trial(&trial);
	CHECK_EQ(wait, 1 << 22);
	CHECK_EQ(trial.passed, false);
}

TEST(one_lost_trial_is_forgiven_and_two_are_not)
{
	struct tcroce_trial trial = {};

	next_trial(&trial);
	trial_answered(&trial);
	CHECK_EQ(next_trial(&trial), TRIAL_PASSED_WAIT);
	next_trial(&trial);
	CHECK_EQ(trial.passed, true);
	next_trial(&trial);
	CHECK_EQ(trial.passed, false);
}

/* Sends packets until the QP is calm, and returns how many that took. */
static __u32 packets_until_calm(struct tcroce_calm *calm, struct tcroce_counters *counters)
{
	__u64 before = counters->tx_packets;

	while (!calm_update(calm, counters))
		counters->tx_packets++;
	return counters->tx_packets - before;
}

TEST(each_short_calm_doubles_the_wait_and_a_long_one_resets_it)
{
	struct tcroce_counters counters = { .tx_packets = 0xffffff00 };
	struct tcroce_calm calm = {};

	CHECK_EQ(packets_until_calm(&calm, &counters), 0);
	for (int setbacks = 0; setbacks < 4; setbacks++) {
		counters.seq_naks_received++;
		CHECK_EQ(packets_until_calm(&calm, &counters), CALM_FIRST_WAIT << setbacks);
	}
	counters.tx_packets += CALM_LONG;
	counters.duplicates++;
	CHECK_EQ(packets_until_calm(&calm, &counters), CALM_FIRST_WAIT);
}

TEST(waiting_for_a_receive_does_not_end_a_calm)
{
	struct tcroce_counters counters = { .rnr_naks_received = 1, .retransmissions = 1 };
	struct tcroce_calm calm = {};

	CHECK(calm_update(&calm, &counters));
}
