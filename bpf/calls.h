/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Follows rdma_cm's calls as they pass through QP1. The RDMA core makes and answers them, and
 * tells a driver nothing. A REQ is recorded as pending at both ends, and its answer settles that.
 */
#ifndef TCROCE_CALLS_H
#define TCROCE_CALLS_H

#include "train.h"

__verified_once int calls_watch(struct __sk_buff *skb, struct train *train, __u32 direction)
{
	bool sent = direction == DIR_TX;
	struct tcroce_why *why;
	struct cm_message cm;

	if (!train || !train_load(train, skb) || !train_load_mad(train, skb) ||
	    !cm_parse(&cm, train->event.mad))
		return 0;
	why = &train->why;
	__builtin_memset(why, 0, sizeof(*why));

	if (cm.kind == CM_REQ) {
		why->reason = sent ? REASON_cm_calling : REASON_cm_called;
		why->flags = sent ? 0 : WHY_REMOTE;
		why->qpn = sent ? cm.qpn : 0;
		why->id = cm.local_id;
		why->value[WHY_AT(cm_calling, port)] = cm.port;
		if (sent)
			why->peer = *cm_address(train->event.mad, true);
		else
			train_source(train, &why->peer);
		return bpf_tcroce_explain(skb, why);
	}

	why->reason = sent ? REASON_cm_called : REASON_cm_calling;
	why->id = cm.remote_id;
	if ((cm.kind != CM_REP && cm.kind != CM_REJ) || bpf_tcroce_settle(skb, why) ||
	    cm.kind == CM_REP)
		return 0;
	why->value[WHY_AT(cm_rejected, why)] = cm.reject;
	if (cm.reject == CM_NO_LISTENER)
		why->reason = sent ? REASON_cm_not_listening : REASON_cm_no_listener;
	else if (!sent)
		why->reason = REASON_cm_rejected;
	else
		return 0;
	return bpf_tcroce_explain(skb, why);
}

#endif /* TCROCE_CALLS_H */
