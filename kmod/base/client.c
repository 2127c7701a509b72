// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Asking for a run, and for memory, on behalf of a QP. */

#define RETRY_NS	NSEC_PER_MSEC

static struct workqueue_struct *workers;

/* Has this CPU's worker thread run the QP. Returns false if one is about to anyway. */
bool tcroce_defer(struct tcroce_client *client)
{
	return queue_work(workers, &client->work);
}

void tcroce_notify(struct tcroce_client *client, unsigned int news)
{
	set_bit(news, &client->news);
	tcroce_defer(client);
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

/* Memory was short. */
void tcroce_retry_soon(struct tcroce_client *client)
{
	client->resume_ns = min(client->resume_ns, tcroce_now(client) + RETRY_NS);
}
