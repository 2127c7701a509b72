/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* ICMP errors about our own packets. They change nothing, as anyone can forge one, but say why. */
#ifndef TCROCE_ICMP_H
#define TCROCE_ICMP_H

#include "shared.h"
#include "train.h"

#define PROTO_ICMP	1
#define PROTO_ICMPV6	58
#define ICMP_WORDS	2

/* For a frame that train_find() has turned down. */
static inline bool icmp_is_next(const struct train_head *head)
{
	return head->ipv6 ? (from_be32(head->ip[1]) >> 8 & 0xff) == PROTO_ICMPV6 :
			    (from_be32(head->ip[2]) >> 16 & 0xff) == PROTO_ICMP;
}

/* RFC 792, 1122 and 1812. */
static inline enum tcroce_reason icmp_reason(__u8 type, __u8 code)
{
	if (type != 3)
		return type == 11 ? REASON_unreachable : REASON_NONE;
	return code == 3 ? REASON_port_closed : code == 4 ? REASON_path_mtu :
	       code == 9 || code == 10 || code == 13 ? REASON_prohibited : REASON_unreachable;
}

/* RFC 4443. */
static inline enum tcroce_reason icmpv6_reason(__u8 type, __u8 code)
{
	if (type != 1)
		return type == 2 ? REASON_path_mtu : type == 3 ? REASON_unreachable : REASON_NONE;
	return code == 4 ? REASON_port_closed : code == 1 || code == 5 || code == 6 ?
	       REASON_prohibited : REASON_unreachable;
}

/* A connection goes on without full frames, so it is no fault if a path has no room for them. */
static inline bool icmp_quotes_wide(struct __sk_buff *skb, const struct train_head *head)
{
	__u32 ip_words = head->ipv6 ? IPV6_WORDS : IPV4_WORDS;
	__be32 bth = 0;

	return !bpf_tcroce_read(skb, head->start + (2 * ip_words + ICMP_WORDS + UDP_WORDS) * 4, &bth,
				sizeof(bth)) && from_be32(bth) & FORMAT_WIDE << BTH0_FORMAT_SHIFT;
}

/* The quoted packet has to be RoCE, from an address of the device. */
__verified_once int icmp_watch(struct __sk_buff *skb, const struct train_head *head)
{
	__be32 word[ICMP_WORDS + IPV6_WORDS + 1] = {}, *quoted = word + ICMP_WORDS;
	struct tcroce_why why = { .flags = WHY_REMOTE };
	struct tcroce_gid_key own = {};
	struct tcroce_gid router;
	__u8 type, code;

	if (!head)
		return 0;
	if (head->ipv6) {
		if (bpf_tcroce_read(skb, head->start + IPV6_WORDS * 4, word, sizeof(word)) ||
		    (from_be32(quoted[1]) >> 8 & 0xff) != TRAIN_PROTO_UDP ||
		    (from_be32(quoted[IPV6_WORDS]) & 0xffff) != ROCE_UDP_PORT)
			return 0;
		__builtin_memcpy(&router, head->ip + 2, sizeof(router));
		__builtin_memcpy(&own.gid, quoted + 2, sizeof(own.gid));
		__builtin_memcpy(&why.peer, quoted + 6, sizeof(why.peer));
	} else {
		if (bpf_tcroce_read(skb, head->start + IPV4_WORDS * 4, word,
				    (ICMP_WORDS + IPV4_WORDS + 1) * 4) ||
		    (from_be32(quoted[2]) >> 16 & 0xff) != TRAIN_PROTO_UDP ||
		    (from_be32(quoted[IPV4_WORDS]) & 0xffff) != ROCE_UDP_PORT)
			return 0;
		ipv4_gid(&router, head->ip[3]);
		ipv4_gid(&own.gid, quoted[3]);
		ipv4_gid(&why.peer, quoted[4]);
	}

	own.vlan = head->vlan;
	own.vlan_stack = head->vlan_stack;
	own.dev = bpf_tcroce_device(skb) & TCROCE_DEVICE_ID;
	bpf_tcroce_own_mac(skb, &own);
	type = from_be32(word[0]) >> 24;
	code = from_be32(word[0]) >> 16;
	why.reason = head->ipv6 ? icmpv6_reason(type, code) : icmp_reason(type, code);
	if (!why.reason || (why.reason == REASON_path_mtu && icmp_quotes_wide(skb, head)) ||
	    !bpf_map_lookup_elem(&tcroce_gids, &own))
		return 0;

	why_put_gid(&why, WHY_AT(unreachable, router), &router);
	why.value[WHY_AT(unreachable, type)] = type;
	why.value[WHY_AT(unreachable, code)] = code;
	if (why.reason == REASON_path_mtu)
		why.value[WHY_AT(path_mtu, mtu)] = from_be32(word[1]) & 0xffff;
	return bpf_tcroce_explain(skb, &why);
}

#endif /* TCROCE_ICMP_H */
