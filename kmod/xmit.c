// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Handing frames to the interface, in order and no faster than it takes them.
 *
 * Frames go straight to dev_queue_xmit(): as with a NIC, no routing or netfilter
 * is done per packet. They are charged to the QP's sock until the stack frees
 * them, and no more are built while tx.limit bytes are. The limit halves when the
 * qdisc refuses a frame and creeps back while it does not.
 */
#include "bytes.h"
#include "frame.h"

#define DRAIN_ROUNDS	4
#define BULK_BYTES	SZ_64K
#define REFUSED_PAUSE_NS	(500 * NSEC_PER_USEC)

/* sk_wmem_alloc counts 1 for the sock, and 1 for each frame that is just being freed. */
#define IDLE_WMEM	64

/*
 * The frame that this CPU is sending. Marks can be forged, so this is how egress
 * knows a frame for ours.
 */
struct departure {
	const struct sk_buff *skb;
	const struct net_device *ndev;
	const struct tcroce_note *note;
	bool claimed;
};

static DEFINE_PER_CPU(struct departure *, departing);

/* Only ever compared, so one that is left behind by a task that has moved does no harm. */
static DEFINE_PER_CPU(struct task_struct *, spared);

int tcroce_frame_transmit(struct sk_buff *skb, const struct tcroce_note *note, bool *claimed)
{
	struct departure departure = { skb, skb->dev, note }, *outer = __this_cpu_read(departing);
	int status;

	tcroce_cpu_assert_locked();
	__this_cpu_write(departing, &departure);
	status = dev_queue_xmit(skb);
	tcroce_bytes_end();
	__this_cpu_write(departing, outer);
	*claimed = departure.claimed;
	return status;
}

static struct departure *departure_of(const struct sk_buff *skb)
{
	struct departure *departure = tcroce_cpu_is_locked() ? __this_cpu_read(departing) : NULL;

	return departure && departure->skb == skb && departure->ndev == skb->dev ? departure : NULL;
}

int tcroce_frame_claim(const struct sk_buff *skb, struct tcroce_note *note)
{
	struct departure *departure = departure_of(skb);

	if (!departure || departure->claimed)
		return -ENOENT;
	departure->claimed = true;
	*note = *departure->note;
	return 0;
}

bool tcroce_frame_is_claimed(const struct sk_buff *skb)
{
	struct departure *departure = departure_of(skb);

	return departure && departure->claimed;
}

static u32 charged(const struct tcroce_qp *qp)
{
	return refcount_read(&qp->sk.sk_wmem_alloc);
}

/* Called in any context as frames are freed, also once the QP is dead. */
static void write_space(struct sock *sk)
{
	struct tcroce_qp *qp = container_of(sk, struct tcroce_qp, sk);

	smp_mb__after_atomic();	/* pairs with the barrier in tcroce_tx_has_room() */
	if (test_bit(0, &qp->tx.waiting) && charged(qp) <= READ_ONCE(qp->tx.limit) / 2 &&
	    test_and_clear_bit(0, &qp->tx.waiting))
		queue_work(system_bh_wq, &qp->work);
}

/* A work item that queues itself stays on its CPU, whichever it asks for. */
static void hop_work(struct work_struct *work)
{
	queue_work(system_bh_wq, &container_of(work, struct tcroce_qp, tx.hop)->work);
}

void tcroce_tx_init(struct tcroce_qp *qp)
{
	struct tcroce_tx *tx = &qp->tx;

	__skb_queue_head_init(&tx->queue);
	__skb_queue_head_init(&tx->unordered);
	INIT_WORK(&tx->hop, hop_work);
	tx->limit = TCROCE_TX_LIMIT_MAX;
	tx->home_cpu = raw_smp_processor_id();
	tx->ip_id = get_random_u16();
	sk_set_txhash(&qp->sk);
	qp->sk.sk_write_space = write_space;
}

/* While set, bulk QPs do not go on in a softirq that the current task has started. */
void tcroce_tx_spare_caller(bool spare)
{
	struct task_struct *task = spare ? current : NULL;

	this_cpu_write(spared, task);
}

/*
 * Is this softirq keeping a task waiting? Asking to reschedule hands the rest to
 * ksoftirqd. A lazy request does not, and need_resched() does not see it.
 */
static bool task_waits(void)
{
	if (!in_serving_softirq())
		return false;
	if (__this_cpu_read(spared) == current || test_thread_flag(TIF_NEED_RESCHED_LAZY)) {
		set_tsk_need_resched(current);
		set_preempt_need_resched();
	}
	return need_resched();
}

/* If it has not, the QP is run again when it has. */
bool tcroce_tx_has_room(struct tcroce_qp *qp)
{
	/* On veth each ACK sends the next train, so a long message would keep the softirq going. */
	qp->tx.yielding = (qp->tx.yielding || charged(qp) > BULK_BYTES) && task_waits();
	if (qp->tx.yielding) {
		queue_work(system_bh_wq, &qp->work);
		return false;
	}
	if (charged(qp) < qp->tx.limit)
		return true;
	set_bit(0, &qp->tx.waiting);
	smp_mb__after_atomic();	/* pairs with the barrier in write_space() */
	return charged(qp) < qp->tx.limit;
}

/* Has a frame been handed over and not yet left the host, or reached its ingress? */
bool tcroce_tx_in_flight(const struct tcroce_qp *qp)
{
	return charged(qp) > qp->tx.queued_bytes + IDLE_WMEM;
}

void tcroce_tx_enqueue(struct tcroce_qp *qp, struct sk_buff *skb)
{
	skb_set_owner_w(skb, &qp->sk);
	qp->tx.queued_bytes += skb->truesize;
	__skb_queue_tail(&qp->tx.queue, skb);
}

void tcroce_tx_purge(struct tcroce_qp *qp)
{
	tcroce_frame_close(qp);
	__skb_queue_purge(&qp->tx.queue);
	__skb_queue_purge(&qp->tx.unordered);
	qp->tx.queued_bytes = 0;
}

struct outcome {
	u32 sent_bytes;
	u32 refused;
	u32 rewind_psn;
	bool rewind;
};

static void send_frames(struct tcroce_qp *qp, struct sk_buff_head *frames, struct outcome *outcome)
{
	struct tcroce_note note = { .dev = qp->dev->id, .qpn = qp->qpn };
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(frames))) {
		struct tcroce_frame_cb cb = *tcroce_frame_cb(skb);
		bool from_cursor = cb.flags & FRAME_FROM_CURSOR, claimed;
		u32 len = skb->len;

		if (unlikely(outcome->rewind) && from_cursor) {
			consume_skb(skb);
			continue;
		}

		note.flags = cb.flags & ~FRAME_FROM_CURSOR;
		if (likely(tcroce_frame_transmit(skb, &note, &claimed) == NET_XMIT_SUCCESS)) {
			outcome->sent_bytes += len;
		} else {
			outcome->refused++;
			if (from_cursor) {
				outcome->rewind = true;
				outcome->rewind_psn = cb.psn;
			}
		}
		if (unlikely(!claimed))
			tcroce_probe_soon(qp->dev);
	}
}

/* What we know was dropped here is sent again shortly, and costs no retry. */
static void learn_from(struct tcroce_qp *qp, const struct outcome *outcome)
{
	struct tcroce_tx *tx = &qp->tx;

	if (likely(!outcome->refused)) {
		if (tx->limit < TCROCE_TX_LIMIT_MAX)
			WRITE_ONCE(tx->limit, tx->limit + DIV_ROUND_UP(outcome->sent_bytes, 64));
		return;
	}

	WRITE_ONCE(tx->limit, max_t(u32, tx->limit / 2, TCROCE_TX_LIMIT_MIN));
	tcroce_qp_count(qp, local_drops, outcome->refused);
	if (outcome->rewind && tcroce_qp_sends(qp) && !qp->sq.pause_ns &&
	    READ_ONCE(qp->dev->port_state) == IB_PORT_ACTIVE) {
		tcroce_sender_rewind(qp, outcome->rewind_psn);
		qp->sq.pause_ns = ktime_get_ns() + REFUSED_PAUSE_NS;
	}
	/* For the timer, and in case the smaller limit left a waiter behind. */
	queue_work(system_bh_wq, &qp->work);
	qp->entry = NULL;
}

/*
 * veth and the hairpin queue frames on the sending CPU, so a QP that moved to
 * another could overtake itself. It stays until its frames have arrived.
 */
static bool belongs_elsewhere(const struct tcroce_qp *qp)
{
	return qp->tx.cpu != smp_processor_id() && tcroce_tx_in_flight(qp) &&
	       (qp->dev->ndev->priv_flags & IFF_NO_QUEUE || qp->av.note_flags & NOTE_LOCAL) &&
	       cpu_online(qp->tx.cpu);
}

/* Drops qp->lock while it sends, and for good at the end; BH stays disabled. */
void tcroce_tx_drain_and_unlock(struct tcroce_qp *qp)
{
	struct tcroce_tx *tx = &qp->tx;
	struct outcome outcome = {};
	struct sk_buff_head frames;
	int rounds = 0;

	__skb_queue_head_init(&frames);
	skb_queue_splice_init(&tx->unordered, &frames);

	while (!tx->sending && !skb_queue_empty(&tx->queue)) {
		if (rounds++ == DRAIN_ROUNDS || belongs_elsewhere(qp)) {
			queue_work_on(tx->cpu, system_bh_wq, &tx->hop);
			break;
		}
		skb_queue_splice_tail_init(&tx->queue, &frames);
		tx->queued_bytes = 0;
		tx->cpu = smp_processor_id();
		tx->sending = true;

		spin_unlock(&qp->lock);
		outcome = (struct outcome){};
		send_frames(qp, &frames, &outcome);
		spin_lock(&qp->lock);

		tx->sending = false;
		if (!qp->dead)
			learn_from(qp, &outcome);
	}
	spin_unlock(&qp->lock);

	if (!skb_queue_empty(&frames))
		send_frames(qp, &frames, &outcome);
}
