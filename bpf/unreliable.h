/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The responder of UC and UD. Nothing is answered: a message that cannot be
 * delivered whole is dropped and counted, and its receive stays posted.
 */
#ifndef TCROCE_UNRELIABLE_H
#define TCROCE_UNRELIABLE_H

#include "padded.h"
#include "policy/errors.h"
#include "policy/order.h"

/* The current packet's IP header, as it would have been in a frame of its own. */
static inline void unreliable_origin(const struct rx *rx, struct tcroce_origin *origin)
{
	const struct train *train = &rx->state->train;
	__u32 udp_len = train->len + UDP_WORDS * 4;
	__be32 *ipv4 = origin->grh + IPV6_WORDS - IPV4_WORDS;

	origin->ipv6 = train->head.ipv6;
	origin->gid_index = rx->state->note.gid_index;
	origin->priority = rx->skb->vlan_present ? rx->skb->vlan_tci >> VLAN_PRIORITY_SHIFT : 0;
	bpf_skb_load_bytes(rx->skb, sizeof(origin->mac), origin->mac, sizeof(origin->mac));

	if (train->head.ipv6) {
		__builtin_memcpy(origin->grh, train->head.ip, IPV6_WORDS * 4);
		icrc_set_high(&origin->grh[1], udp_len);
		return;
	}
	__builtin_memset(origin->grh, 0, (IPV6_WORDS - IPV4_WORDS) * 4);
	__builtin_memcpy(ipv4, train->head.ip, IPV4_WORDS * 4);
	ipv4[0] = (ipv4[0] & to_be32(0xffff0000)) | to_be32(udp_len + IPV4_WORDS * 4);
	ipv4[2] &= to_be32(0xffff0000);
	ipv4[2] |= to_be32((__u16)~ipv4_sum(ipv4));
}

/* Behind a page fault, packets queue in the hold in their order of arrival. */
static inline __u32 unreliable_head(const struct tcroce_responder *resp)
{
	return psn_distance(resp->gap.held, resp->tail_psn);
}

static inline bool unreliable_from_queue(const struct rx *rx)
{
	return rx->state->packet.held && !rx->state->run.unparked;
}

static inline void unreliable_queue(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;

	if (unreliable_from_queue(rx)) {
		rx_hold(rx, SIDE_REQUESTS, psn_prev(unreliable_head(resp)), 1);
	} else if (rx_hold(rx, SIDE_REQUESTS, resp->tail_psn, 1)) {
		resp->tail_psn = psn_add(resp->tail_psn, 1);
		resp->look_psn = psn_add(rx->state->packet.roce.psn, 1);
	}
}

/* UC takes a message's first packet at any PSN, and the rest only in sequence. */
static inline enum tcroce_reason unreliable_fault(const struct rx *rx,
						  const struct roce_packet *pkt)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	bool first = pkt->position & POS_FIRST;

	if (rx->state->run.transport == ROCE_UD)
		return pkt->length <= ROCE_MAX_MTU ? REASON_NONE : REASON_bad_request;
	if (!first && pkt->psn != resp->epsn)
		return REASON_broken_message;
	if (!first && !resp->open_op)
		return REASON_rest_of_message;
	return request_fault(pkt, first ? OP_NONE : resp->open_op, rx->entry->mtu, rx->entry->access);
}

/* With REASON_NONE, @verdict is the module's. */
static __subprogram int unreliable_refuse(const struct rx *rx, enum tcroce_verdict verdict,
					  enum tcroce_reason fault)
{
	enum tcroce_drop drop = TCROCE_DROP_broken_message;

	if (verdict == VERDICT_LOCAL_ERROR) {
		bpf_tcroce_refuse(rx->qp, error_at_responder(verdict), rx->state->packet.roce.psn,
				  rx_explain(rx, REASON_NONE));
		return 0;
	}
	if (verdict == VERDICT_NO_RECEIVE) {
		drop = TCROCE_DROP_no_receive;
		fault = REASON_no_receive;
	} else if (verdict == VERDICT_IGNORED) {
		fault = REASON_qp_stopped;
	} else if (verdict == VERDICT_TOO_LONG || rx->state->run.transport == ROCE_UD) {
		drop = TCROCE_DROP_too_long;
	} else if (verdict == VERDICT_NO_ACCESS || fault == REASON_qp_access) {
		drop = TCROCE_DROP_no_access;
	}
	rx_drop(rx, drop, fault);
	return 0;
}

static __subprogram int unreliable_packet(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	struct tcroce_packet *packet = &rx->state->packet;
	const struct roce_packet *pkt = &packet->roce;
	enum tcroce_verdict verdict;
	enum tcroce_reason fault;

	if (rx->state->run.transport == ROCE_UC && !packet->held &&
	    (resp->gap.due_ns || rx_padded(rx)) && padded_park(rx))
		return 0;
	if (resp->gap.held && !unreliable_from_queue(rx)) {
		/* Try the head again too, in case its wake-up was lost. */
		rx->state->run.retry_paging[SIDE_REQUESTS] = true;
		unreliable_queue(rx);
		return 0;
	}

	fault = unreliable_fault(rx, pkt);
	verdict = fault ? VERDICT_INVALID : bpf_tcroce_receive(rx->qp, packet);
	if (verdict == VERDICT_PAGING) {
		rx->state->run.retry_paging[SIDE_REQUESTS] = false;
		resp->stalled_ns = rx_now(rx);
		unreliable_queue(rx);
		return 0;
	}

	resp->stalled_ns = 0;
	if (verdict == VERDICT_DONE)
		resp->progressed = true;
	else
		unreliable_refuse(rx, verdict, fault);
	resp->epsn = psn_add(pkt->psn, 1);
	resp->open_op = verdict == VERDICT_DONE ? request_leaves_open(pkt) : OP_NONE;
	return 0;
}

#endif /* TCROCE_UNRELIABLE_H */
