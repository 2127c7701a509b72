/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Turning full frames on and off, for what one QP sends; see include/full.h.
 *
 * The QP sends a wide trial, as long as its link allows. The peer answers with the length that has
 * arrived. Any sign of loss turns full frames off again, until the QP is calm and a new trial has
 * passed. A peer that no longer wants them says so by an answer with a length of 0.
 */
#ifndef TCROCE_WIDEN_H
#define TCROCE_WIDEN_H

#include "full.h"
#include "policy/trial.h"
#include "rx.h"

static inline bool widen_wanted(const struct rx *rx)
{
	const struct tcroce_config_entry *config = rx->config;

	return !(config->no_full_frames | config->strict | config->trace | config->faults) &&
	       rx_survives_loss(rx);
}

static __subprogram int widen_send(const struct rx *rx, __u32 psn, __u32 value)
{
	struct rx_control *control = &rx->state->control;

	roce_put_bth(control->bth, ROCE_OPCODE_TRIAL, rx->entry->peer_qpn, psn);
	control->token = to_be32(value);
	if (psn == TRIAL_WIDE)
		roce_put_wide(control->bth, 0, 0);
	return bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN + sizeof(control->token),
				  psn == TRIAL_WIDE ? CONTROL_FILLING_LINK : CONTROL_AT_ONCE);
}

/* Held packets are a sign of reordering, unless they are waiting for a page fault. */
static inline bool widen_sees_disorder(const struct tcroce_qp_entry *entry)
{
	return (entry->responder.gap.held && !entry->responder.stalled_ns) ||
	       (entry->requester.gap.held && !entry->requester.stalled);
}

/* At the end of a run. */
static inline void widen_finish(const struct rx *rx, bool calm)
{
	struct tcroce_full *full = &rx->entry->full;
	__u32 sent = rx->entry->counters.tx_packets;

	if (widen_sees_disorder(rx->entry))
		rx->entry->in_order_at = full_disorder(rx->entry->counters.rx_packets);
	if (!widen_wanted(rx)) {
		full_stop(full);
		if (rx->state->run.full_seen)
			widen_send(rx, TRIAL_WIDE_ANSWER, 0);
	} else if (!calm) {
		full_stop(full);
	} else if (full_trial_due(full, sent)) {
		full_trial_begun(full, sent);
		widen_send(rx, TRIAL_WIDE, rx->entry->mtu);
	}
}

/* A wide trial, which names the sender's path MTU, or its answer. */
static __subprogram int widen_packet(const struct rx *rx)
{
	const struct tcroce_packet *packet = &rx->state->packet;
	__be32 value = 0;

	if (packet->roce.length < sizeof(value) ||
	    bpf_tcroce_read(rx->skb, packet->offset, &value, sizeof(value)))
		return 0;
	if (packet->roce.psn == TRIAL_WIDE_ANSWER)
		full_answered(&rx->entry->full, min32(from_be32(value), FULL_MAX_LEN));
	/* With different path MTUs, the two ends would count a wide packet's PSNs differently. */
	else if (widen_wanted(rx) && from_be32(value) == rx->entry->mtu &&
		 full_in_order(rx->entry->in_order_at, rx->entry->counters.rx_packets))
		widen_send(rx, TRIAL_WIDE_ANSWER, roce_wire_len(&packet->roce));
	return 0;
}

#endif /* TCROCE_WIDEN_H */
