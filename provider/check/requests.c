// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Following each request and receive from its post to its completion. */
#include "private.h"

#define OPS_FROM_MEMORY	(OPS_UD | OPS_WRITE | OP(IBV_WR_SEND_WITH_INV))
#define FENCE_LOOK_BACK	64	/* requests */

enum { STREAM_GARBAGE = 1, STREAM_PAUSES = 1 << 16 };

/* A bad SGE is left out. The module will fail its request, and say why. */
static void add_piece(struct request *request, uint64_t address, uint32_t length, uint32_t lkey)
{
	struct object *object = object_numbered(VERB_reg_mr, lkey);

	if (!object)
		return;
	object->used = request->posted;
	if (object->mr.memory && address >= object->mr.iova && length <= object->mr.length &&
	    address - object->mr.iova <= object->mr.length - length)
		request->pieces[request->count++] =
			(struct iovec){ (void *)(uintptr_t)(address - object->mr.iova + object->mr.start), length };
}

static struct request *new_request(struct object *queue, enum tcroce_verb verb, uint64_t wr_id,
				   const struct tcroce_sge *sge, uint32_t count, struct stack *posted)
{
	struct request *request = allocated(calloc(1, sizeof(*request) + count * sizeof(struct iovec)));

	request->ctx = queue->ctx;
	request->qpn = queue->number;
	request->posted = posted;
	request->wr_id = wr_id;
	request->address = count ? sge->addr : 0;
	for (; count; count--, sge++) {
		if (sge->length)
			add_piece(request, sge->addr, sge->length, sge->lkey);
		else
			report_finding(queue->ctx, queue->number, WHY(empty_sge, verb, wr_id),
				       PLACES([ROLE_POSTED] = posted));
	}
	return request;
}

static void end_request(struct requests *list, struct request *request, bool succeeded)
{
	buffers_release(request, succeeded);
	TAILQ_REMOVE(list, request, in_queue);
	free(request);
}

/* The queue has been reset or destroyed. */
void requests_drop(struct object *queue)
{
	while (!TAILQ_EMPTY(&queue->sends))
		end_request(&queue->sends, TAILQ_FIRST(&queue->sends), false);
	while (!TAILQ_EMPTY(&queue->receives))
		end_request(&queue->receives, TAILQ_FIRST(&queue->receives), false);
}

/* Is an unfinished READ or atomic to fill what @request sends? Without a fence, that is a mistake. */
static bool awaits_fetch(const struct request *request, const struct ring *ring)
{
	uint32_t finished = __atomic_load_n(&ring->header->finished, __ATOMIC_ACQUIRE);
	uint32_t left = MIN((request->slot - finished) & ring->mask, FENCE_LOOK_BACK);
	const struct request *earlier = request;
	bool fenced = false;

	for (; left; left--) {
		fenced |= earlier->fenced;
		earlier = TAILQ_PREV(earlier, requests, in_queue);
		if (!earlier)
			break;
		if (!earlier->fills || !buffers_overlap(earlier, request))
			continue;
		if (!fenced)
			report_finding(request->ctx, request->qpn,
				       WHY(missing_fence, request->opcode, request->wr_id, request->address),
				       PLACES([ROLE_POSTED] = request->posted));
		return true;
	}
	return false;
}

static void add_send(struct object *object, uint32_t slot, struct stack *posted)
{
	struct tcroce_qp *qp = object->pub;
	struct tcroce_send_wqe *wqe = ring_slot(&qp->sq.ring, slot);
	bool has_sges = OP(wqe->opcode) & (OPS_FROM_MEMORY | OPS_FETCH);
	struct request *request = new_request(object, VERB_post_send, wqe->wr_id, wqe->sge,
					      has_sges ? wqe->num_sge : 0, posted);

	request->slot = slot;
	request->opcode = wqe->opcode;
	request->fenced = wqe->send_flags & IBV_SEND_FENCE;
	request->fills = OP(wqe->opcode) & OPS_FETCH;
	TAILQ_INSERT_TAIL(&object->sends, request, in_queue);

	request->reason = REASON_on_purpose;
	request->status = fail_request(&qp->verbs.pub, posted) ?:
			  limits_of_request(&qp->verbs.pub, wqe, &request->reason);
	if (request->status)
		wqe->opcode = TCROCE_WR_FAIL;
	else
		buffers_posted(request, request->fills || !awaits_fetch(request, &qp->sq.ring));
}

/* Each QP waits for a time of its own before it sends, so that QPs overtake each other. */
void check_sends(struct tcroce_qp *qp, uint32_t end)
{
	struct ring *ring = &qp->sq.ring;
	struct object *object;
	struct stack *posted;

	check_lock();
	object = object_find(qp);
	if (object) {
		posted = stack_here();
		for (uint32_t slot = ring_producer(ring); slot != end; slot = ring_next(ring, slot))
			add_send(object, slot, posted);
		ring->header->pause_ns = 1 + dice(STREAM_PAUSES + object->qp.serial, object->qp.posts++,
						  TCROCE_STRICT_PAUSE_NS * 3 / 2);
	}
	check_unlock();
}

static int post_receive(void *queue, bool shared, const struct ibv_recv_wr *wr, struct stack *posted)
{
	uint32_t count = (uint32_t)wr->num_sge <= TCROCE_MAX_SGE ? wr->num_sge : 0;
	struct ibv_recv_wr alone = *wr, *bad;
	struct tcroce_sge sges[TCROCE_MAX_SGE];
	struct request *request = NULL;
	struct object *object;
	int err;

	/* First, since another thread may poll the completion before the post has returned. */
	copy_sges(sges, wr->sg_list, count);
	check_lock();
	object = object_find(queue);
	if (object) {
		request = new_request(object, shared ? VERB_post_srq_recv : VERB_post_recv, wr->wr_id,
				      sges, count, posted);
		request->fills = true;
		buffers_posted(request, false);
		TAILQ_INSERT_TAIL(&object->receives, request, in_queue);
	}
	check_unlock();

	alone.next = NULL;
	err = shared ? tcroce_post_srq_recv(queue, &alone, &bad) : tcroce_post_recv(queue, &alone, &bad);
	if (err && err != EIO && request) {
		check_lock();
		end_request(&object->receives, request, false);
		check_unlock();
	}
	return err;
}

/* A call that is to fail does so half-way through its list. */
int requests_post_receives(void *queue, bool shared, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	int failure = fail_call(shared ? VERB_post_srq_recv : VERB_post_recv), err = 0;
	struct ibv_recv_wr *ahead = wr;
	struct stack *posted;

	check_lock();
	posted = stack_here();
	check_unlock();
	for (; wr; wr = wr->next) {
		err = failure && !(ahead && ahead->next) ? failure : post_receive(queue, shared, wr, posted);
		if (err) {
			*bad = wr;
			break;
		}
		ahead = ahead && ahead->next ? ahead->next->next : NULL;
	}
	return err;
}

/* As on a NIC, polling a completion frees its slot and those of the unsignalled requests before it. */
static void complete_sends(struct object *object, struct ibv_wc *wc)
{
	struct ring *ring = &to_qp(object->pub)->sq.ring;
	uint32_t slot = ring_previous(ring, wc->src_qp + ring->header->slack);
	struct request *request;
	bool last = false;

	while (!last && (request = TAILQ_FIRST(&object->sends))) {
		last = request->slot == slot;
		if (last && request->status && wc->status != IBV_WC_WR_FLUSH_ERR) {
			wc->status = request->status;
			wc->vendor_err = request->reason;
		}
		if (last && wc->status && wc->status != IBV_WC_WR_FLUSH_ERR)
			object->used = request->posted;
		if (request->fills && !wc->status)
			buffers_compare_all();
		end_request(&object->sends, request, !wc->status);
	}
	ring_consume(ring, wc->src_qp);
}

static bool complete_receive_of(struct object *queue, const struct ibv_wc *wc)
{
	struct request *request;

	TAILQ_FOREACH(request, &queue->receives, in_queue) {
		if (request->wr_id != wc->wr_id)
			continue;
		end_request(&queue->receives, request, !wc->status && wc->opcode == IBV_WC_RECV);
		return true;
	}
	return false;
}

/* @qp is NULL for XRC, where the completion does not say which SRQ it comes from. */
static void complete_receive(struct object *qp, struct tcroce_cq *cq, const struct ibv_wc *wc)
{
	struct ibv_srq *srq = qp ? to_qp(qp->pub)->verbs.pub.srq : NULL;
	struct object *queue = srq ? object_find(srq) : qp;

	if (!wc->status)
		buffers_compare_all();
	if (queue) {
		complete_receive_of(queue, wc);
		return;
	}
	LIST_FOREACH(queue, &objects, link)
		if (queue->kind == VERB_create_srq &&
		    ((struct verbs_srq *)queue->pub)->cq == &cq->verbs.pub && complete_receive_of(queue, wc))
			return;
}

/* Of a failed completion, only wr_id, status, qp_num and vendor_err are defined. */
static void scramble(struct ibv_wc *wc)
{
	static uint64_t throws;
	uint32_t noise = dice(STREAM_GARBAGE, throws++, UINT32_MAX);

	wc->opcode = noise & 1 ? wc->opcode ^ IBV_WC_RECV : (uint8_t)(noise >> 1);
	wc->byte_len = noise | 1u << 31;
	wc->imm_data = ~noise;
	wc->src_qp = noise >> 8;
	wc->wc_flags = noise >> 4 & 0xf;
	wc->pkey_index = noise >> 3;
	wc->slid = noise >> 16;
	wc->sl = noise >> 5;
	wc->dlid_path_bits = noise >> 24;
}

void check_completions(struct tcroce_cq *cq, struct ibv_wc *wc, int count)
{
	__atomic_store_n(&cq->was_empty, count <= 0, __ATOMIC_RELAXED);
	if (count <= 0)
		return;
	check_lock();
	for (; count; count--, wc++) {
		struct object *qp = object_numbered(VERB_create_qp, wc->qp_num);

		if (wc->opcode & IBV_WC_RECV)
			complete_receive(qp, cq, wc);
		else if (qp)
			complete_sends(qp, wc);
		if (wc->status)
			scramble(wc);
	}
	check_unlock();
}
