/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The packets that the programs make themselves: ACKs, NAKs, gap reports and CNPs. */
#ifndef TCROCE_REPLY_H
#define TCROCE_REPLY_H

#include "build.h"
#include "rx.h"

#define CNP_INTERVAL_NS		50000
#define CONVERSATION		7	/* messages each way */
#define MAX_WARINESS		5

/* ACKs, NAKs and reports speak for all earlier PSNs, so they follow pending responses. */
static __noinline int reply_aeth(const struct rx *rx, __u8 syndrome, __u32 psn,
				 enum tcroce_reply_mode mode)
{
	struct rx_reply *reply = &rx->state->reply;

	roce_put_bth(reply->bth, rx->state->run.transport | ROCE_ACK, rx->entry->peer_qpn, psn);
	reply->aeth = roce_aeth(syndrome, rx->entry->responder.msn);
	rx->state->run.ack_due = false;
	return bpf_tcroce_reply(rx->qp, reply, ROCE_BTH_LEN + sizeof(reply->aeth), mode);
}

/*
 * In a conversation, each message is soon answered by one of ours, and the ACK
 * can save a frame by going with that. Each ACK that waits in vain makes it take
 * a longer conversation before we try again.
 */
static inline bool reply_expected(struct tcroce_responder *resp, __u32 next_psn)
{
	if (resp->ack_was_late) {
		resp->ack_was_late = false;
		resp->replies = 0;
		resp->wariness = min32(resp->wariness + 1, MAX_WARINESS);
	}
	resp->replies = next_psn == resp->reply_psn ? 0 : min32(resp->replies + 1, 0xff);
	resp->reply_psn = next_psn;
	return resp->replies >= CONVERSATION << min32(resp->wariness, MAX_WARINESS);
}

static inline void reply_ack(const struct rx *rx)
{
	struct tcroce_qp_entry *entry = rx->entry;
	bool expected = reply_expected(&entry->responder, entry->requester.next_psn);
	enum tcroce_reply_mode mode = REPLY_IN_ORDER;

	/* A kernel consumer has many I/Os in flight, whose frames come in bursts. */
	if (rx_selective(rx) && !entry->responder.open_op && !rx->state->run.out_of_order)
		mode = expected ? REPLY_DELAYED : entry->pid ? REPLY_IN_ORDER : REPLY_AFTER_BURST;

	if (!reply_aeth(rx, AETH_ACK_NO_CREDITS, psn_prev(entry->responder.epsn), mode))
		rx_count(rx, acks_sent);
}

static inline void reply_nak(const struct rx *rx, __u8 syndrome, __u32 psn)
{
	rx_count(rx, naks_sent);
	rx->entry->responder.nak_sent = syndrome;
	reply_aeth(rx, syndrome, psn, REPLY_IN_ORDER);
}

static inline void reply_rnr(const struct rx *rx, __u8 timer)
{
	rx_count(rx, rnr_naks_sent);
	rx->entry->responder.nak_sent = AETH_RNR | (timer & (AETH_VALUE_MASK | AETH_PAGING));
	reply_aeth(rx, rx->entry->responder.nak_sent, rx->entry->responder.epsn, REPLY_IN_ORDER);
}

/*
 * Finds the next hole between the cursor and the ripe mark, and moves the cursor
 * to its end. Returns its length, or 0 if there is none.
 */
static inline __u32 rx_next_hole(const struct rx *rx, enum tcroce_side side,
				 const struct tcroce_gap *gap)
{
	__u32 from = rx->state->cursor;
	__u32 hole;

	if (!psn_before(from, gap->ripe_psn))
		return 0;
	hole = bpf_tcroce_hole(rx->qp, side, from, psn_distance(from, gap->ripe_psn));
	rx->state->cursor = psn_add(from, (hole >> 16) + (hole & 0xffff));
	return hole & 0xffff;
}

static long reply_add_range(__u64 index, void *context)
{
	const struct rx *rx = context;
	const struct tcroce_responder *resp = &rx->entry->responder;
	__u32 count = rx_next_hole(rx, SIDE_REQUESTS, &resp->gap);

	if (!count || index >= REPORT_RANGES)
		return 1;
	rx->state->reply.report.lost[index] =
		to_be32((psn_distance(resp->epsn, rx->state->cursor) - count) << 16 | count);
	return 0;
}

static inline void reply_report(struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	struct rx_reply *reply = &rx->state->reply;

	roce_put_bth(reply->bth, ROCE_OPCODE_REPORT, rx->entry->peer_qpn, resp->epsn);
	__builtin_memset(&reply->report, 0, sizeof(reply->report));
	reply->report.high_psn = to_be32(resp->gap.high_psn);
	reply->report.counts = to_be32((__u32)resp->gap.held << 16 |
				       (__u16)rx->entry->counters.duplicates);
	rx->state->cursor = resp->epsn;
	bpf_loop(REPORT_RANGES, reply_add_range, rx, 0);
	bpf_tcroce_reply(rx->qp, reply, ROCE_BTH_LEN + sizeof(reply->report), REPLY_IN_ORDER);
}

/* Asks whether the peer is tcroce; see report.h. */
static inline void reply_offer(const struct rx *rx)
{
	struct tcroce_qp_entry *entry = rx->entry;
	struct rx_reply *reply = &rx->state->reply;

	entry->responder.offers++;
	roce_put_bth(reply->bth, rx->state->run.transport | ROCE_ACK, entry->peer_qpn,
		     psn_distance(OFFER_AGE, entry->responder.epsn));
	reply->aeth = roce_aeth(AETH_ACK_NO_CREDITS, report_token(entry->qpn, entry->peer_qpn));
	bpf_tcroce_reply(rx->qp, reply, ROCE_BTH_LEN + sizeof(reply->aeth), REPLY_AT_ONCE);
}

static inline void reply_proof(const struct rx *rx)
{
	struct rx_reply *reply = &rx->state->reply;

	roce_put_bth(reply->bth, ROCE_OPCODE_PROOF, rx->entry->peer_qpn,
		     report_token(rx->entry->qpn, rx->entry->peer_qpn));
	bpf_tcroce_reply(rx->qp, reply, ROCE_BTH_LEN, REPLY_AT_ONCE);
}

/* Tells the peer that a switch marked its packet (annex A17.9.3). */
static inline void reply_cnp(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	struct rx_reply *reply = &rx->state->reply;

	if (rx_now(rx) - resp->cnp_ns < CNP_INTERVAL_NS)
		return;
	resp->cnp_ns = rx_now(rx);

	roce_put_bth(reply->bth, ROCE_OPCODE_CNP, rx->entry->peer_qpn, 0);
	reply->bth[0] &= to_be32(~BTH0_MIGREQ);
	reply->bth[1] |= to_be32(BTH1_BECN);
	__builtin_memset(reply->cnp, 0, sizeof(reply->cnp));
	rx_count(rx, cnps_sent);
	bpf_tcroce_reply(rx->qp, reply, ROCE_BTH_LEN + sizeof(reply->cnp), REPLY_AT_ONCE);
}

#endif /* TCROCE_REPLY_H */
