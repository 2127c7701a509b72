// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP's life in the scheduler. */
#include "private.h"

struct workqueue_struct *tcroce_workers;

static struct proto qp_proto = {
	.name = KBUILD_MODNAME,
	.owner = THIS_MODULE,
	.obj_size = sizeof(struct runner),
};

/* Most timers go off long after the request that set them has been answered. */
static enum hrtimer_restart deadline_has_come(struct hrtimer *timer)
{
	struct runner *runner = container_of(timer, struct runner, timer);

	guard(spinlock)(&runner->qp.client.lock);
	runner->timer_ns = TCROCE_NEVER;
	if (next_deadline_ns(runner) != TCROCE_NEVER)
		tcroce_mark_ready(&runner->qp.client, READY_DEADLINE);
	return HRTIMER_NORESTART;
}

/* A QP with nothing in it. sock_put() on its client frees it. */
struct tcroce_qp *tcroce_qp_alloc(struct tcroce_dev *dev, enum ib_qp_type type)
{
	struct sock *sk = sk_alloc(&init_net, AF_UNSPEC, GFP_KERNEL_ACCOUNT, &qp_proto, true);
	struct runner *runner = container_of(sk, struct runner, qp.client.sk);

	if (!sk)
		return NULL;
	sock_init_data(NULL, sk);
	sock_set_flag(sk, SOCK_RCU_FREE);

	runner->qp.client.dev = dev;
	runner->qp.client.wake_ns = TCROCE_NEVER;
	runner->qp.client.resume_ns = TCROCE_NEVER;
	runner->timer_ns = TCROCE_NEVER;
	runner->worker_ns = TCROCE_NEVER;
	spin_lock_init(&runner->qp.client.lock);
	hrtimer_setup(&runner->timer, deadline_has_come, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&runner->work, tcroce_worker);
	tcroce_queues_init(&runner->qp, type);
	return &runner->qp;
}

/* Afterwards nothing refers to the QP's rings, CQs or consumer. */
void tcroce_qp_stop(struct tcroce_qp *qp)
{
	struct runner *runner = runner_of(qp);

	if (tcroce_run_begin(qp)) {
		tcroce_qp_abandon(qp);
		qp->client.wanted = false;
		runner->dead = true;
		tcroce_run_end_and_send(qp);
	}
	/* Only a run starts these, or a post, which the consumer may no longer make. */
	hrtimer_cancel(&runner->timer);
	cancel_work_sync(&runner->work);
}

int tcroce_sched_init(void)
{
	int cpu, err;

	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu(tcroce_ready_lists, cpu).work, tcroce_round);
	/* Storage runs over QPs, so they have to move while memory is being reclaimed. */
	tcroce_workers = alloc_workqueue("tcroce", WQ_UNBOUND | WQ_MEM_RECLAIM,
					 min_t(int, num_possible_cpus(), WQ_MAX_ACTIVE));
	if (!tcroce_workers)
		return -ENOMEM;
	err = proto_register(&qp_proto, true);
	if (err)
		destroy_workqueue(tcroce_workers);
	return err;
}

/* Each QP holds the module, so the ready lists are empty. The last round may still be ending. */
void tcroce_sched_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu(tcroce_ready_lists, cpu).work);
	proto_unregister(&qp_proto);
	destroy_workqueue(tcroce_workers);
}
