// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Hundreds of QPs to one peer: healthy ones, readers, dead ones, and ones that wait for a receive.
 *
 * The real programs run for each QP in turn. This file plays the module's sender with the functions
 * of policy/turn.h, a link with a queue each way, and a standard responder.
 */
#include <string.h>

#include "host.h"
#include "policy/retry.h"
#include "policy/turn.h"
#include "psn.h"
#include "unit.h"

#define MS		1000000ull
#define STEP_NS		50000		/* the link takes as long for a packet */
#define RUN_NS		(1500 * MS)
#define DUE_NS		(8 * (4096ull << HOST_TIMEOUT))
#define MAX_QPS		400
#define MAX_PACKETS	16		/* in a message */
#define QUEUE		8192

#define OPCODE_RESPONSE	0x10
#define OPCODE_ACK	0x11
#define RNR_640_US	(AETH_RNR | 12)

/* The last kind takes its receives from a shared queue. */
enum kind { HEALTHY, READER, DEAD, WAITING, SHARING, KINDS };

struct qp {
	enum kind kind;
	struct tcroce_qp_entry entry;
	__u64 wake_ns;
	__u32 send_psn, end_psn;
	struct tcroce_share shares[LINES];
	struct tcroce_ticket ticket;
	int line, rank;		/* the lowest rank in a line is first; 0 is outside */

	__u32 epsn, executed;	/* at the responder */
	bool nak_sent;

	__u64 begins_ns, posted_ns, worst_ns, failed_ns;
	__u32 packets, messages;
};

struct packet {
	struct qp *qp;
	__u64 arrives_ns;
	__u32 psn, count;
	__u8 opcode, syndrome;
};

/* One direction. Only packets with data take time. */
struct link {
	struct packet queue[QUEUE];
	__u32 head, tail;
	__u64 free_ns;
};

static struct {
	struct qp qps[MAX_QPS];
	__u32 count, loss_per_mille, rnr_naks, shared_receives;
	__u64 delay_ns, receives_ns;
	struct link out, in;
	int ranks;
} crowd;

#define for_each_qp(qp) for (struct qp *qp = crowd.qps; qp < crowd.qps + crowd.count; qp++)

static void transmit(struct link *link, struct packet packet, bool data)
{
	link->free_ns = max64(link->free_ns, host.now_ns) + (data ? STEP_NS : 0);
	packet.arrives_ns = link->free_ns + crowd.delay_ns;
	CHECK(link->tail - link->head < QUEUE);
	if (random_below(1000) >= crowd.loss_per_mille)
		link->queue[link->tail++ % QUEUE] = packet;
}

static const struct packet *next_arrival(struct link *link)
{
	if (link->head == link->tail || link->queue[link->head % QUEUE].arrives_ns > host.now_ns)
		return NULL;
	return &link->queue[link->head++ % QUEUE];
}

static void answer(struct qp *qp, __u8 opcode, __u8 syndrome, __u32 psn)
{
	transmit(&crowd.in, (struct packet){ qp, 0, psn, 1, opcode, syndrome }, opcode != OPCODE_ACK);
}

static bool lacks_receive(const struct qp *qp, __u32 psn)
{
	if (qp->kind != SHARING || psn != qp->epsn || qp->executed % qp->packets)
		return qp->kind == WAITING && host.now_ns < crowd.receives_ns;
	if (!crowd.shared_receives)
		return true;
	crowd.shared_receives--;
	return false;
}

static void respond(const struct packet *request)
{
	struct qp *qp = request->qp;

	if (qp->kind == DEAD)
		return;
	if (psn_before(qp->epsn, request->psn)) {
		if (!qp->nak_sent)
			answer(qp, OPCODE_ACK, AETH_NAK_SEQUENCE, qp->epsn);
		qp->nak_sent = true;
	} else if (lacks_receive(qp, request->psn)) {
		answer(qp, OPCODE_ACK, RNR_640_US, qp->epsn);
		qp->nak_sent = true;
		crowd.rnr_naks++;
	} else {
		qp->executed += request->psn == qp->epsn;
		qp->epsn = psn_later(qp->epsn, psn_add(request->psn, request->count));
		qp->nak_sent = false;
		for (__u32 i = 0; qp->kind == READER && i < request->count; i++)
			answer(qp, OPCODE_RESPONSE, AETH_ACK_NO_CREDITS, psn_add(request->psn, i));
		if (qp->kind != READER)
			answer(qp, OPCODE_ACK, AETH_ACK_NO_CREDITS, psn_prev(qp->epsn));
	}
}

static struct qp *first_in_line(int line)
{
	struct qp *first = NULL;

	for_each_qp(qp)
		if (qp->rank && qp->line == line && (!first || qp->rank < first->rank))
			first = qp;
	return first;
}

static __u32 in_flight(const struct qp *qp)
{
	return psn_distance(qp->entry.requester.unacked_psn, qp->send_psn);
}

static void count_shares(struct qp *qp, bool sent)
{
	const struct tcroce_requester *req = &qp->entry.requester;
	__u32 packets[LINES + 1] = {};

	if (!qp->failed_ns)
		turn_count_by_line(packets, req->line, req, in_flight(qp),
				   qp->kind == READER ? in_flight(qp) : 0);
	for (int line = 0; line < LINES; line++) {
		turn_count(&host.peer.lines[line], &qp->shares[line], packets[line], sent);
		turn_follow_answers(&host.peer.lines[line]);
	}
}

/* Sets *@waits if the QP has to stay in line. */
static __u32 allowance(struct qp *qp, bool *waits)
{
	const struct tcroce_requester *req = &qp->entry.requester;
	int line = turn_line_of(req->line, qp->kind == READER ? WAY_IN : WAY_OUT);
	__u32 count = grant_allows(req->grant, in_flight(qp), psn_distance(qp->send_psn, qp->end_psn),
				   qp->kind == READER);
	enum turn_position position;
	enum turn_move move;
	struct qp *first;

	if (!req->grant.ack_interval)
		qp->wake_ns = 0;
	if (!count || line == LINE_NONE)
		return count;
	count_shares(qp, false);
	if (qp->line != line)
		qp->rank = 0;
	qp->line = line;
	first = first_in_line(line);
	if (!first && turn_is_free(&host.peer.lines[line], &qp->shares[line], in_flight(qp) + count))
		return count;

	position = !first ? TURN_ALONE : first == qp ? TURN_FIRST : qp->rank ? TURN_BEHIND : TURN_OUTSIDE;
	turn_ask(&qp->ticket, count, qp->kind == READER, psn_distance(req->unacked_psn, qp->end_psn));
	count = turn_take(&host.peer.lines[line], &qp->shares[line], &qp->ticket, position, &move,
			  host.now_ns);
	if (move != TURN_STAY)
		qp->rank = move == TURN_LEAVE ? 0 : move == TURN_TO_BACK ? ++crowd.ranks : -++crowd.ranks;
	*waits = !count && qp->rank;
	return count;
}

static void run_sender(struct qp *qp)
{
	struct tcroce_requester *req = &qp->entry.requester;
	bool idle = req->unacked_psn == req->next_psn, waits = false, sent = false;
	__u32 count;

	while (!qp->failed_ns && qp->send_psn != qp->end_psn && (count = allowance(qp, &waits))) {
		if (qp->kind == READER)
			transmit(&crowd.out, (struct packet){ qp, 0, qp->send_psn, count }, false);
		for (__u32 i = 0; qp->kind != READER && i < count; i++)
			transmit(&crowd.out, (struct packet){ qp, 0, psn_add(qp->send_psn, i), 1 }, true);
		if (!req->timed_ns && qp->send_psn == req->next_psn) {
			req->timed_ns = host.now_ns;
			req->timed_psn = qp->send_psn;
		}
		qp->send_psn = psn_add(qp->send_psn, count);
		req->next_psn = psn_later(req->next_psn, qp->send_psn);
		sent = true;
	}
	req->response_psn = qp->kind == READER ? req->unacked_psn : req->next_psn;
	if (!waits)
		qp->rank = 0;
	waits = waits && !in_flight(qp);
	if (sent || waits != req->retry.in_line)
		qp->wake_ns = min64(qp->wake_ns, retry_start(&req->retry, idle, waits, host.now_ns));
	count_shares(qp, sent);
}

/* Runs the programs for @qp: with @packet, or for a wake-up. */
static void run_programs(struct qp *qp, const struct packet *packet)
{
	const struct tcroce_requester *req = &qp->entry.requester;

	*host.entry = qp->entry;
	host.wake_ns = qp->wake_ns;
	host.resends = 0;
	host.status = 0;
	host.qp_status = (qp->send_psn != req->next_psn ? QP_GOING_BACK : 0) |
			 (qp->send_psn != qp->end_psn ? QP_UNSENT : 0);
	model_resume(qp->kind == READER);
	if (packet)
		host_arrive(packet->opcode, packet->psn, packet->syndrome);
	else
		host_wait(0, true);
	qp->entry = *host.entry;
	qp->wake_ns = host.wake_ns;

	if (host.resends || psn_before(qp->send_psn, req->unacked_psn))
		qp->send_psn = req->unacked_psn;
	if (host.status)
		qp->failed_ns = host.now_ns;
	if (qp->posted_ns && req->unacked_psn == qp->end_psn) {
		qp->worst_ns = max64(qp->worst_ns, host.now_ns - qp->posted_ns);
		qp->posted_ns = 0;
		qp->messages++;
	}
	run_sender(qp);
}

/* A waiting QP posts one message, and the others one after another. */
static void run_application(struct qp *qp)
{
	if (qp->posted_ns || host.now_ns < qp->begins_ns || (qp->messages && qp->kind == WAITING))
		return;
	qp->posted_ns = host.now_ns;
	qp->end_psn = psn_add(qp->end_psn, qp->packets);
	run_sender(qp);
}

static void check_counts(void)
{
	for (int line = 0; line < LINES; line++) {
		__u32 sum = 0;

		for_each_qp(qp)
			if (!turn_written_off(&host.peer.lines[line], &qp->shares[line]))
				sum += qp->shares[line].packets;
		CHECK_EQ(turn_in_flight(&host.peer.lines[line]), sum);
	}
}

static void step(void)
{
	const struct packet *packet;
	struct qp *first;

	host.now_ns += STEP_NS;
	while ((packet = next_arrival(&crowd.out)))
		respond(packet);
	while ((packet = next_arrival(&crowd.in)))
		if (!packet->qp->failed_ns)
			run_programs(packet->qp, packet);
	for_each_qp(qp) {
		if (!qp->failed_ns && qp->wake_ns <= host.now_ns)
			run_programs(qp, NULL);
		run_application(qp);
	}
	for (int line = 0; line < LINES; line++)
		while ((first = first_in_line(line)) &&
		       turn_due_ns(&host.peer.lines[line], &first->ticket) <= host.now_ns)
			run_sender(first);
}

/* The dead and the waiting all post at one moment, when the others are under way. */
static void make_crowd(const __u32 *counts)
{
	__u64 onset_ns;

	memset(&crowd, 0, sizeof(crowd));
	host_reset(QPT_RC, false, PSN_MASK - random_below(100));
	host.hold_limit = 0;
	onset_ns = host.now_ns + (20 + random_below(100)) * MS;
	crowd.delay_ns = STEP_NS << random_below(6);
	crowd.loss_per_mille = random_below(2) ? random_below(10) : 0;
	crowd.receives_ns = host.now_ns + RUN_NS / 2;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		for (__u32 i = 0; i < counts[kind]; i++) {
			__u32 psn = host.entry->requester.next_psn;

			crowd.qps[crowd.count++] = (struct qp){
				kind, *host.entry, TCROCE_NEVER, psn, psn,
				.epsn = psn,
				.begins_ns = kind < DEAD ? 0 : onset_ns,
				.packets = 1 + random_below(MAX_PACKETS),
			};
		}
	}
}

TEST(no_healthy_qp_starves_or_dies_beside_dead_waiting_and_reading_ones)
{
	for (int round = 0; round < 12; round++) {
		const __u32 counts[KINDS] = {
			1 + random_below(8), random_below(8), random_below(190), random_below(190)
		};
		__u64 end_ns;

		make_crowd(counts);
		for (end_ns = host.now_ns + RUN_NS; host.now_ns < end_ns; step())
			if (host.now_ns % MS == 0)
				check_counts();

		for_each_qp(qp) {
			CHECK_EQ(!!qp->failed_ns, qp->kind == DEAD);
			if (qp->kind == DEAD)
				CHECK(qp->failed_ns >= qp->posted_ns + DUE_NS);
			else if (qp->kind == WAITING)
				CHECK_EQ(qp->messages, 1);
			else
				CHECK(max64(qp->worst_ns, end_ns - qp->posted_ns) < DUE_NS / 2);
		}
		/* One for each QP, and two in a millisecond for all of them together. */
		CHECK(crowd.rnr_naks < counts[WAITING] + 2 * RUN_NS / 2 / MS);
	}
}

TEST(a_crowd_takes_shared_receives_in_turn_and_is_seldom_refused)
{
	for (int round = 0; round < 4; round++) {
		const __u32 counts[KINDS] = { [HEALTHY] = 1, [SHARING] = 100 + random_below(100) };
		__u32 burst = 2 << round, offered = 0, taken = 0, least = ~0u;

		make_crowd(counts);
		crowd.delay_ns = STEP_NS << random_below(3);
		crowd.loss_per_mille = 0;
		for_each_qp(qp)
			qp->packets = 1 + random_below(4);

		/* Three receives a millisecond, which is fewer than the link could fill. */
		for (__u32 ms = 0; ms < 4000; ms++) {
			if (ms % burst == 0 && ms > 120) {
				crowd.shared_receives += 3 * burst;
				offered += 3 * burst;
			}
			for (__u32 i = 0; i < MS / STEP_NS; i++)
				step();
		}

		for_each_qp(qp) {
			CHECK(!qp->failed_ns);
			if (qp->kind == HEALTHY) {
				CHECK(qp->worst_ns < DUE_NS / 2);
				continue;
			}
			taken += qp->messages;
			least = min32(least, qp->messages);
		}
		CHECK(taken > offered * 9 / 10);
		CHECK(least > taken / counts[SHARING] / 3);
		CHECK(crowd.rnr_naks < taken / 2);
	}
}
