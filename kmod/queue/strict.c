// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A strict QP places WRITEs out of order in an MR with relaxed ordering, as a NIC may.
 *
 * It keeps one packet back for a pause, except for the last word of a message, and meanwhile places
 * those that follow. The packet waits as the first job, so no ACK can overtake it. It is placed
 * sooner if a completion, a response or a WRITE to the same bytes would depend on it.
 */
#include "private.h"

static struct job *late_job(struct tcroce_qp *qp)
{
	struct job *job = list_first_entry_or_null(&qp->resp.jobs, struct job, list);

	return job && job->msg.op == OP_WRITE ? job : NULL;
}

/* If the MR has gone meanwhile, so has the data. */
static void place(const struct tcroce_access *access, u8 *bytes, u32 offset, u32 length)
{
	struct tcroce_cursor cursor;

	tcroce_cursor_on_range(&cursor, access);
	cursor.access.va += offset;
	cursor.access.length = length;
	tcroce_cursor_copy_pieces(&cursor, bytes + offset, length);
	tcroce_cursor_close(&cursor);
}

/* For any job, or NULL. */
void strict_place(struct job *job)
{
	if (!job || job->msg.op != OP_WRITE)
		return;
	place(&job->source, job->late, 0, job->source.length);
	job->source.length = 0;
}

void strict_settle(struct tcroce_qp *qp)
{
	strict_place(late_job(qp));
}

/* Returns true if it has taken the packet. @access reaches to the end of the message. */
bool strict_delay_write(struct tcroce_qp *qp, const struct tcroce_access *access,
			const struct tcroce_arrival *arrival)
{
	const struct roce_packet *pkt = &arrival->packet.roce;
	u32 tail = pkt->position & POS_LAST && pkt->length > sizeof(u64) ? sizeof(u64) : 0;
	struct job *job = late_job(qp);

	if (job && (pkt->headers & HDR_IMMDT || access->key != job->source.key ||
		    (access->va < job->source.va + job->source.length &&
		     job->source.va < access->va + access->length)))
		strict_place(job);
	if (!list_empty(&qp->resp.jobs) || pkt->headers & HDR_IMMDT || arrival->packet.followers ||
	    !tcroce_key_is_relaxed(access))
		return false;
	job = tcroce_alloc(&qp->client, struct_size(job, late, pkt->length));
	if (!job)
		return false;

	/* As a duplicate, it does not count against max_dest_rd_atomic. */
	job->msg = (struct tcroce_message){ .op = OP_WRITE, .flags = NOTE_RESENT };
	job->source = *access;
	job->source.length = pkt->length - tail;
	tcroce_arrival_copy(arrival, job->late);
	place(access, job->late, job->source.length, tail);
	list_add(&job->list, &qp->resp.jobs);
	qp->resp.duplicate_jobs++;
	tcroce_pause(qp, TCROCE_STRICT_PAUSE_NS);
	return true;
}
