// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* RC traffic. The client counts a message when it completes. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "load.h"

#define BATCH			64
#define RECEIVES_PER_SEND	4	/* enough that the receiver is seldom not ready */

struct flow {
	const struct plan *plan;
	int control;
	bool serving;
	bool armed;
	struct device dev;
	struct ibv_qp **qps;
	struct ibv_mr *pattern;
	struct ibv_mr *slots;	/* where messages land */
	unsigned int slot_count;
	uint64_t remote_addr;
	uint64_t *rkeys;
	uint64_t posted, completed;
};

static void flow_open(struct flow *f, const struct side *side, unsigned int receives)
{
	const struct plan *plan = f->plan;
	struct rdma_cm_id *id = plan->cm ? cm_begin(side, f->serving) : NULL;
	struct device *dev = &f->dev;

	f->control = side->control;
	f->slot_count = plan->verify ? receives ?: plan->depth : 1;
	device_open(dev, id ? id->verbs : device_find(side), side, plan->depth + receives);
	f->pattern = device_register(dev, pattern_make(plan), pattern_length(plan), plan->odp);
	f->slots = device_register(dev, allocate(f->slot_count, plan->size),
				   (size_t)f->slot_count * plan->size, plan->odp);

	f->qps = allocate(plan->qps, sizeof(*f->qps));
	if (id)
		f->qps[0] = cm_connect(id, dev, plan->depth, receives ?: 1, f->serving);
	else
		connect_by_hand(dev, f->qps, side, plan, receives ?: 1, f->serving);
}

static struct ibv_sge slot(const struct flow *f, uint64_t message)
{
	uintptr_t addr = (uintptr_t)f->slots->addr + message % f->slot_count * f->plan->size;

	return (struct ibv_sge){ addr, f->plan->size, f->slots->lkey };
}

static void verify(const struct flow *f, uint64_t message)
{
	const uint8_t *sent = (uint8_t *)f->pattern->addr + pattern_offset(f->plan, message);

	if (memcmp((void *)(uintptr_t)slot(f, message).addr, sent, f->plan->size))
		errx(1, "message %" PRIu64 " holds wrong data", message);
}

/* Returns false instead if the client has finished. */
static bool sleep_on_cq(struct flow *f)
{
	struct pollfd fds[] = { { f->dev.channel->fd, POLLIN, 0 }, { f->control, POLLIN, 0 } };
	struct ibv_cq *cq;
	void *context;

	if (f->serving && poll(fds, 2, -1) > 0 && !fds[0].revents)
		return false;
	if (ibv_get_cq_event(f->dev.channel, &cq, &context))
		err(1, "cannot wait for a completion");
	ibv_ack_cq_events(cq, 1);
	f->armed = false;
	return true;
}

/* Waits for completions and returns their number, or 0 if the client has finished. */
static int reap(struct flow *f)
{
	bool lands_here = f->serving || f->plan->op == OP_READ;
	struct ibv_wc wc[BATCH];
	int n;

	while (!(n = ibv_poll_cq(f->dev.cq, BATCH, wc))) {
		if (f->plan->poll && !f->serving)
			continue;
		if (f->armed) {
			if (!sleep_on_cq(f))
				return 0;
		} else if (ibv_req_notify_cq(f->dev.cq, 0)) {
			errx(1, "cannot arm the CQ");
		} else {
			f->armed = true;
		}
	}
	if (n < 0)
		errx(1, "cannot poll the CQ");

	for (int i = 0; i < n; i++) {
		if (wc[i].status)
			errx(1, "QP error: %s", ibv_wc_status_str(wc[i].status));
		if (lands_here && f->plan->verify)
			verify(f, wc[i].wr_id);
	}
	f->completed += n;
	return n;
}

static void post_send(struct flow *f)
{
	static const enum ibv_wr_opcode opcodes[] = {
		[OP_WRITE] = IBV_WR_RDMA_WRITE,
		[OP_SEND] = IBV_WR_SEND,
		[OP_READ] = IBV_WR_RDMA_READ,
	};
	const struct plan *plan = f->plan;
	uint64_t n = f->posted++;
	size_t offset = pattern_offset(plan, n);
	struct ibv_sge sge = { (uintptr_t)f->pattern->addr + offset, plan->size, f->pattern->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = n, .sg_list = &sge, .num_sge = 1, .opcode = opcodes[plan->op],
		.wr.rdma = { f->remote_addr + offset, f->rkeys[n % plan->mrs] },
	};

	if (plan->op == OP_READ)
		sge = slot(f, n);
	errno = ibv_post_send(f->qps[n % plan->qps], &wr, &bad);
	if (errno)
		err(1, "cannot post a send");
}

static void post_receives(struct flow *f, unsigned int receives)
{
	for (; f->posted - f->completed < receives; f->posted++) {
		struct ibv_sge sge = slot(f, f->posted);
		struct ibv_recv_wr *bad, wr = { .wr_id = f->posted, .sg_list = &sge, .num_sge = 1 };

		errno = ibv_post_recv(f->qps[0], &wr, &bad);
		if (errno)
			err(1, "cannot post a receive");
	}
}

static void round_trip(void *flow)
{
	post_send(flow);
	reap(flow);
}

static void stream(struct flow *f, const struct side *side)
{
	struct meter meter;

	meter_start(&meter, side, f->plan);
	do {
		while (f->posted - f->completed < f->plan->depth)
			post_send(f);
	} while (meter_count(&meter, (uint64_t)reap(f) * f->plan->size));
	meter_print(&meter);
}

void rdma_client(const struct side *side, const struct plan *plan)
{
	struct flow f = { .plan = plan, .rkeys = allocate(plan->mrs, sizeof(*f.rkeys)) };

	flow_open(&f, side, 0);
	f.remote_addr = get_word(f.control);
	for (uint32_t i = 0; i < plan->mrs; i++)
		f.rkeys[i] = get_word(f.control);

	await_start(side, plan);
	if (plan->echo)
		time_round_trips(plan, round_trip, &f);
	else
		stream(&f, side);
	if (plan->op == OP_READ && !plan->verify)
		verify(&f, 0);
	finish(side);
}

void rdma_server(const struct side *side, const struct plan *plan)
{
	unsigned int receives = plan->op == OP_SEND ? RECEIVES_PER_SEND * plan->depth : 0;
	struct flow f = { .plan = plan, .serving = true };
	struct ibv_mr *target;

	flow_open(&f, side, receives);
	post_receives(&f, receives);
	target = plan->op == OP_READ ? f.pattern : f.slots;
	put_word(f.control, (uintptr_t)target->addr);
	put_word(f.control, target->rkey);
	for (uint32_t i = 1; i < plan->mrs; i++)
		put_word(f.control,
			 device_register(&f.dev, target->addr, target->length, plan->odp)->rkey);

	while (reap(&f))
		post_receives(&f, receives);
	get_word(f.control);
	if (plan->op != OP_READ && !plan->verify)
		verify(&f, 0);
	put_word(f.control, 0);
}
