// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connecting QPs over the control connection. */
#include "load.h"

#define NO_SUCH_QPN	0xfffff0

void connect_by_hand(struct device *dev, struct ibv_qp **qps, const struct side *side,
		     const struct plan *plan, unsigned int receives, bool serving)
{
	uint64_t *qpns = allocate(plan->qps, sizeof(*qpns));
	int control = side->control;
	union ibv_gid gid;
	enum ibv_mtu mtu;

	put_bytes(control, &dev->gid, sizeof(gid));
	put_word(control, dev->mtu);
	get_bytes(control, &gid, sizeof(gid));
	mtu = get_word(control);
	if (mtu < dev->mtu)
		dev->mtu = mtu;
	if (plan->no_host && !serving)
		gid.raw[15] = plan->no_host;

	for (uint32_t i = 0; i < plan->qps; i++)
		qps[i] = device_create_qp(dev, plan->depth, receives);
	/* One side speaks at a time, or both could block on full socket buffers. */
	for (int turn = 0; turn < 2; turn++)
		for (uint32_t i = 0; i < plan->qps; i++)
			if (turn == serving)
				put_word(control, qps[i]->qp_num);
			else
				qpns[i] = get_word(control);
	for (uint32_t i = 0; i < plan->qps; i++)
		device_connect_qp(dev, qps[i], gid, plan->no_qp ? NO_SUCH_QPN : qpns[i],
				  plan->timeout);
}
