// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "sched.h"

#include "run.c"
#include "consumer.c"
#include "doorbell.c"
#include "resume.c"

static struct proto qp_proto = {
	.name = KBUILD_MODNAME,
	.owner = THIS_MODULE,
	.obj_size = sizeof(struct runner),
};

/* A QP with nothing in it. sock_put() on its client frees it. */
struct tcroce_qp *tcroce_qp_alloc(struct tcroce_dev *dev)
{
	struct sock *sk = sk_alloc(&init_net, AF_UNSPEC, GFP_KERNEL_ACCOUNT, &qp_proto, true);
	struct runner *runner = container_of(sk, struct runner, qp.client.sk);
	struct tcroce_client *client;

	if (!sk)
		return NULL;
	sock_init_data(NULL, sk);
	sock_set_flag(sk, SOCK_RCU_FREE);

	client = &runner->qp.client;
	runner->qp.mem.client = client;
	client->dev = dev;
	client->wake_ns = TCROCE_NEVER;
	client->resume_ns = TCROCE_NEVER;
	runner->armed_ns = TCROCE_NEVER;
	spin_lock_init(&runner->lock);
	hrtimer_setup(&runner->timer, run_on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&client->work, run_in_worker);
	INIT_WORK(&runner->hop, run_after_hop);
	INIT_WORK(&runner->round, run_after_round);
	tcroce_tx_init(&runner->qp.tx, client);
	return &runner->qp;
}

/* Afterwards nothing refers to the QP's rings, CQs or consumer. */
void tcroce_qp_stop(struct tcroce_qp *qp)
{
	struct runner *runner = runner_of(qp);

	if (tcroce_qp_lock(qp)) {
		tcroce_qp_abandon(qp);
		qp->client.wanted = false;
		runner->dead = true;
		tcroce_qp_unlock(qp);
	}
	hrtimer_cancel(&runner->timer);
	disable_work_sync(&runner->hop);
	disable_work_sync(&runner->round);
	disable_work_sync(&qp->client.work);
}

int tcroce_sched_init(void)
{
	return proto_register(&qp_proto, true);
}

void tcroce_sched_exit(void)
{
	proto_unregister(&qp_proto);
}
