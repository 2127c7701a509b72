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

struct stretch {
	const struct rx *rx;
	__be32 bth[2];
	__u32 len;
};

/* The current packet has been validated, and the train stands on the next. */
static inline bool stretch_may_begin(const struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	const struct tcroce_requester *req = &rx->entry->requester;
	const struct roce_packet *pkt = &rx->state->packet.roce;

	if (pkt->position != POS_MIDDLE || pkt->headers || pkt->length != rx->entry->mtu ||
	    !rx_reliable(rx) || rx->state->run.no_stretch || rx->config->trace ||
	    rx->config->faults)
		return false;
	if (pkt->op == OP_READ_RESPONSE)
		return pkt->psn == req->unacked_psn && pkt->psn != req->next_psn && !req->gap.held;
	return pkt->psn == resp->epsn && !resp->gap.held && request_in_order(pkt, resp->open_op) &&
	       responder_permits(rx, pkt);
}

static long stretch_extend(__u64 index, void *context)
{
	const struct stretch *stretch = context;
	struct __sk_buff *skb = stretch->rx->skb;
	struct tcroce_packet *packet = &stretch->rx->state->packet;
	struct train *train = &stretch->rx->state->train;
	__u32 last_word;

	if (train->len != stretch->len || !train_load_bth(train, skb))
		return 1;
	last_word = from_be32(train->header[2]);
	if (train->header[0] != stretch->bth[0] || train->header[1] != stretch->bth[1] ||
	    (last_word & PSN_MASK) != psn_add(packet->roce.psn, index + 1) ||
	    !train_icrc_ok(train, skb))
		return 1;

	packet->roce.ack_req |= last_word >> 31;
	packet->followers = index + 1;
	train_next(train);
	return 0;
}

static inline bool stretch_place(const struct rx *rx)
{
	struct tcroce_packet *packet = &rx->state->packet;
	struct tcroce_responder *resp = &rx->entry->responder;
	__u32 end_psn = psn_add(packet->roce.psn, packet->followers + 1);

	if (packet->roce.op == OP_READ_RESPONSE) {
		if (bpf_tcroce_take_response(rx->qp, packet) != VERDICT_DONE)
			return false;
		cc_start(&rx->entry->congestion);
		requester_progress(rx, end_psn);
		requester_executed(rx, end_psn);
		return true;
	}

	if (bpf_tcroce_receive(rx->qp, packet) != VERDICT_DONE)
		return false;
	responder_advance(rx, &packet->roce);
	resp->epsn = end_psn;
	return true;
}

/* Returns false if the current packet still has to be dealt with, alone. */
static __noinline bool stretch_execute(const struct rx *rx)
{
	struct rx_state *state = rx->state;
	struct tcroce_packet *packet = &state->packet;
	struct train *train = &state->train;
	struct stretch stretch = {
		.rx = rx,
		.bth = { train->header[0], train->header[1] },
		.len = roce_wire_len(&packet->roce),
	};
	__u32 first = from_be32(train->header[0]), offset = train->offset;
	__u8 ack_req = packet->roce.ack_req;
	__u16 ip_id = train->ip_id;
	bool placed;

	/* The next packet stands for all the followers in the checks that the first has passed. */
	if (!state->loaded || roce_dest_qpn(train->header) != packet->roce.qpn ||
	    (first & ~BTH0_MIGREQ) != ((__u32)packet->roce.opcode << 24 | packet->roce.pkey))
		return false;

	bpf_loop(STRETCH_MAX_FOLLOWERS, stretch_extend, &stretch, 0);
	placed = packet->followers && stretch_place(rx);
	if (placed) {
		rx_add(rx, rx_packets, packet->followers);
		rx_add(rx, rx_bytes, packet->followers * stretch.len);
	} else {
		state->run.no_stretch = true;
		packet->followers = 0;
		packet->roce.ack_req = ack_req;
		train->ip_id = ip_id;
		train_seek(train, offset);
	}
	state->loaded = train_load(train, rx->skb);
	return placed || !qp_receives(rx->entry);
}

#endif /* TCROCE_STRETCH_H */
