// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Joint trains: the small packets of several QPs to one peer, in one frame.
 *
 * A round passes an open train from each QP to the next. A QP that fills the train sends it like one
 * of its own, and the round sends what is left at its end. The QPs form a group: they have the
 * same send CQ and owner, so the firewall may judge the frame as if any one of them had sent it.
 *
 * Two rules keep each QP's requests in order. They keep to the group's source port and to one
 * transmit queue until all have been answered. And later frames leave only from the round's CPU,
 * after the train.
 */
#include "private.h"

static bool may_join(struct tcroce_tx *tx)
{
	return tcroce_client_entry(tx->client)->may_join && !tx->open && !tx->sending &&
	       skb_queue_empty(&tx->queue) &&
	       (tx->xps_cpu == smp_processor_id() || may_change_queue(tx)) &&
	       (tx->cpu == smp_processor_id() || !(tx->awaits_round || tcroce_tx_in_flight(tx)));
}

static bool belongs(const struct tcroce_tx *tx, const struct tcroce_joint_train *joint, u64 group)
{
	return group == joint->group && tx->client->uid == joint->sender->client->uid &&
	       !memcmp(&tx->av, &joint->av, offsetofend(struct tcroce_av, adjacent));
}

/* Lends @joint to the QP for the rest of its run. False if the QP has to send by itself. */
bool tcroce_joint_enter(struct tcroce_tx *tx, struct tcroce_joint_train *joint, u64 group)
{
	if (tx->joint || !may_join(tx))
		return tx->joint;
	if (!joint->sender) {
		sock_hold(&tx->client->sk);
		*joint = (struct tcroce_joint_train){ .sender = tx, .av = tx->av, .group = group };
	} else if (!belongs(tx, joint, group)) {
		return false;
	}
	swap(tx->train, joint->train);
	tx->open_av = &tx->av;
	tx->joint = joint;
	tx->group = group;
	tx->cpu = smp_processor_id();
	tx->xps_cpu = tx->cpu;
	tx->awaits_round = false;
	return true;
}

/* Gives the open train back to the round, unless frames of the QP's own have to go before it. */
void tcroce_joint_leave(struct tcroce_tx *tx)
{
	struct tcroce_counters *counters = &tcroce_client_entry(tx->client)->counters;
	struct sk_buff *skb = tx->open;

	if (skb && skb->len && tcroce_frame_cb(skb)->flags & FRAME_JOINT && skb_queue_empty(&tx->queue)) {
		u32 bytes = skb->len - tcroce_frame_cb(skb)->counted;

		/* Egress would count them all for the QP that sends the frame. */
		counters->tx_packets += DIV_ROUND_UP(bytes, tx->stride);
		counters->tx_bytes += bytes;
		tcroce_frame_cb(skb)->counted = skb->len;
		swap(tx->train, tx->joint->train);
		tx->awaits_round = tx->request_flags;
	}
	tx->joint = NULL;
}

/* Under RCU, and no QP's lock. The others' packets leave even if the sender has been destroyed. */
void tcroce_joint_send(struct tcroce_joint_train *joint)
{
	struct sk_buff *skb = joint->train.open;
	struct tcroce_tx *tx = joint->sender;

	if (skb) {
		tcroce_cpu_lock_bh();
		tcroce_client_lock(tx->client);
		if (address_frame(tx, skb, &joint->av, joint->train.stride))
			tcroce_tx_enqueue(tx, skb, false);
		tcroce_tx_send_and_unlock(tx);
		tcroce_cpu_unlock_bh();
	}
	if (tx)
		sock_put(&tx->client->sk);
	joint->train.open = NULL;
	joint->sender = NULL;
}
