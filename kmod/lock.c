// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Running a QP: its lock, the work that dropping it does, its timer and its deferred work. */
#include "bytes.h"
#include "frame.h"

#define RETRY_NS	NSEC_PER_MSEC

DEFINE_PER_CPU(struct tcroce_cpu, tcroce_cpu) = { .lock = INIT_LOCAL_LOCK(tcroce_cpu.lock) };

struct tcroce_qp_entry *tcroce_entry_lookup(struct tcroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	qp->entry = tcroce_map_find(TCROCE_MAP_QPS, qp->slot.id) ?: &qp->spare_entry;
	return qp->entry;
}

/* Fails if the QP is dead. */
bool tcroce_qp_lock(struct tcroce_qp *qp)
{
	tcroce_cpu_lock_bh();
	spin_lock(&qp->lock);
	if (unlikely(qp->dead)) {
		spin_unlock(&qp->lock);
		tcroce_cpu_unlock_bh();
		return false;
	}
	rcu_read_lock();
	tcroce_bytes_begin(false);
	return true;
}

/* Requests and responses share the room to send in, so they take turns to go first. */
static void run(struct tcroce_qp *qp)
{
	enum ib_qp_state state = qp->attr.qp_state;
	bool responses = !list_empty(&qp->resp.jobs);

	qp->tx.responses_first ^= responses;
	if (responses && qp->tx.responses_first)
		tcroce_responses_run(qp);

	if (tcroce_qp_sends(qp))
		tcroce_sender_run(qp);
	else if (state == IB_QPS_ERR || state == IB_QPS_SQE)
		tcroce_sq_flush(qp);
	if (state == IB_QPS_ERR)
		tcroce_rq_flush(qp);

	if (responses && !qp->tx.responses_first)
		tcroce_responses_run(qp);
}

/* Of two deadlines, where 0 is never. */
static u64 sooner(u64 a, u64 b)
{
	return a - 1 < b - 1 ? a : b;
}

/* Deadlines mostly move away, so the timer is left to go off early and be set again. */
static void arm_timer(struct tcroce_qp *qp)
{
	u64 deadline = sooner(sooner(sooner(qp->sq.timeout_ns, qp->sq.probe_ns), qp->sq.pause_ns),
			      sooner(sooner(qp->wake_ns, qp->retry_ns), qp->resp.ack_ns));

	if (sooner(deadline, qp->armed_ns) == qp->armed_ns)
		return;
	qp->armed_ns = deadline;
	hrtimer_start(&qp->timer, deadline, HRTIMER_MODE_ABS_SOFT);
}

void tcroce_qp_unlock_keep_bh(struct tcroce_qp *qp)
{
	bool wake;

	if (qp->wanted) {
		run(qp);
		qp->wanted = false;
	}
	if (unlikely(qp->cq_overflowed) && qp->attr.qp_state != IB_QPS_ERR) {
		tcroce_qp_event(qp, IB_EVENT_QP_FATAL);
		tcroce_qp_fail(qp, IB_WC_FATAL_ERR, 0, true);
	}
	qp->cq_overflowed = false;
	if (qp->tx.open)
		tcroce_reply_send_delayed(qp);
	tcroce_frame_close(qp);
	tcroce_bytes_end();
	arm_timer(qp);

	wake = qp->wake_programs;
	qp->wake_programs = false;
	qp->entry = NULL;
	qp->now_ns = 0;
	tcroce_tx_drain_and_unlock(qp);
	if (unlikely(wake))
		tcroce_signal_wake(qp->dev, qp->slot.id);
	rcu_read_unlock();
	tcroce_cpu_unlock();
}

void tcroce_qp_unlock(struct tcroce_qp *qp)
{
	tcroce_qp_unlock_keep_bh(qp);
	local_bh_enable();
}

/* Sends what was only being held back, before the QP is changed or destroyed. */
void tcroce_qp_settle(struct tcroce_qp *qp)
{
	if (!tcroce_qp_lock(qp))
		return;
	if (qp->sq.pause_ns && !qp->sq.after_rnr) {
		qp->sq.pause_ns = 0;
		qp->wanted = true;
	}
	tcroce_reply_send_delayed(qp);
	tcroce_qp_unlock(qp);
}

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

/* For callers in any context: where the lock may not be taken, has the QP run soon, and fails. */
bool tcroce_qp_lock_or_defer(struct tcroce_qp *qp)
{
	if (may_enable_bh())
		return tcroce_qp_lock(qp);
	queue_work(system_bh_wq, &qp->work);
	return false;
}

/* Runs the QP, from any context. */
void tcroce_qp_kick(struct tcroce_qp *qp)
{
	if (!tcroce_qp_lock_or_defer(qp))
		return;
	qp->wanted = true;
	tcroce_qp_unlock(qp);
}

/* Has all that was waiting, here or in the programs, try again. */
void tcroce_qp_resume(struct tcroce_qp *qp)
{
	qp->wanted = true;
	qp->wake_programs |= qp->holds[SIDE_REQUESTS] || qp->holds[SIDE_RESPONSES];
}

void tcroce_qp_retry_soon(struct tcroce_qp *qp)
{
	if (!qp->retry_ns)
		qp->retry_ns = ktime_get_ns() + RETRY_NS;
}

void tcroce_qp_event(struct tcroce_qp *qp, enum ib_event_type event)
{
	set_bit(event, &qp->events);
	queue_work(system_bh_wq, &qp->work);
}

static void qp_work(struct work_struct *work)
{
	struct tcroce_qp *qp = container_of(work, struct tcroce_qp, work);
	struct ib_event event = { .device = qp->ibqp->device, .element.qp = qp->ibqp };
	unsigned long events = xchg(&qp->events, 0);
	int type;

	if (tcroce_qp_lock(qp)) {
		qp->wanted = true;
		if (qp->resp.ack_in_work)
			tcroce_reply_send_delayed(qp);
		tcroce_qp_unlock(qp);
	}
	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		qp->ibqp->event_handler(&event, qp->ibqp->qp_context);
	}
}

static bool take_deadline(u64 *deadline_ns, u64 now_ns)
{
	if (!*deadline_ns || now_ns < *deadline_ns)
		return false;
	*deadline_ns = 0;
	return true;
}

static enum hrtimer_restart qp_timer(struct hrtimer *timer)
{
	struct tcroce_qp *qp = container_of(timer, struct tcroce_qp, timer);
	u64 now_ns;

	if (!tcroce_qp_lock(qp))
		return HRTIMER_NORESTART;
	now_ns = tcroce_now(qp);
	qp->armed_ns = 0;
	if (take_deadline(&qp->wake_ns, now_ns))
		qp->wake_programs = true;
	if (take_deadline(&qp->retry_ns, now_ns))
		tcroce_qp_resume(qp);
	if (take_deadline(&qp->sq.pause_ns, now_ns))
		tcroce_doorbell_unpause(qp);
	if (qp->resp.ack_ns && now_ns >= qp->resp.ack_ns) {
		tcroce_entry(qp)->responder.ack_was_late = true;
		tcroce_reply_send_delayed(qp);
	}
	tcroce_retry_expire(qp, now_ns);
	tcroce_qp_unlock(qp);
	return HRTIMER_NORESTART;
}

void tcroce_qp_start_running(struct tcroce_qp *qp)
{
	spin_lock_init(&qp->lock);
	hrtimer_setup(&qp->timer, qp_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->work, qp_work);
	tcroce_tx_init(qp);
}

/* Afterwards nothing refers to the QP's rings, CQs or consumer. */
void tcroce_qp_stop_running(struct tcroce_qp *qp)
{
	tcroce_cpu_lock_bh();
	spin_lock(&qp->lock);
	rcu_read_lock();
	tcroce_qp_abandon(qp);
	qp->dead = true;
	rcu_read_unlock();
	spin_unlock(&qp->lock);
	tcroce_cpu_unlock_bh();

	hrtimer_cancel(&qp->timer);
	disable_work_sync(&qp->tx.hop);
	disable_work_sync(&qp->work);
}
