// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* CQs: is one large enough for its QPs, and is it armed in time? */
#include <poll.h>
#include <time.h>

#include "private.h"

#define STREAM_GAPS	2
#define MAX_GAP_NS	2000000
#define LOST_TICKS	4	/* a second */

static void add_demand(struct ibv_cq *pub, uint32_t completions)
{
	struct object *cq = object_find(pub);

	if (!cq)
		return;
	cq->cq.demand += completions;
	if (completions && cq->cq.demand > (uint64_t)pub->cqe)
		report_finding(cq->ctx, 0, WHY(cq_too_small, pub->cqe, cq->cq.demand),
			       PLACES([ROLE_SEEN] = stack_here(), [ROLE_CREATED] = cq->created));
}

/* An SRQ counts once, for as long as its CQ lasts. */
void queues_add_qp(struct object *qp, const struct ibv_qp_cap *cap)
{
	static uint64_t serials;
	struct ibv_qp *pub = qp->pub;
	struct object *srq = object_find(pub->srq);
	uint32_t receives;

	qp->qp.serial = serials++;
	qp->qp.send_wr = cap->max_send_wr;
	qp->qp.recv_wr = to_qp(pub)->rq.ring.header ? cap->max_recv_wr : 0;
	receives = qp->qp.recv_wr;
	if (srq && srq->srq.counted_in != pub->recv_cq) {
		srq->srq.counted_in = pub->recv_cq;
		receives = srq->srq.max_wr;
	}
	if (pub->send_cq == pub->recv_cq) {
		add_demand(pub->send_cq, qp->qp.send_wr + receives);
	} else {
		add_demand(pub->send_cq, qp->qp.send_wr);
		add_demand(pub->recv_cq, receives);
	}
}

void queues_remove_qp(struct object *qp, struct ibv_cq *send_cq, struct ibv_cq *recv_cq)
{
	struct object *sends = object_find(send_cq), *receives = object_find(recv_cq);

	if (sends)
		sends->cq.demand -= qp->qp.send_wr;
	if (receives)
		receives->cq.demand -= qp->qp.recv_wr;
}

/* A completion that comes between an empty poll and the arming makes no event, so widen that gap. */
int queues_arm(struct ibv_cq *pub, int solicited_only)
{
	static uint64_t throws;
	struct timespec gap = {};
	struct object *cq;

	check_lock();
	cq = object_find(pub);
	if (cq) {
		cq->used = stack_here();
		cq->cq.idle_ticks = 0;
	}
	if (__atomic_load_n(&to_cq(pub)->was_empty, __ATOMIC_RELAXED))
		gap.tv_nsec = dice(STREAM_GAPS, throws++, 2 * MAX_GAP_NS);
	check_unlock();
	if (gap.tv_nsec > MAX_GAP_NS) {
		gap.tv_nsec -= MAX_GAP_NS;
		nanosleep(&gap, NULL);
	}
	return tcroce_req_notify_cq(pub, solicited_only);
}

/* A completion disarms the CQ. So if one waits in a CQ that is armed, it came before the arming. */
static void look_for_lost_wake_up(struct object *cq)
{
	struct ibv_comp_channel *channel = to_cq(cq->pub)->verbs.pub.channel;
	const struct ring *ring = &to_cq(cq->pub)->ring;
	uint32_t consumer = ring_consumer(ring), waiting = (ring_producer(ring) - consumer) & ring->mask;
	bool lost = channel && waiting && consumer == cq->cq.consumer &&
		    ring_hint(ring) & TCROCE_CQ_ARM_ANY &&
		    !poll(&(struct pollfd){ .fd = channel->fd, .events = POLLIN }, 1, 0);

	cq->cq.consumer = consumer;
	cq->cq.idle_ticks = lost ? cq->cq.idle_ticks + 1 : 0;
	if (cq->cq.idle_ticks == LOST_TICKS)
		report_finding(NULL, 0, WHY(armed_too_late, waiting),
			       PLACES([ROLE_SEEN] = cq->used, [ROLE_CREATED] = cq->created));
}

/* While no verb is under way that could resize a CQ. */
void queues_tick(void)
{
	struct object *object;

	LIST_FOREACH(object, &objects, link)
		if (object->kind == VERB_create_cq && object->used && !object->inherited)
			look_for_lost_wake_up(object);
}
