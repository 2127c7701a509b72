/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Control packets, which the programs make themselves: ACKs, NAKs, gap reports and CNPs. */
#ifndef TCROCE_CONTROL_H
#define TCROCE_CONTROL_H

#include "build.h"
#include "hold.h"
#include "policy/delay.h"

#define CNP_INTERVAL_NS		50000

/* ACKs, NAKs and reports speak for all earlier PSNs, so they follow pending responses. */
static __subprogram int control_aeth(const struct rx *rx, __u8 syndrome, __u32 psn,
				     enum tcroce_control_mode mode)
{
	struct rx_control *control = &rx->state->control;

	roce_put_bth(control->bth, rx->state->run.transport | ROCE_ACK, rx->entry->peer_qpn, psn);
	control->aeth = roce_aeth(syndrome, rx->entry->responder.msn);
	rx->state->run.ack_due = false;
	if (mode == CONTROL_IN_ORDER)
		rx->entry->responder.delay.waiting = false;
	return bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN + sizeof(control->aeth), mode);
}

/* One that takes the place of a waiting ACK is not counted again. */
static inline void control_ack(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	const struct rx_state *state = rx->state;
	enum tcroce_control_mode mode = CONTROL_IN_ORDER;
	bool replaces = resp->delay.waiting;
	bool conversation = delay_in_conversation(&resp->delay, rx->entry->requester.next_psn) &&
			    rx_selective(rx) && !resp->open_op;

	if (!state->run.out_of_order)
		mode = delay_mode(conversation ? bpf_tcroce_status(rx->qp) : 0,
				  state->wake_key ? 0 : state->train.end - state->train.head.start);
	/* A frame for several QPs was a joint train, and so their ACKs can form one too. */
	if (!state->run.out_of_order && !state->wake_key && (state->later_run || state->train.len) &&
	    rx->entry->may_join && mode != CONTROL_DELAYED)
		mode = CONTROL_JOINTLY;
	if (control_aeth(rx, AETH_ACK_NO_CREDITS, psn_prev(resp->epsn), mode))
		return;
	rx_add(rx, acks_sent, !replaces);
	if (mode == CONTROL_AFTER_ROUND || mode == CONTROL_JOINTLY)
		resp->delay.due_ns = TCROCE_NEVER;
	else if (resp->delay.waiting && (!replaces || resp->delay.due_ns == TCROCE_NEVER))
		resp->delay.due_ns = rx_now(rx) + DELAY_NS;
}

static inline void control_nak(const struct rx *rx, __u8 syndrome, __u32 psn)
{
	rx_count(rx, naks_sent);
	rx->entry->responder.nak_sent = syndrome;
	control_aeth(rx, syndrome, psn, CONTROL_IN_ORDER);
}

static inline void control_sequence_nak(const struct rx *rx)
{
	rx_explain(rx, REASON_out_of_sequence);
	control_nak(rx, AETH_NAK_SEQUENCE, rx->entry->responder.epsn);
}

static inline void control_rnr(const struct rx *rx, __u8 timer, enum tcroce_reason reason)
{
	rx_explain(rx, reason);
	rx_count(rx, rnr_naks_sent);
	rx->entry->responder.nak_sent = AETH_RNR | (timer & (AETH_VALUE_MASK | AETH_PAGING));
	control_aeth(rx, rx->entry->responder.nak_sent, rx->entry->responder.epsn,
		     CONTROL_IN_ORDER);
}

static long control_add_range(__u64 index, void *context)
{
	const struct rx *rx = context;
	const struct tcroce_responder *resp = &rx->entry->responder;
	__u32 count = rx_next_hole(rx, SIDE_REQUESTS, &resp->gap);

	if (!count || index >= REPORT_RANGES)
		return 1;
	rx->state->control.report.lost[index] =
		to_be32((psn_distance(resp->epsn, rx->state->cursor) - count) << 16 | count);
	return 0;
}

static inline void control_report(struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	struct rx_control *control = &rx->state->control;

	roce_put_bth(control->bth, ROCE_OPCODE_REPORT, rx->entry->peer_qpn, resp->epsn);
	__builtin_memset(&control->report, 0, sizeof(control->report));
	control->report.high_psn = to_be32(resp->gap.high_psn);
	control->report.counts = to_be32((__u32)resp->gap.held << 16 |
				       (__u16)rx->entry->counters.duplicates);
	rx->state->cursor = resp->epsn;
	bpf_loop(REPORT_RANGES, control_add_range, rx, 0);
	rx->entry->responder.delay.waiting = false;
	bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN + sizeof(control->report),
			   CONTROL_IN_ORDER);
}

/* Tells the peer that a switch marked its packet (annex A17.9.3). */
static inline void control_cnp(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	struct rx_control *control = &rx->state->control;

	if (rx_now(rx) - resp->cnp_ns < CNP_INTERVAL_NS)
		return;
	resp->cnp_ns = rx_now(rx);

	roce_put_bth(control->bth, ROCE_OPCODE_CNP, rx->entry->peer_qpn, 0);
	control->bth[0] &= to_be32(~BTH0_MIGREQ);
	control->bth[1] |= to_be32(BTH1_BECN);
	__builtin_memset(control->cnp, 0, sizeof(control->cnp));
	rx_count(rx, cnps_sent);
	bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN + sizeof(control->cnp), CONTROL_AT_ONCE);
}

#endif /* TCROCE_CONTROL_H */
