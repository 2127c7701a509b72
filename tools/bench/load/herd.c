// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A herd: many QPs, each with its own messages in flight, all verified. A QP that fails is
 * counted, and the rest go on. WRITEs carry immediate data, so that the server knows when to look.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "load.h"

struct member {
	uint64_t posted, completed;
	uint64_t since_ns;	/* its last completion, or its first post after that */
	bool lost;
};

struct numbered {
	uint32_t qp_num, index;
};

struct herd {
	const struct plan *plan;
	bool serving;
	struct device dev;
	struct ibv_qp **qps;
	struct member *members;
	struct numbered *numbered;	/* the server's QPs, sorted */
	struct ibv_mr *pattern, *slots;
	unsigned int receives;	/* on each QP */
	uint64_t remote_addr;
	uint32_t rkey;
	uint64_t start_ns;	/* of the interval; 0 until the herd has been released */
	struct herd_result result;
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
	if (n == h->members[qp].completed)
		h->members[qp].since_ns = now_ns();
	errno = ibv_post_send(h->qps[qp], &wr, &bad);
	if (errno)
		err(1, "cannot post a send");
}

static struct ibv_sge shared_slot(const struct herd *h, uint32_t index)
{
	return (struct ibv_sge){ (uintptr_t)h->slots->addr + (size_t)index * h->plan->size,
				 h->plan->size, h->slots->lkey };
}

/* @index is a QP's, or with an SRQ a slot's. */
static void post_receive(struct herd *h, uint32_t index)
{
	struct ibv_sge sge = h->dev.srq ? shared_slot(h, index) :
					  slot(h, index, h->members[index].posted++);
	struct ibv_recv_wr *bad, wr = { .wr_id = index, .sg_list = &sge, .num_sge = 1 };

	errno = h->dev.srq ? ibv_post_srq_recv(h->dev.srq, &wr, &bad) :
			     ibv_post_recv(h->qps[index], &wr, &bad);
	if (errno)
		err(1, "cannot post a receive");
}

static void verify(const struct herd *h, struct ibv_sge sge, uint32_t qp, uint64_t n)
{
	if (memcmp((void *)(uintptr_t)sge.addr,
		   (uint8_t *)h->pattern->addr + pattern_offset(h->plan, n + qp), h->plan->size))
		errx(1, "message %" PRIu64 " of QP %u holds wrong data", n, qp);
}

static int by_number(const void *a, const void *b)
{
	return ((const struct numbered *)a)->qp_num - ((const struct numbered *)b)->qp_num;
}

static void receive(struct herd *h, const struct ibv_wc *wc)
{
	const struct numbered *found = bsearch(&(struct numbered){ wc->qp_num, 0 }, h->numbered,
					       h->plan->qps, sizeof(*found), by_number);
	uint32_t qp = found ? found->index : UINT32_MAX;
	uint64_t n;

	if (wc->status || qp >= h->plan->qps)
		errx(1, "a message for QP %u ended with: %s", qp, ibv_wc_status_str(wc->status));
	n = h->members[qp].completed++;
	verify(h, h->dev.srq ? shared_slot(h, wc->wr_id) : slot(h, qp, n), qp, n);
	post_receive(h, wc->wr_id);
}

/* A member's wait has ended, or the interval has. Returns whether that interval has begun. */
static bool end_wait(struct herd *h, struct member *member)
{
	uint64_t now = now_ns(), since = member->since_ns > h->start_ns ? member->since_ns : h->start_ns;

	member->since_ns = now;
	if (!h->start_ns || now < since)
		return false;
	if (!member->lost && now - since > h->result.worst_ns)
		h->result.worst_ns = now - since;
	return true;
}

static void complete(struct herd *h, const struct ibv_wc *wc)
{
	struct herd_result *result = &h->result;
	uint32_t qp = wc->wr_id;
	struct member *member = &h->members[qp];
	uint64_t n = member->completed++;
	bool counting = end_wait(h, member);

	if (wc->status == IBV_WC_RETRY_EXC_ERR) {
		if (result->lost++ && result->reason != (int)wc->vendor_err)
			result->reason = -1;
		else
			result->reason = wc->vendor_err;
		member->lost = true;
	}
	if (member->lost)
		return;
	if (wc->status)
		errx(1, "QP error: %s", ibv_wc_status_str(wc->status));
	if (h->plan->op == OP_READ)
		verify(h, slot(h, qp, n), qp, n);
	result->shares[qp] += counting ? h->plan->size : 0;
	if (h->plan->pause_us)
		usleep(h->plan->pause_us);
	if (h->start_ns)
		post_send(h, qp);
}

/* Handles @count completions at most, until @end_ns or until the other side speaks. */
static void graze(struct herd *h, int control, uint64_t end_ns, uint64_t count)
{
	struct pollfd fds[] = { { h->dev.channel->fd, POLLIN, 0 }, { control, POLLIN, 0 } };
	bool spins = h->plan->poll && !h->serving;
	struct ibv_wc wc;
	struct ibv_cq *cq;
	void *context;

	while (count && now_ns() < end_ns && !fds[1].revents && h->result.lost < h->plan->qps) {
		if (!spins && ibv_req_notify_cq(h->dev.cq, 0))
			errx(1, "cannot arm the CQ");
		for (; count && now_ns() < end_ns && ibv_poll_cq(h->dev.cq, 1, &wc) > 0; count--)
			(h->serving ? receive : complete)(h, &wc);
		if (spins || !count || h->result.lost == h->plan->qps)
			continue;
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
	slots_length = plan->srq ? (size_t)plan->srq * plan->size : slot_offset(h, plan->qps, 0);
	if (h->serving == (plan->op == OP_READ) || plan->no_receives)
		slots_length = 1;
	h->members = allocate(plan->qps, sizeof(*h->members));
	h->result.shares = allocate(plan->qps, sizeof(*h->result.shares));
	h->qps = allocate(plan->qps, sizeof(*h->qps));
	device_open(&h->dev, device_find(side), side, plan->qps * h->receives + plan->srq);
	h->pattern = device_register(&h->dev, pattern_make(plan), pattern_length(plan), false);
	h->slots = device_register(&h->dev, allocate(slots_length, 1), slots_length, false);
	if (h->serving && plan->srq) {
		h->dev.srq = ibv_create_srq(h->dev.pd,
					    &(struct ibv_srq_init_attr){ .attr = { plan->srq, 1, 0 } });
		if (!h->dev.srq)
			err(1, "cannot create an SRQ");
	}
	connect_by_hand(&h->dev, h->qps, side, plan, h->dev.srq ? 0 : h->receives, h->serving);
}

void herd_client(const struct side *side, const struct plan *plan)
{
	struct herd h = { .plan = plan };

	herd_open(&h, side);
	h.remote_addr = get_word(side->control);
	h.rkey = get_word(side->control);
	for (uint32_t qp = 0; plan->greet && qp < plan->qps; qp++) {
		post_send(&h, qp);
		graze(&h, -1, UINT64_MAX, 1);
	}
	if (plan->gone) {
		put_word(side->control, 0);
		get_word(side->control);
	}

	await_start(side, plan);
	h.start_ns = now_ns() + plan->warmup_ms * NS_PER_MS;
	for (uint32_t i = 0; i < plan->qps * plan->depth; i++)
		post_send(&h, i % plan->qps);
	graze(&h, side->control, h.start_ns + plan->interval_ms * NS_PER_MS, UINT64_MAX);

	for (uint32_t qp = 0; qp < plan->qps; qp++)
		end_wait(&h, &h.members[qp]);
	for (uint32_t qp = 0; qp < plan->qps; qp++)
		ibv_destroy_qp(h.qps[qp]);
	print_herd(plan, &h.result);
	finish(side);
}

void herd_server(const struct side *side, const struct plan *plan)
{
	struct herd h = { .plan = plan, .serving = true };
	uint32_t receives;
	struct ibv_mr *target;

	herd_open(&h, side);
	h.numbered = allocate(plan->qps, sizeof(*h.numbered));
	for (uint32_t qp = 0; qp < plan->qps; qp++)
		h.numbered[qp] = (struct numbered){ h.qps[qp]->qp_num, qp };
	qsort(h.numbered, plan->qps, sizeof(*h.numbered), by_number);
	receives = plan->op == OP_READ || plan->no_receives ? 0 : plan->srq ?: plan->qps * h.receives;
	for (uint32_t i = 0; i < receives; i++)
		post_receive(&h, plan->srq ? i : i % plan->qps);
	target = plan->op == OP_READ ? h.pattern : h.slots;
	put_word(side->control, (uintptr_t)target->addr);
	put_word(side->control, target->rkey);

	if (plan->late_ms) {
		graze(&h, side->control, UINT64_MAX, 1);
		usleep(plan->late_ms * 1000);
	}
	graze(&h, side->control, UINT64_MAX, UINT64_MAX);
	if (plan->gone) {
		get_word(side->control);
		for (uint32_t qp = 0; qp < plan->qps; qp++)
			ibv_destroy_qp(h.qps[qp]);
		put_word(side->control, 0);
	}
	get_word(side->control);
	put_word(side->control, 0);
}
