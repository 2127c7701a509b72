/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Gap reports: how one tcroce responder tells another what to resend.
 *
 * RoCE has no field to negotiate in, but a QP may choose its UDP source port.
 * Ten bits of ours are a signature over the two QP numbers, and reports go only
 * to a peer that shows it. One foreign QP in 1,024 does so by chance. It drops
 * the manufacturer-specific opcode, and recovers by the NAK that is sent as well.
 */
#ifndef TCROCE_REPORT_H
#define TCROCE_REPORT_H

#include "roce.h"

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

static inline __u32 report_signature(__u32 src_qpn, __u32 dest_qpn)
{
	return (src_qpn * 0x9e3779b1u + dest_qpn) * 0x85ebca6bu >> 22;
}

/* The dynamic port range leaves four bits to spread one QP's flow labels over. */
static inline __u16 report_source_port(__u32 src_qpn, __u32 dest_qpn, __u32 flow_label)
{
	return 0xc000 | (flow_label * 0x9e3779b1u >> 28) << 10 |
	       report_signature(src_qpn, dest_qpn);
}

#endif /* TCROCE_REPORT_H */
