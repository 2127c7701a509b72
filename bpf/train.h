/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Walking a frame's packets. A train is one UDP GSO skb whose segments are whole
 * RoCE packets behind a single IP and UDP header; a plain frame is a train of one.
 */
#ifndef TCROCE_TRAIN_H
#define TCROCE_TRAIN_H

#include "env.h"
#include "icrc.h"
#include "kfuncs.h"

#define TRAIN_ETH_LEN		14
#define TRAIN_ETH_P_IPV4	0x0800
#define TRAIN_ETH_P_IPV6	0x86dd
#define TRAIN_ETH_P_8021Q	0x8100
#define TRAIN_ETH_P_8021AD	0x88a8
#define TRAIN_PACKET_HOST	0
#define TRAIN_PROTO_UDP		17
#define TRAIN_MIN_PACKET	(ROCE_BTH_LEN + ROCE_ICRC_LEN)
#define TRAIN_MAX_PACKETS	(0x10000 / TRAIN_MIN_PACKET)
#define TRAIN_IP_WORDS		(IPV6_WORDS + UDP_WORDS)
#define TRAIN_AHEAD		32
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
	struct icrc_prefix prefix;
	__be32 header[ROCE_MAX_HEADER_WORDS];	/* of the current packet */
	__u32 offset;		/* skb offsets: the current packet, */
	__u32 end;		/* and the end of the last */
	__u32 stride;
	__u32 len;		/* of the current packet */
	__u16 ip_id;		/* that it has, or will have, as a frame of its own */
	__u16 pad;

	/* The BTHs of the packets to come, fetched together. */
	struct {
		__be32 bth[TRAIN_AHEAD][ROCE_BTH_LEN / 4];
		__u32 offset;	/* of the packet that bth[next] belongs to */
		__u32 next;
		__u32 count;
	} ahead;
};

static inline __u32 train_udp(const struct train_head *head, int word)
{
	return from_be32(head->ipv6 ? head->ip[IPV6_WORDS + word] : head->ip[IPV4_WORDS + word]);
}

static inline __u16 train_first_id(const struct train *train)
{
	return from_be32(train->head.ip[1]) >> 16;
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

	head->start = TRAIN_ETH_LEN;
	head->vlan = TCROCE_NO_VLAN;
	head->vlan_stack = 0;
	if (!skb->vlan_present)
		return ethertype;
	tcroce_vlan_nest(&head->vlan, &head->vlan_stack, skb->vlan_tci & VLAN_ID_MASK,
			 from_be16(skb->vlan_proto) == TRAIN_ETH_P_8021AD);

	if ((ethertype != TRAIN_ETH_P_8021Q && ethertype != TRAIN_ETH_P_8021AD) ||
	    bpf_tcroce_read(skb, TRAIN_ETH_LEN, &tag, sizeof(tag)))
		return ethertype;
	tcroce_vlan_nest(&head->vlan, &head->vlan_stack, from_be32(tag) >> 16 & VLAN_ID_MASK,
			 ethertype == TRAIN_ETH_P_8021AD);
	head->start += sizeof(tag);
	return from_be32(tag);
}

/* Reads the headers up to UDP's, and says whether the frame is for RoCE's port. */
static inline bool train_find(struct train_head *head, struct __sk_buff *skb)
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
	train->ip_id = train_first_id(train);
	train->ahead.count = 0;
	train_seek(train, train->head.start);
}

/* Moves on by a packet; train->len is 0 after the last. */
static inline void train_next(struct train *train)
{
	train->ip_id++;
	train_seek(train, train->offset + train->stride);
}

/* Checks the IP and UDP headers against the frame, and stands on the first packet. */
static inline enum tcroce_drop train_open(struct train *train, struct __sk_buff *skb)
{
	__u32 first = from_be32(train->head.ip[0]);
	__u32 udp_len = train_udp(&train->head, 1) >> 16;
	__u32 ip_payload, len;

	if (train->head.ipv6) {
		if (first >> 28 != 6)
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

	icrc_start(&train->prefix, train->head.ip, train->head.ipv6);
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
	return !bpf_tcroce_read(skb, train->offset, train->header, len);
}

/* Fetches only the BTH; cheap for one packet after another. */
static inline bool train_load_bth(struct train *train, struct __sk_buff *skb)
{
	__u64 next = train->ahead.next;

	if (train->len < TRAIN_MIN_PACKET)
		return false;
	if (next >= train->ahead.count || train->ahead.offset != train->offset) {
		train->ahead.count = bpf_tcroce_gather(skb, train->offset, train->stride,
						       train->ahead.bth, sizeof(train->ahead.bth));
		if (!train->ahead.count)
			return false;
		next = 0;
	}
	__builtin_memcpy(train->header, train->ahead.bth[next % TRAIN_AHEAD], ROCE_BTH_LEN);
	train->ahead.next = next + 1;
	train->ahead.offset = train->offset + train->stride;
	return true;
}

/* The CRC register after @len bytes of the current packet, or a negative errno. */
static inline __s64 train_crc(struct train *train, struct __sk_buff *skb, __u16 ip_id, __u32 len)
{
	__u32 offset = train->offset + ROCE_BTH_LEN;
	__be32 *prefix = train->prefix.word;

	icrc_packet(&train->prefix, train->head.ipv6, ip_id, train->header, train->len);
	len -= ROCE_BTH_LEN;
	if (train->head.ipv6)
		return bpf_tcroce_crc(skb, prefix, sizeof(train->prefix), offset, len);
	return bpf_tcroce_crc(skb, prefix + ICRC_IPV4_START,
			      sizeof(train->prefix) - ICRC_IPV4_START * 4, offset, len);
}

/*
 * Run on over its own ICRC, the register ends at a constant. GRO merges packets
 * whose IPv4 IDs all rise or are all equal, and does not say which.
 */
static inline bool train_icrc_ok(struct train *train, struct __sk_buff *skb)
{
	if (train_crc(train, skb, train->ip_id, train->len) == ICRC_RESIDUE)
		return true;
	return !train->head.ipv6 && train->offset != train->head.start &&
	       train_crc(train, skb, train_first_id(train), train->len) == ICRC_RESIDUE;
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

#endif /* TCROCE_TRAIN_H */
