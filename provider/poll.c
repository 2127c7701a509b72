// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reading completions, by either interface. Only explaining makes a system call. */
#include <string.h>

#include "provider.h"

/* The kernel's completion is the library's, with two more bytes in its padding. */
_Static_assert(offsetof(struct ibv_wc, dlid_path_bits) ==
	       offsetof(struct ib_uverbs_wc, dlid_path_bits) &&
	       sizeof(struct ibv_wc) == sizeof(struct ib_uverbs_wc), "layout of a completion");

/* Is the ring empty at @index for good, as when the device has been removed? */
static bool exhausted(const struct ring *ring, uint32_t index)
{
	return ring_closed(ring) && index == ring_producer(ring);
}

/* For @count completions that the application is getting, which may be none. */
static __attribute__((noinline)) void watch(struct tcroce_cq *cq, struct ibv_wc *wc, int count)
{
	bool failed = false;

	if (cq->checked)
		check_completions(cq, wc, count);
	for (; count > 0; count--, wc++)
		failed |= wc->status && wc->status != IBV_WC_WR_FLUSH_ERR;
	explain_poll(cq->verbs.pub.context, failed);
}

int tcroce_poll_cq(struct ibv_cq *pub, int max, struct ibv_wc *wc)
{
	struct tcroce_cq *cq = to_cq(pub);
	struct ring *ring = &cq->ring;
	uint32_t index, end;
	int n;

	lock_take(&cq->poll_lock);
	index = ring_consumer(ring);
	end = ring_producer(ring);
	for (n = 0; n < max && index != end; n++) {
		memcpy(&wc[n], ring_slot(ring, index), sizeof(*wc));
		index = ring_next(ring, index);
	}
	if (n)
		ring_consume(ring, index);
	else if (exhausted(ring, index))
		n = -EIO;
	if (cq->watched)
		watch(cq, wc, n);
	lock_release(&cq->poll_lock);
	return n;
}

/* Drops the QP's waiting completions. The others close up towards the producer's end. */
void poll_forget_qp(struct ibv_cq *pub, uint32_t qpn)
{
	struct tcroce_cq *cq = to_cq(pub);
	struct ring *ring = &cq->ring;
	uint32_t oldest, from, to;

	lock_take(&cq->poll_lock);
	oldest = ring_consumer(ring);
	to = ring_producer(ring);
	for (from = to; from != oldest;) {
		const struct tcroce_cqe *cqe;

		from = ring_previous(ring, from);
		cqe = ring_slot(ring, from);
		if (cqe->wc.qp_num == qpn)
			continue;
		to = ring_previous(ring, to);
		memmove(ring_slot(ring, to), cqe, sizeof(*cqe));
	}
	ring_consume(ring, to);
	lock_release(&cq->poll_lock);
}

/* The extended interface reads each completion in place; it is consumed on leaving it. */
static int step(struct tcroce_cq *cq)
{
	bool empty = cq->next == ring_producer(&cq->ring);

	if (cq->watched)
		watch(cq, ring_slot(&cq->ring, cq->next), !empty);
	if (empty)
		return exhausted(&cq->ring, cq->next) ? EIO : ENOENT;

	cq->current = ring_slot(&cq->ring, cq->next);
	cq->next = ring_next(&cq->ring, cq->next);
	cq->verbs.ex.wr_id = cq->current->wc.wr_id;
	cq->verbs.ex.status = cq->current->wc.status;
	return 0;
}

int tcroce_start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct tcroce_cq *cq = to_cq(ex);
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;

	lock_take(&cq->poll_lock);
	cq->next = ring_consumer(&cq->ring);
	err = step(cq);
	if (err)
		lock_release(&cq->poll_lock);
	return err;
}

static int next_poll(struct ibv_cq_ex *ex)
{
	struct tcroce_cq *cq = to_cq(ex);

	ring_consume(&cq->ring, cq->next);
	return step(cq);
}

static void end_poll(struct ibv_cq_ex *ex)
{
	struct tcroce_cq *cq = to_cq(ex);

	ring_consume(&cq->ring, cq->next);
	lock_release(&cq->poll_lock);
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.opcode;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.vendor_err;
}

static uint32_t read_byte_len(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.ex.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.wc_flags;
}

static uint32_t read_slid(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.slid;
}

static uint8_t read_sl(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.sl;
}

static uint8_t read_dlid_path_bits(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wc.dlid_path_bits;
}

static uint64_t read_completion_ts(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->timestamp_ns;
}

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *cq)
{
	return to_cq(cq)->current->wallclock_ns;
}

void poll_init_extended(struct ibv_cq_ex *cq)
{
	cq->start_poll = tcroce_start_poll;
	cq->next_poll = next_poll;
	cq->end_poll = end_poll;
	cq->read_opcode = read_opcode;
	cq->read_vendor_err = read_vendor_err;
	cq->read_byte_len = read_byte_len;
	cq->read_imm_data = read_imm_data;
	cq->read_qp_num = read_qp_num;
	cq->read_src_qp = read_src_qp;
	cq->read_wc_flags = read_wc_flags;
	cq->read_slid = read_slid;
	cq->read_sl = read_sl;
	cq->read_dlid_path_bits = read_dlid_path_bits;
	cq->read_completion_ts = read_completion_ts;
	cq->read_completion_wallclock_ns = read_completion_wallclock_ns;
}
