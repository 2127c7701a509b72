/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * TC egress: holds the module's frames to the host's rules, stamps their ICRCs, counts them,
 * and turns round those that are for the device itself. It takes no QP lock.
 */
#ifndef TCROCE_EGRESS_H
#define TCROCE_EGRESS_H

#include "calls.h"
#include "fault.h"
#include "firewall.h"
#include "policy/outlet.h"
#include "trace.h"

struct tx_state {
	struct train train;
	struct tcroce_note note;
	__u32 packets;
	__u32 full_packets;
	__u32 dropped;
};

TCROCE_MAP(tcroce_tx_state, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct tx_state, 1, 0);

struct tx {
	struct __sk_buff *skb;
	struct tx_state *state;
	const struct tcroce_config_entry *config;
};

/* Traces the current packet, and applies the fault rules to it. */
static __subprogram int tx_watch_packet(const struct tx *tx)
{
	enum tcroce_fault_action fault = FAULT_UNUSED;
	struct tx_state *state = tx->state;
	struct train *train = &state->train;

	if (!train_load(train, tx->skb))
		return 0;
	if (tx->config->faults)
		fault = fault_pick(train, state->note.dev, state->note.qpn, DIR_TX);
	if (trace_wanted(tx->config, state->note.qpn))
		trace_packet(tx->skb, train, &state->note, DIR_TX,
			     fault == FAULT_DROP ? TCROCE_DROP_injected : TCROCE_KEEP);

	/* While a device has rules, the module sends no trains. */
	if (fault == FAULT_DROP)
		state->dropped = true;
	train->sums[0].crc ^= fault == FAULT_CORRUPT;
	return 0;
}

static long tx_stamp_packets(__u64 index, void *context)
{
	const struct tx *tx = context;
	struct train *train = &tx->state->train;
	bool watched = tx->config->trace || tx->config->faults;

	if (!train_sum(train, tx->skb, train_id(train), watched ? 1 : TRAIN_SUMS, ROCE_ICRC_LEN))
		return 1;
	if (watched)
		tx_watch_packet(tx);
	if (bpf_tcroce_stamp(tx->skb, &train->summing, train->sums, sizeof(train->sums)))
		return 1;

	tx->state->packets += train->summing.count;
	if (train->sums[0].bth[0] & to_be32(BTH0_VERSION) &&
	    from_be32(train->sums[0].bth[0]) >> 24 != ROCE_OPCODE_TRIAL)
		tx->state->full_packets += train->summing.count;
	train_skip(train, train->summing.count);
	return !train->len;
}

/* With the firewall off a connection is still judged, since that also finds its next hop. */
static __always_inline __u32 tx_check_flow(const struct tx *tx, struct tcroce_qp_entry *entry)
{
	bool connected = entry && entry->type != QPT_UD && entry->type != QPT_GSI;
	const struct tcroce_note *note = &tx->state->note;
	struct train *train = &tx->state->train;

	if (!connected && tx->config->no_firewall)
		return STOP_NONE;
	return firewall_check(tx->skb, train, note,
			      FLOW_OUT | (note->flags & NOTE_LOCAL ? FLOW_LOOPED : 0),
			      connected ? &entry->permits[DIR_TX] : NULL,
			      (__u32)train_source_port(&train->head) << 16 | note->av_serial);
}

static __subprogram int tx_forbidden(const struct tx *tx, struct tcroce_qp_entry *entry, __u32 stop)
{
	struct tx_state *state = tx->state;
	struct tcroce_stats_entry *stats = bpf_map_lookup_elem(&tcroce_stats, &state->note.dev);
	struct tcroce_why *why = &state->train.why;

	if (stats)
		stats->counters.local_drops++;
	if (entry)
		shared_add(&entry->counters.local_drops, 1);
	if (trace_wanted(tx->config, state->note.qpn) && train_load(&state->train, tx->skb))
		trace_packet(tx->skb, &state->train, &state->note, DIR_TX, TCROCE_DROP_forbidden);

	__builtin_memset(why, 0, sizeof(*why));
	why->qpn = state->note.qpn;
	why->id = state->note.qpn;
	firewall_explain(why, &state->train.flow, stop);
	bpf_tcroce_explain(tx->skb, why);
	return 0;
}

static inline void tx_count(const struct tx_state *state, struct tcroce_qp_entry *entry)
{
	__u32 bytes = state->train.end - state->train.head.start;
	struct tcroce_stats_entry *stats;

	stats = bpf_map_lookup_elem(&tcroce_stats, &state->note.dev);
	if (stats) {
		stats->counters.tx_packets += state->packets;
		stats->counters.tx_bytes += bytes;
		stats->device.full_packets += state->full_packets;
	}
	if (entry) {
		__u32 own = bytes - state->note.counted, stride = state->train.stride;

		shared_add(&entry->counters.tx_packets, (own + stride - 1) / stride);
		shared_add(&entry->counters.tx_bytes, own);
		if (entry->queue_limit)
			entry->queue_limit = outlet_took(entry->queue_limit, bytes);
	}
}

static inline bool tx_has_members(const struct tx_state *state)
{
	struct tcroce_gid_key key = { .dev = state->note.dev };

	train_destination(&state->train, &key);
	return bpf_map_lookup_elem(&tcroce_gids, &key);
}

/* Sends the frame nowhere. To the module that is a loss in the network, and not a full queue. */
static inline int tx_lose(void)
{
	return bpf_redirect(0, 0);
}

static inline int egress(struct __sk_buff *skb)
{
	struct tx tx = { .skb = skb };
	struct tcroce_note note = {};
	struct tcroce_qp_entry *entry;
	__u32 zero = 0, key, stop;
	struct tx_state *state;

	if (bpf_tcroce_claim(skb, &note))
		return TC_ACT_UNSPEC;
	if (note.flags & NOTE_SELF)
		return train_taken(bpf_tcroce_device(skb));

	state = bpf_map_lookup_elem(&tcroce_tx_state, &zero);
	tx.config = bpf_map_lookup_elem(&tcroce_config, &note.dev);
	if (!state || !tx.config)
		return TC_ACT_SHOT;
	tx.state = state;
	state->note = note;
	state->packets = 0;
	state->full_packets = 0;
	state->dropped = false;

	if (!train_find(&state->train.head, skb) || train_open(&state->train, skb))
		return TC_ACT_SHOT;
	/* The module bundles packets of one length, so they can be walked like segments. */
	if (note.flags & NOTE_BUNDLED && train_load(&state->train, skb))
		state->train.stride = state->train.len;
	if (note.qpn == 1)
		calls_watch(skb, &state->train, DIR_TX);

	key = tcroce_qp_key(note.dev, note.qpn);
	entry = bpf_map_lookup_elem(&tcroce_qps, &key);
	stop = tx_check_flow(&tx, entry);
	if (stop) {
		tx_forbidden(&tx, entry, stop);
		return tx_lose();
	}

	bpf_loop(TRAIN_MAX_PACKETS, tx_stamp_packets, &tx, 0);
	if (state->train.len)
		return TC_ACT_SHOT;
	tx_count(state, entry);

	if (state->dropped)
		return tx_lose();
	if (note.flags & NOTE_LOCAL)
		return bpf_redirect(skb->ifindex, BPF_F_INGRESS);
	if (note.flags & NOTE_MULTICAST) {
		if (tx_has_members(state))
			bpf_clone_redirect(skb, skb->ifindex, BPF_F_INGRESS);
		/* Only that copy is to be known for the device's own. */
		skb->mark = 0;
	}
	return TC_ACT_UNSPEC;
}

#endif /* TCROCE_EGRESS_H */
