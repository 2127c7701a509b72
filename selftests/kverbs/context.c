// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where a consumer may post from, how it learns of completions, and draining. */
#include <linux/delay.h>
#include <linux/random.h>

#include "kverbs.h"

#define KV_MESSAGE	3001	/* several packets, and padding */
#define KV_VOLLEYS	100

static int kv_post_message(struct kv_end *end)
{
	return kv_post_send(end, &end->sends->cqe, kv_direct_sge(end, 1, KV_MESSAGE));
}

static int kv_post_room(struct kv_end *end)
{
	return kv_post_recv(end, &end->recvs->cqe, kv_direct_sge(end, 1, KV_MESSAGE));
}

static void kv_post_both(struct irq_work *work)
{
	struct kv_test *t = container_of(work, struct kv_test, a.irq_work);

	t->a.async_err = kv_post_room(&t->b) ?: kv_post_message(&t->a);
}

static int kv_same_message(struct kv_test *t)
{
	return memcmp(t->a.buffer + 1, t->b.buffer + 1, KV_MESSAGE) ? kv_fail(t, "wrong data") : 0;
}

/* Stands for a completion handler, which would deadlock on the lock if it ran inside it. */
struct kv_handler {
	struct tasklet_struct tasklet;
	struct task_struct *holder;
	bool ran_inside;
};

static void kv_handle(struct tasklet_struct *tasklet)
{
	struct kv_handler *handler = from_tasklet(handler, tasklet, tasklet);

	handler->ran_inside = READ_ONCE(handler->holder) == current;
}

static void kv_post_under_lock(struct kv_test *t)
{
	struct kv_handler handler = {};
	static DEFINE_SPINLOCK(lock);

	tasklet_setup(&handler.tasklet, kv_handle);
	scoped_guard(spinlock_irqsave, &lock) {
		WRITE_ONCE(handler.holder, current);
		tasklet_schedule(&handler.tasklet);
		kv_post_both(&t->a.irq_work);
		WRITE_ONCE(handler.holder, NULL);
	}
	tasklet_kill(&handler.tasklet);
	if (handler.ran_inside)
		t->a.async_err = -EDEADLK;
}

/* With PREEMPT_RT, as for any driver, the last two leave interrupts on. */
enum kv_context {
	KV_TASK,
	KV_BH_OFF,
	KV_IRQS_OFF,
	KV_HARDIRQ,
};

static int kv_post_from(struct kv_test *t, unsigned long context)
{
	struct irq_work *work = &t->a.irq_work;

	*work = IRQ_WORK_INIT(kv_post_both);
	/* The first posts are left to the worker in any context. */
	for (int i = 0; i < 50; i++) {
		get_random_bytes(t->a.buffer + 1, KV_MESSAGE);
		kv_arm(t->a.sends);
		kv_arm(t->b.recvs);

		switch (context) {
		case KV_TASK:
			kv_post_both(work);
			break;
		case KV_BH_OFF:
			local_bh_disable();
			kv_post_both(work);
			local_bh_enable();
			break;
		case KV_IRQS_OFF:
			kv_post_under_lock(t);
			break;
		case KV_HARDIRQ:
			irq_work_queue(work);
			irq_work_sync(work);
			break;
		}
		if (kv_try(t, t->a.async_err) || kv_wait(t, &t->a, t->a.sends, IB_WC_SUCCESS) ||
		    kv_wait(t, &t->b, t->b.recvs, IB_WC_SUCCESS) || kv_same_message(t))
			return -EINVAL;
	}
	return 0;
}

/* One post after another, with no chance for another task in between. */
static int kv_post_in_a_row(struct kv_test *t, unsigned long count)
{
	int err = 0;

	for (int i = 0; i < count && !err; i++)
		err = kv_post_recv(&t->b, kv_arm(&t->b.recvs[i]), kv_direct_sge(&t->b, 0, 64));
	local_bh_disable();
	for (int i = 0; i < count && !err; i++)
		err = kv_post_send(&t->a, kv_arm(&t->a.sends[i]), kv_direct_sge(&t->a, 0, 64));
	local_bh_enable();
	for (int i = 0; i < count && !err; i++)
		err = kv_wait(t, &t->a, &t->a.sends[i], IB_WC_SUCCESS);
	return kv_try(t, err);
}

/* Sends back what arrived, until this end has had all its volleys. */
static void kv_return_volley(struct ib_cq *cq, struct ib_wc *wc)
{
	struct kv_end *end = cq->cq_context;

	if (wc->status == IB_WC_SUCCESS && --end->volleys) {
		end->async_err = kv_post_room(end) ?: kv_post_message(end);
		if (!end->async_err)
			return;
	}
	end->recvs->wc = *wc;
	complete(&end->recvs->done);
}

static int kv_ready_for_volleys(struct kv_end *end, unsigned int volleys)
{
	end->volleys = volleys;
	kv_arm(end->sends);
	kv_arm(end->recvs)->done = kv_return_volley;
	return kv_post_room(end);
}

static int kv_rally(struct kv_test *t, unsigned long volleys)
{
	get_random_bytes(t->expected, KV_MESSAGE);
	memcpy(t->a.buffer + 1, t->expected, KV_MESSAGE);

	if (kv_try(t, kv_ready_for_volleys(&t->a, volleys)) ||
	    kv_try(t, kv_ready_for_volleys(&t->b, volleys + 1)) ||
	    kv_try(t, kv_post_message(&t->a)) || kv_wait(t, &t->a, t->a.recvs, IB_WC_SUCCESS) ||
	    kv_try(t, t->a.async_err ?: t->b.async_err))
		return kv_fail(t, "%u volleys were left", t->a.volleys);
	if (memcmp(t->a.buffer + 1, t->expected, KV_MESSAGE))
		return kv_fail(t, "the message changed on its way");
	return kv_same_message(t);
}

static int kv_vectors(struct kv_test *t, unsigned long unused)
{
	int vectors = t->a.dev->num_comp_vectors;

	if (vectors < num_online_cpus())
		return kv_fail(t, "%d vectors for %u CPUs", vectors, num_online_cpus());
	for (int vector = 0; vector < vectors; vector++) {
		kv_disconnect(t);
		if (kv_connect(t, IB_POLL_SOFTIRQ, vector) || kv_post_from(t, KV_TASK))
			return kv_fail(t, "on vector %d", vector);
	}
	return 0;
}

static bool kv_flushed(struct kv_work *work)
{
	return completion_done(&work->done) && work->wc.status == IB_WC_WR_FLUSH_ERR;
}

/* The peer posts no receive, so both queues are full of work that cannot finish. */
static int kv_drain(struct kv_test *t, unsigned long unused)
{
	struct kv_end *a = &t->a;
	struct ib_sge sge = kv_direct_sge(a, 0, KV_MESSAGE);

	for (int i = 0; i < KV_DEPTH; i++)
		if (kv_try(t, kv_post_recv(a, kv_arm(&a->recvs[i]), sge)) ||
		    kv_try(t, kv_post_send(a, kv_arm(&a->sends[i]), sge)))
			return -EINVAL;

	ib_drain_qp(a->qp);
	for (int i = 0; i < KV_DEPTH; i++)
		if (!kv_flushed(&a->sends[i]) || !kv_flushed(&a->recvs[i]))
			return kv_fail(t, "request %d was not flushed when draining ended", i);
	return 0;
}

/* As SMC-R does. */
static int kv_without_mac(struct kv_test *t, unsigned long unused)
{
	kv_disconnect(t);
	t->gives_no_mac = true;
	return kv_connect(t, IB_POLL_SOFTIRQ, 0) ?: kv_post_from(t, KV_TASK);
}

static void kv_post_one(struct irq_work *work)
{
	struct kv_end *end = container_of(work, struct kv_end, irq_work);

	end->async_err = end->async_err ?: kv_post_message(end);
}

static long kv_interrupt_here(void *work)
{
	irq_work_queue(work);
	irq_work_sync(work);
	return 0;
}

/* One message from each CPU. On a slow link, the first is still queued when the next comes. */
static int kv_post_from_each_cpu(struct kv_test *t, unsigned long unused)
{
	struct ib_sge room = kv_direct_sge(&t->b, 1, KV_MESSAGE);
	int cpu, count = 0;

	t->a.irq_work = IRQ_WORK_INIT(kv_post_one);
	kv_arm(t->a.sends);
	for_each_online_cpu(cpu) {
		if (count == KV_DEPTH)
			break;
		if (kv_try(t, kv_post_recv(&t->b, kv_arm(&t->b.recvs[count++]), room)))
			return -EINVAL;
		work_on_cpu(cpu, kv_interrupt_here, &t->a.irq_work);
		msleep(20);
	}
	return kv_try(t, t->a.async_err) ?: kv_wait(t, &t->b, &t->b.recvs[count - 1], IB_WC_SUCCESS);
}

enum kv_handler_stage {
	KV_NOT_CALLED,
	KV_RUNNING,
	KV_RETURNED,
};

static void kv_slow_handler(struct ib_cq *cq, void *stage)
{
	atomic_set(stage, KV_RUNNING);
	mdelay(200);
	atomic_set(stage, KV_RETURNED);
}

struct kv_destroyer {
	struct work_struct work;
	struct ib_qp *qp;
};

static void kv_destroy(struct work_struct *work)
{
	ib_destroy_qp(container_of(work, struct kv_destroyer, work)->qp);
}

/* As the NVMe target does. Such a queue must not flush one that has no rescuer. */
static void kv_destroy_in_reclaim(struct ib_qp *qp)
{
	struct workqueue_struct *queue = alloc_ordered_workqueue("kverbs", WQ_MEM_RECLAIM);
	struct kv_destroyer destroyer = { .qp = qp };

	if (!queue) {
		ib_destroy_qp(qp);
		return;
	}
	INIT_WORK_ONSTACK(&destroyer.work, kv_destroy);
	queue_work(queue, &destroyer.work);
	destroy_workqueue(queue);
	destroy_work_on_stack(&destroyer.work);
}

/* Flushes a receive, and destroys the QP once the CQ's handler has begun. */
static int kv_destroy_under_handler(struct kv_test *t, struct ib_cq *cq, atomic_t *stage)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap.max_recv_wr = 1,
	};
	struct ib_qp *qp = ib_create_qp(t->a.pd, &init);
	struct ib_qp_attr opened = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_qp_attr failed = { .qp_state = IB_QPS_ERR };
	unsigned long deadline = jiffies + KV_TIMEOUT;
	struct ib_recv_wr wr = {};
	int err;

	if (IS_ERR(qp))
		return kv_fail(t, "ib_create_qp: %pe", qp);
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	err = kv_try(t, ib_modify_qp(qp, &opened, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT |
						  IB_QP_ACCESS_FLAGS)) ?:
	      kv_try(t, ib_modify_qp(qp, &failed, IB_QP_STATE) ?: ib_post_recv(qp, &wr, NULL));
	while (!err && atomic_read(stage) == KV_NOT_CALLED && time_before(jiffies, deadline))
		cond_resched();
	kv_destroy_in_reclaim(qp);
	if (!err && atomic_read(stage) != KV_RETURNED)
		return kv_fail(t, "the handler was at stage %d", atomic_read(stage));
	return err;
}

/* The core stops polling a CQ after its last QP has gone. A late handler would restart that. */
static int kv_handler_ends_with_qp(struct kv_test *t, unsigned long unused)
{
	struct ib_cq_init_attr attr = { .cqe = 1 };
	atomic_t stage = ATOMIC_INIT(KV_NOT_CALLED);
	struct ib_cq *cq;
	int err;

	migrate_disable();
	attr.comp_vector = (raw_smp_processor_id() + 1) % num_online_cpus();
	cq = ib_create_cq(t->a.dev, kv_slow_handler, NULL, &stage, &attr);
	err = kv_try(t, PTR_ERR_OR_ZERO(cq)) ?: kv_destroy_under_handler(t, cq, &stage);
	migrate_enable();
	if (!IS_ERR(cq))
		ib_destroy_cq(cq);
	return err;
}

struct kv_slow_poll {
	struct ib_cq *cq;
	irq_poll_fn *poll;
	atomic_t stage;
};

/* Lingers where the core's has told irq_poll that it is done, and still uses the CQ. */
static int kv_poll_slowly(struct irq_poll *iop, int budget)
{
	struct kv_slow_poll *slow = container_of(iop, struct ib_cq, iop)->cq_context;
	int polled = slow->poll(iop, budget);

	kv_slow_handler(NULL, &slow->stage);
	return polled;
}

static void kv_start_poll(void *iop)
{
	irq_poll_sched(iop);
}

static int kv_cq_outlasts_poll(struct kv_test *t, unsigned long unused)
{
	struct kv_slow_poll slow = { .stage = ATOMIC_INIT(KV_NOT_CALLED) };
	unsigned long deadline = jiffies + KV_TIMEOUT;
	int stage;

	slow.cq = ib_alloc_cq(t->a.dev, &slow, 1, 0, IB_POLL_SOFTIRQ);
	if (IS_ERR(slow.cq))
		return kv_fail(t, "ib_alloc_cq: %pe", slow.cq);
	slow.poll = slow.cq->iop.poll;
	slow.cq->iop.poll = kv_poll_slowly;

	migrate_disable();
	smp_call_function_single((smp_processor_id() + 1) % num_online_cpus(), kv_start_poll,
				 &slow.cq->iop, true);
	while (atomic_read(&slow.stage) == KV_NOT_CALLED && time_before(jiffies, deadline))
		cond_resched();
	ib_free_cq(slow.cq);
	stage = atomic_read(&slow.stage);
	migrate_enable();

	synchronize_rcu();
	return stage == KV_RETURNED ? 0 : kv_fail(t, "the poll was at stage %d", stage);
}

const struct kv_case kv_context_cases[] = {
	{ "connect_without_a_mac_address", kv_without_mac },
	{ "no_handler_runs_after_destroy", kv_handler_ends_with_qp },
	{ "no_poll_runs_after_destroy", kv_cq_outlasts_poll },
	{ "post_from_each_cpu", kv_post_from_each_cpu },
	{ "post_in_a_row", kv_post_in_a_row, KV_DEPTH },
	{ "post_with_bottom_halves_off", kv_post_from, KV_BH_OFF },
	{ "post_with_interrupts_off", kv_post_from, KV_IRQS_OFF },
	{ "post_from_an_interrupt", kv_post_from, KV_HARDIRQ },
	{ "post_from_softirq_handlers", kv_rally, KV_VOLLEYS, IB_POLL_SOFTIRQ },
	{ "post_from_workqueue_handlers", kv_rally, KV_VOLLEYS, IB_POLL_WORKQUEUE },
	{ "post_from_unbound_handlers", kv_rally, KV_VOLLEYS, IB_POLL_UNBOUND_WORKQUEUE },
	{ "post_from_directly_polled_handlers", kv_rally, KV_VOLLEYS, IB_POLL_DIRECT },
	{ "a_working_vector_per_cpu", kv_vectors },
	{ "drain_with_softirq_polling", kv_drain, 0, IB_POLL_SOFTIRQ },
	{ "drain_with_workqueue_polling", kv_drain, 0, IB_POLL_WORKQUEUE },
	{ "drain_with_direct_polling", kv_drain, 0, IB_POLL_DIRECT },
	{}
};
