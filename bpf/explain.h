/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Saying why a packet was dropped or refused. No drop can be counted without that.
 * These run only after a failure, and are verified once, not for each place that can fail.
 */
#ifndef TCROCE_EXPLAIN_H
#define TCROCE_EXPLAIN_H

#include "firewall.h"
#include "parse.h"
#include "rx.h"

static inline struct tcroce_why *explain_begin(struct rx_state *state, __u32 reason)
{
	struct tcroce_why *why = &state->train.why;

	__builtin_memset(why, 0, sizeof(*why));
	why->reason = reason;
	why->flags = WHY_REMOTE;
	why->qpn = state->note.qpn;
	why->id = state->note.qpn;
	why->peer = state->source.gid;
	return why;
}

static inline void explain_values(struct tcroce_why *why, const struct rx_state *state,
				  const struct tcroce_qp_entry *entry)
{
	const struct roce_packet *pkt = &state->packet.roce;
	__u64 *value = why->value;

	switch (why->reason) {
	case REASON_translated:
		why_put_gid(why, WHY_AT(translated, dgid), &entry->peer_gid);
		break;
	case REASON_wrong_source:
		why_put_gid(why, WHY_AT(wrong_source, dgid), &entry->peer_gid);
		break;
	case REASON_wrong_destination:
		why_put_gid(why, WHY_AT(wrong_destination, address), &state->local.gid);
		value[WHY_AT(wrong_destination, sgid_index)] = entry->gid_index;
		why_put_gid(why, WHY_AT(wrong_destination, sgid), &entry->local_gid);
		break;
	case REASON_wrong_vlan:
		value[WHY_AT(wrong_vlan, sgid_index)] = entry->gid_index;
		break;
	case REASON_bad_opcode:
		value[WHY_AT(bad_opcode, opcode)] = pkt->opcode;
		value[WHY_AT(bad_opcode, qp_type)] = entry->type;
		break;
	case REASON_not_ready:
		value[WHY_AT(not_ready, state)] = entry->state;
		break;
	case REASON_qp_stopped:
		value[WHY_AT(qp_stopped, state)] = entry->state;
		break;
	case REASON_bad_pkey:
		value[WHY_AT(bad_pkey, pkey)] = pkt->pkey;
		break;
	case REASON_bad_qkey:
		value[WHY_AT(bad_qkey, sender)] = pkt->src_qpn;
		value[WHY_AT(bad_qkey, sent)] = pkt->qkey;
		value[WHY_AT(bad_qkey, qkey)] = entry->qkey;
		break;
	case REASON_out_of_sequence:
		value[WHY_AT(out_of_sequence, psn)] = entry->responder.epsn;
		break;
	case REASON_psn_mismatch:
		value[WHY_AT(psn_mismatch, rq_psn)] = entry->responder.epsn;
		value[WHY_AT(psn_mismatch, sq_psn)] = entry->responder.early_psn;
		break;
	case REASON_bad_request:
		value[WHY_AT(bad_request, opcode)] = pkt->opcode;
		value[WHY_AT(bad_request, psn)] = pkt->psn;
		break;
	case REASON_mtu_mismatch:
		value[WHY_AT(mtu_mismatch, length)] = pkt->length;
		value[WHY_AT(mtu_mismatch, path_mtu)] = entry->mtu;
		break;
	case REASON_qp_access:
		value[WHY_AT(qp_access, right)] = request_access(pkt) & ~entry->access;
		value[WHY_AT(qp_access, qp_access_flags)] = entry->access;
		break;
	default:	/* those with the PSNS_VALUES, or with none */
		value[WHY_AT(broken_message, psn)] = pkt->psn;
		value[WHY_AT(broken_message, expected)] = entry->responder.epsn;
	}
}

/*
 * Records @reason for the parsed packet, or with REASON_NONE the one that the module has drafted
 * for its verdict. Returns the reason.
 */
__verified_once __u32 explain_packet(struct __sk_buff *skb, struct rx_state *state,
				     const struct tcroce_qp_entry *entry, __u32 reason, __u32 drop)
{
	struct tcroce_why *why;

	if (!state || !entry)
		return reason;
	why = explain_begin(state, reason);
	why->drop = drop;
	if (state->wake_key)
		why->peer = entry->peer_gid;
	explain_values(why, state, entry);
	return bpf_tcroce_explain(skb, why);
}

static inline __u32 rx_explain(const struct rx *rx, enum tcroce_reason reason)
{
	return explain_packet(rx->skb, rx->state, rx->entry, reason, TCROCE_KEEP);
}

static inline enum tcroce_reason reason_for_drop(const struct rx_state *state, __u32 drop)
{
	switch (drop) {
	case TCROCE_DROP_bad_header:
		return REASON_bad_header;
	case TCROCE_DROP_bad_icrc:
		return REASON_bad_icrc;
	case TCROCE_DROP_bad_opcode:
		return REASON_bad_opcode;
	case TCROCE_DROP_unknown_qp:
		return roce_is_request(state->packet.roce.op) ? REASON_unknown_qp : REASON_qp_gone;
	case TCROCE_DROP_bad_pkey:
		return REASON_bad_pkey;
	case TCROCE_DROP_bad_qkey:
		return REASON_bad_qkey;
	case TCROCE_DROP_not_allowed:
		return REASON_not_allowed;
	case TCROCE_DROP_port_down:
		return REASON_port_down;
	case TCROCE_DROP_injected:
		return REASON_injected;
	case TCROCE_DROP_failed_trial:
		return REASON_failed_trial;
	default:
		return REASON_bad_length;
	}
}

static inline enum tcroce_reason reason_for_drop_at(const struct rx_state *state,
						    const struct tcroce_qp_entry *entry, __u32 drop)
{
	bool stranger = entry->peer_qpn && !gid_equal(&state->source.gid, &entry->peer_gid);

	if (drop == TCROCE_DROP_bad_icrc && stranger)
		return REASON_translated;
	if (drop == TCROCE_DROP_qp_state)
		return entry->state == QPS_INIT ? REASON_not_ready : REASON_qp_stopped;
	if (drop != TCROCE_DROP_wrong_peer)
		return reason_for_drop(state, drop);
	if (stranger)
		return REASON_wrong_source;
	return gid_equal(&state->local.gid, &entry->local_gid) ? REASON_wrong_vlan :
								 REASON_wrong_destination;
}

static inline void count_drop(struct tcroce_drops *drops, __u64 drop)
{
	__u64 index = drop - 1;

	if (index < sizeof(*drops) / sizeof(__u64))
		((__u64 *)drops)[index]++;
}

/* For what validate.h has turned down. @entry is NULL if there is no such QP. */
__verified_once int drop_invalid(struct __sk_buff *skb, struct rx_state *state,
				 struct tcroce_stats_entry *stats, struct tcroce_qp_entry *entry,
				 __u32 drop)
{
	struct tcroce_why *why;

	if (!state || !stats)
		return 0;
	count_drop(&stats->drops, drop);
	if (entry)
		count_drop(&entry->drops, drop);
	if (drop == TCROCE_DROP_forbidden) {
		why = explain_begin(state, REASON_NONE);
		firewall_explain(why, &state->train.flow, state->stop);
		/* A stranger that the firewall keeps out is none of the QP's business. */
		if (!entry || !state->run.from_peer)
			why->qpn = 0;
		return bpf_tcroce_explain(skb, why);
	}
	if (entry)
		return explain_packet(skb, state, entry, reason_for_drop_at(state, entry, drop),
				      TCROCE_KEEP);
	why = explain_begin(state, reason_for_drop(state, drop));
	_Static_assert(WHY_AT(unknown_qp, number) == WHY_AT(qp_gone, number), "either is recorded here");
	why->value[WHY_AT(unknown_qp, number)] = why->qpn;
	/* A trace has no line for a frame whose packets cannot be told apart. */
	why->drop = state->loaded ? TCROCE_KEEP : drop;
	why->qpn = 0;
	return bpf_tcroce_explain(skb, why);
}

/*
 * A frame has our MAC address but not our IP address. That is right if the host forwards it, so
 * there is one record in a tick at most, and the doctor decides whether it is a mistake.
 */
__verified_once int explain_misdirected(struct __sk_buff *skb, struct rx_state *state,
					struct tcroce_stats_entry *stats)
{
	struct tcroce_why *why;

	if (!state || !stats)
		return 0;
	stats->device.other_address++;
	if (state->misdirected_tick == state->note.tick)
		return 0;
	state->misdirected_tick = state->note.tick;
	state->note.qpn = 0;
	train_source(&state->train, &state->source.gid);
	why = explain_begin(state, REASON_misdirected);
	why_put_gid(why, WHY_AT(misdirected, address), &state->local.gid);
	return bpf_tcroce_explain(skb, why);
}

/* For a packet that was valid. */
static inline void rx_drop(const struct rx *rx, enum tcroce_drop drop, enum tcroce_reason reason)
{
	count_drop(&rx->entry->drops, drop);
	count_drop(&rx->stats->drops, drop);
	explain_packet(rx->skb, rx->state, rx->entry, reason, drop);
}

/* Says that what the responder was waiting for has come. */
__verified_once int explain_settled(struct __sk_buff *skb, struct rx_state *state,
				    struct tcroce_responder *resp)
{
	if (!state || !resp)
		return 0;
	if (resp->unsettled & UNSETTLED_PSN &&
	    (resp->progressed || resp->unsettled & UNSETTLED_RECEIVE)) {
		resp->unsettled &= ~UNSETTLED_PSN;
		bpf_tcroce_settle(skb, explain_begin(state, REASON_psn_mismatch));
	}
	if (resp->unsettled & UNSETTLED_RECEIVE && !resp->nak_sent) {
		resp->unsettled &= ~UNSETTLED_RECEIVE;
		bpf_tcroce_settle(skb, explain_begin(state, REASON_no_receive_yet));
	}
	return 0;
}

#endif /* TCROCE_EXPLAIN_H */
