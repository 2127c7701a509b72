// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Responding to READs, atomics and FLUSHes.
 *
 * A response is built at once if it can be, and otherwise waits as a job. A READ
 * is simply read again for a duplicate; an atomic's result is kept.
 */
#include "bpf/policy/pace.h"
#include "private.h"

#define MAX_DUPLICATE_JOBS	(TCROCE_MAX_RD_ATOMIC + 64)

static bool is_duplicate(const struct job *job)
{
	return job->msg.flags & NOTE_RESENT;
}

static u8 *job_counter(struct tcroce_qp *qp, const struct job *job)
{
	return is_duplicate(job) ? &qp->resp.duplicate_jobs : &qp->resp.fresh_jobs;
}

static void free_job(struct tcroce_qp *qp, struct job *job)
{
	strict_place(job);
	--*job_counter(qp, job);
	list_del(&job->list);
	kfree(job);
}

/* Tells the programs how far the responses have come, and what memory has stopped them. */
static void publish_progress(struct tcroce_qp *qp, const struct tcroce_message *msg, int err)
{
	struct tcroce_responder *resp = &tcroce_entry(qp)->responder;
	u32 psn = psn_add(msg->psn, msg->next);

	if (msg->next && psn_within(psn_prev(psn), resp->unsent_psn, resp->owed_psn))
		resp->unsent_psn = psn;
	resp->blocked = 0;
	if (!err || err == -ENOBUFS)
		return;

	if (resp->blocked_psn != psn || !resp->blocked_ns)
		resp->blocked_ns = tcroce_now(&qp->client);
	resp->blocked_psn = psn;
	resp->blocked_end_psn = psn_add(msg->psn, msg->packets);
	resp->blocked = err == -EAGAIN ? VERDICT_PAGING : VERDICT_NO_ACCESS;
	if (err != -EAGAIN)
		qp->client.wake_ns = 0;
}

/* Returns 0 once all is sent. With -EACCES the job waits for the programs to cancel it. */
static int serve(struct tcroce_qp *qp, struct job *job)
{
	struct tcroce_message *msg = &job->msg;
	struct tcroce_pace *pace = &tcroce_entry(qp)->responder.pace;
	u32 first = msg->next, offset = first * qp->tx.mtu, count = msg->packets - first;
	struct tcroce_cursor cursor __uninitialized;
	int err;

	if (msg->length - offset > qp->max_backlog) {
		qp->client.wants_worker = true;
		return -ENOBUFS;
	}

	if (unlikely(pace->gap_ns))
		count = pace_take(pace, count, tcroce_now(&qp->client));
	tcroce_cursor_on_range(&cursor, &job->source);
	cursor.access.va += offset;
	cursor.access.length -= offset;
	err = tcroce_tx_message(&qp->tx, msg, &cursor, count);
	if (!err && msg->next != msg->packets) {
		qp->client.resume_ns = min(qp->client.resume_ns, pace->next_ns);
		err = -ENOBUFS;
	}

	publish_progress(qp, msg, err);
	qp->resp.responded |= msg->next != first;
	if (is_duplicate(job))
		tcroce_count(&qp->client, retransmissions, msg->next - first);
	return err;
}

/* Drops the jobs that have nothing left to send outside the @count PSNs from @psn on. */
void tcroce_responses_cancel(struct tcroce_qp *qp, u32 psn, u32 count)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &qp->resp.jobs, list) {
		u32 start = psn_distance(psn, psn_add(job->msg.psn, job->msg.next));

		if (start + job->msg.packets - job->msg.next <= count)
			free_job(qp, job);
	}
	if (list_empty(&qp->resp.jobs))
		__skb_queue_purge(&qp->resp.controls);
	tcroce_entry(qp)->responder.blocked = 0;
	qp->client.wanted = true;
}

void responses_run(struct tcroce_qp *qp)
{
	struct job *job, *next;
	struct sk_buff *skb;

	if (qp->sq.strict && qp->sq.paused)
		return;
	list_for_each_entry_safe(job, next, &qp->resp.jobs, list) {
		int err = job->msg.op == OP_WRITE ? 0 : serve(qp, job);

		/* The programs have done with such a QP. */
		if (err == -EACCES && qp->attr.qp_state == IB_QPS_ERR)
			tcroce_responses_cancel(qp, 0, CANCEL_ALL);
		if (err)
			return;
		free_job(qp, job);
	}

	tcroce_tx_close(&qp->tx);
	while ((skb = __skb_dequeue(&qp->resp.controls)))
		tcroce_tx_enqueue(&qp->tx, skb, true);
}

static bool replay_atomic(const struct tcroce_qp *qp, u32 psn, u64 *value)
{
	u32 depth = tcroce_responder_depth(&qp->attr);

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
			  const struct tcroce_arrival *arrival, u64 *old)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	struct tcroce_responder_state *resp = &qp->resp;
	u64 data = pkt->data;
	int err;

	if (pkt->op == OP_ATOMIC_WRITE) {
		if (pkt->length != sizeof(data))
			return -EPROTO;
		tcroce_arrival_copy(arrival, &data);
	}
	if (!IS_ALIGNED(pkt->va, sizeof(u64)))
		return tcroce_draft(-EINVAL, WHY(misaligned_atomic, pkt->va));

	access->length = sizeof(u64);
	err = tcroce_key_atomic(access, pkt->op, data, pkt->compare, old);
	if (err || pkt->op == OP_ATOMIC_WRITE)
		return err;

	resp->replays[resp->next_replay] = (struct tcroce_replay){ *old, pkt->psn, true };
	if (++resp->next_replay == tcroce_responder_depth(&qp->attr))
		resp->next_replay = 0;
	return 0;
}

/* Earlier WRITEs were the CPU's own stores, so a barrier makes them globally visible. */
static int execute_flush(struct tcroce_qp *qp, struct tcroce_access *access,
			 const struct roce_packet *pkt)
{
	u32 level = pkt->feth >> FETH_LEVEL_SHIFT & FETH_LEVEL_MASK;

	if (!access->rights || level > IB_FLUSH_MR)
		return -EPROTO;
	if (level == IB_FLUSH_MR)
		access->length = 0;
	smp_mb();	/* the point of the request; pairs with whoever reads the memory */
	if (level != IB_FLUSH_MR && !access->length)
		return 0;
	if (access->rights & IB_ACCESS_FLUSH_PERSISTENT)
		return tcroce_key_persist(access, level == IB_FLUSH_MR, &qp->resp.persisted);
	return tcroce_key_check(access, NULL);
}

/* Does what is asked, short of sending, and fills in the job. -EPROTO drafts no reason. */
static int execute(struct tcroce_qp *qp, struct job *job, const struct tcroce_arrival *arrival)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	struct tcroce_access *access = &job->source;
	struct tcroce_message *msg = &job->msg;

	if (access->rights & ~qp->attr.qp_access_flags)
		return tcroce_draft(-EINVAL, WHY(qp_access, access->rights, qp->attr.qp_access_flags));

	if (pkt->op == OP_READ) {
		if (access->length > TCROCE_MAX_MESSAGE)
			return -EPROTO;
		msg->length = access->length;
		msg->packets = roce_packet_count(msg->length, qp->tx.mtu);
		/* Whether a duplicate's bad key is an error is for the programs to say. */
		return msg->length && !is_duplicate(job) ? tcroce_key_check(access, NULL) : 0;
	}

	if (pkt->op == OP_COMPARE_SWAP || pkt->op == OP_FETCH_ADD)
		msg->op = OP_ATOMIC_ACK;
	if (is_duplicate(job) && msg->op == OP_ATOMIC_ACK)
		return replay_atomic(qp, pkt->psn, &msg->pkt.data) ? 0 : -EPROTO;
	if (is_duplicate(job))
		return 0;
	if (pkt->op == OP_FLUSH)
		return execute_flush(qp, access, pkt);
	return execute_atomic(qp, access, arrival, &msg->pkt.data);
}

/* Without memory for the job its response is as good as lost, and will be asked for again. */
static void start_job(struct tcroce_qp *qp, struct job *job)
{
	struct job *waiting;

	/* A strict QP answers late, so that a requester which sends too many is found out. */
	if (list_empty(&qp->resp.jobs) && qp->sq.strict)
		tcroce_pause(qp, TCROCE_STRICT_PAUSE_NS);
	else if (list_empty(&qp->resp.jobs) && !serve(qp, job))
		return;
	waiting = tcroce_alloc(&qp->client, sizeof(*job));
	if (!waiting)
		return;
	*waiting = *job;
	list_add_tail(&waiting->list, &qp->resp.jobs);
	++*job_counter(qp, job);
}

/* Has the memory gone from under a waiting READ? Its NAK must be the one that ends the QP. */
static bool earlier_read_fails(struct tcroce_qp *qp)
{
	struct job *job;

	list_for_each_entry(job, &qp->resp.jobs, list)
		if (job->msg.length && tcroce_key_check(&job->source, NULL) == -EACCES)
			return true;
	return false;
}

enum tcroce_verdict tcroce_respond(struct tcroce_qp *qp, const struct tcroce_arrival *arrival,
				   __be32 aeth, bool duplicate)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	struct job job = {
		.msg = {
			.pkt.qpn = qp->tx.peer_qpn,
			.pkt.syndrome = be32_to_cpu(aeth) >> 24,
			.pkt.msn = be32_to_cpu(aeth),
			.av = &qp->tx.av,
			.psn = pkt->psn & PSN_MASK,
			.packets = 1,
			.flags = duplicate ? NOTE_RESENT : 0,
			.op = OP_READ_RESPONSE,
		},
		.source = { &qp->mem, 0, pkt->va, pkt->dma_len, pkt->rkey, request_access(pkt) },
	};
	int err;

	if (!find_domain(qp, pkt, &job.source.pd))
		return VERDICT_INVALID;
	if (!roce_needs_response(pkt->op))
		return tcroce_invalid(pkt);
	if (unlikely(qp->sq.strict))
		strict_settle(qp);
	if (!duplicate && qp->resp.fresh_jobs >=
	    (qp->sq.strict ? qp->attr.max_dest_rd_atomic : tcroce_responder_depth(&qp->attr)))
		return tcroce_draft(VERDICT_INVALID, WHY(too_many_reads, qp->attr.max_dest_rd_atomic));
	if (duplicate && qp->resp.duplicate_jobs == MAX_DUPLICATE_JOBS)
		return VERDICT_IGNORED;

	err = execute(qp, &job, arrival);
	if (err == -EAGAIN)
		return VERDICT_PAGING;
	if (err == -EACCES)
		return earlier_read_fails(qp) ? VERDICT_IGNORED : VERDICT_NO_ACCESS;
	if (err)
		return err == -EPROTO ? tcroce_invalid(pkt) : VERDICT_INVALID;
	start_job(qp, &job);
	return VERDICT_DONE;
}
