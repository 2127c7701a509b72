/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Walking a frame's packets. A train is one UDP GSO skb whose segments are whole
 * RoCE packets behind a single IP and UDP header; a plain frame is a train of one.
 * A segment has one packet, unless its packets are bundled and state their own lengths.
 */
#ifndef TCROCE_TRAIN_H
#define TCROCE_TRAIN_H

#include "env.h"
#include "kfuncs.h"
#include "parse.h"

#define TRAIN_ETH_P_IPV4	0x0800
#define TRAIN_ETH_P_IPV6	0x86dd
#define TRAIN_ETH_P_8021Q	0x8100
#define TRAIN_ETH_P_8021AD	0x88a8
#define TRAIN_PACKET_HOST	0
#define TRAIN_PROTO_UDP		17
#define TRAIN_MIN_PACKET	(ROCE_BTH_LEN + ROCE_ICRC_LEN)
#define TRAIN_MAX_PACKETS	(0x10000 / TRAIN_MIN_PACKET)
#define TRAIN_IP_WORDS		(IPV6_WORDS + UDP_WORDS)
#define TRAIN_SUMS		64
#define IPV4_MORE_FRAGMENTS	0x2000
#define IPV4_FRAGMENT_OFFSET	0x1fff
#define IP_ECN_CE		3
#define VLAN_ID_MASK		0x0fff
#define VLAN_PRIORITY_SHIFT	13

/* What comes before the first packet. */
struct train_head {
	__be32 ip[TRAIN_IP_WORDS] __attribute__((aligned(8)));
	__u16 start;		/* its length */
	__u16 vlan;
	__u16 vlan_stack;
	__u16 ipv6;
};

struct train {
	struct train_head head;
	__be32 header[ROCE_MAX_HEADER_WORDS];	/* of the current packet */
	__u32 offset;		/* skb offsets: the current packet, */
	__u32 end;		/* and the end of the last */
	__u32 stride;
	__u32 len;		/* of the current packet */
	__u16 bundled_len;	/* the same if that packet is bundled, and else 0 */
	__u16 doubted;		/* a packet did not fit the way in which it was first summed */

	/* Packets are summed many at a time. The current one's is sums[sum], if in @summing. */
	__u16 sum;
	__u16 summed_bundled_len;
	struct tcroce_summing summing;
	struct tcroce_sum sums[TRAIN_SUMS];

	/* Room to speak of the current packet in, as the stack has none. */
	struct tcroce_trace_event event;
	struct tcroce_why why;
	struct tcroce_flow flow __attribute__((aligned(8)));
};

static inline __u32 train_udp(const struct train_head *head, int word)
{
	return from_be32(head->ipv6 ? head->ip[IPV6_WORDS + word] : head->ip[IPV4_WORDS + word]);
}

static inline __u16 train_source_port(const struct train_head *head)
{
	return train_udp(head, 0) >> 16;
}

/* Beside the addresses, all that a firewall can tell of the headers. The ECN bits are 0. */
static inline __u32 train_port_hops_class(const struct train_head *head)
{
	const __be32 *ip = head->ip;

	if (head->ipv6)
		return (from_be32(ip[IPV6_WORDS]) & 0xffff0000) | (from_be32(ip[1]) & 0xff) << 8 |
		       (from_be32(ip[0]) >> 20 & 0xfc);
	return (from_be32(ip[IPV4_WORDS]) & 0xffff0000) | from_be32(ip[2]) >> 24 << 8 |
	       (from_be32(ip[0]) >> 16 & 0xfc);
}

static inline __u16 train_first_id(const struct train *train)
{
	return from_be32(train->head.ip[1]) >> 16;
}

/* The IPv4 ID that the current packet has, or will have, as a frame of its own. */
static inline __u16 train_id(const struct train *train)
{
	return train_first_id(train) + (train->offset - train->head.start) / train->stride;
}

static inline bool train_congested(const struct train *train)
{
	return (from_be32(train->head.ip[0]) >> (train->head.ipv6 ? 20 : 16) & 3) == IP_ECN_CE;
}

/* Returns the ethertype behind the VLAN tags. The stack has taken the outermost out of the frame. */
static inline __u16 train_read_tags(struct train_head *head, struct __sk_buff *skb)
{
	__u16 ethertype = from_be16(skb->protocol);
	__be32 tag = 0;

	head->start = bpf_tcroce_link_len(skb);
	head->vlan = TCROCE_NO_VLAN;
	head->vlan_stack = 0;
	if (!skb->vlan_present)
		return ethertype;
	tcroce_vlan_nest(&head->vlan, &head->vlan_stack, skb->vlan_tci & VLAN_ID_MASK,
			 from_be16(skb->vlan_proto) == TRAIN_ETH_P_8021AD);

	if ((ethertype != TRAIN_ETH_P_8021Q && ethertype != TRAIN_ETH_P_8021AD) ||
	    bpf_tcroce_read(skb, head->start, &tag, sizeof(tag)))
		return ethertype;
	tcroce_vlan_nest(&head->vlan, &head->vlan_stack, from_be32(tag) >> 16 & VLAN_ID_MASK,
			 ethertype == TRAIN_ETH_P_8021AD);
	head->start += sizeof(tag);
	return from_be32(tag);
}

/* Reads the headers up to UDP's, and says whether the frame is for RoCE's port. */
static __always_inline bool train_find(struct train_head *head, struct __sk_buff *skb)
{
	__u16 ethertype = train_read_tags(head, skb);
	__be32 *ip = head->ip;
	__u32 ip_len;

	head->ipv6 = ethertype == TRAIN_ETH_P_IPV6;
	if (head->ipv6) {
		ip_len = IPV6_WORDS * 4;
		if (bpf_tcroce_read(skb, head->start, ip, (IPV6_WORDS + UDP_WORDS) * 4) ||
		    (from_be32(ip[1]) >> 8 & 0xff) != TRAIN_PROTO_UDP)
			return false;
	} else if (ethertype == TRAIN_ETH_P_IPV4) {
		if (bpf_tcroce_read(skb, head->start, ip, (IPV4_WORDS + UDP_WORDS) * 4) ||
		    (from_be32(ip[2]) >> 16 & 0xff) != TRAIN_PROTO_UDP ||
		    from_be32(ip[1]) & IPV4_FRAGMENT_OFFSET)
			return false;
		ip_len = (from_be32(ip[0]) >> 24 & 0xf) * 4;
		if (ip_len != IPV4_WORDS * 4 &&
		    bpf_tcroce_read(skb, head->start + ip_len, ip + IPV4_WORDS, UDP_WORDS * 4))
			return false;
	} else {
		return false;
	}
	head->start += ip_len + UDP_WORDS * 4;
	return (train_udp(head, 0) & 0xffff) == ROCE_UDP_PORT;
}

/* The one's-complement sum of an IPv4 header: 0xffff if its checksum is right. */
static inline __u16 ipv4_sum(const __be32 *ip)
{
	__u64 sum = 0;

	for (int i = 0; i < IPV4_WORDS; i++)
		sum += from_be32(ip[i]);
	sum = (sum >> 32) + (sum >> 16 & 0xffff) + (sum & 0xffff);
	sum = (sum >> 16) + (sum & 0xffff);
	return (sum >> 16) + sum;
}

static inline void train_seek(struct train *train, __u32 offset)
{
	train->offset = offset;
	train->len = offset < train->end ? min32(train->stride, train->end - offset) : 0;
}

static inline void train_rewind(struct train *train)
{
	train->bundled_len = 0;
	train->summing.count = 0;
	train->doubted = false;
	train_seek(train, train->head.start);
}

/* Moves on; train->len is 0 after the last packet. */
static inline void train_skip(struct train *train, __u32 packets)
{
	train->sum += packets;
	train_seek(train, train->offset + packets * train->len);
}

static inline bool train_to_mapped_address(const struct train_head *head)
{
	return !(head->ip[6] | head->ip[7]) && head->ip[8] == to_be32(0xffff);
}

/* Checks the IP and UDP headers against the frame, and stands on the first packet. */
static inline enum tcroce_drop train_open(struct train *train, struct __sk_buff *skb)
{
	__u32 first = from_be32(train->head.ip[0]);
	__u32 udp_len = train_udp(&train->head, 1) >> 16;
	__u32 ip_payload, len;

	if (train->head.ipv6) {
		/* The GID of an IPv4 address is no way round the rules for IPv6. */
		if (first >> 28 != 6 || train_to_mapped_address(&train->head))
			return TCROCE_DROP_bad_header;
		ip_payload = from_be32(train->head.ip[1]) >> 16;
	} else {
		if (first >> 24 != 0x45 || from_be32(train->head.ip[1]) & IPV4_MORE_FRAGMENTS ||
		    ipv4_sum(train->head.ip) != 0xffff)
			return TCROCE_DROP_bad_header;
		ip_payload = (first & 0xffff) - IPV4_WORDS * 4;
	}
	if (udp_len != ip_payload || udp_len < UDP_WORDS * 4 + TRAIN_MIN_PACKET)
		return TCROCE_DROP_bad_length;

	/* The frame may be longer than the datagram: Ethernet pads short ones. */
	len = udp_len - UDP_WORDS * 4;
	train->end = train->head.start + len;
	train->stride = skb->gso_size ? skb->gso_size : len;
	if (train->end > skb->len || train->stride < TRAIN_MIN_PACKET)
		return TCROCE_DROP_bad_length;

	icrc_start(&train->summing.prefix, train->head.ip, train->head.ipv6);
	icrc_mask_bth(train->summing.mask);
	train->summing.start = train->head.ipv6 ? 0 : ICRC_IPV4_START;
	train_rewind(train);
	return TCROCE_KEEP;
}

/* Fetches the current packet's first words into train->header. */
static inline bool train_load(struct train *train, struct __sk_buff *skb)
{
	__u64 len = train->len;

	if (len > sizeof(train->header))
		len = sizeof(train->header);
	/* Or the compiler passes a copy whose bounds the verifier has not seen. */
	asm volatile("" : "+r"(len));
	if (len < TRAIN_MIN_PACKET || len > sizeof(train->header))
		return false;
	if (bpf_tcroce_read(skb, train->offset, train->header, len))
		return false;

	len = roce_bundled_len(train->header);
	train->bundled_len = len >= TRAIN_MIN_PACKET && len <= train->len ? len : 0;
	if (train->bundled_len)
		train->len = len;
	return true;
}

/* Fetches the start of the current packet's MAD into train->event, if it is for QP1. */
static inline bool train_load_mad(struct train *train, struct __sk_buff *skb)
{
	return (from_be32(train->header[1]) & 0xffffff) == 1 &&
	       train->len >= CM_OFFSET + sizeof(train->event.mad) &&
	       !bpf_tcroce_read(skb, train->offset + CM_OFFSET, train->event.mad,
				sizeof(train->event.mad));
}

/*
 * Sums up to @most packets that are like the current one, each less its @spared last bytes.
 * A bundled packet is summed as if it were alone in a datagram whose IPv4 ID is 0.
 */
static inline bool train_sum(struct train *train, struct __sk_buff *skb, __u16 ip_id, __u32 most,
			     __u32 spared)
{
	struct tcroce_summing *summing = &train->summing;

	icrc_packet(&summing->prefix, train->head.ipv6, train->bundled_len ? 0 : ip_id, train->len);
	summing->rising = train->head.ipv6 || train->bundled_len ? ICRC_PREFIX_WORDS : ICRC_IPV4_ID;
	summing->stride = train->len;
	summing->offset = train->offset;
	summing->len = train->len - spared;
	summing->count = min32((train->end - train->offset) / train->len, most);
	train->summed_bundled_len = train->bundled_len;
	train->sum = 0;
	if (!bpf_tcroce_sum(skb, summing, train->sums, sizeof(train->sums)))
		return true;
	summing->count = 0;
	return false;
}

/*
 * Run on over its own ICRC, a packet's CRC ends at a constant. GRO merges packets
 * whose IPv4 IDs all rise or are all equal, and does not say which. After one that is
 * wrong they are summed singly, or a train of such would be summed over and over.
 */
static inline bool train_icrc_ok(struct train *train, struct __sk_buff *skb)
{
	if (train->sum < train->summing.count && train->bundled_len != train->summed_bundled_len) {
		train->doubted = true;
		train->summing.count = 0;
	}
	if (train->sum >= train->summing.count &&
	    !train_sum(train, skb, train_id(train), train->doubted ? 1 : TRAIN_SUMS, 0))
		return false;
	if (train->sums[train->sum % TRAIN_SUMS].crc == ICRC_RESIDUE)
		return true;
	if (train->head.ipv6 || train->offset == train->head.start)
		return false;
	train->doubted = true;
	return train_sum(train, skb, train_first_id(train), 1, 0) &&
	       train->sums[0].crc == ICRC_RESIDUE;
}

static inline void ipv4_gid(struct tcroce_gid *gid, __be32 address)
{
	gid->word[0] = 0;
	gid->word[1] = 0;
	gid->word[2] = to_be32(0xffff);
	gid->word[3] = address;
}

static inline void train_source(const struct train *train, struct tcroce_gid *gid)
{
	if (train->head.ipv6)
		__builtin_memcpy(gid, train->head.ip + 2, sizeof(*gid));
	else
		ipv4_gid(gid, train->head.ip[3]);
}

/* Sets the address and the VLAN. */
static inline void train_destination(const struct train *train, struct tcroce_gid_key *key)
{
	if (train->head.ipv6)
		__builtin_memcpy(&key->gid, train->head.ip + 6, sizeof(key->gid));
	else
		ipv4_gid(&key->gid, train->head.ip[4]);
	key->vlan = train->head.vlan;
	key->vlan_stack = train->head.vlan_stack;
}

static inline bool train_is_multicast(const struct train *train)
{
	return train->head.ipv6 ? from_be32(train->head.ip[6]) >> 24 == 0xff :
				  from_be32(train->head.ip[4]) >> 28 == 0xe;
}

/* Ends a frame that a program has taken. tcx has no verdict for that, and would pass it on. */
static inline int train_taken(__u32 device)
{
	return device & TCROCE_DEVICE_TCX ? TC_ACT_SHOT : TC_ACT_STOLEN;
}

#endif /* TCROCE_TRAIN_H */
