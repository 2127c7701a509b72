/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From a packet's transport headers to a struct roce_packet. */
#ifndef TCROCE_PARSE_H
#define TCROCE_PARSE_H

#include "counters.h"
#include "psn.h"
#include "roce.h"

static inline __u64 roce_get64(const __be32 *word)
{
	return (__u64)from_be32(word[0]) << 32 | from_be32(word[1]);
}

static inline __u32 roce_dest_qpn(const __be32 *bth)
{
	return from_be32(bth[1]) & PSN_MASK;
}

/* No row has more than one of the long headers, so every read stays in the array. */
static inline void roce_parse_extended(struct roce_packet *pkt, const __be32 *word)
{
	__u32 headers = pkt->headers;

	if (headers & HDR_DETH) {
		pkt->qkey = from_be32(*word++);
		pkt->src_qpn = from_be32(*word++) & PSN_MASK;
	} else if (headers & HDR_XRCETH) {
		pkt->srqn = from_be32(*word++) & PSN_MASK;
	}

	if (headers & HDR_RETH) {
		if (headers & HDR_FETH)
			pkt->feth = from_be32(*word++);
		pkt->va = roce_get64(word);
		pkt->rkey = from_be32(word[2]);
		pkt->dma_len = from_be32(word[3]);
		word += 4;
	} else if (headers & HDR_ATOMICETH) {
		pkt->va = roce_get64(word);
		pkt->rkey = from_be32(word[2]);
		pkt->data = roce_get64(word + 3);
		pkt->compare = roce_get64(word + 5);
		return;
	} else if (headers & HDR_AETH) {
		pkt->syndrome = from_be32(*word) >> 24;
		pkt->msn = from_be32(*word) & PSN_MASK;
		if (headers & HDR_ATOMICACKETH)
			pkt->data = roce_get64(word + 1);
		return;
	}

	if (headers & HDR_IMMDT)
		pkt->imm = *word;
	else if (headers & HDR_IETH)
		pkt->invalidate_rkey = from_be32(*word);
}

/* The length that a bundled packet states, or 0 for any other. */
static inline __u32 roce_bundled_len(const __be32 *bth)
{
	if (!(bth[0] & to_be32(FORMAT_BUNDLED << BTH0_FORMAT_SHIFT)))
		return 0;
	return (from_be32(bth[2]) & ~BTH2_ACK_REQ) >> BTH2_WORDS_SHIFT << 2;
}

/* For a header version other than 0. Returns whether it is one of tcroce's. */
static inline bool roce_parse_format(struct roce_packet *pkt, const __be32 *word, __u32 len)
{
	if (pkt->format & FORMAT_WIDE) {
		pkt->skew = (pkt->pkey & ~BTH0_FILL_WORDS) >> BTH0_SKEW_SHIFT;
		pkt->fill = (pkt->pkey & BTH0_FILL_WORDS) * 4;
		pkt->pkey = ROCE_DEFAULT_PKEY;
	}
	return pkt->format == FORMAT_WIDE ||
	       ((pkt->format & ~FORMAT_WIDE) == FORMAT_BUNDLED && roce_bundled_len(word) == len);
}

/*
 * @word has room for ROCE_MAX_HEADER_WORDS and starts with the BTH. @len runs
 * from there to the end of the ICRC; no word beyond it is read. A reserved
 * opcode parses as OP_NONE, since an RC responder has to answer it.
 */
static inline enum tcroce_drop roce_parse(struct roce_packet *pkt, const __be32 *word, __u32 len)
{
	__u32 first, overhead;
	struct roce_row row;

	if (len < ROCE_BTH_LEN + ROCE_ICRC_LEN || len % 4)
		return TCROCE_DROP_bad_length;

	first = from_be32(word[0]);
	pkt->pkey = first;
	pkt->skew = 0;
	pkt->fill = 0;
	pkt->format = (first & BTH0_VERSION) >> BTH0_FORMAT_SHIFT;
	if (pkt->format && !roce_parse_format(pkt, word, len))
		return TCROCE_DROP_bad_header;

	row = roce_describe(first >> 24);
	pkt->opcode = first >> 24;
	pkt->op = row.op;
	pkt->position = row.position;
	pkt->headers = row.headers;
	pkt->header_len = roce_headers_len(row.headers);
	pkt->solicited = !!(first & BTH0_SOLICITED);
	pkt->qpn = roce_dest_qpn(word);
	pkt->ack_req = from_be32(word[2]) >> 31;
	pkt->psn = from_be32(word[2]) & PSN_MASK;

	overhead = pkt->header_len + (first >> BTH0_PAD_SHIFT & 3) + pkt->fill + ROCE_ICRC_LEN;
	if (len < overhead || len - overhead > 0xffff)
		return TCROCE_DROP_bad_length;
	pkt->length = len - overhead;

	if (row.headers)
		roce_parse_extended(pkt, word + ROCE_BTH_LEN / 4);
	return TCROCE_KEEP;
}

#endif /* TCROCE_PARSE_H */
