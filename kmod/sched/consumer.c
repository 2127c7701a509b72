// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A kernel consumer's doorbell, as the row "nvme-read" needs it.
 *
 * Its posts are left to the worker, so that it can go on posting, and all leave together.
 * If the worker keeps finding one alone, the consumer is one that waits for each, and
 * sends for itself for a while. The counts are hints, and need no lock.
 */

#define LONELY_RUNS	16
#define POSTS_AT_ONCE	512

/*
 * Enabling BH runs softirqs, and so the consumer's completion handler, which may want
 * a lock that the caller has taken with spin_lock_irqsave(). With PREEMPT_RT such a
 * lock leaves interrupts on, and shows only as the RCU section that it opens.
 */
static bool may_enable_bh(void)
{
	if (irqs_disabled() || in_hardirq())
		return false;
	return !IS_ENABLED(CONFIG_PREEMPT_RT) || softirq_count() || !rcu_preempt_depth();
}

/* Returns false if the caller is to send. */
static bool leave_to_worker(struct runner *runner)
{
	struct consumer *consumer = &runner->consumer;
	u16 at_once = READ_ONCE(consumer->at_once);
	u8 lonely;

	if (at_once && may_enable_bh()) {
		WRITE_ONCE(consumer->at_once, at_once - 1);
		return false;
	}

	lonely = tcroce_defer(&runner->qp.client) ? READ_ONCE(consumer->lonely) + 1 : 0;
	WRITE_ONCE(consumer->lonely, lonely % LONELY_RUNS);
	if (lonely == LONELY_RUNS)
		WRITE_ONCE(consumer->at_once, POSTS_AT_ONCE);
	return true;
}
