// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The BH workqueue, made of one tasklet for each CPU.
 *
 * It keeps the promises that the module relies on: a work item runs in softirq context on the
 * CPU that was named, it never runs on two CPUs at once, and it may be queued again while it runs.
 * A worker thread would not do, because a real-time task that polls a CQ could starve it.
 *
 * The kernel's workqueues never see these items, so we may use their fields: @data has the two
 * bits below, @entry.next links a CPU's list, and a NULL in @entry.prev marks the item as ours.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/smp.h>

#define PENDING		WORK_STRUCT_PENDING_BIT
#define RUNNING		WORK_STRUCT_INACTIVE_BIT

struct pool {
	struct llist_head queued;
	struct tasklet_struct tasklet;
	call_single_data_t interrupt;
	atomic_t interrupt_sent;
};

static DEFINE_PER_CPU(struct pool, pools);

static struct llist_node *node_of(struct work_struct *work)
{
	return (struct llist_node *)&work->entry.next;
}

static void run_pool(struct tasklet_struct *tasklet)
{
	struct pool *pool = from_tasklet(pool, tasklet, tasklet);
	struct llist_node *node, *next;

	llist_for_each_safe(node, next, llist_reverse_order(llist_del_all(&pool->queued))) {
		struct work_struct *work = container_of((void *)node, struct work_struct, entry);

		if (test_and_set_bit(RUNNING, work_data_bits(work))) {
			llist_add(node, &pool->queued);
			tasklet_schedule(tasklet);
			continue;
		}
		/* Fully ordered, so the function sees what anyone wrote who found the item pending. */
		test_and_clear_bit(PENDING, work_data_bits(work));
		work->func(work);
		clear_bit_unlock(RUNNING, work_data_bits(work));
	}
}

static void take_interrupt(void *unused)
{
	struct pool *pool = this_cpu_ptr(&pools);

	/* First, so that whoever finds the flag set can rely on a run that is still to come. */
	atomic_xchg(&pool->interrupt_sent, false);
	tasklet_schedule(&pool->tasklet);
}

/* If the CPU has gone offline, its tasklet runs on this one. */
static void start_pool(struct pool *pool, int cpu)
{
	if (cpu != smp_processor_id()) {
		if (atomic_xchg(&pool->interrupt_sent, true) ||
		    !smp_call_function_single_async(cpu, &pool->interrupt))
			return;
		atomic_xchg(&pool->interrupt_sent, false);
	}
	tasklet_schedule(&pool->tasklet);
}

bool compat_queue_work_on(int cpu, struct workqueue_struct *queue, struct work_struct *work)
{
	struct pool *pool;

	if (queue)
		return (queue_work_on)(cpu, queue, work);
	if (test_and_set_bit(PENDING, work_data_bits(work)))
		return false;

	guard(preempt)();
	if (cpu == WORK_CPU_UNBOUND)
		cpu = smp_processor_id();
	pool = per_cpu_ptr(&pools, cpu);
	work->entry.prev = NULL;
	if (llist_add(node_of(work), &pool->queued))
		start_pool(pool, cpu);
	return true;
}

/* One of our items is left to run, as it would have if it had been queued a moment earlier. */
void compat_cancel_work_sync(struct work_struct *work)
{
	if (READ_ONCE(work->entry.prev)) {
		(cancel_work_sync)(work);
		return;
	}
	while (atomic_long_read_acquire(&work->data) & (BIT(PENDING) | BIT(RUNNING)))
		fsleep(10);
}

int compat_bh_work_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		tasklet_setup(&per_cpu(pools, cpu).tasklet, run_pool);
		INIT_CSD(&per_cpu(pools, cpu).interrupt, take_interrupt, NULL);
	}
	return 0;
}

/* All items have been cancelled, but an interrupt or a tasklet may still be in our code. */
void compat_bh_work_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		while (atomic_read(&per_cpu(pools, cpu).interrupt_sent))
			fsleep(10);
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		tasklet_kill(&per_cpu(pools, cpu).tasklet);
}
