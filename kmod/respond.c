// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Answering READs, atomics and FLUSHes.
 *
 * A response is built at once if there is room to send it, and otherwise waits as
 * a job. A READ is simply read again for a duplicate; an atomic's result is kept.
 */
#include "bpf/order.h"
#include "frame.h"
#include "key.h"

#define MAX_DUPLICATE_JOBS	(TCROCE_MAX_RD_ATOMIC + 64)

struct job {
	struct list_head list;
	u64 pd;
	u64 va;			/* or an atomic's result */
	u32 rkey;
	u32 length;
	u32 psn;
	u32 msn;
	u32 packets;
	u32 sent;
	bool atomic;
	bool duplicate;
};

static u32 job_end(const struct job *job)
{
	return psn_add(job->psn, job->packets);
}

static u8 *job_counter(struct tcroce_qp *qp, const struct job *job)
{
	return job->duplicate ? &qp->resp.duplicate_jobs : &qp->resp.fresh_jobs;
}

static void free_job(struct tcroce_qp *qp, struct job *job)
{
	--*job_counter(qp, job);
	list_del(&job->list);
	kfree(job);
}

/* Tells the programs whether a page fault holds up the response with @psn, and since when. */
static void note_paging(struct tcroce_qp *qp, bool paging, u32 psn)
{
	struct tcroce_responder *resp = &tcroce_entry(qp)->responder;

	if (paging && (!resp->paging || resp->abort_psn != psn)) {
		resp->abort_psn = psn;
		resp->paging_ms = tcroce_now(qp) >> 20;
	}
	resp->paging = paging;
}

/* Is @psn that of a response that has been promised, and never sent? */
static bool is_owed(const struct tcroce_qp *qp, u32 psn)
{
	return psn_within(psn, qp->resp.answered_psn, qp->resp.promised_psn);
}

/* Returns 0 once all is sent, -EAGAIN if the QP will be run again, or -EACCES. */
static int serve(struct tcroce_qp *qp, struct job *job)
{
	u32 first = job->sent, offset = first * qp->mtu;
	struct tcroce_access access = {
		qp, job->pd, job->va + offset, job->length - offset, job->rkey,
		IB_ACCESS_REMOTE_READ
	};
	struct roce_packet pkt = {
		.qpn = qp->attr.dest_qp_num,
		.syndrome = AETH_ACK_NO_CREDITS,
		.msn = job->msn,
		.data = job->va,
	};
	struct tcroce_cursor cursor;
	int last_position = -1;
	void *payload = NULL;
	int err = 0;
	u32 next_psn;

	tcroce_cursor_on_range(&cursor, &access);
	for (; job->sent < job->packets && !err; job->sent++) {
		enum roce_position position = roce_position(job->sent, job->packets);

		if (position != last_position) {
			last_position = position;
			roce_set_opcode(&pkt, qp->transport | (job->atomic ? ROCE_ATOMIC_ACK :
					      roce_data_row(OP_READ_RESPONSE, position, 0)));
		}
		pkt.psn = psn_add(job->psn, job->sent);
		pkt.length = roce_payload_len(job->length, qp->mtu, job->sent);

		payload = tcroce_frame_begin_packet(qp, &qp->av, &pkt,
						    job->duplicate ? NOTE_RESENT : 0);
		err = payload ? tcroce_cursor_copy(&cursor, payload, pkt.length) : -EAGAIN;
		if (err)
			break;
		tcroce_frame_end_packet(qp, &pkt);

		if (position == POS_MIDDLE) {
			u32 more = job->packets - job->sent - 2;

			err = tcroce_frame_repeat(qp, &pkt, &cursor, &more);
			job->sent += more;
		}
	}
	tcroce_cursor_close(&cursor);

	next_psn = psn_add(job->psn, job->sent);
	note_paging(qp, payload && err == -EAGAIN, next_psn);
	if (job->sent != first && is_owed(qp, psn_prev(next_psn)))
		qp->resp.answered_psn = next_psn;
	qp->tx.responded |= job->sent != first;
	if (job->duplicate)
		tcroce_qp_count(qp, retransmissions, job->sent - first);
	return err;
}

void tcroce_responses_drop(struct tcroce_qp *qp)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &qp->resp.jobs, list)
		free_job(qp, job);
	__skb_queue_purge(&qp->resp.replies);
	tcroce_reply_drop_delayed(qp);
	note_paging(qp, false, 0);
}

/*
 * The memory has gone from under a READ. That is an error, which the programs will
 * NAK, unless all of it has been answered once: that answer may long since have been used.
 */
static bool abort_read(struct tcroce_qp *qp, const struct job *job)
{
	struct tcroce_responder *resp = &tcroce_entry(qp)->responder;

	if (!is_owed(qp, psn_prev(job_end(job))))
		return false;
	resp->abort_psn = psn_later(psn_add(job->psn, job->sent), qp->resp.answered_psn);
	resp->aborted = true;
	qp->wake_programs = true;
	tcroce_responses_drop(qp);
	return true;
}

void tcroce_responses_run(struct tcroce_qp *qp)
{
	struct job *job, *next;
	struct sk_buff *skb;

	list_for_each_entry_safe(job, next, &qp->resp.jobs, list) {
		int err = serve(qp, job);

		if (err == -EAGAIN || (err && abort_read(qp, job)))
			return;
		free_job(qp, job);
	}

	tcroce_frame_close(qp);
	while ((skb = __skb_dequeue(&qp->resp.replies)))
		tcroce_tx_enqueue(qp, skb);
}

/* Drops the jobs that a duplicate stands in for. */
static void supersede(struct tcroce_qp *qp, const struct job *new, enum tcroce_respond_mode mode)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &qp->resp.jobs, list) {
		if (mode == RESPOND_RESTART ? psn_before(new->psn, job_end(job)) :
		    job_end(job) == job_end(new) &&
		    !psn_before(psn_add(job->psn, job->sent), new->psn))
			free_job(qp, job);
	}
}

/* Without memory for the job its response is as good as lost, and will be asked for again. */
static int start_job(struct tcroce_qp *qp, struct job *job)
{
	struct job *waiting;
	int err;

	if (!job->duplicate) {
		if (qp->resp.answered_psn == qp->resp.promised_psn)
			qp->resp.answered_psn = job->psn;
		qp->resp.promised_psn = job_end(job);
	}
	err = list_empty(&qp->resp.jobs) ? serve(qp, job) : -EAGAIN;
	if (err != -EAGAIN)
		return err;

	waiting = tcroce_qp_alloc(qp, sizeof(*job));
	if (waiting) {
		*waiting = *job;
		list_add_tail(&waiting->list, &qp->resp.jobs);
		++*job_counter(qp, job);
	}
	return 0;
}

static bool replay_atomic(const struct tcroce_qp *qp, u32 psn, u64 *value)
{
	u32 depth = qp->attr.max_dest_rd_atomic;

	/* Newest first, in case the PSNs have come full circle. */
	for (u32 age = 1; age <= depth; age++) {
		const struct tcroce_replay *replay =
			&qp->resp.replays[(qp->resp.next_replay + depth - age) % depth];

		if (replay->valid && replay->psn == psn) {
			*value = replay->value;
			return true;
		}
	}
	return false;
}

static int execute_atomic(struct tcroce_qp *qp, struct tcroce_access *access,
			  const struct roce_packet *pkt, const void *payload, u64 *old)
{
	struct tcroce_responder_state *resp = &qp->resp;
	u64 data = pkt->data;
	int err;

	if (pkt->op == OP_ATOMIC_WRITE) {
		if (pkt->length != sizeof(data))
			return -EINVAL;
		memcpy(&data, payload, sizeof(data));
	}
	if (!IS_ALIGNED(pkt->va, sizeof(u64)))
		return -EINVAL;

	access->length = sizeof(u64);
	err = tcroce_key_atomic(access, pkt->op, data, pkt->compare, old);
	if (err || pkt->op == OP_ATOMIC_WRITE)
		return err;

	resp->replays[resp->next_replay] = (struct tcroce_replay){ *old, pkt->psn, true };
	if (++resp->next_replay == qp->attr.max_dest_rd_atomic)
		resp->next_replay = 0;
	return 0;
}

/* Earlier WRITEs were the CPU's own stores, so a barrier makes them globally visible. */
static int execute_flush(struct tcroce_access *access, const struct roce_packet *pkt)
{
	u32 level = pkt->feth >> FETH_LEVEL_SHIFT & FETH_LEVEL_MASK;

	if (!access->rights || level > IB_FLUSH_MR)
		return -EINVAL;
	if (level == IB_FLUSH_MR)
		access->length = 0;
	smp_mb();	/* the point of the request; pairs with whoever reads the memory */
	return level == IB_FLUSH_MR || access->length ? tcroce_key_check(access, NULL) : 0;
}

/* Does what the request asks, short of sending, and fills in the job. */
static int execute(struct tcroce_qp *qp, struct job *job, const struct roce_packet *pkt,
		   const void *payload)
{
	struct tcroce_access access = {
		qp, job->pd, pkt->va, pkt->dma_len, pkt->rkey, request_access(pkt)
	};

	if (access.rights & ~qp->attr.qp_access_flags)
		return -EINVAL;

	if (pkt->op == OP_READ) {
		job->va = pkt->va;
		job->rkey = pkt->rkey;
		job->length = pkt->dma_len;
		job->packets = roce_packet_count(pkt->dma_len, qp->mtu);
		if (pkt->dma_len > TCROCE_MAX_MESSAGE)
			return -EINVAL;
		return pkt->dma_len ? tcroce_key_check(&access, NULL) : 0;
	}

	job->packets = 1;
	job->atomic = pkt->op == OP_COMPARE_SWAP || pkt->op == OP_FETCH_ADD;
	if (job->duplicate)
		return !job->atomic || replay_atomic(qp, pkt->psn, &job->va) ? 0 : -EINVAL;
	if (pkt->op == OP_FLUSH)
		return execute_flush(&access, pkt);
	return execute_atomic(qp, &access, pkt, payload, &job->va);
}

enum tcroce_verdict tcroce_respond(struct tcroce_qp *qp, const struct roce_packet *pkt,
				   const void *payload, u32 msn, enum tcroce_respond_mode mode)
{
	struct job job = { .psn = pkt->psn & PSN_MASK, .msn = msn, .duplicate = mode != RESPOND_NEW };
	enum tcroce_verdict verdict = tcroce_request_domain(qp, pkt, &job.pd);
	int err;

	if (verdict != VERDICT_DONE)
		return verdict;
	if (!roce_needs_response(pkt->op) ||
	    (!job.duplicate && qp->resp.fresh_jobs >= qp->attr.max_dest_rd_atomic))
		return VERDICT_INVALID;

	err = execute(qp, &job, pkt, payload);
	if (!err && job.duplicate) {
		supersede(qp, &job, mode);
		qp->wanted = true;
		if (qp->resp.duplicate_jobs == MAX_DUPLICATE_JOBS)
			return VERDICT_IGNORED;
	}
	err = err ?: start_job(qp, &job);
	/* Jobs that are still waiting will meet the error themselves, in their order. */
	if (err == -EACCES && job.duplicate && list_empty(&qp->resp.jobs))
		abort_read(qp, &job);
	if (err)
		return err == -EAGAIN ? VERDICT_PAGE_FAULT :
		       err == -EACCES ? VERDICT_NO_ACCESS : VERDICT_INVALID;

	/* The response has said all that these were waiting to say. */
	if (list_empty(&qp->resp.jobs))
		__skb_queue_purge(&qp->resp.replies);
	if (!job.duplicate)
		tcroce_reply_drop_delayed(qp);
	return VERDICT_DONE;
}
