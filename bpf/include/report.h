/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What one tcroce says to another beyond RoCEv2, and how it knows that it may.
 *
 * RoCE has no field to negotiate in. So a responder makes an offer: an ACK for a
 * PSN long past, which any requester discards, with a token in place of the MSN.
 * A tcroce requester answers with a proof: ROCE_OPCODE_PROOF, with its own token
 * in place of the PSN. From then on either may send gap reports and AETH_PAGING.
 *
 * The first release makes no offers, and goes by a signature in the UDP source
 * port. One foreign QP in 1,024 shows that by chance, so it only makes us sign
 * too. Such a peer proves itself by the first extension that it uses.
 */
#ifndef TCROCE_REPORT_H
#define TCROCE_REPORT_H

#include "roce.h"

#define OFFER_AGE		0x400000	/* PSNs behind ePSN */
#define MAX_OFFERS		8
#define REPORT_SIGNATURE_MASK	0x3ff
#define REPORT_RANGES		30

/* To a tcroce peer, an RNR NAK with the AETH's reserved top bit means a page fault: no retry. */
#define AETH_PAGING		0x80

/* Follows a BTH whose PSN is the responder's ePSN. */
struct gap_report {
	__be32 high_psn;		/* one past the newest PSN seen */
	__be32 counts;			/* PSNs held << 16 | duplicates seen, modulo 2^16 */
	__be32 lost[REPORT_RANGES];	/* distance from ePSN << 16 | PSNs; rising, ended by 0 */
};

static inline __u32 report_token(__u32 src_qpn, __u32 dest_qpn)
{
	return (src_qpn * 0x9e3779b1u + dest_qpn) * 0xc2b2ae35u >> 8;
}

static inline __u32 report_signature(__u32 src_qpn, __u32 dest_qpn)
{
	return (src_qpn * 0x9e3779b1u + dest_qpn) * 0x85ebca6bu >> 22;
}

static inline __u16 report_signed_port(__u32 src_qpn, __u32 dest_qpn)
{
	return ROCE_FIRST_SOURCE_PORT | report_signature(src_qpn, dest_qpn);
}

#endif /* TCROCE_REPORT_H */
