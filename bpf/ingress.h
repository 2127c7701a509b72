/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * TC ingress: takes the RoCE frames that are for a tcroce device, and hands each
 * packet to the responder or the requester of its QP. All else passes untouched.
 */
#ifndef TCROCE_INGRESS_H
#define TCROCE_INGRESS_H

#include "calls.h"
#include "icmp.h"
#include "policy/calm.h"
#include "proof.h"
#include "requester.h"
#include "responder.h"
#include "stretch.h"
#include "trials.h"
#include "unreliable.h"
#include "validate.h"
#include "widen.h"

/* Held packets that one run may execute; a wake-up goes on with the rest. */
#define UNHOLD_BUDGET		256

/* In one frame. GRO merges up to 64 bundles. Any other train, and a group, is smaller than that. */
#define RX_MAX_RUNS		(64 * BUNDLE_MAX_PACKETS)

/* Makes a held packet the current one, if its turn has come. */
static inline bool rx_take_held(const struct rx *rx)
{
	const struct tcroce_responder *resp = &rx->entry->responder;
	const struct tcroce_requester *req = &rx->entry->requester;
	struct rx_state *state = rx->state;
	bool found = false;

	if (!resp->gap.held && !req->gap.held && !resp->gap.due_ns)
		return false;
	if (state->run.unheld >= UNHOLD_BUDGET) {
		state->run.unfinished = true;
		return false;
	}

	if (resp->gap.held && (!resp->stalled_ns || state->run.retry_paging[SIDE_REQUESTS]))
		found = !bpf_tcroce_unhold(rx->qp, SIDE_REQUESTS, &state->packet,
					   rx_reliable(rx) ? resp->epsn : unreliable_head(resp));
	state->run.unparked = !found && !rx_reliable(rx) && resp->gap.due_ns && padded_unpark(rx);
	found |= state->run.unparked;
	if (!found && rx_reliable(rx) && req->gap.held &&
	    (!req->stalled || state->run.retry_paging[SIDE_RESPONSES]))
		found = !bpf_tcroce_unhold(rx->qp, SIDE_RESPONSES, &state->packet,
					   req->unacked_psn);
	state->run.unheld += found;
	return found;
}

static inline bool rx_run_continues(const struct rx_state *state)
{
	if (!state->train.len)
		return false;
	return !state->loaded || report_addressee(state->train.header) ==
				 (state->multicast ? ROCE_MULTICAST_QPN : state->note.qpn);
}

static inline void rx_congestion_mark(const struct rx *rx, enum roce_op op)
{
	if (rx->config->no_congestion || !rx_reliable(rx) || op > OP_READ_RESPONSE)
		return;
	control_cnp(rx);
	/* It is our window that lets READ responses flow. */
	if (op == OP_READ_RESPONSE)
		cc_notified(peer_path(rx, WAY_IN), rx_now(rx));
}

/* Makes the train's next packet the current one, if it passes the checks. */
static inline bool rx_take_packet(const struct rx *rx)
{
	struct rx_state *state = rx->state;
	struct tcroce_packet *packet = &state->packet;
	enum tcroce_drop drop = validate_packet(rx);

	if (!drop) {
		rx_count(rx, rx_packets);
		rx_add(rx, rx_bytes, state->train.len);
		drop = validate_for_qp(rx);
	}
	packet->offset = state->train.offset + packet->roce.header_len;
	packet->held = false;
	packet->followers = 0;
	if (drop) {
		drop_invalid(rx->skb, state, rx->stats, rx->entry, drop);
		validate_next(rx, drop);
		return false;
	}
	if (state->run.transport == ROCE_UD) {
		unreliable_origin(rx, &packet->origin);
		if (state->note.qpn == 1)
			calls_watch(rx->skb, &state->train, DIR_RX);
	}
	validate_next(rx, TCROCE_KEEP);

	if (train_congested(&state->train))
		rx_congestion_mark(rx, packet->roce.op);
	return true;
}

static long rx_step(__u64 index, void *context)
{
	const struct rx *rx = context;
	enum roce_op op;

	if (!rx_take_held(rx)) {
		if (!rx_run_continues(rx->state))
			return 1;
		if (!rx_take_packet(rx) || (stretch_may_begin(rx) && stretch_execute(rx)))
			return 0;
	}

	op = rx->state->packet.roce.op;
	if (op == OP_CNP) {
		rx_count(rx, cnps_received);
		if (!rx->config->no_congestion && rx_reliable(rx))
			requester_notified(rx);
	} else if (op == OP_OFFER || op == OP_PROOF) {
		proof_packet(rx);
	} else if (op == OP_TRIAL) {
		if (rx->state->packet.roce.psn == TRIAL_WIDE ||
		    rx->state->packet.roce.psn == TRIAL_WIDE_ANSWER)
			widen_packet(rx);
		else
			trials_packet(rx);
	} else if (!rx_reliable(rx)) {
		unreliable_packet(rx);
	} else if (roce_is_request(op)) {
		responder_packet(rx);
	} else {
		requester_packet(rx);
	}
	return 0;
}

/* Tells the module whether the QP may use joint trains and full frames. */
static __subprogram int rx_choose_frames(const struct rx *rx)
{
	bool calm = calm_update(&rx->entry->calm, &rx->entry->counters);

	rx->entry->may_join = calm && rx_survives_loss(rx) && !rx->config->trace;
	widen_finish(rx, calm);
	return 0;
}

/* Returns when the QP next needs a run, if no frame comes. */
static inline __u64 rx_finish(struct rx *rx)
{
	__u64 due_ns = TCROCE_NEVER;

	if (rx->entry->requester.refused)
		recovery_refused(rx);
	if (rx_reliable(rx) && qp_receives(rx->entry)) {
		if (!rx->entry->peer_is_tcroce && !rx->config->no_recovery)
			proof_ask(rx);
		responder_finish(rx);
		if (trial_due(&rx->entry->trial, trial_clock(&rx->entry->counters)) &&
		    rx_selective(rx))
			trials_send(rx);
		if (qp_sends(rx->entry))
			requester_finish(rx);
		if (qp_receives(rx->entry))
			rx_choose_frames(rx);
		if (qp_sends(rx->entry))
			due_ns = requester_plan_once(rx->state, rx->entry, rx->peer, rx->config);
		else if (rx->state->run.changed)
			peer_finish(rx);
		if (qp_receives(rx->entry))
			due_ns = min64(due_ns, responder_due_ns(&rx->entry->responder));
	} else if (qp_receives(rx->entry)) {
		due_ns = gap_due_ns(&rx->entry->responder.gap);
	}
	return rx->state->run.unfinished ? 0 : due_ns;
}

static inline void rx_locked_run(struct rx *rx)
{
	struct rx_state *state = rx->state;

	__builtin_memset(&state->run, 0, sizeof(state->run));
	state->run.now_ns = bpf_ktime_get_ns();
	state->note.qpn = rx->entry->qpn;
	state->run.retry_paging[SIDE_REQUESTS] = !!state->wake_key;
	state->run.retry_paging[SIDE_RESPONSES] = !!state->wake_key;
	validate_run(rx);
	if (!rx->peer->paths[WAY_IN].window)
		peer_start(rx);
	if (state->unjudged)
		validate_flow(rx, state->run.from_peer && state->run.transport != ROCE_UD &&
				  state->note.gid_index == rx->entry->gid_index ?
				  &rx->entry->permits[DIR_RX] : NULL);

	bpf_loop(TRAIN_MAX_PACKETS + UNHOLD_BUDGET + 1, rx_step, rx, 0);
	bpf_tcroce_wake(rx->qp, rx_finish(rx));
}

/* A damaged QP number is an ICRC error, so the packet is checked all the same. */
static inline void rx_no_qp(const struct rx *rx)
{
	enum tcroce_drop drop;

	if (rx->state->unjudged)
		validate_flow(rx, NULL);
	drop = validate_packet(rx) ?: TCROCE_DROP_unknown_qp;
	drop_invalid(rx->skb, rx->state, rx->stats, NULL, drop);
	validate_next(rx, drop);
}

/* The QP of the next run. A wake-up lists its QPs, and a group's members each get the whole train. */
static inline __u32 rx_next_key(const struct rx *rx, __u32 index)
{
	struct rx_state *state = rx->state;
	__u32 key;

	if (state->wake_key) {
		if (index >= TCROCE_WAKE_KEYS ||
		    bpf_tcroce_read(rx->skb, rx->skb->len - (TCROCE_WAKE_KEYS - index) * sizeof(key),
				    &state->wake_key, sizeof(key)))
			return 0;
		return state->wake_key;
	}
	if (state->multicast) {
		key = bpf_tcroce_member(rx->skb, &state->local, index);
		train_rewind(&state->train);
		state->loaded = train_load(&state->train, rx->skb);
		return key;
	}
	state->note.qpn = state->loaded ? report_addressee(state->train.header) : 0;
	return tcroce_qp_key(state->note.dev, state->note.qpn);
}

/*
 * Handles the frame's next run, and returns nonzero after the last. Most of the program lies below
 * this function. The verifier prunes far less inside a bpf_loop(), so it is not called from one.
 */
__verified_once int rx_run(struct __sk_buff *skb, struct rx_state *state,
			   const struct tcroce_config_entry *config, struct tcroce_stats_entry *stats,
			   __u32 index)
{
	struct rx rx = { .skb = skb, .state = state, .config = config, .stats = stats };
	bool listed, ran = false;
	__u32 key;

	if (!state || !config || !stats)
		return 1;
	listed = state->multicast || state->wake_key;
	state->later_run = index;
	key = rx_next_key(&rx, index);
	if (listed && !key)
		return 1;

	rx.qp = bpf_tcroce_run_begin(rx.skb, key);
	if (rx.qp) {
		rx.entry = bpf_map_lookup_elem(&tcroce_qps, &key);
		rx.peer = (void *)bpf_tcroce_peer(rx.qp, sizeof(*rx.peer));
		ran = rx.entry && rx.peer;
		if (ran)
			rx_locked_run(&rx);
		bpf_tcroce_run_end_and_send(rx.qp);
	}
	if (listed)
		return 0;
	if (!ran && state->train.len)
		rx_no_qp(&rx);
	return !state->train.len;
}

enum rx_fate {
	RX_NOT_OURS,
	RX_TAKEN,		/* dropped whole, or kept for later */
	RX_RUN,
};

/* The checks that hold for a whole frame. They take much stack, which the runs then have back. */
static __subprogram enum rx_fate rx_open(const struct rx *rx, __u32 device)
{
	const struct tcroce_gid_entry *address = validate_address(rx->state, rx->skb);
	struct rx_state *state = rx->state;
	struct __sk_buff *skb = rx->skb;

	if (!address) {
		if (!state->multicast && skb->pkt_type == TRAIN_PACKET_HOST)
			explain_misdirected(skb, state, rx->stats);
		return RX_NOT_OURS;
	}
	state->note.gid_index = address->index;
	train_source(&state->train, &state->source.gid);
	state->drop = train_open(&state->train, skb);
	if (state->drop) {
		state->loaded = false;
		drop_invalid(skb, state, rx->stats, NULL, state->drop);
		return RX_TAKEN;
	}
	state->looped = !!(device & TCROCE_DEVICE_LOOPED);
	if (!validate_source(rx, state->looped))
		state->drop = TCROCE_DROP_not_allowed;
	if (device & TCROCE_DEVICE_DOWN)
		state->drop = TCROCE_DROP_port_down;
	state->unjudged = !state->drop && !rx->config->no_firewall;
	state->loaded = train_load(&state->train, skb);
	if (address->stacked &&
	    bpf_tcroce_yields(skb, address->index, report_addressee(state->train.header)))
		return RX_NOT_OURS;
	if (rx->config->faults && !state->multicast && fault_delays(skb, &state->train, state->note.dev))
		return RX_TAKEN;
	return RX_RUN;
}

/* A RoCE frame whose headers are in @state, or a wake-up. */
static inline int rx_frame(struct __sk_buff *skb, struct rx_state *state)
{
	struct rx rx = { .skb = skb, .state = state };
	__u64 device = bpf_tcroce_device(skb);
	struct tcroce_config_entry *config;
	enum rx_fate fate = RX_RUN;

	state->note.dev = device & TCROCE_DEVICE_ID;
	state->note.tick = device >> 32;
	config = bpf_map_lookup_elem(&tcroce_config, &state->note.dev);
	rx.config = config;
	rx.stats = bpf_map_lookup_elem(&tcroce_stats, &state->note.dev);
	if (!device || !rx.config || !rx.stats)
		return TC_ACT_UNSPEC;

	if (state->wake_key) {
		trace_end_if_abandoned(config, state->note.tick);
		state->multicast = false;
		state->unjudged = false;
		state->train.len = 0;
	} else {
		fate = rx_open(&rx, device);
	}
	for (__u32 index = 0; fate == RX_RUN && index < RX_MAX_RUNS; index++)
		if (rx_run(skb, state, rx.config, rx.stats, index))
			break;
	/* Others may have joined the group too: a macvlan's device, or a bridge's hosts. */
	return fate == RX_NOT_OURS || state->multicast ? TC_ACT_UNSPEC : train_taken(device);
}

/* Has the module just handed us this frame, as a probe or a wake-up? */
static __subprogram bool rx_claim(struct __sk_buff *skb)
{
	struct tcroce_note note = {};

	return !bpf_tcroce_claim(skb, &note);
}

/* Other traffic is told from the stack alone, and so never waits for the CPU lock. */
static inline int ingress(struct __sk_buff *skb)
{
	bool self = from_be16(skb->protocol) == TCROCE_ETH_P_SELF;
	struct train_head head = {};
	struct tcroce_cpu_lock *lock;
	int verdict = TC_ACT_UNSPEC;
	struct rx_state *state;
	__u32 zero = 0;

	if (self) {
		if (!rx_claim(skb))
			return TC_ACT_UNSPEC;
	} else if (!train_find(&head, skb)) {
		if (icmp_is_next(&head))
			icmp_watch(skb, &head);
		return TC_ACT_UNSPEC;
	} else if (train_source_port(&head) == TCROCE_PROBE_PORT && rx_claim(skb)) {
		return train_taken(bpf_tcroce_device(skb));
	}

	lock = bpf_tcroce_cpu_lock(skb);
	if (!lock)
		return TC_ACT_UNSPEC;
	state = bpf_map_lookup_elem(&tcroce_rx_state, &zero);
	if (state) {
		state->train.head = head;
		state->wake_key = self;
		verdict = rx_frame(skb, state);
	}
	bpf_tcroce_cpu_unlock(lock);
	return verdict;
}

#endif /* TCROCE_INGRESS_H */
