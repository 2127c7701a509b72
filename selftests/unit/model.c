// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The module's part on the host. It moves no data. It keeps its own account of the PSNs, and
 * asserts what the programs must get right for the data to be right.
 */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "full.h"
#include "host.h"
#include "parse.h"
#include "policy/offer.h"
#include "policy/retry.h"
#include "report.h"

#define MODEL_WINDOW	64
#define MODEL_HELD	64

struct held {
	struct tcroce_packet packet;
	__u32 slot;
	__u32 span;
};

static struct tcroce_lock {
	bool locked;
	__u32 epsn;
	__u32 brought[SIDES];	/* bytes of epsn and of unacked_psn, by wide packets */
	enum roce_op open_op;
	__u32 unacked_psn;
	__u64 needs_response;	/* a bit for each PSN from unacked_psn on */
	__u32 held_count[SIDES];
} model;

static struct held hold[SIDES][MODEL_HELD];

static bool reliable(void)
{
	return host.entry->type != QPT_UC && host.entry->type != QPT_UD;
}

static __u32 outstanding(void)
{
	return psn_distance(model.unacked_psn, host.entry->requester.next_psn);
}

static void publish_response_psn(void)
{
	__u32 ahead = model.needs_response ? __builtin_ctzll(model.needs_response) : MODEL_WINDOW;

	ahead = min32(ahead, outstanding());
	host.entry->requester.response_psn = psn_add(model.unacked_psn, ahead);
}

void model_reset(void)
{
	model = (struct tcroce_lock){
		.epsn = host.entry->responder.epsn,
		.unacked_psn = host.entry->requester.unacked_psn,
	};
}

void model_resume(bool reads)
{
	model_reset();
	model.needs_response = reads ? (1ull << outstanding()) - 1 : 0;
}

void model_post(__u32 packets, bool needs_response)
{
	struct tcroce_requester *req = &host.entry->requester;

	if (outstanding() + packets >= MODEL_WINDOW)
		return;
	if (needs_response)
		model.needs_response |= ((1ull << packets) - 1) << outstanding();
	host.wake_ns = min64(host.wake_ns, retry_start(&req->retry, !outstanding(), false, host.now_ns));
	if (!req->timed_ns) {
		req->timed_ns = host.now_ns;
		req->timed_psn = req->next_psn;
	}
	req->next_psn = psn_add(req->next_psn, packets);
	publish_response_psn();
}

/* What holds between two calls of a program. */
void model_check(void)
{
	const struct tcroce_requester *req = &host.entry->requester;
	const struct tcroce_responder *resp = &host.entry->responder;

	assert(!model.locked);
	/* Once a QP has a grant, the lines that it may join let packets through. */
	for (int way = 0; way < WAYS; way++) {
		const struct tcroce_line *line = &host.peer.lines[way];

		assert(line->grant.window <= TCROCE_MAX_WINDOW);
		assert(!req->grant.ack_interval || (line->grant.window && line->turn));
	}
	if (!reliable() || host.entry->state == QPS_ERR)
		return;
	assert(resp->epsn == model.epsn);
	assert(req->unacked_psn == model.unacked_psn);
	assert(psn_distance(req->unacked_psn, req->executed_psn) <= outstanding());
	/* Nothing stays outstanding, held or missing, without a timer, a turn or a page to end that. */
	assert(!outstanding() || !host.entry->timeout || host.wake_ns != TCROCE_NEVER ||
	       (req->retry.in_line && (req->retry.awaits_receive || req->retry.unanswered)));
	assert(!resp->gap.held || resp->stalled_ns || host.wake_ns != TCROCE_NEVER);
	assert(!req->gap.held || req->stalled || host.wake_ns != TCROCE_NEVER);
}

static void require_lock(const struct tcroce_lock *qp)
{
	assert(qp == &model && model.locked);
}

/* Every kfunc that changes the connection comes through here. */
static void require_live(const struct tcroce_lock *qp)
{
	require_lock(qp);
	assert(host.entry->state >= QPS_RTR && host.entry->state != QPS_ERR);
}

static void require_genuine(const struct tcroce_packet *packet)
{
	if (packet->held)
		return;
	assert(!host.forged && !host.waking);
	assert(packet->roce.qpn == HOST_QPN);
	assert(!packet->followers || packet->roce.position == POS_MIDDLE);
	assert(packet->offset + packet->roce.length + ROCE_ICRC_LEN +
	       packet->followers * (ROCE_BTH_LEN + packet->roce.length + ROCE_ICRC_LEN) <=
	       host.frame->len);
}

static enum tcroce_verdict take_verdict(void)
{
	enum tcroce_verdict verdict = host.verdict;

	host.verdict = VERDICT_DONE;
	return verdict;
}

struct tcroce_lock *bpf_tcroce_run_begin(struct __sk_buff *ctx, __u32 key)
{
	assert(!model.locked);
	model.locked = key == HOST_QPN;
	return model.locked ? &model : NULL;
}

void bpf_tcroce_run_end_and_send(struct tcroce_lock *qp)
{
	require_lock(qp);
	model.locked = false;
}

void bpf_tcroce_wake(struct tcroce_lock *qp, __u64 when_ns)
{
	require_lock(qp);
	host.wake_ns = when_ns;
}

/* Returns the PSNs that a packet completes. No byte before a wide one may be missing. */
static __u32 psns_of(const struct tcroce_packet *packet, enum tcroce_side side, __u32 *brought)
{
	const struct roce_packet *pkt = &packet->roce;
	__u32 end = pkt->skew + pkt->length * (1 + packet->followers);

	*brought = 0;
	if (!(pkt->format & FORMAT_WIDE))
		return 1 + packet->followers;
	assert(reliable() && pkt->skew <= model.brought[side] && pkt->length <= FULL_MAX_LEN);
	if (pkt->position & POS_LAST)
		end += HOST_MTU - 1;
	else
		*brought = end % HOST_MTU;
	assert(end >= HOST_MTU);
	return end / HOST_MTU;
}

/* Each request is executed once, in PSN order and in the order of its message. */
static int execute(struct tcroce_lock *qp, const struct tcroce_packet *packet)
{
	const struct roce_packet *pkt = &packet->roce;
	enum tcroce_verdict verdict = take_verdict();
	bool first = pkt->position & POS_FIRST;
	__u32 brought, psns = psns_of(packet, SIDE_REQUESTS, &brought);

	require_live(qp);
	require_genuine(packet);
	assert(pkt->format & FORMAT_WIDE ||
	       pkt->length <= (host.entry->type == QPT_UD ? ROCE_MAX_MTU : HOST_MTU));
	assert(host.entry->type != QPT_UD || pkt->qkey == HOST_QKEY);
	if (reliable() || !first) {
		assert(pkt->psn == model.epsn);
		assert(model.open_op == (first ? OP_NONE : pkt->op));
	}
	if (verdict != VERDICT_DONE)
		return verdict;

	if (pkt->op == OP_READ && pkt->dma_len)
		psns = (pkt->dma_len + HOST_MTU - 1ull) / HOST_MTU;
	model.epsn = psn_add(pkt->psn, psns);
	model.brought[SIDE_REQUESTS] = brought;
	model.open_op = pkt->position & POS_LAST ? OP_NONE : pkt->op;
	host.executed += 1 + packet->followers;
	return VERDICT_DONE;
}

int bpf_tcroce_receive(struct tcroce_lock *qp, const struct tcroce_packet *packet)
{
	assert(packet->roce.op == OP_SEND || packet->roce.op == OP_WRITE);
	return execute(qp, packet);
}

int bpf_tcroce_respond(struct tcroce_lock *qp, const struct tcroce_packet *packet, __be32 aeth,
		       __u32 duplicate)
{
	assert(reliable() && roce_needs_response(packet->roce.op));
	assert(from_be32(aeth) >> 24 == AETH_ACK_NO_CREDITS);
	if (!duplicate)
		return execute(qp, packet);
	require_live(qp);
	require_genuine(packet);
	assert(psn_before(packet->roce.psn, model.epsn));
	return VERDICT_DONE;
}

void bpf_tcroce_cancel(struct tcroce_lock *qp, __u32 psn, __u32 count)
{
	require_live(qp);
	assert(psn_distance(psn, model.epsn) >= count);
}

/* No answer claims more than has been executed. */
int bpf_tcroce_control(struct tcroce_lock *qp, const void *packet, __u32 packet__sz, __u32 mode)
{
	struct roce_packet pkt;

	require_live(qp);
	assert(reliable() && roce_parse(&pkt, packet, packet__sz + ROCE_ICRC_LEN) == TCROCE_KEEP);
	assert(pkt.qpn == (pkt.op == OP_OFFER ? OFFER_QPN : HOST_PEER_QPN));
	if (pkt.op == OP_CNP) {
		assert(!host.config->no_congestion);
	} else if (pkt.op == OP_REPORT) {
		assert(pkt.psn == model.epsn && pkt.length == sizeof(struct gap_report));
		assert(host.entry->peer_is_tcroce && !host.config->no_recovery);
	} else if (pkt.op == OP_TRIAL) {
		assert(host.entry->peer_is_tcroce || host.entry->responder.offers);
		assert(host.entry->peer_is_tcroce || pkt.psn == 0xffffff || pkt.psn == 67);
		host.trials_answered += pkt.psn == 0xffffff;
	} else if (pkt.op == OP_PROOF) {
		assert(host.entry->peer_is_tcroce && !host.config->no_recovery);
	} else if (pkt.op == OP_OFFER) {
		assert(!host.entry->peer_is_tcroce && host.entry->responder.offers <= OFFERS_PER_QP);
	} else {
		assert(host.entry->peer_is_tcroce || !(pkt.syndrome & AETH_PAGING));
		assert(pkt.op == OP_ACK && mode != CONTROL_AT_ONCE);
		assert(psn_add(pkt.psn, pkt.syndrome == AETH_ACK_NO_CREDITS) == model.epsn);
		host.naks += pkt.syndrome != AETH_ACK_NO_CREDITS;
		/* A round is one frame here. */
		host.acks += pkt.syndrome == AETH_ACK_NO_CREDITS && mode != CONTROL_DELAYED;
		host.entry->responder.delay.waiting |= mode == CONTROL_DELAYED;
	}
	return 0;
}

static void fail(void)
{
	bpf_tcroce_discard(&model, SIDE_REQUESTS);
	bpf_tcroce_discard(&model, SIDE_RESPONSES);
	host.entry->state = QPS_ERR;
}

void bpf_tcroce_refuse(struct tcroce_lock *qp, __u32 status, __u32 psn, __u32 reason)
{
	require_live(qp);
	assert(status && reason);
	host.status = status;
	fail();
}

static void complete(__u32 psns)
{
	assert(psns && psns <= outstanding());
	model.unacked_psn = psn_add(model.unacked_psn, psns);
	model.brought[SIDE_RESPONSES] = 0;
	model.needs_response >>= psns;
	host.completed += psns;
	publish_response_psn();
}

/* An ACK never completes a READ or an atomic. */
int bpf_tcroce_acked(struct tcroce_lock *qp, __u32 end_psn)
{
	__u32 psns = psn_distance(model.unacked_psn, end_psn);

	require_live(qp);
	assert(psns <= outstanding() && !(model.needs_response & ((1ull << psns) - 1)));
	complete(psns);
	return 0;
}

int bpf_tcroce_take_response(struct tcroce_lock *qp, const struct tcroce_packet *packet)
{
	__u32 brought, psns = psns_of(packet, SIDE_RESPONSES, &brought);
	enum tcroce_verdict verdict = take_verdict();

	require_live(qp);
	require_genuine(packet);
	assert(packet->roce.psn == model.unacked_psn && outstanding());
	if (!(model.needs_response & 1) || verdict >= VERDICT_INVALID) {
		fail();
		return VERDICT_INVALID;
	}
	if (psns > 32 || ~model.needs_response & ((1ull << psns) - 1))
		return VERDICT_IGNORED;
	if (verdict == VERDICT_DONE) {
		complete(psns);
		model.brought[SIDE_RESPONSES] = brought;
	}
	return verdict;
}

void bpf_tcroce_fail(struct tcroce_lock *qp, __u32 status, __u32 reason)
{
	require_live(qp);
	assert(outstanding() && status && reason);
	host.status = status;
	fail();
}

__u8 *bpf_tcroce_peer(struct tcroce_lock *qp, const int rdwr_buf_size)
{
	require_lock(qp);
	assert(rdwr_buf_size == sizeof(host.peer));
	return (__u8 *)&host.peer;
}

__u32 bpf_tcroce_status(struct tcroce_lock *qp)
{
	require_lock(qp);
	return host.qp_status;
}

void bpf_tcroce_trace_nak(struct tcroce_lock *qp, __u32 psn, __u32 syndrome)
{
	require_lock(qp);
	assert(syndrome & AETH_RNR);
}

void bpf_tcroce_resend(struct tcroce_lock *qp, __u32 mode, __u32 psn, __u32 count)
{
	require_live(qp);
	assert(psn_within(psn, model.unacked_psn, host.entry->requester.next_psn));
	if (mode != RESEND_ALL)
		assert(count && psn_distance(model.unacked_psn, psn) + count <= outstanding());
	host.resends++;
}

static struct tcroce_gap *gap_of(__u32 side)
{
	assert(side < SIDES);
	return side == SIDE_REQUESTS ? &host.entry->responder.gap : &host.entry->requester.gap;
}

static struct held *find_held(__u32 side, __u32 slot)
{
	for (struct held *held = hold[side]; held < hold[side] + model.held_count[side]; held++)
		if (psn_distance(held->slot, slot) < held->span)
			return held;
	return NULL;
}

int bpf_tcroce_hold(struct tcroce_lock *qp, __u32 side, const struct tcroce_packet *packet,
		    __u32 slot, __u32 span)
{
	__u32 base = side == SIDE_REQUESTS ? model.epsn : model.unacked_psn;

	require_live(qp);
	require_genuine(packet);
	assert(span && (!reliable() || psn_distance(base, slot) + span <= TCROCE_MAX_WINDOW));
	if (model.held_count[side] >= min32(host.hold_limit, MODEL_HELD) || find_held(side, slot))
		return -ENOSPC;
	hold[side][model.held_count[side]++] = (struct held){ *packet, slot, span };
	gap_of(side)->held += span;
	return 0;
}

int bpf_tcroce_unhold(struct tcroce_lock *qp, __u32 side, struct tcroce_packet *packet, __u32 slot)
{
	struct held *held = find_held(side, slot);

	require_lock(qp);
	if (!held || held->slot != slot)
		return -ENOENT;
	*packet = held->packet;
	packet->held = true;
	gap_of(side)->held -= held->span;
	*held = hold[side][--model.held_count[side]];
	return 0;
}

__u32 bpf_tcroce_hole(struct tcroce_lock *qp, __u32 side, __u32 slot, __u32 count)
{
	__u32 start = 0, end = count;
	const struct held *held;

	require_lock(qp);
	assert(count <= TCROCE_MAX_WINDOW);
	while (start < count && (held = find_held(side, psn_add(slot, start))))
		start = min32(psn_distance(slot, held->slot + held->span), count);
	for (held = hold[side]; held < hold[side] + model.held_count[side]; held++)
		if (psn_distance(slot, held->slot) >= start)
			end = min32(end, psn_distance(slot, held->slot));
	return start << 16 | (end - start);
}

void bpf_tcroce_discard(struct tcroce_lock *qp, __u32 side)
{
	require_lock(qp);
	gap_of(side)->held = 0;
	model.held_count[side] = 0;
}
