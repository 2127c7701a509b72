/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Header prediction, for the bulk of a long message.
 *
 * When a middle packet is the very one expected, those behind it in the train
 * most likely differ only in their PSNs. Each such follower has its BTH compared
 * and its ICRC verified, and then the module places the whole stretch in one
 * call, or none of it. If it is none, the packets are taken one by one after all,
 * so that every error is met, and answered, at its own PSN.
 */
#ifndef TCROCE_STRETCH_H
#define TCROCE_STRETCH_H

#include "parse.h"
#include "requester.h"
#include "responder.h"

/* The current packet has been validated, and the train stands on the next. */
static inline bool stretch_may_begin(const struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	const struct tcroce_requester *req = &rx->entry->requester;
	const struct roce_packet *pkt = &rx->state->packet.roce;

	if (pkt->position != POS_MIDDLE || pkt->headers ||
	    (pkt->format ? pkt->format != FORMAT_WIDE : pkt->length != rx->entry->mtu) ||
	    !rx_reliable(rx) || rx->state->run.no_stretch || rx->config->trace ||
	    rx->config->faults)
		return false;
	if (pkt->op == OP_READ_RESPONSE)
		return pkt->psn == req->unacked_psn && pkt->skew <= req->surplus &&
		       pkt->psn != req->next_psn && !req->gap.held;
	return pkt->psn == resp->epsn && pkt->skew <= resp->surplus && !resp->gap.held &&
	       request_in_order(pkt, resp->open_op) && responder_permits(rx, pkt);
}

/*
 * How many packets, from the train's current one on, have been summed already, are intact,
 * and have its BTH but for the PSNs that follow @psn. With BTH2_ACK_REQ if any has that.
 */
__verified_once __u32 stretch_followers(const struct train *train, __u32 psn)
{
	__u64 first, end, next, shared;
	__u32 any = 0;

	if (!train)
		return 0;
	first = train->sum;
	end = train->summing.count;
	if (first >= TRAIN_SUMS || end > TRAIN_SUMS)
		return 0;
	shared = *(const __u64 *)train->sums[first % TRAIN_SUMS].bth;
	for (next = first; next < end; next++) {
		const struct tcroce_sum *sum = &train->sums[next % TRAIN_SUMS];
		__u32 last_word = from_be32(sum->bth[2]);

		if (sum->crc != ICRC_RESIDUE || *(const __u64 *)sum->bth != shared ||
		    (last_word - ++psn) & PSN_MASK)
			break;
		any |= last_word;
	}
	return (next - first) | (any & BTH2_ACK_REQ);
}

/* The same behind the wide packet @pkt, where the skews have to follow as well. */
__verified_once __u32 stretch_wide_followers(const struct train *train, const struct roce_packet *pkt,
					     __u32 mtu)
{
	__u32 any = 0, position, opening;
	__u64 first, end, next;

	if (!train || !pkt || !mtu)
		return 0;
	first = train->sum;
	end = train->summing.count;
	if (first >= TRAIN_SUMS || end > TRAIN_SUMS)
		return 0;
	position = pkt->skew;
	opening = from_be32(train->header[0]) & 0xffff0000;
	for (next = first; next < end; next++) {
		const struct tcroce_sum *sum = &train->sums[next % TRAIN_SUMS];
		__u32 last_word = from_be32(sum->bth[2]);

		position += pkt->length;
		if (sum->crc != ICRC_RESIDUE || sum->bth[1] != train->header[1] ||
		    from_be32(sum->bth[0]) != (opening | (position & (mtu - 1)) << BTH0_SKEW_SHIFT) ||
		    (last_word - pkt->psn - position / mtu) & PSN_MASK)
			break;
		any |= last_word;
	}
	return (next - first) | (any & BTH2_ACK_REQ);
}

static inline bool stretch_place(const struct rx *rx)
{
	struct tcroce_packet *packet = &rx->state->packet;
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 end_psn = psn_add(packet->roce.psn,
				roce_psns(&packet->roce, packet->followers, rx->entry->mtu));

	if (packet->roce.op == OP_READ_RESPONSE) {
		if (bpf_tcroce_take_response(rx->qp, packet) != VERDICT_DONE)
			return false;
		requester_heard(rx, WAY_IN);
		requester_progress(rx, WAY_IN, end_psn);
		rx->entry->requester.surplus = roce_surplus(&packet->roce, packet->followers,
							    rx->entry->mtu);
		requester_executed(rx, end_psn);
		return true;
	}

	if (bpf_tcroce_receive(rx->qp, packet) != VERDICT_DONE)
		return false;
	responder_advance(rx, &packet->roce);
	resp->epsn = end_psn;
	resp->surplus = roce_surplus(&packet->roce, packet->followers, rx->entry->mtu);
	return true;
}

/* Returns false if the current packet still has to be dealt with, alone. */
static __subprogram bool stretch_execute(const struct rx *rx)
{
	struct rx_state *state = rx->state;
	struct tcroce_packet *packet = &state->packet;
	struct train *train = &state->train;
	__u32 first = from_be32(train->header[0]), len = train->len, followers = 0;
	__u8 ack_req = packet->roce.ack_req;

	/* The next packet stands for all the followers in the checks that the first has passed. */
	if (!state->loaded || len != roce_wire_len(&packet->roce) ||
	    roce_dest_qpn(train->header) != packet->roce.qpn ||
	    (first & ~BTH0_MIGREQ) >> 16 != ((__u32)packet->roce.opcode << 8 | packet->roce.format))
		return false;

	/* A wide packet that is shorter than the path MTU completes a PSN only thanks to its skew. */
	if (packet->roce.format && packet->roce.length >= rx->entry->mtu)
		followers = stretch_wide_followers(train, &packet->roce, rx->entry->mtu);
	else if (!packet->roce.format && (__u16)first == packet->roce.pkey)
		followers = stretch_followers(train, packet->roce.psn);
	if (!followers)
		return false;
	packet->followers = followers & ~BTH2_ACK_REQ;
	packet->roce.ack_req |= !!(followers & BTH2_ACK_REQ);
	if (!stretch_place(rx)) {
		state->run.no_stretch = true;
		packet->followers = 0;
		packet->roce.ack_req = ack_req;
		return !qp_receives(rx->entry);
	}

	rx_add(rx, rx_packets, packet->followers);
	rx_add(rx, rx_bytes, packet->followers * len);
	if (packet->roce.format)
		rx->stats->device.full_packets += packet->followers;
	train_skip(train, packet->followers);
	state->loaded = train_load(train, rx->skb);
	return true;
}

#endif /* TCROCE_STRETCH_H */
