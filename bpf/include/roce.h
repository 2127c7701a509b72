/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The RoCEv2 wire format: opcodes, header sizes and syndromes.
 *
 * An opcode's top three bits name the transport, and its low five a row of
 * roce_rows[]. The parser and the packet builder both work from that row.
 */
#ifndef TCROCE_ROCE_H
#define TCROCE_ROCE_H

#include "base.h"

#define ROCE_UDP_PORT		4791
#define ROCE_FIRST_SOURCE_PORT	0xc000
#define ROCE_BTH_LEN		12
#define ROCE_ACK_LEN		(ROCE_BTH_LEN + 4)
#define ROCE_ICRC_LEN		4
#define ROCE_GRH_LEN		40
#define ROCE_MAX_HEADER_WORDS	12
#define ROCE_MAX_MTU		4096
#define ROCE_MAX_MESSAGE	0x80000000u
#define ROCE_DEFAULT_PKEY	0xffff
#define ROCE_MULTICAST_QPN	0xffffff

enum roce_transport {
	ROCE_RC = 0x00,
	ROCE_UC = 0x20,
	ROCE_UD = 0x60,
	ROCE_XRC = 0xa0,
};

#define ROCE_TRANSPORT_MASK	0xe0
#define ROCE_ROW_MASK		0x1f

enum roce_row_index {
	ROCE_SEND_FIRST,
	ROCE_SEND_MIDDLE,
	ROCE_SEND_LAST,
	ROCE_SEND_LAST_IMM,
	ROCE_SEND_ONLY,
	ROCE_SEND_ONLY_IMM,
	ROCE_WRITE_FIRST,
	ROCE_WRITE_MIDDLE,
	ROCE_WRITE_LAST,
	ROCE_WRITE_LAST_IMM,
	ROCE_WRITE_ONLY,
	ROCE_WRITE_ONLY_IMM,
	ROCE_READ_REQUEST,
	ROCE_READ_RESPONSE_FIRST,
	ROCE_READ_RESPONSE_MIDDLE,
	ROCE_READ_RESPONSE_LAST,
	ROCE_READ_RESPONSE_ONLY,
	ROCE_ACK,
	ROCE_ATOMIC_ACK,
	ROCE_COMPARE_SWAP,
	ROCE_FETCH_ADD,
	ROCE_SEND_LAST_INV = 0x16,
	ROCE_SEND_ONLY_INV,
	ROCE_FLUSH = 0x1c,
	ROCE_ATOMIC_WRITE,
};

/* Whole opcodes, outside the four transports. All but the first are manufacturer-specific. */
#define ROCE_OPCODE_CNP		0x81
#define ROCE_OPCODE_REPORT	0xc0
#define ROCE_OPCODE_PROOF	0xc1
#define ROCE_OPCODE_TRIAL	0xc2
#define ROCE_OPCODE_OFFER	0xc3
#define ROCE_CNP_PAYLOAD	16

enum roce_op {
	OP_NONE,
	OP_SEND,
	OP_WRITE,
	OP_READ,
	OP_COMPARE_SWAP,
	OP_FETCH_ADD,
	OP_FLUSH,
	OP_ATOMIC_WRITE,
	/* From here on, packets for the requester. */
	OP_READ_RESPONSE,
	OP_ATOMIC_ACK,
	OP_ACK,
	OP_REPORT,
	/* From here on, packets for the QP as a whole. */
	OP_CNP,
	OP_OFFER,
	OP_PROOF,
	OP_TRIAL,
};

enum roce_position {
	POS_MIDDLE = 0,
	POS_FIRST = 1,
	POS_LAST = 2,
	POS_ONLY = POS_FIRST | POS_LAST,
};

/* Extended headers, in the order in which they follow the BTH. */
enum roce_header {
	HDR_DETH = 1 << 0,
	HDR_XRCETH = 1 << 1,
	HDR_FETH = 1 << 2,
	HDR_RETH = 1 << 3,
	HDR_ATOMICETH = 1 << 4,
	HDR_AETH = 1 << 5,
	HDR_ATOMICACKETH = 1 << 6,
	HDR_IMMDT = 1 << 7,
	HDR_IETH = 1 << 8,
};

/* A bit per transport, numbered by the opcode's top three bits. */
#define ON_RELIABLE	(1 << (ROCE_RC >> 5) | 1 << (ROCE_XRC >> 5))
#define ON_CONNECTED	(ON_RELIABLE | 1 << (ROCE_UC >> 5))
#define ON_ALL		(ON_CONNECTED | 1 << (ROCE_UD >> 5))

struct roce_row {
	__u8 op;
	__u8 position;
	__u8 transports;
	__u16 headers;
};

static const struct roce_row roce_rows[ROCE_ROW_MASK + 1] = {
	[ROCE_SEND_FIRST]	    = { OP_SEND, POS_FIRST, ON_CONNECTED, 0 },
	[ROCE_SEND_MIDDLE]	    = { OP_SEND, POS_MIDDLE, ON_CONNECTED, 0 },
	[ROCE_SEND_LAST]	    = { OP_SEND, POS_LAST, ON_CONNECTED, 0 },
	[ROCE_SEND_LAST_IMM]	    = { OP_SEND, POS_LAST, ON_CONNECTED, HDR_IMMDT },
	[ROCE_SEND_LAST_INV]	    = { OP_SEND, POS_LAST, ON_RELIABLE, HDR_IETH },
	[ROCE_SEND_ONLY]	    = { OP_SEND, POS_ONLY, ON_ALL, 0 },
	[ROCE_SEND_ONLY_IMM]	    = { OP_SEND, POS_ONLY, ON_ALL, HDR_IMMDT },
	[ROCE_SEND_ONLY_INV]	    = { OP_SEND, POS_ONLY, ON_RELIABLE, HDR_IETH },
	[ROCE_WRITE_FIRST]	    = { OP_WRITE, POS_FIRST, ON_CONNECTED, HDR_RETH },
	[ROCE_WRITE_MIDDLE]	    = { OP_WRITE, POS_MIDDLE, ON_CONNECTED, 0 },
	[ROCE_WRITE_LAST]	    = { OP_WRITE, POS_LAST, ON_CONNECTED, 0 },
	[ROCE_WRITE_LAST_IMM]	    = { OP_WRITE, POS_LAST, ON_CONNECTED, HDR_IMMDT },
	[ROCE_WRITE_ONLY]	    = { OP_WRITE, POS_ONLY, ON_CONNECTED, HDR_RETH },
	[ROCE_WRITE_ONLY_IMM]	    = { OP_WRITE, POS_ONLY, ON_CONNECTED, HDR_RETH | HDR_IMMDT },
	[ROCE_READ_REQUEST]	    = { OP_READ, POS_ONLY, ON_RELIABLE, HDR_RETH },
	[ROCE_COMPARE_SWAP]	    = { OP_COMPARE_SWAP, POS_ONLY, ON_RELIABLE, HDR_ATOMICETH },
	[ROCE_FETCH_ADD]	    = { OP_FETCH_ADD, POS_ONLY, ON_RELIABLE, HDR_ATOMICETH },
	[ROCE_FLUSH]		    = { OP_FLUSH, POS_ONLY, ON_RELIABLE, HDR_FETH | HDR_RETH },
	[ROCE_ATOMIC_WRITE]	    = { OP_ATOMIC_WRITE, POS_ONLY, ON_RELIABLE, HDR_RETH },
	[ROCE_READ_RESPONSE_FIRST]  = { OP_READ_RESPONSE, POS_FIRST, ON_RELIABLE, HDR_AETH },
	[ROCE_READ_RESPONSE_MIDDLE] = { OP_READ_RESPONSE, POS_MIDDLE, ON_RELIABLE, 0 },
	[ROCE_READ_RESPONSE_LAST]   = { OP_READ_RESPONSE, POS_LAST, ON_RELIABLE, HDR_AETH },
	[ROCE_READ_RESPONSE_ONLY]   = { OP_READ_RESPONSE, POS_ONLY, ON_RELIABLE, HDR_AETH },
	[ROCE_ACK]		    = { OP_ACK, POS_ONLY, ON_RELIABLE, HDR_AETH },
	[ROCE_ATOMIC_ACK]	    = { OP_ATOMIC_ACK, POS_ONLY, ON_RELIABLE,
					HDR_AETH | HDR_ATOMICACKETH },
};

static inline bool roce_is_request(enum roce_op op)
{
	return op < OP_READ_RESPONSE;
}

/* Is a request answered by a packet of its own, which no ACK can stand in for? */
static inline bool roce_needs_response(enum roce_op op)
{
	return op >= OP_READ && op <= OP_ATOMIC_WRITE;
}

/* What an opcode means; all zeros if it is reserved. */
static inline struct roce_row roce_describe(__u8 opcode)
{
	struct roce_row row = roce_rows[opcode & ROCE_ROW_MASK];
	__u8 transport = opcode & ROCE_TRANSPORT_MASK;

	if (!(row.transports >> (opcode >> 5) & 1)) {
		row.op = opcode == ROCE_OPCODE_CNP ? OP_CNP :
			 opcode == ROCE_OPCODE_REPORT ? OP_REPORT :
			 opcode == ROCE_OPCODE_OFFER ? OP_OFFER :
			 opcode == ROCE_OPCODE_PROOF ? OP_PROOF :
			 opcode == ROCE_OPCODE_TRIAL ? OP_TRIAL : OP_NONE;
		row.position = 0;
		row.transports = 0;
		row.headers = 0;
	} else if (transport == ROCE_UD) {
		row.headers |= HDR_DETH;
	} else if (transport == ROCE_XRC && roce_is_request(row.op)) {
		row.headers |= HDR_XRCETH;
	}
	return row;
}

/* The length of the BTH and the extended headers. */
static inline __u32 roce_headers_len(__u32 headers)
{
	if (!headers)
		return ROCE_BTH_LEN;
	return ROCE_BTH_LEN +
	       (headers & HDR_DETH ? 8 : 0) +
	       (headers & HDR_XRCETH ? 4 : 0) +
	       (headers & HDR_FETH ? 4 : 0) +
	       (headers & HDR_RETH ? 16 : 0) +
	       (headers & HDR_ATOMICETH ? 28 : 0) +
	       (headers & HDR_AETH ? 4 : 0) +
	       (headers & HDR_ATOMICACKETH ? 8 : 0) +
	       (headers & (HDR_IMMDT | HDR_IETH) ? 4 : 0);
}

/* Bits of the BTH's three words, in host order. */
#define BTH0_SOLICITED		(1u << 23)
#define BTH0_MIGREQ		(1u << 22)
#define BTH0_PAD_SHIFT		20
#define BTH0_FORMAT_SHIFT	16
#define BTH0_VERSION		(0xfu << BTH0_FORMAT_SHIFT)
#define BTH1_BECN		(1u << 30)
#define BTH1_VARIANT		0xff000000u	/* outside the ICRC */
#define BTH2_ACK_REQ		(1u << 31)

/* Bits that tcroce sets in the header version, which is 0 in a standard packet; see full.h. */
enum roce_format {
	FORMAT_BUNDLED = 4,	/* it shares its datagram, and so states its length */
	FORMAT_WIDE = 8,	/* its skew and its fill take the place of the P_Key */
};

#define BTH0_SKEW_SHIFT		4	/* from bytes, which are whole words */
#define BTH0_FILL_WORDS		0x3f
#define BTH2_WORDS_SHIFT	24

/* The AETH's syndrome: a kind in bits 6-5, and credits, a timer or a code below. */
#define AETH_KIND_MASK		0x60
#define AETH_VALUE_MASK		0x1f

enum roce_syndrome {
	AETH_ACK = 0x00,
	AETH_ACK_NO_CREDITS = 0x1f,	/* end-to-end flow control is not in use */
	AETH_RNR = 0x20,
	AETH_NAK = 0x60,
	AETH_NAK_SEQUENCE = AETH_NAK,
	AETH_NAK_INVALID,
	AETH_NAK_ACCESS,
	AETH_NAK_OPERATION,
};

/* An RNR timer code in microseconds. From code 2 on, two steps double it. */
static inline __u32 roce_rnr_us(__u32 code)
{
	code = code & AETH_VALUE_MASK ? code & AETH_VALUE_MASK : 32;
	if (code == 1)
		return 10;
	return (code & 1 ? 30 : 20) << (code / 2 - 1);
}

/* An ACK timeout code, other than 0 for none. Under 17 ms, a busy CPU would pass for a dead peer. */
static inline __u64 roce_timeout_ns(__u32 code)
{
	return 4096ull << max32(code & 31, 12);
}

/* The FETH: which placement types to flush, and how much of the MR. */
#define FETH_TYPE_MASK		0x0f
#define FETH_LEVEL_SHIFT	4
#define FETH_LEVEL_MASK		0x03

/* A packet's headers, in host order. Fields of absent headers are undefined. */
struct roce_packet {
	__aligned_u64 va;
	__aligned_u64 data;	/* to swap in or add; in an atomic ACK, the old value */
	__aligned_u64 compare;
	__u32 qpn;
	__u32 psn;
	__u32 rkey;
	__u32 dma_len;
	union {
		__be32 imm;
		__u32 invalidate_rkey;
	};
	__u32 qkey;
	union {
		__u32 src_qpn;
		__u32 srqn;
	};
	__u32 msn;
	__u16 length;		/* of the payload, without padding */
	__u16 headers;		/* enum roce_header */
	__u16 pkey;
	__u8 opcode;
	__u8 op;		/* enum roce_op */
	__u8 position;		/* enum roce_position */
	__u8 header_len;
	__u8 syndrome;
	__u8 feth;
	__u8 solicited;
	__u8 ack_req;
	__u8 pad[6];
	/* These are 0 in a standard packet. */
	__u16 skew;		/* the bytes of its PSN that come before its payload */
	__u8 fill;		/* bytes of zeros behind the padding */
	__u8 format;		/* enum roce_format */
};

_Static_assert(sizeof(struct roce_packet) == 80, "size of roce_packet");

/* The values of enum ib_uverbs_access_flags, which older user-space headers lack. */
enum roce_access {
	ACCESS_WRITE = 1 << 1,
	ACCESS_READ = 1 << 2,
	ACCESS_ATOMIC = 1 << 3,
	ACCESS_FLUSH_SHIFT = 8,		/* the FETH's placement types, shifted */
};

/* The rights that the QP, and the memory, must grant. */
static inline __u32 request_access(const struct roce_packet *pkt)
{
	switch (pkt->op) {
	case OP_WRITE:
	case OP_ATOMIC_WRITE:
		return ACCESS_WRITE;
	case OP_READ:
		return ACCESS_READ;
	case OP_COMPARE_SWAP:
	case OP_FETCH_ADD:
		return ACCESS_ATOMIC;
	case OP_FLUSH:
		return (pkt->feth & FETH_TYPE_MASK) << ACCESS_FLUSH_SHIFT;
	default:
		return 0;
	}
}

#endif /* TCROCE_ROCE_H */
