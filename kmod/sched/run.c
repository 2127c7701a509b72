// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The beginning and the end of a run. */
#include "private.h"

/*
 * On veth each ACK lets the next train go, so a long backlog would keep a softirq going while tasks
 * wait. It is left to the worker. If that gets no CPU for longer than ordinary tasks would keep it,
 * a round sends some after all, and then more at short intervals until the worker has run.
 */
#define SOFTIRQ_BACKLOG		SZ_128K
#define WORKER_PATIENCE_NS	(30 * NSEC_PER_MSEC)
#define WORKER_STARVED_NS	(4 * NSEC_PER_MSEC)

/* Other CPUs can refill the QP's queue of frames while this one sends, but not for ever. */
#define MAX_BATCHES		4

/*
 * With its entry spoilt or deleted, each run of a QP can ask for the next at once, and the softirq
 * would never end. So there is a rest after more such runs than it takes to empty both holds.
 */
#define MAX_INSTANT_WAKES	20

/* Far deadlines get some slack, so that the timeouts of many QPs share an interrupt. */
#define FAR_NS			(10 * NSEC_PER_MSEC)
#define SLACK_NS		NSEC_PER_MSEC

/* Takes the QP's lock. Fails if the QP is dead. */
bool tcroce_run_begin(struct tcroce_qp *qp)
{
	tcroce_cpu_lock_bh();
	tcroce_client_lock(&qp->client);
	if (unlikely(runner_of(qp)->dead)) {
		spin_unlock(&qp->client.lock);
		tcroce_cpu_unlock_bh();
		return false;
	}
	rcu_read_lock();
	tcroce_bytes_begin(false);
	qp->max_backlog = in_serving_softirq() ? SOFTIRQ_BACKLOG : U64_MAX;
	return true;
}

/* The programs have run, and want to again at @when_ns. */
void tcroce_qp_wake_at(struct tcroce_qp *qp, u64 when_ns)
{
	lockdep_assert_held(&qp->client.lock);
	qp->client.wake_ns = min(when_ns, TCROCE_NEVER);
	runner_of(qp)->unheard_ns = 0;
}

static noinline void wake_at_once(struct runner *runner)
{
	struct tcroce_client *client = &runner->qp.client;

	if (runner->instant_wakes < MAX_INSTANT_WAKES) {
		runner->instant_wakes += tcroce_mark_ready(client, READY_DEADLINE);
	} else {
		runner->instant_wakes = 0;
		client->wake_ns = tcroce_now(client) + WAKE_REST_NS;
	}
}

/* Arranges the runs that this one has asked for. */
static void schedule_next(struct runner *runner)
{
	struct tcroce_client *client = &runner->qp.client;
	u64 deadline_ns, slack_ns;

	if (client->wants_worker && runner->worker_ns == TCROCE_NEVER)
		runner->worker_ns = tcroce_now(client) +
				    (work_pending(&runner->work) ? WORKER_STARVED_NS : WORKER_PATIENCE_NS);
	if (client->wants_worker || client->events)
		queue_work(tcroce_workers, &runner->work);
	if (unlikely(client->wake_ns < runner->timer_ns && client->wake_ns <= tcroce_now(client)))
		wake_at_once(runner);
	else if (!runner->unheard_ns)
		runner->instant_wakes = 0;

	/* Deadlines mostly move away, so the timer is left to go off early and be set again. */
	deadline_ns = next_deadline_ns(runner);
	if (deadline_ns >= runner->timer_ns || atomic_read(&client->causes) & READY_DEADLINE)
		return;
	slack_ns = deadline_ns > tcroce_now(client) + FAR_NS ? SLACK_NS : 0;
	if (deadline_ns + slack_ns < runner->timer_ns) {
		runner->timer_ns = deadline_ns + slack_ns;
		hrtimer_start_range_ns(&runner->timer, deadline_ns, slack_ns, HRTIMER_MODE_ABS_SOFT);
	}
}

/* Builds the frames that the run has made possible, sends them, and drops the QP's lock. */
void tcroce_run_end_and_send(struct tcroce_qp *qp)
{
	struct runner *runner = runner_of(qp);
	struct tcroce_tx *tx = &qp->tx;

	if (qp->client.wanted) {
		tcroce_queues_run(qp);
		qp->client.wanted = false;
	}
	if (tx->open)
		tcroce_control_send_delayed(qp);
	if (tx->joint)
		tcroce_joint_leave(tx);
	if (tx->open)
		tcroce_tx_close(tx);
	tcroce_bytes_end();
	schedule_next(runner);

	for (int batch = 0; !tx->sending && !skb_queue_empty(&tx->queue); batch++) {
		struct tcroce_refusals refusals = {};

		if (batch == MAX_BATCHES || !tcroce_tx_send_queue(tx, &refusals)) {
			tcroce_mark_ready_on(&qp->client, READY_FRAMES, tx->cpu);
			break;
		}
		if (unlikely(refusals.frames) && !runner->dead) {
			tcroce_frames_refused(qp, &refusals);
			schedule_next(runner);
		}
	}
	if (skb_queue_empty(&tx->unordered))
		spin_unlock(&qp->client.lock);
	else
		tcroce_tx_send_and_unlock(tx);
	rcu_read_unlock();
	tcroce_cpu_unlock_bh();
}
