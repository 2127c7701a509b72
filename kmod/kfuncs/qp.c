// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls that act on a QP, during a run. */
#include <net/sch_generic.h>

#include "kfuncs.h"

#define MAX_CONTROL_LEN	256

/*
 * Proof that a program has a QP's lock. There is one for each CPU, since the
 * verifier would let a program take a second lock. Its members are pointers, as a
 * program can forge a struct of scalars, and untyped, so that they lead nowhere.
 */
struct tcroce_lock {
	void *qp;
	void *skb;
};

static DEFINE_PER_CPU(struct tcroce_lock, qp_proof);

/* Fails if the payload is not where the program says, or longer than any may be. */
static bool take_packet(const struct tcroce_lock *lock, struct tcroce_arrival *arrival,
			const struct tcroce_packet *packet)
{
	const struct tcroce_qp *qp = lock->qp;
	struct tcroce_packet *copy = &arrival->packet;

	*copy = *packet;
	barrier();
	if (copy->followers > STRETCH_MAX_FOLLOWERS || copy->held)
		copy->followers = 0;
	arrival->skb = lock->skb;
	arrival->held = NULL;
	if (copy->roce.length > FULL_MAX_LEN)
		return false;
	if (!copy->roce.length)
		return true;
	if (copy->held) {
		arrival->held = tcroce_unheld_payload(qp, copy->roce.length);
		return arrival->held;
	}
	return tcroce_skb_has(arrival->skb, copy->offset, copy->roce.length + copy->followers *
			      (ROCE_ICRC_LEN + ROCE_BTH_LEN + copy->roce.length));
}

static bool is_requester(const struct tcroce_qp *qp)
{
	return tcroce_tx_reliable(&qp->tx) && tcroce_qp_sends(qp);
}

static bool is_responder(const struct tcroce_qp *qp)
{
	return tcroce_tx_reliable(&qp->tx) && tcroce_qp_receives(qp);
}

static bool is_error(u32 status, u32 reason)
{
	return status != IB_WC_SUCCESS && status <= IB_WC_GENERAL_ERR && reason && reason < REASONS;
}

/*
 * Locks a QP of the device that the frame has arrived on. Look its entry up only
 * afterwards. Needs the CPU lock. Ingress only: elsewhere a qdisc's lock may be held,
 * and unlocking sends.
 */
__bpf_kfunc struct tcroce_lock *bpf_tcroce_run_begin(struct __sk_buff *ctx, u32 key)
{
	struct sk_buff *skb = skb_of(ctx);
	struct tcroce_lock *lock;
	struct tcroce_qp *qp;

	if (!tcroce_cpu_is_locked() || !skb_at_tc_ingress(skb))
		return NULL;
	lock = this_cpu_ptr(&qp_proof);
	qp = tcroce_table_find(KIND_QP, key, struct tcroce_qp, client.slot);
	if (lock->qp || !qp || !tcroce_run_begin(qp))
		return NULL;
	if (qp->client.dev->ndev != skb->dev) {
		tcroce_run_end_and_send(qp);
		return NULL;
	}
	lock->skb = skb;
	lock->qp = qp;
	return lock;
}

/* Also sends all that the calls since the lock have made ready. */
__bpf_kfunc void bpf_tcroce_run_end_and_send(struct tcroce_lock *lock)
{
	struct tcroce_qp *qp = lock->qp;

	if (qp->unheld)
		tcroce_unheld_release(qp);
	/* The grant may have changed. */
	qp->client.wanted |= qp->sq.send_psn != qp->sq.end_psn;
	/* The proof is this CPU's, and a program may have dropped that lock already. */
	tcroce_cpu_lock();
	tcroce_run_end_and_send(qp);
	lock->qp = NULL;
	tcroce_cpu_unlock();
}

/* Has the ingress program run for this QP at @when_ns, in place of any earlier wish. */
__bpf_kfunc void bpf_tcroce_wake(struct tcroce_lock *lock, u64 when_ns)
{
	tcroce_qp_wake_at(lock->qp, when_ns);
}

/* Places a SEND or WRITE packet, and completes the receive if it is the last. */
__bpf_kfunc int bpf_tcroce_receive(struct tcroce_lock *lock, const struct tcroce_packet *packet)
{
	struct tcroce_arrival arrival __uninitialized;

	if (!tcroce_qp_receives(lock->qp))
		return VERDICT_IGNORED;
	if (!take_packet(lock, &arrival, packet))
		return tcroce_invalid(&arrival.packet.roce);
	return tcroce_receive(lock->qp, &arrival);
}

/* Executes a READ, atomic or FLUSH request, unless it is a @duplicate, and responds with @aeth. */
__bpf_kfunc int bpf_tcroce_respond(struct tcroce_lock *lock, const struct tcroce_packet *packet,
				   __be32 aeth, u32 duplicate)
{
	struct tcroce_arrival arrival __uninitialized;

	if (!is_responder(lock->qp))
		return VERDICT_IGNORED;
	if (!take_packet(lock, &arrival, packet))
		return tcroce_invalid(&arrival.packet.roce);
	return tcroce_respond(lock->qp, &arrival, aeth, duplicate);
}

/* Drops the waiting responses that have nothing left outside the @count PSNs from @psn on. */
__bpf_kfunc void bpf_tcroce_cancel(struct tcroce_lock *lock, u32 psn, u32 count)
{
	tcroce_responses_cancel(lock->qp, psn, count);
}

/* Sends the peer a packet, from its BTH on. @mode is an enum tcroce_control_mode. */
__bpf_kfunc int bpf_tcroce_control(struct tcroce_lock *lock, const void *packet, u32 packet__sz,
				   u32 mode)
{
	struct tcroce_qp *qp = lock->qp;

	if (packet__sz < ROCE_BTH_LEN || packet__sz > MAX_CONTROL_LEN || packet__sz % 4 ||
	    !(is_responder(qp) || is_requester(qp)))
		return -EINVAL;
	return tcroce_control(qp, packet, packet__sz, mode);
}

/* Puts the QP in the error state over the request with @psn. Send the NAK and explain it first. */
__bpf_kfunc void bpf_tcroce_refuse(struct tcroce_lock *lock, u32 status, u32 psn, u32 reason)
{
	if (tcroce_qp_receives(lock->qp) && is_error(status, reason))
		tcroce_refuse(lock->qp, status, psn, reason);
}

/* All before @end_psn is acknowledged. -ERANGE if that is unsent, or needs a response. */
__bpf_kfunc int bpf_tcroce_acked(struct tcroce_lock *lock, u32 end_psn)
{
	return is_requester(lock->qp) ? tcroce_acked(lock->qp, end_psn & PSN_MASK) : -EINVAL;
}

/* Places the response that has the oldest unacknowledged PSN. One that is unfit fails the QP. */
__bpf_kfunc int bpf_tcroce_take_response(struct tcroce_lock *lock,
					 const struct tcroce_packet *packet)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_arrival arrival __uninitialized;

	if (!is_requester(qp) || !take_packet(lock, &arrival, packet))
		return VERDICT_IGNORED;
	return tcroce_take_response(qp, &arrival);
}

/* Sends again. PSNs that are not outstanding are passed over. */
__bpf_kfunc void bpf_tcroce_resend(struct tcroce_lock *lock, u32 mode, u32 psn, u32 count)
{
	if (is_requester(lock->qp))
		tcroce_resend(lock->qp, mode, psn & PSN_MASK, count);
}

/* Fails the oldest outstanding request, and the QP with it, and records that. */
__bpf_kfunc void bpf_tcroce_fail(struct tcroce_lock *lock, u32 status, u32 reason)
{
	struct tcroce_qp *qp = lock->qp;

	if (is_requester(qp) && qp->sq.unacked_psn != qp->sq.next_psn && is_error(status, reason))
		tcroce_request_failed(qp, status, reason);
}

/*
 * The struct tcroce_peer_state that the QP shares with the others to its peer, until the end of
 * the run. QPs without a peer share a dummy. NULL if @rdwr_buf_size is not that struct's size.
 */
__bpf_kfunc u8 *bpf_tcroce_peer(struct tcroce_lock *lock, const int rdwr_buf_size)
{
	static struct tcroce_peer_state dummy;
	struct tcroce_qp *qp = lock->qp;

	if (rdwr_buf_size != sizeof(dummy))
		return NULL;
	return (u8 *)(qp->place.peer ? &qp->place.peer->state : &dummy);
}

/* Returns QP_ bits. */
__bpf_kfunc u32 bpf_tcroce_status(struct tcroce_lock *lock)
{
	struct tcroce_qp *qp = lock->qp;

	return (READ_ONCE(qp->mem.paging) ? QP_PAGING : 0) |
	       (tcroce_tx_in_flight(&qp->tx) || qp->client.wants_worker ? QP_QUEUED : 0) |
	       (tcroce_tx_stays_whole(&qp->tx) ? QP_TRAINS_STAY_WHOLE : 0) |
	       (qp->sq.send_psn != qp->sq.next_psn ? QP_GOING_BACK : 0) |
	       (qp->sq.send_psn != qp->sq.end_psn ? QP_UNSENT : 0);
}

/* A program has no tracepoints of its own. */
__bpf_kfunc void bpf_tcroce_trace_nak(struct tcroce_lock *lock, u32 psn, u32 syndrome)
{
	struct tcroce_qp *qp = lock->qp;

	trace_tcroce_nak(qp->client.dev->id, qp->client.qpn, psn, syndrome);
}

/* Keeps a copy of the packet under @slot, covering @span slots. Fails if full, or covered. */
__bpf_kfunc int bpf_tcroce_hold(struct tcroce_lock *lock, u32 side,
				const struct tcroce_packet *packet, u32 slot, u32 span)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_arrival arrival __uninitialized;

	if (side >= SIDES || !take_packet(lock, &arrival, packet) || !tcroce_qp_receives(qp))
		return -EINVAL;
	return tcroce_hold(qp, side, &arrival, slot, span);
}

/* Takes back the packet under @slot, which the other calls then accept; or -ENOENT. */
__bpf_kfunc int bpf_tcroce_unhold(struct tcroce_lock *lock, u32 side, struct tcroce_packet *packet,
				  u32 slot)
{
	return side < SIDES ? tcroce_unhold(lock->qp, side, packet, slot) : -EINVAL;
}

/* The first run of uncovered slots among @count: its distance from @slot << 16 | its length. */
__bpf_kfunc u32 bpf_tcroce_hole(struct tcroce_lock *lock, u32 side, u32 slot, u32 count)
{
	return side < SIDES ? tcroce_hold_hole(lock->qp, side, slot, count) : 0;
}

/* Drops all the packets that a side holds. */
__bpf_kfunc void bpf_tcroce_discard(struct tcroce_lock *lock, u32 side)
{
	if (side < SIDES)
		tcroce_hold_discard(lock->qp, side);
}
