/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From a struct roce_packet to transport headers, and from a message to packets. */
#ifndef TCROCE_BUILD_H
#define TCROCE_BUILD_H

#include "psn.h"
#include "roce.h"

/* How many packets, and so PSNs, a message takes. An empty one takes one. */
static inline __u32 roce_packet_count(__u32 length, __u32 mtu)
{
	return length ? (length - 1) / mtu + 1 : 1;
}

/* The payload of packet @index of a message. */
static inline __u32 roce_payload_len(__u32 length, __u32 mtu, __u32 index)
{
	return min32(length - index * mtu, mtu);
}

static inline enum roce_position roce_position(__u32 index, __u32 count)
{
	return (index ? 0 : POS_FIRST) | (index + 1 == count ? POS_LAST : 0);
}

static inline __u32 roce_pad_len(__u32 payload)
{
	return -payload & 3;
}

/* The row of a SEND, WRITE or READ response packet. @trailer: HDR_IMMDT, HDR_IETH or 0. */
static inline __u8 roce_data_row(enum roce_op op, enum roce_position position, __u32 trailer)
{
	__u8 first = op == OP_SEND ? ROCE_SEND_FIRST :
		     op == OP_WRITE ? ROCE_WRITE_FIRST : ROCE_READ_RESPONSE_FIRST;

	if (!(position & POS_LAST))
		return position == POS_FIRST ? first : first + 1;
	if (op == OP_READ_RESPONSE)
		return position == POS_ONLY ? ROCE_READ_RESPONSE_ONLY : ROCE_READ_RESPONSE_LAST;
	if (trailer == HDR_IETH)
		return position == POS_ONLY ? ROCE_SEND_ONLY_INV : ROCE_SEND_LAST_INV;
	return first + (position == POS_ONLY ? 4 : 2) + (trailer == HDR_IMMDT);
}

/* The row of any packet that the module builds. */
static inline __u8 roce_row_for(enum roce_op op, enum roce_position position, __u32 trailer)
{
	switch (op) {
	case OP_READ:
		return ROCE_READ_REQUEST;
	case OP_COMPARE_SWAP:
		return ROCE_COMPARE_SWAP;
	case OP_FETCH_ADD:
		return ROCE_FETCH_ADD;
	case OP_FLUSH:
		return ROCE_FLUSH;
	case OP_ATOMIC_WRITE:
		return ROCE_ATOMIC_WRITE;
	case OP_ATOMIC_ACK:
		return ROCE_ATOMIC_ACK;
	default:
		return roce_data_row(op, position, trailer);
	}
}

static inline void roce_set_opcode(struct roce_packet *pkt, __u8 opcode)
{
	pkt->opcode = opcode;
	pkt->headers = roce_describe(opcode).headers;
	pkt->header_len = roce_headers_len(pkt->headers);
}

/* From the BTH to the end of the ICRC. */
static inline __u32 roce_wire_len(const struct roce_packet *pkt)
{
	return pkt->header_len + pkt->length + roce_pad_len(pkt->length) + pkt->fill + ROCE_ICRC_LEN;
}

/* MigReq is set: without an alternate path, a QP is always in the migrated state. */
static inline void roce_put_bth(__be32 *word, __u8 opcode, __u32 qpn, __u32 psn)
{
	word[0] = to_be32((__u32)opcode << 24 | BTH0_MIGREQ | ROCE_DEFAULT_PKEY);
	word[1] = to_be32(qpn & PSN_MASK);
	word[2] = to_be32(psn & PSN_MASK);
}

/* Makes a BTH that of a wide packet. */
static inline void roce_put_wide(__be32 *word, __u32 skew, __u32 fill)
{
	word[0] &= to_be32(0xffff0000);
	word[0] |= to_be32(FORMAT_WIDE << BTH0_FORMAT_SHIFT | skew << BTH0_SKEW_SHIFT | fill / 4);
}

static inline __be32 roce_aeth(__u8 syndrome, __u32 msn)
{
	return to_be32((__u32)syndrome << 24 | (msn & PSN_MASK));
}

static inline __be32 *roce_put64(__be32 *word, __u64 value)
{
	word[0] = to_be32(value >> 32);
	word[1] = to_be32(value);
	return word + 2;
}

/* Writes pkt->header_len bytes, for a packet that has been through roce_set_opcode(). */
static inline void roce_build(__be32 *word, const struct roce_packet *pkt)
{
	__u32 headers = pkt->headers;

	roce_put_bth(word, pkt->opcode, pkt->qpn, pkt->psn);
	word[0] |= to_be32((pkt->solicited ? BTH0_SOLICITED : 0) |
			   roce_pad_len(pkt->length) << BTH0_PAD_SHIFT);
	word[2] |= to_be32(pkt->ack_req ? BTH2_ACK_REQ : 0);
	if (pkt->format)
		roce_put_wide(word, pkt->skew, pkt->fill);
	word += ROCE_BTH_LEN / 4;
	if (!headers)
		return;

	if (headers & HDR_DETH) {
		*word++ = to_be32(pkt->qkey);
		*word++ = to_be32(pkt->src_qpn & PSN_MASK);
	}
	if (headers & HDR_XRCETH)
		*word++ = to_be32(pkt->srqn & PSN_MASK);
	if (headers & HDR_FETH)
		*word++ = to_be32(pkt->feth);
	if (headers & (HDR_RETH | HDR_ATOMICETH)) {
		word = roce_put64(word, pkt->va);
		*word++ = to_be32(pkt->rkey);
	}
	if (headers & HDR_RETH)
		*word++ = to_be32(pkt->dma_len);
	if (headers & HDR_ATOMICETH)
		word = roce_put64(roce_put64(word, pkt->data), pkt->compare);
	if (headers & HDR_AETH)
		*word++ = roce_aeth(pkt->syndrome, pkt->msn);
	if (headers & HDR_ATOMICACKETH)
		word = roce_put64(word, pkt->data);
	if (headers & HDR_IMMDT)
		*word = pkt->imm;
	if (headers & HDR_IETH)
		*word = to_be32(pkt->invalidate_rkey);
}

#endif /* TCROCE_BUILD_H */
