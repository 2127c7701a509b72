// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The requester's two clocks. The ACK timeout is the QP's attribute, and spends
 * retry_cnt. The probe comes much sooner, when the programs say, and is free.
 * Either wakes the programs, which decide what to send.
 */
#include "frame.h"

#define TIMEOUT_UNIT_NS		4096ull
#define MIN_TIMEOUT_CODE	12	/* 17 ms: a busy CPU must not pass for a dead peer */
#define UNMEASURED_PROBE_US	200000
#define MAX_PROBE_DOUBLINGS	16

/* There has been progress. */
void tcroce_retry_reload(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;

	sq->retries = qp->attr.retry_cnt;
	sq->rnr_retries = qp->attr.rnr_retry;
	sq->probes = 0;
	sq->clock_excused = false;
	sq->progressed = true;
}

/* Fails the oldest WQE if no retry is left. */
bool tcroce_retry_spend(struct tcroce_qp *qp)
{
	if (qp->sq.retries) {
		qp->sq.retries--;
		qp->sq.clock_running = false;
		return true;
	}
	tcroce_qp_count(qp, retry_exceeded, 1);
	tcroce_sq_fail(qp, IB_WC_RETRY_EXC_ERR);
	return false;
}

static void set_timeout(struct tcroce_qp *qp, u64 now_ns)
{
	u8 code = qp->attr.timeout;

	qp->sq.timeout_ns = code ? now_ns + (TIMEOUT_UNIT_NS << max_t(u8, code, MIN_TIMEOUT_CODE)) :
				   0;
	qp->sq.clock_running = true;
}

static void set_probe(struct tcroce_qp *qp, u64 now_ns)
{
	u64 wait_us = READ_ONCE(tcroce_entry(qp)->requester.probe_us) ?: UNMEASURED_PROBE_US;

	qp->sq.probe_ns = READ_ONCE(qp->dev->config->no_recovery) ? 0 :
			  now_ns + (wait_us << qp->sq.probes) * NSEC_PER_USEC;
}

/* At the end of the sender's run. */
void tcroce_retry_set_clocks(struct tcroce_qp *qp)
{
	struct tcroce_sq *sq = &qp->sq;

	if (sq->unacked_psn == sq->next_psn || (sq->after_rnr && sq->pause_ns)) {
		sq->timeout_ns = 0;
		sq->probe_ns = 0;
		sq->clock_running = false;
	} else if (sq->progressed || sq->sent || !sq->clock_running) {
		u64 now_ns = tcroce_now(qp);

		if (sq->progressed || !sq->clock_running)
			set_timeout(qp, now_ns);
		set_probe(qp, now_ns);
	}
	sq->progressed = false;
	sq->sent = false;
}

static void time_out(struct tcroce_qp *qp, u64 now_ns)
{
	struct tcroce_sq *sq = &qp->sq;

	/* The peer is not to blame for our page faults, nor at once for our queues. */
	if (qp->fault.pending || (tcroce_tx_in_flight(qp) && !sq->clock_excused)) {
		sq->clock_excused = true;
	} else {
		tcroce_qp_count(qp, timeouts, 1);
		if (!tcroce_retry_spend(qp))
			return;
		tcroce_entry(qp)->requester.timed_out = true;
		qp->wake_programs = true;
	}
	set_timeout(qp, now_ns);
	set_probe(qp, now_ns);
}

static void probe(struct tcroce_qp *qp, u64 now_ns)
{
	if (!qp->fault.pending && !tcroce_tx_in_flight(qp)) {
		qp->sq.probes += qp->sq.probes < MAX_PROBE_DOUBLINGS;
		tcroce_entry(qp)->requester.probe_due = true;
		qp->wake_programs = true;
	}
	set_probe(qp, now_ns);
}

void tcroce_retry_expire(struct tcroce_qp *qp, u64 now_ns)
{
	if (qp->sq.timeout_ns && now_ns >= qp->sq.timeout_ns)
		time_out(qp, now_ns);
	else if (qp->sq.probe_ns && now_ns >= qp->sq.probe_ns)
		probe(qp, now_ns);
}
