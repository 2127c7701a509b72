/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finding out whether a connection's peer is tcroce; see report.h and policy/offer.h. */
#ifndef TCROCE_PROOF_H
#define TCROCE_PROOF_H

#include "control.h"
#include "policy/offer.h"

static inline __u32 proof_own_token(const struct rx *rx)
{
	return report_token(rx->entry->qpn, rx->entry->peer_qpn);
}

/* At the end of a run of an unproved QP. Loss or a page fault is when the extensions would help. */
static __subprogram int proof_ask(const struct rx *rx)
{
	struct tcroce_responder *resp = &rx->entry->responder;
	struct rx_control *control = &rx->state->control;
	bool trouble = rx->state->run.out_of_order || resp->stalled_ns;

	if (!offer_worth_a_look(resp, rx->entry->counters.rx_packets, trouble) ||
	    !offer_due(rx->peer, trouble))
		return 0;
	resp->offers++;
	roce_put_bth(control->bth, ROCE_OPCODE_OFFER, OFFER_QPN, rx->entry->peer_qpn);
	control->token = to_be32(proof_own_token(rx));
	bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN + sizeof(control->token), CONTROL_AT_ONCE);
	return 0;
}

/* An offer or a proof, whose token has been checked. */
static __subprogram int proof_packet(const struct rx *rx)
{
	struct rx_control *control = &rx->state->control;

	if (rx->config->no_recovery)
		return 0;
	rx->entry->peer_is_tcroce = true;
	rx->peer->offer_chances = OFFER_PEER_PROVED;
	if (rx->state->packet.roce.op != OP_OFFER)
		return 0;
	roce_put_bth(control->bth, ROCE_OPCODE_PROOF, rx->entry->peer_qpn, proof_own_token(rx));
	bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN, CONTROL_AT_ONCE);
	return 0;
}

#endif /* TCROCE_PROOF_H */
