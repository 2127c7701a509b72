/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sending trials of segmentation, and answering the peer's; see policy/trial.h. */
#ifndef TCROCE_TRIALS_H
#define TCROCE_TRIALS_H

#include "build.h"
#include "policy/trial.h"
#include "rx.h"

/* As long as a gap report: NICs leave very short segments to the kernel. */
static long trials_add_packet(__u64 index, void *context)
{
	const struct rx *rx = context;
	struct rx_control *control = &rx->state->control;

	roce_put_bth(control->bth, ROCE_OPCODE_TRIAL, rx->entry->peer_qpn, index);
	if (bpf_tcroce_control(rx->qp, control, sizeof(*control),
			       index ? CONTROL_IN_TRIAL : CONTROL_NEW_TRIAL))
		return 1;
	rx->state->cursor = index;
	return 0;
}

static long trials_add_pair(__u64 index, void *context)
{
	const struct rx *rx = context;
	struct rx_control *control = &rx->state->control;
	__u32 len = sizeof(*control) - 4 * (index % TRIAL_PAIRS);

	roce_put_bth(control->bth, ROCE_OPCODE_TRIAL, rx->entry->peer_qpn, 0);
	if (bpf_tcroce_control(rx->qp, control, len, CONTROL_NEW_TRIAL))
		return 1;
	roce_put_bth(control->bth, ROCE_OPCODE_TRIAL, rx->entry->peer_qpn, TRIAL_SECOND);
	return !!bpf_tcroce_control(rx->qp, control, len, CONTROL_IN_TRIAL);
}

static __subprogram int trials_send(struct rx *rx)
{
	struct rx_state *state = rx->state;

	__builtin_memset(&state->control, 0, sizeof(state->control));
	state->cursor = 0;
	bpf_loop(TRIAL_LAST + 1, trials_add_packet, rx, 0);
	if (state->cursor && state->cursor < TRIAL_LAST)
		bpf_loop(TRIAL_PAIRS, trials_add_pair, rx, 0);
	rx->stats->device.trials += !!state->cursor;
	trial_begun(&rx->entry->trial, trial_clock(&rx->entry->counters), state->cursor);
	return 0;
}

static inline void trials_packet(const struct rx *rx)
{
	struct rx_control *control = &rx->state->control;
	__u32 psn = rx->state->packet.roce.psn;
	bool begins_frame = rx->state->packet.offset - ROCE_BTH_LEN == rx->state->train.head.start;

	if (psn == TRIAL_LAST || (psn == TRIAL_SECOND && begins_frame)) {
		roce_put_bth(control->bth, ROCE_OPCODE_TRIAL, rx->entry->peer_qpn, TRIAL_ANSWER);
		bpf_tcroce_control(rx->qp, control, ROCE_BTH_LEN, CONTROL_AT_ONCE);
	} else if (psn == TRIAL_ANSWER && rx->entry->trial.unanswered) {
		rx->stats->device.trials_passed++;
		trial_answered(&rx->entry->trial);
	}
}

#endif /* TCROCE_TRIALS_H */
