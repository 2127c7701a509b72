// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Handing frames to the interface, in order and no faster than it takes them.
 *
 * Frames go straight to dev_queue_xmit(); judge.c does routing and netfilter for a few of
 * them. They are charged to the QP's sock until the stack frees them, and no more are built
 * while that is as many bytes as the programs allow.
 */
#include <net/sch_generic.h>

#include "private.h"

#define MIN_QUEUED_BYTES	SZ_8K	/* any one packet */

/* sk_wmem_alloc counts 1 for the sock, and 1 for each frame that is just being freed. */
#define IDLE_WMEM	64

static DEFINE_PER_CPU(struct handover *, current_handover);

int hand_over(struct sk_buff *skb, struct handover *handover)
{
	struct handover *outer = __this_cpu_read(current_handover);
	int status;

	tcroce_cpu_assert_locked();
	handover->skb = skb;
	handover->ndev = skb->dev;
	__this_cpu_write(current_handover, handover);
	status = handover->ingress ? netif_receive_skb_core(skb) : dev_queue_xmit(skb);
	tcroce_bytes_end();
	__this_cpu_write(current_handover, outer);
	return status;
}

/* On the way in, generic XDP may have replaced the skb by a copy. No other can come in between. */
static struct handover *handover_of(const struct sk_buff *skb)
{
	struct handover *handover = tcroce_cpu_is_locked() ? __this_cpu_read(current_handover) : NULL;

	if (!handover || handover->ndev != skb->dev)
		return NULL;
	return (handover->ingress ? skb_at_tc_ingress(skb) : handover->skb == skb) ? handover : NULL;
}

int tcroce_frame_claim(const struct sk_buff *skb, struct tcroce_note *note)
{
	struct handover *handover = handover_of(skb);

	if (!handover || handover->claimed)
		return -ENOENT;
	handover->claimed = true;
	*note = *handover->note;
	/* One FPU section for the train, which the last stamp ends, or else hand_over(). */
	if (skb_is_gso(skb))
		tcroce_bytes_begin(true);
	return 0;
}

/* The sender of a frame that has been claimed; else NULL. */
struct tcroce_tx *tcroce_frame_sender(const struct sk_buff *skb)
{
	struct handover *handover = handover_of(skb);

	return handover && handover->claimed ? handover->tx : NULL;
}

static u32 charged(const struct tcroce_tx *tx)
{
	return refcount_read(&tx->client->sk.sk_wmem_alloc);
}

/* Called in any context as frames are freed, also once the QP is dead. */
static void write_space(struct sock *sk)
{
	struct tcroce_tx *tx = sk->sk_user_data;

	smp_mb__after_atomic();	/* pairs with the barrier in has_room() */
	if (test_bit(0, &tx->waiting) && charged(tx) <= READ_ONCE(tx->limit) / 2 &&
	    test_and_clear_bit(0, &tx->waiting))
		tcroce_mark_ready(tx->client, READY_ROOM);
}

void tcroce_tx_init(struct tcroce_tx *tx, struct tcroce_client *client, enum ib_qp_type type)
{
	if (type == IB_QPT_UD || type == IB_QPT_GSI)
		tx->transport = ROCE_UD;
	else
		tx->transport = type == IB_QPT_RC ? ROCE_RC : type == IB_QPT_UC ? ROCE_UC : ROCE_XRC;
	__skb_queue_head_init(&tx->queue);
	__skb_queue_head_init(&tx->unordered);
	tx->client = client;
	tx->mtu = ROCE_MAX_MTU;
	tx->ip_id = get_random_u16();
	tx->flow_hash = get_random_u32();
	client->sk.sk_user_data = tx;
	client->sk.sk_write_space = write_space;
}

/* Follows the QP's attributes, and a new address vector if @av is not NULL. */
void tcroce_tx_connect(struct tcroce_tx *tx, const struct tcroce_av *av, const struct ib_qp_attr *attr)
{
	if (av) {
		tx->av = *av;
		tx->av_serial++;
	}
	tx->mtu = attr->path_mtu ? ib_mtu_enum_to_int(attr->path_mtu) : ROCE_MAX_MTU;
	tx->peer_qpn = attr->dest_qp_num;
}

/* Drops the frames that have not been handed over. */
void tcroce_tx_discard(struct tcroce_tx *tx)
{
	tcroce_tx_close(tx);
	__skb_queue_purge(&tx->queue);
	__skb_queue_purge(&tx->unordered);
	tx->queued_bytes = 0;
	tcroce_joint_forget(tx);
}

/* If it has not, the QP is run again when it has. */
bool has_room(struct tcroce_tx *tx)
{
	u32 limit = READ_ONCE(tcroce_client_entry(tx->client)->queue_limit) ?: U32_MAX;

	WRITE_ONCE(tx->limit, clamp_t(u32, limit, MIN_QUEUED_BYTES, TCROCE_MAX_QUEUED_BYTES));
	if (charged(tx) < tx->limit)
		return true;
	set_bit(0, &tx->waiting);
	smp_mb__after_atomic();	/* pairs with the barrier in write_space() */
	return charged(tx) < tx->limit;
}

/* Has a frame been handed over and not yet left the host, or reached its ingress? */
bool tcroce_tx_in_flight(const struct tcroce_tx *tx)
{
	return charged(tx) > tx->queued_bytes + IDLE_WMEM;
}

/* A frame that is not @in_order need not wait for the QP's other frames, nor go by their CPU. */
void tcroce_tx_enqueue(struct tcroce_tx *tx, struct sk_buff *skb, bool in_order)
{
	if (in_order) {
		skb_set_owner_w(skb, &tx->client->sk);
		tx->queued_bytes += skb->truesize;
	}
	__skb_queue_tail(in_order ? &tx->queue : &tx->unordered, skb);
}

/* Under the CPU lock alone. With XPS, the frames take the transmit queue of @xps_cpu. */
static void send_frames(struct tcroce_tx *tx, struct sk_buff_head *frames, int xps_cpu,
			struct tcroce_refusals *refusals)
{
	struct tcroce_note note = { tx->client->dev->id, tx->client->qpn, .tick = tcroce_tick() };
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(frames))) {
		struct tcroce_frame_cb cb = *tcroce_frame_cb(skb);
		bool in_sequence = cb.flags & FRAME_IN_SEQUENCE && !cb.counted;
		struct handover handover = { &note, tx };
		int status;

		if (unlikely(refusals->request) && in_sequence) {
			consume_skb(skb);
			continue;
		}

		note.flags = cb.flags & ~(FRAME_IN_SEQUENCE | FRAME_TRIAL | FRAME_JOINT);
		note.counted = cb.counted;
		note.gid_index = cb.gid_index;
		note.av_serial = cb.av_serial;
#ifdef CONFIG_XPS
		skb->sender_cpu = xps_cpu + 1;
#endif
		status = hand_over(skb, &handover);
		if (unlikely(status != NET_XMIT_SUCCESS)) {
			refusals->frames++;
			/* With NET_XMIT_CN the qdisc may have dropped an older frame instead. */
			if (in_sequence && status != NET_XMIT_CN) {
				refusals->request = true;
				refusals->psn = cb.psn;
			}
		}
		if (unlikely(!handover.claimed))
			tcroce_probe_soon(tx->client->dev);
	}
}

/*
 * Sends the queued frames, and takes the QP's lock again. Returns false if they have to leave from
 * tx->cpu: veth and the hairpin queue frames on the sending CPU, so a QP could overtake its own.
 */
bool tcroce_tx_send_queue(struct tcroce_tx *tx, struct tcroce_refusals *refusals)
{
	struct sk_buff_head frames;

	lockdep_assert_held(&tx->client->lock);
	if (tx->awaits_round && cpu_online(tx->cpu))
		return false;
	if (tx->cpu != smp_processor_id() && tcroce_tx_in_flight(tx) && cpu_online(tx->cpu) &&
	    (tx->client->dev->ndev->priv_flags & IFF_NO_QUEUE || tx->av.note_flags & NOTE_LOCAL))
		return false;

	if (tx->xps_cpu != smp_processor_id() && may_change_queue(tx))
		tx->xps_cpu = smp_processor_id();
	__skb_queue_head_init(&frames);
	skb_queue_splice_init(&tx->queue, &frames);
	skb_queue_splice_init(&tx->unordered, &frames);
	tx->queued_bytes = 0;
	tx->cpu = smp_processor_id();
	tx->sending = true;
	spin_unlock(&tx->client->lock);
	send_frames(tx, &frames, tx->xps_cpu, refusals);
	tcroce_client_lock(tx->client);
	tx->sending = false;
	return true;
}

/* Sends the frames that need not wait their turn. If one is refused, it is simply lost. */
void tcroce_tx_send_and_unlock(struct tcroce_tx *tx)
{
	struct sk_buff_head frames;

	__skb_queue_head_init(&frames);
	skb_queue_splice_init(&tx->unordered, &frames);
	spin_unlock(&tx->client->lock);
	send_frames(tx, &frames, smp_processor_id(), &(struct tcroce_refusals){});
}
