/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The CPU lock guards all that the data path keeps for each CPU: frame pages, the
 * departing frame, counters, and the programs' scratch maps.
 *
 * Disabling BH is all the lock there is, except with PREEMPT_RT, where such a
 * section can be preempted by another. The ingress program takes it and then a
 * QP's lock, which takes it too, so its holder may take it again.
 */

/* Lockdep gets to see the lock on any kernel, and so checks its order for the real-time ones. */
#define CPU_LOCK_IS_REAL	(IS_ENABLED(CONFIG_PREEMPT_RT) || IS_ENABLED(CONFIG_LOCKDEP))

struct tcroce_cpu {
	local_lock_t lock;
	struct task_struct *owner;
	unsigned int depth;
};

DECLARE_PER_CPU(struct tcroce_cpu, tcroce_cpu);

/* For any context. Where the lock is not real, it tells whether the caller could have it. */
static inline bool tcroce_cpu_is_locked(void)
{
	return softirq_count() && (!CPU_LOCK_IS_REAL || this_cpu_read(tcroce_cpu.owner) == current);
}

/* With BH disabled. */
static inline void tcroce_cpu_lock(void)
{
	if (!CPU_LOCK_IS_REAL)
		return;
	if (!tcroce_cpu_is_locked()) {
		local_lock_nested_bh(&tcroce_cpu.lock);
		this_cpu_write(tcroce_cpu.owner, current);
	}
	this_cpu_inc(tcroce_cpu.depth);
}

static inline void tcroce_cpu_unlock(void)
{
	if (!CPU_LOCK_IS_REAL || this_cpu_dec_return(tcroce_cpu.depth))
		return;
	this_cpu_write(tcroce_cpu.owner, NULL);
	local_unlock_nested_bh(&tcroce_cpu.lock);
}

static inline void tcroce_cpu_lock_bh(void)
{
	local_bh_disable();
	tcroce_cpu_lock();
}

static inline void tcroce_cpu_unlock_bh(void)
{
	tcroce_cpu_unlock();
	local_bh_enable();
}

static inline void tcroce_cpu_assert_locked(void)
{
	lockdep_assert_once(tcroce_cpu_is_locked());
}
