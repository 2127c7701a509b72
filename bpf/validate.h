/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The checks that a packet passes before any QP acts on it. */
#ifndef TCROCE_VALIDATE_H
#define TCROCE_VALIDATE_H

#include "explain.h"
#include "fault.h"
#include "full.h"
#include "trace.h"

/* The address, or the group, of this device that the frame is for; or NULL. */
static inline const struct tcroce_gid_entry *validate_address(struct rx_state *state,
							   struct __sk_buff *skb)
{
	struct tcroce_gid_key *local = &state->local;
	const struct tcroce_gid_entry *address;

	train_destination(&state->train, local);
	local->dev = state->note.dev;
	state->multicast = train_is_multicast(&state->train);
	if (state->multicast)
		__builtin_memset(local->mac, 0, sizeof(local->mac));
	else
		bpf_skb_load_bytes(skb, 0, local->mac, sizeof(local->mac));
	address = bpf_map_lookup_elem(&tcroce_gids, local);
	if (address || state->multicast || skb->pkt_type != TRAIN_PACKET_HOST)
		return address;

	/*
	 * ARP may have named another of our MACs: a balance-alb slave's, or a macvlan's parent's.
	 * And a tunnel's frames have none.
	 */
	bpf_tcroce_own_mac(skb, local);
	return bpf_map_lookup_elem(&tcroce_gids, local);
}

/* The device may always talk to itself; but a source address is no proof of that. */
static inline bool validate_source(const struct rx *rx, bool looped)
{
	struct tcroce_allow_key *source = &rx->state->source;

	source->set = rx->config->allow_set;
	if (!source->set || looped)
		return true;
	source->prefixlen = 8 * (sizeof(source->set) + sizeof(source->gid));
	return bpf_map_lookup_elem(&tcroce_allow, source);
}

/* What holds for all the packets of a run. */
static inline void validate_run(const struct rx *rx)
{
	const struct tcroce_qp_entry *entry = rx->entry;
	struct rx_state *state = rx->state;

	if (entry->type == QPT_UD || entry->type == QPT_GSI) {
		state->run.transport = ROCE_UD;
		state->run.from_peer = true;
		return;
	}
	state->run.transport = entry->type == QPT_RC ? ROCE_RC :
			       entry->type == QPT_UC ? ROCE_UC : ROCE_XRC;
	state->run.from_peer = gid_equal(&state->source.gid, &entry->peer_gid) &&
			       gid_equal(&state->local.gid, &entry->local_gid) &&
			       state->local.vlan == entry->vlan &&
			       state->local.vlan_stack == entry->vlan_stack;
}

/* Once for a frame, whose packets share their headers. @permit is its first QP's, or NULL. */
static __always_inline void validate_flow(const struct rx *rx, struct tcroce_permit *permit)
{
	struct rx_state *state = rx->state;
	__u32 variant = train_port_hops_class(&state->train.head) | state->looped;

	state->unjudged = false;
	state->stop = firewall_check(rx->skb, &state->train, &state->note,
				     state->looped ? FLOW_LOOPED : 0, permit, variant);
	if (state->stop)
		state->drop = TCROCE_DROP_forbidden;
}

/* The checks that need no QP. On success the packet is parsed. */
static __always_inline enum tcroce_drop validate_packet(const struct rx *rx)
{
	enum tcroce_fault_action fault = FAULT_UNUSED;
	struct rx_state *state = rx->state;
	struct train *train = &state->train;

	if (!state->loaded)
		return TCROCE_DROP_bad_length;
	if (state->drop)
		return state->drop;
	if (rx->config->faults) {
		fault = fault_pick(train, state->note.dev, state->note.qpn, DIR_RX);
		state->run.forced_rnr = fault == FAULT_RNR;
	}
	if (fault == FAULT_DROP)
		return TCROCE_DROP_injected;
	if (train->len % 4)
		return TCROCE_DROP_bad_length;
	if (fault == FAULT_CORRUPT || !train_icrc_ok(train, rx->skb))
		return from_be32(train->header[0]) >> 24 == ROCE_OPCODE_TRIAL ?
		       TCROCE_DROP_failed_trial : TCROCE_DROP_bad_icrc;
	return roce_parse(&state->packet.roce, train->header, train->len);
}

/* Has the peer proved to be tcroce, or had our offer? Its proof may have been lost. */
static inline bool validate_tcroce(const struct rx *rx)
{
	return rx_reliable(rx) && (rx->entry->peer_is_tcroce || rx->entry->responder.offers);
}

/* For a wide or a bundled packet. */
static __subprogram bool validate_format(const struct rx *rx, const struct roce_packet *pkt)
{
	if (!validate_tcroce(rx))
		return false;
	if (pkt->op == OP_TRIAL)
		return true;
	if (pkt->format & FORMAT_WIDE &&
	    ((pkt->op != OP_SEND && pkt->op != OP_WRITE && pkt->op != OP_READ_RESPONSE) ||
	     !wide_is_sound(pkt, rx->entry->mtu)))
		return false;
	rx->state->run.full_seen = true;
	rx->stats->device.full_packets++;
	return true;
}

static inline bool validate_opcode(const struct rx *rx, const struct roce_packet *pkt)
{
	bool request = roce_is_request(pkt->op);

	if (pkt->op == OP_CNP)
		return true;
	if (pkt->op == OP_OFFER)
		return rx_reliable(rx) && pkt->length == sizeof(__be32) &&
		       from_be32(rx->state->train.header[ROCE_BTH_LEN / 4]) == rx_peer_token(rx);
	if (pkt->op == OP_PROOF)
		return rx_reliable(rx) && pkt->psn == rx_peer_token(rx);
	if (pkt->op == OP_TRIAL)
		return validate_tcroce(rx);
	if (rx->entry->type == (request ? QPT_XRC_SEND : QPT_XRC_RECV))
		return false;
	if (pkt->op == OP_REPORT)
		return rx_reliable(rx);
	if ((pkt->opcode & ROCE_TRANSPORT_MASK) != rx->state->run.transport)
		return false;
	return pkt->op != OP_NONE || rx_reliable(rx);
}

/* The checks against the locked QP. */
static inline enum tcroce_drop validate_for_qp(const struct rx *rx)
{
	const struct roce_packet *pkt = &rx->state->packet.roce;
	const struct tcroce_qp_entry *entry = rx->entry;

	if (!qp_receives(entry))
		return TCROCE_DROP_qp_state;
	if (!rx->state->run.from_peer)
		return TCROCE_DROP_wrong_peer;
	/* We are a full member of the one partition, so limited members may call. */
	if ((pkt->pkey | 0x8000) != ROCE_DEFAULT_PKEY)
		return TCROCE_DROP_bad_pkey;
	if (pkt->format && !validate_format(rx, pkt))
		return TCROCE_DROP_bad_header;
	if (!validate_opcode(rx, pkt))
		return TCROCE_DROP_bad_opcode;
	if (pkt->headers & HDR_DETH && pkt->qkey != entry->qkey)
		return TCROCE_DROP_bad_qkey;
	if (!roce_is_request(pkt->op) && pkt->op < OP_CNP && !qp_sends(entry))
		return TCROCE_DROP_qp_state;
	return TCROCE_KEEP;
}

/* Leaves the current packet behind, and fetches the next one's headers. */
static __always_inline void validate_next(const struct rx *rx, enum tcroce_drop drop)
{
	struct rx_state *state = rx->state;

	if (state->loaded && trace_wanted(rx->config, state->note.qpn))
		trace_packet(rx->skb, &state->train, &state->note, DIR_RX, drop);
	train_skip(&state->train, 1);
	state->loaded = train_load(&state->train, rx->skb);
}

#endif /* TCROCE_VALIDATE_H */
