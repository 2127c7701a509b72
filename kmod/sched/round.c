// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Running the QPs that are ready.
 *
 * A round is BH work that takes a few QPs from its CPU's ready list, and queues itself again if
 * more are left. So the kernel limits its time as it does any softirq's, and received frames get
 * their turn in between. One wake-up has the programs run for all of a round's QPs that need them.
 */
#include "private.h"

/* A run that only adds to a joint train costs 1 of the budget, as it sends no frame. */
#define RUN_COST	4
#define ROUND_BUDGET	(16 * RUN_COST)

/* The QPs of one device whose programs are due. */
struct wake_up {
	u32 keys[TCROCE_WAKE_KEYS];
	struct runner *runners[TCROCE_WAKE_KEYS];
	int count;
};

/* Sends what was left to the worker, however much that is. */
static void take_backlog(struct runner *runner)
{
	runner->worker_ns = TCROCE_NEVER;
	runner->qp.max_backlog = U64_MAX;
	runner->qp.client.wants_worker = false;
	runner->qp.client.wanted = true;
}

/* A thread on any CPU that is free. It sends long backlogs, and tells the owner of events. */
void tcroce_worker(struct work_struct *work)
{
	struct runner *runner = container_of(work, struct runner, work);
	struct tcroce_qp *qp = &runner->qp;
	struct ib_event event = { .device = qp->ibqp->device, .element.qp = qp->ibqp };
	unsigned long events = 0;

	if (!tcroce_run_begin(qp))
		return;
	swap(events, qp->client.events);
	take_backlog(runner);
	tcroce_run_end_and_send(qp);
	for_each_set_bit(event.event, &events, BITS_PER_LONG)
		if (qp->ibqp->event_handler)
			qp->ibqp->event_handler(&event, qp->ibqp->qp_context);
}

/* Retries whatever was waiting for memory or a page, here or in the programs. Frees empty holds. */
static void resume(struct tcroce_qp *qp)
{
	qp->client.wanted = true;
	for (int side = 0; side < SIDES; side++)
		if (!tcroce_hold_free(qp, side))
			qp->client.wake_ns = 0;
}

/* Acts on the deadlines that have come. Returns whether the programs' is among them. */
static bool meet_deadlines(struct runner *runner, struct tcroce_joint_train *joint)
{
	struct tcroce_client *client = &runner->qp.client;
	u64 now_ns = tcroce_now(client);

	if (now_ns >= runner->worker_ns)
		take_backlog(runner);
	if (now_ns >= client->resume_ns) {
		client->resume_ns = TCROCE_NEVER;
		tcroce_end_pause(&runner->qp, joint);
		resume(&runner->qp);
	}
	if (now_ns < client->wake_ns)
		return false;
	client->wake_ns = TCROCE_NEVER;
	runner->unheard_ns = runner->unheard_ns ?: now_ns;
	return true;
}

/* Returns whether the programs have to run too. */
static bool run_ready(struct runner *runner, u32 causes, struct tcroce_joint_train *joint)
{
	struct tcroce_qp *qp = &runner->qp;
	bool wake;

	if (!(causes & (READY_LISTED | READY_JOINT_ACK)) || causes & READY_FRAMES)
		tcroce_joint_send(joint);
	if (!tcroce_run_begin(qp))
		return false;
	if (!joint->sender)
		tcroce_joint_has_left(&qp->tx);
	if (causes & READY_LISTED)
		tcroce_take_posts(qp, joint);
	if (causes & READY_JOINT_ACK && qp->send_cq)
		tcroce_joint_enter(&qp->tx, joint, qp->send_cq->group);
	qp->client.wanted |= causes & READY_SEND;
	qp->client.wants_worker |= !!(causes & READY_ROOM);
	if (causes & (READY_ACK | READY_JOINT_ACK))
		tcroce_control_send_delayed(qp);
	if (causes & READY_PAGED_IN)
		resume(qp);
	wake = causes & (READY_DEADLINE | READY_PAGED_IN) && meet_deadlines(runner, joint);
	tcroce_run_end_and_send(qp);
	return wake;
}

/* Retries are the programs' business. Without them, a request still ends when they would have. */
static void miss_programs(struct runner *runner)
{
	struct tcroce_qp *qp = &runner->qp;
	u64 patience_ns = (qp->attr.retry_cnt + 1) * roce_timeout_ns(qp->attr.timeout);
	bool requests = qp->sq.head != qp->sq.tail;
	u64 now_ns = tcroce_now(&qp->client);

	if (!requests)
		runner->unheard_ns = 0;
	if (runner->unheard_ns && qp->attr.timeout && now_ns - runner->unheard_ns >= patience_ns) {
		tcroce_count(&qp->client, retry_exceeded, 1);
		tcroce_request_failed(qp, IB_WC_RETRY_EXC_ERR, REASON_no_programs);
	} else if (requests || qp->held_bytes || !list_empty(&qp->resp.jobs)) {
		qp->client.wake_ns = min(qp->client.wake_ns, now_ns + WAKE_REST_NS);
	}
}

/* The programs have run by the time that the frame returns, or they are not there. */
static void wake_programs(struct wake_up *wake_up)
{
	tcroce_self_frame(wake_up->runners[0]->qp.client.dev, DIR_RX, wake_up->keys, NULL);
	for (int i = 0; i < wake_up->count; i++) {
		struct runner *runner = wake_up->runners[i];

		wake_up->keys[i] = 0;
		if (READ_ONCE(runner->unheard_ns) && tcroce_run_begin(&runner->qp)) {
			miss_programs(runner);
			tcroce_run_end_and_send(&runner->qp);
		}
	}
	wake_up->count = 0;
}

void tcroce_round(struct work_struct *work)
{
	struct tcroce_ready_list *list = container_of(work, struct tcroce_ready_list, work);
	struct tcroce_joint_train joint = {};
	struct wake_up wake_up = {};
	int budget;

	/* RCU keeps each QP after the list has let it go, and its device if the QP was alive. */
	guard(rcu)();
	for (budget = ROUND_BUDGET; budget > 0; budget -= joint.train.open ? 1 : RUN_COST) {
		struct runner *runner;

		list->taken = list->taken ?: llist_reverse_order(llist_del_all(&list->marked));
		if (!list->taken)
			break;
		runner = llist_entry(list->taken, struct runner, qp.client.ready);
		list->taken = list->taken->next;

		if (run_ready(runner, atomic_xchg(&runner->qp.client.causes, 0), &joint)) {
			if (wake_up.count == TCROCE_WAKE_KEYS ||
			    (wake_up.count && wake_up.runners[0]->qp.client.dev != runner->qp.client.dev))
				wake_programs(&wake_up);
			wake_up.keys[wake_up.count] = runner->qp.client.slot.id;
			wake_up.runners[wake_up.count++] = runner;
		}
		sock_put(&runner->qp.client.sk);
	}
	tcroce_joint_send(&joint);
	if (wake_up.count)
		wake_programs(&wake_up);
	if (budget <= 0)
		queue_work(system_bh_wq, work);
}
