// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A herd: many QPs, each with its own messages in flight, all verified. A QP that fails is
 * counted, and the rest go on. WRITEs carry immediate data, so that the server can look.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "load.h"

struct member {
	uint64_t posted, completed;
	uint64_t bytes;		/* in the interval */
	bool lost;
};

struct herd {
	const struct plan *plan;
	bool serving;
	struct device dev;
	struct ibv_qp **qps;
	struct member *members;
	struct ibv_mr *pattern, *slots;
	unsigned int receives;	/* on each QP */
	uint64_t remote_addr;
	uint32_t rkey, lost;
};

/* A WRITE lands before it finds out that there is no receive, and so needs a slot more. */
static size_t slot_offset(const struct herd *h, uint32_t qp, uint64_t message)
{
	return ((size_t)qp * (h->receives + 1) + message % (h->receives + 1)) * h->plan->size;
}

static struct ibv_sge slot(const struct herd *h, uint32_t qp, uint64_t message)
{
	return (struct ibv_sge){ (uintptr_t)h->slots->addr + slot_offset(h, qp, message),
				 h->plan->size, h->slots->lkey };
}

static void post_send(struct herd *h, uint32_t qp)
{
	uint64_t n = h->members[qp].posted++;
	size_t offset = pattern_offset(h->plan, n + qp);
	struct ibv_sge sge = { (uintptr_t)h->pattern->addr + offset, h->plan->size, h->pattern->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = qp, .sg_list = &sge, .num_sge = 1,
		.opcode = h->plan->op == OP_SEND ? IBV_WR_SEND : IBV_WR_RDMA_WRITE_WITH_IMM,
		.wr.rdma = { h->remote_addr + slot_offset(h, qp, n), h->rkey },
	};

	if (h->plan->op == OP_READ) {
		sge = slot(h, qp, n);
		wr.opcode = IBV_WR_RDMA_READ;
		wr.wr.rdma.remote_addr = h->remote_addr + offset;
	}
	errno = ibv_post_send(h->qps[qp], &wr, &bad);
	if (errno)
		err(1, "cannot post a send");
}

static void post_receive(struct herd *h, uint32_t qp)
{
	struct ibv_sge sge = slot(h, qp, h->members[qp].posted++);
	struct ibv_recv_wr *bad, wr = { .wr_id = qp, .sg_list = &sge, .num_sge = 1 };

	errno = ibv_post_recv(h->qps[qp], &wr, &bad);
	if (errno)
		err(1, "cannot post a receive");
}

static void complete(struct herd *h, const struct ibv_wc *wc, bool counting)
{
	const struct plan *plan = h->plan;
	uint32_t qp = wc->wr_id;
	struct member *member = &h->members[qp];
	uint64_t n = member->completed++;

	if (wc->status && wc->status != IBV_WC_RETRY_EXC_ERR && wc->status != IBV_WC_WR_FLUSH_ERR)
		errx(1, "QP error: %s", ibv_wc_status_str(wc->status));
	if (wc->status) {
		h->lost += !member->lost;
		member->lost = true;
		return;
	}
	if ((h->serving || plan->op == OP_READ) &&
	    memcmp((void *)(uintptr_t)slot(h, qp, n).addr,
		   (uint8_t *)h->pattern->addr + pattern_offset(plan, n + qp), plan->size))
		errx(1, "message %" PRIu64 " of QP %u holds wrong data", n, qp);
	member->bytes += counting ? plan->size : 0;
	(h->serving ? post_receive : post_send)(h, qp);
}

/* Handles completions until @end_ns, or until the other side speaks. */
static void graze(struct herd *h, int control, uint64_t end_ns, bool counting)
{
	struct pollfd fds[] = { { h->dev.channel->fd, POLLIN, 0 }, { control, POLLIN, 0 } };
	struct ibv_wc wc;
	struct ibv_cq *cq;
	void *context;

	while (now_ns() < end_ns && !fds[1].revents && h->lost < h->plan->qps) {
		if (ibv_req_notify_cq(h->dev.cq, 0))
			errx(1, "cannot arm the CQ");
		while (now_ns() < end_ns && ibv_poll_cq(h->dev.cq, 1, &wc) > 0)
			complete(h, &wc, counting);
		if (poll(fds, 2, ms_until(end_ns)) > 0 && fds[0].revents &&
		    !ibv_get_cq_event(h->dev.channel, &cq, &context))
			ibv_ack_cq_events(cq, 1);
	}
}

static void herd_open(struct herd *h, const struct side *side)
{
	const struct plan *plan = h->plan;
	size_t slots_length;

	h->receives = 2 * plan->depth;
	slots_length = h->serving == (plan->op == OP_READ) ? 1 : slot_offset(h, plan->qps, 0);
	h->members = allocate(plan->qps, sizeof(*h->members));
	h->qps = allocate(plan->qps, sizeof(*h->qps));
	device_open(&h->dev, device_find(side), side, plan->qps * h->receives);
	h->pattern = device_register(&h->dev, pattern_make(plan), pattern_length(plan), false);
	h->slots = device_register(&h->dev, allocate(slots_length, 1), slots_length, false);
	connect_by_hand(&h->dev, h->qps, side, plan, h->receives, h->serving);
}

void herd_client(const struct side *side, const struct plan *plan)
{
	uint64_t start_ns, *shares = allocate(plan->qps, sizeof(*shares));
	struct herd h = { .plan = plan };

	herd_open(&h, side);
	h.remote_addr = get_word(side->control);
	h.rkey = get_word(side->control);

	await_start(side, plan);
	start_ns = now_ns() + plan->warmup_ms * NS_PER_MS;
	for (uint32_t i = 0; i < plan->qps * plan->depth; i++)
		post_send(&h, i % plan->qps);
	graze(&h, side->control, start_ns, false);
	graze(&h, side->control, start_ns + plan->interval_ms * NS_PER_MS, true);

	for (uint32_t qp = 0; qp < plan->qps; qp++) {
		shares[qp] = h.members[qp].bytes;
		ibv_destroy_qp(h.qps[qp]);
	}
	print_shares(plan, shares, h.lost);
	finish(side);
}

void herd_server(const struct side *side, const struct plan *plan)
{
	struct herd h = { .plan = plan, .serving = true };
	struct ibv_mr *target;

	herd_open(&h, side);
	for (uint32_t i = 0; plan->op != OP_READ && i < plan->qps * h.receives; i++)
		post_receive(&h, i % plan->qps);
	target = plan->op == OP_READ ? h.pattern : h.slots;
	put_word(side->control, (uintptr_t)target->addr);
	put_word(side->control, target->rkey);

	graze(&h, side->control, UINT64_MAX, false);
	get_word(side->control);
	put_word(side->control, 0);
}
