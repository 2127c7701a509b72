// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Asking for a run, and for memory, on behalf of a QP. */
#include "base.h"

DEFINE_PER_CPU(struct tcroce_ready_list, tcroce_ready_lists);

/* Takes no lock and no memory, and so cannot fail. The list holds a reference to the QP. */
bool tcroce_mark_ready_on(struct tcroce_client *client, enum tcroce_cause cause, int cpu)
{
	struct tcroce_ready_list *list = per_cpu_ptr(&tcroce_ready_lists, cpu);

	if (atomic_fetch_or(cause, &client->causes) || !refcount_inc_not_zero(&client->sk.sk_refcnt))
		return false;
	if (llist_add(&client->ready, &list->marked))
		queue_work_on(cpu, system_bh_wq, &list->work);
	return true;
}

bool tcroce_mark_ready(struct tcroce_client *client, enum tcroce_cause cause)
{
	guard(preempt)();
	return tcroce_mark_ready_on(client, cause, smp_processor_id());
}

/* Memory that the data path keeps on the QP's behalf, charged to its owner. */
void *tcroce_alloc(struct tcroce_client *client, size_t size)
{
	struct mem_cgroup *outer = set_active_memcg(client->memcg);
	void *memory = kmalloc(size, GFP_ATOMIC | __GFP_NOWARN | __GFP_NOMEMALLOC |
				     (client->memcg ? __GFP_ACCOUNT : 0));

	set_active_memcg(outer);
	return memory;
}

/* Has all that waits in the module try again, after @delay_ns at the latest. */
void tcroce_resume_in(struct tcroce_client *client, u64 delay_ns)
{
	client->resume_ns = min(client->resume_ns, tcroce_now(client) + delay_ns);
}
