/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Whether a QP is calm: it has seen no sign of loss for a while.
 *
 * Only a calm QP sends in a joint train (kmod/net/joint.c) or in full frames (widen.h). Either may
 * itself be the cause of a loss: a joint train cannot leave a dead path, and a full frame may no
 * longer fit the path. So each loss that ends a short calm doubles the wait for the next calm.
 */
#ifndef TCROCE_CALM_H
#define TCROCE_CALM_H

#include "base.h"
#include "maps.h"

/* In packets sent. */
#define CALM_FIRST_WAIT		256
#define CALM_LONG		16384

#define CALM_MAX_SETBACKS	10

/* Retransmissions are not among these, since an RNR NAK causes them on a path that loses nothing. */
static inline __u16 calm_troubles(const struct tcroce_counters *counters)
{
	return counters->probes + counters->timeouts + counters->seq_naks_received +
	       counters->duplicates + counters->local_drops;
}

/* Once in each run. Returns whether the QP is calm. */
static inline bool calm_update(struct tcroce_calm *calm, const struct tcroce_counters *counters)
{
	__u16 troubles = calm_troubles(counters);
	__u32 sent;

	if (troubles == calm->troubles && !calm->waiting)
		return true;

	sent = (__u32)counters->tx_packets - calm->since;
	if (troubles != calm->troubles) {
		if (!calm->waiting)
			calm->setbacks = sent >= CALM_LONG ? 0 :
					 min32(calm->setbacks + 1, CALM_MAX_SETBACKS);
		calm->troubles = troubles;
		calm->waiting = true;
	} else if (sent >= (__u32)CALM_FIRST_WAIT << min32(calm->setbacks, CALM_MAX_SETBACKS)) {
		calm->waiting = false;
	} else {
		return false;
	}
	calm->since = counters->tx_packets;
	return !calm->waiting;
}

#endif /* TCROCE_CALM_H */
