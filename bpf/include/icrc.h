/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The invariant CRC: CRC-32 over the packet from the IP header on, behind eight
 * bytes that stand for InfiniBand's LRH, with every bit that a router may change
 * set to one (RoCEv2 annex A17.3.3). This file makes the masked headers; the CRC
 * of the bytes themselves is a kfunc, where the CPU's instructions are to be had.
 */
#ifndef TCROCE_ICRC_H
#define TCROCE_ICRC_H

#include "roce.h"

#define ICRC_LRH_WORDS		2
#define IPV4_WORDS		5
#define IPV6_WORDS		10
#define UDP_WORDS		2

/* IPv4's shorter prefix starts further in, so that UDP has one place. */
#define ICRC_IPV4_START		(IPV6_WORDS - IPV4_WORDS)
#define ICRC_IPV6		ICRC_LRH_WORDS
#define ICRC_IPV4		(ICRC_IPV4_START + ICRC_LRH_WORDS)
#define ICRC_UDP		(ICRC_LRH_WORDS + IPV6_WORDS)
#define ICRC_IPV4_ID		(ICRC_IPV4 + 1)
#define ICRC_PREFIX_WORDS	(ICRC_UDP + UDP_WORDS)

/* The CRC-32 of a packet with its right ICRC. */
#define ICRC_RESIDUE		0x2144df1c

struct icrc_prefix {
	__be32 word[ICRC_PREFIX_WORDS];
};

static inline void icrc_set_high(__be32 *word, __u16 value)
{
	*word = (*word & to_be32(0xffff)) | to_be32((__u32)value << 16);
}

/* The part that a train's packets share. @ip is the IP header and then the UDP header. */
static inline void icrc_start(struct icrc_prefix *prefix, const __be32 *ip, bool ipv6)
{
	__be32 *word = prefix->word;

	if (ipv6) {
		__builtin_memset(word, 0xff, ICRC_LRH_WORDS * 4);
		__builtin_memcpy(word + ICRC_IPV6, ip, (IPV6_WORDS + UDP_WORDS) * 4);
		word[ICRC_IPV6] |= to_be32(0x0fffffff);		/* class, flow label */
		word[ICRC_IPV6 + 1] |= to_be32(0xff);		/* hop limit */
	} else {
		__builtin_memset(word + ICRC_IPV4_START, 0xff, ICRC_LRH_WORDS * 4);
		__builtin_memcpy(word + ICRC_IPV4, ip, (IPV4_WORDS + UDP_WORDS) * 4);
		word[ICRC_IPV4] |= to_be32(0x00ff0000);		/* type of service */
		word[ICRC_IPV4 + 2] |= to_be32(0xff00ffff);	/* TTL, checksum */
	}
}

/* The part that is one packet's own. @len runs from the BTH to the end of the ICRC. */
static inline void icrc_packet(struct icrc_prefix *prefix, bool ipv6, __u16 ip_id, __u32 len)
{
	__u32 udp_len = len + UDP_WORDS * 4;
	__be32 *word = prefix->word;

	if (ipv6) {
		icrc_set_high(&word[ICRC_IPV6 + 1], udp_len);
	} else {
		word[ICRC_IPV4] = (word[ICRC_IPV4] & to_be32(0xffff0000)) |
				  to_be32((udp_len + IPV4_WORDS * 4) & 0xffff);
		icrc_set_high(&word[ICRC_IPV4_ID], ip_id);
	}
	word[ICRC_UDP + 1] = to_be32(udp_len << 16 | 0xffff);	/* checksum */
}

static inline void icrc_mask_bth(__be32 *mask)
{
	mask[0] = 0;
	mask[1] = to_be32(BTH1_VARIANT);
	mask[2] = 0;
}

#endif /* TCROCE_ICRC_H */
