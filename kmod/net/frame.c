// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The headers of the network and the link, before one packet or a train of them. */
#include <net/inet_ecn.h>
#include <net/ip6_checksum.h>

#include "private.h"

#define DEFAULT_HOPS	64
#define MAX_UNORDERED	64

struct sk_buff *alloc_frame(const struct tcroce_dev *dev, u32 linear)
{
	struct net_device *ndev = dev->ndev;
	u32 headroom = LL_RESERVED_SPACE(ndev) + VLAN_HLEN + NETWORK_HEADERS;
	struct sk_buff *skb = alloc_skb(headroom + linear + ndev->needed_tailroom,
					GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);
	skb->dev = ndev;
	return skb;
}

static u8 traffic_class(const struct tcroce_tx *tx, const struct tcroce_av *av)
{
	if (!tcroce_tx_reliable(tx) || READ_ONCE(tx->client->dev->config->no_congestion))
		return av->traffic_class;
	return (av->traffic_class & ~INET_ECN_MASK) | INET_ECN_ECT_0;
}

/*
 * The ICRC covers the IPv4 ID, which a NIC that segments UDP is free to choose; that may
 * also be the host's NIC beyond a veth. So the programs try that out first. In case the
 * path has changed since, what is sent again is cut by the kernel.
 */
bool may_stay_whole(const struct tcroce_tx *tx, const struct tcroce_av *av, u32 flags)
{
	enum tcroce_segmentation segmentation = READ_ONCE(tx->client->dev->config->segmentation);

	if (av->note_flags & NOTE_LOCAL || segmentation != SEGMENT_AUTO)
		return av->note_flags & NOTE_LOCAL || segmentation == SEGMENT_DEVICE;
	return av->adjacent || av->ipv6 || flags & FRAME_TRIAL ||
	       (!(flags & NOTE_RESENT) && tcroce_client_entry(tx->client)->trial.passed);
}

bool tcroce_tx_stays_whole(const struct tcroce_tx *tx)
{
	return (tx->av.note_flags & NOTE_LOCAL || takes_trains(tx->client->dev->ndev)) &&
	       may_stay_whole(tx, &tx->av, 0);
}

/*
 * The stack cuts a train itself if that has a kind of segmentation that the interface lacks. FCoE's
 * serves, as software segmentation ignores it; an interface that offers it does not offer SCTP's.
 */
static void mark_train(struct tcroce_tx *tx, struct sk_buff *skb, const struct tcroce_av *av,
		       u32 packets, u32 stride)
{
	struct skb_shared_info *shinfo = skb_shinfo(skb);

	shinfo->gso_type = SKB_GSO_UDP_L4;
	shinfo->gso_size = stride;
	shinfo->gso_segs = packets;
	if (takes_trains(skb->dev) && !may_stay_whole(tx, av, tcroce_frame_cb(skb)->flags))
		shinfo->gso_type |= skb->dev->features & NETIF_F_FSO ? SKB_GSO_SCTP : SKB_GSO_FCOE;
}

/*
 * RoCE needs no UDP checksum, but the stack cuts and merges only frames that have one,
 * and one without would overtake the train that GRO is holding.
 */
static void ask_for_checksum(struct sk_buff *skb, const struct tcroce_av *av)
{
	struct udphdr *udp = udp_hdr(skb);

	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp->check = av->ipv6 ? ~udp_v6_check(ntohs(udp->len), &ipv6_hdr(skb)->saddr,
					      &ipv6_hdr(skb)->daddr, 0) :
				~udp_v4_check(ntohs(udp->len), ip_hdr(skb)->saddr,
					      ip_hdr(skb)->daddr, 0);
}

void push_udp_ip(struct sk_buff *skb, const struct tcroce_av *av, u16 port, u8 tos, u16 id,
		 u32 flow_label)
{
	const struct in6_addr *source = (const struct in6_addr *)&av->sgid;
	const struct in6_addr *destination = (const struct in6_addr *)&av->dgid;
	struct udphdr *udp = skb_push(skb, sizeof(*udp));

	*udp = (struct udphdr){ htons(port), htons(ROCE_UDP_PORT), htons(skb->len) };
	skb_reset_transport_header(skb);
	if (av->ipv6) {
		struct ipv6hdr *ip = skb_push(skb, sizeof(*ip));

		ip6_flow_hdr(ip, tos, htonl(flow_label) & IPV6_FLOWLABEL_MASK);
		ip->payload_len = udp->len;
		ip->nexthdr = IPPROTO_UDP;
		ip->hop_limit = av->hop_limit ?: DEFAULT_HOPS;
		ip->saddr = *source;
		ip->daddr = *destination;
		skb->protocol = htons(ETH_P_IPV6);
	} else {
		struct iphdr *ip = skb_push(skb, sizeof(*ip));

		*ip = (struct iphdr){
			.version = 4,
			.ihl = sizeof(*ip) / 4,
			.tos = tos,
			.tot_len = htons(skb->len),
			.id = htons(id),
			.frag_off = htons(IP_DF),
			.ttl = av->hop_limit ?: DEFAULT_HOPS,
			.protocol = IPPROTO_UDP,
			.saddr = source->s6_addr32[3],
			.daddr = destination->s6_addr32[3],
		};
		ip->check = ip_fast_csum(ip, ip->ihl);
		skb->protocol = htons(ETH_P_IP);
	}
	skb_reset_network_header(skb);
}

/* The interface adds the outermost tag, and an inner one counts against its MTU. */
static void push_link(struct sk_buff *skb, const struct tcroce_av *av,
		      const struct tcroce_address *own)
{
	bool to_itself = av->note_flags & NOTE_LOCAL && !memcmp(&av->sgid, &av->dgid, 16);
	const struct tcroce_tag *tag = own->tags;
	u8 tags = READ_ONCE(own->tag_count);
	struct ethhdr *eth;

	skb->priority = av->sl & 7;
	if (tcroce_is_tunnel(skb->dev))
		return;
	if (tags > 1) {
		*(struct vlan_hdr *)skb_push(skb, VLAN_HLEN) = (struct vlan_hdr){
			htons(tag->id | skb->priority << VLAN_PRIO_SHIFT), skb->protocol
		};
		skb->protocol = tag++->protocol;
	}
	if (tags)
		__vlan_hwaccel_put_tag(skb, tag->protocol,
				       tag->id | skb->priority << VLAN_PRIO_SHIFT);

	eth = skb_push(skb, sizeof(*eth));
	memcpy(eth->h_dest, to_itself ? own->key.mac : av->dmac, ETH_ALEN);
	memcpy(eth->h_source, own->key.mac, ETH_ALEN);
	eth->h_proto = skb->protocol;
}

/* What switches and bonds choose a path by, and a NIC without XPS its queue. */
struct entropy {
	u32 flow_label;
	u32 hash;
	u16 port;
};

static struct entropy entropy_of(struct tcroce_tx *tx, const struct tcroce_av *av, u32 flags)
{
	u32 detour = READ_ONCE(tcroce_client_entry(tx->client)->detour), qpn = tx->client->qpn;

	if (flags & FRAME_JOINT) {
		u32 hash = hash_64(tx->group, 32);

		return (struct entropy){ hash, hash, hash };
	}
	return (struct entropy){
		av->flow_label ^ detour, tx->flow_hash ^ detour,
		rdma_get_udp_sport(av->flow_label, qpn, tx->peer_qpn ?: qpn) ^ detour
	};
}

/* The longest packet that the interface takes. An inner VLAN tag counts against its MTU. */
u32 link_room(const struct tcroce_tx *tx, const struct tcroce_av *av)
{
	u32 mtu = READ_ONCE(tx->client->dev->ndev->mtu);

	return mtu - min(mtu, network_headers(av) + (av->vlan_stack & VLAN_VID_MASK ? VLAN_HLEN : 0));
}

/* Lets small packets of @stride bytes share datagrams, and returns the length of those. */
static u32 bundle(struct tcroce_tx *tx, struct sk_buff *skb, u32 stride)
{
	u32 room = min_t(u32, tx->mtu, READ_ONCE(tcroce_client_entry(tx->client)->full.room));
	u32 packets = bundle_packets(stride, room);
	struct tcroce_walk walk __uninitialized;

	if (packets == 1 || tcroce_frame_cb(skb)->flags & (NOTE_RESENT | FRAME_TRIAL))
		return stride;
	tcroce_walk_begin(&walk, skb);
	for (u32 offset = 0; offset < skb->len; offset += stride)
		bundle_mark(tcroce_walk_to(&walk, offset), min(stride, skb->len - offset));
	tcroce_frame_cb(skb)->flags |= NOTE_BUNDLED;
	return packets * stride;
}

/*
 * Puts the network's headers before packets of up to @stride bytes. A frame that
 * cannot leave is lost like any other, so a reliable QP ends in RETRY_EXC.
 */
bool address_frame(struct tcroce_tx *tx, struct sk_buff *skb, const struct tcroce_av *av,
		   u32 stride)
{
	struct tcroce_dev *dev = tx->client->dev;
	const struct tcroce_address *own = tcroce_av_find(dev, av, &av->sgid);
	struct entropy entropy = entropy_of(tx, av, tcroce_frame_cb(skb)->flags);
	u32 packets;

	/* No one cuts a train that stays in this host, so bundles would save it nothing. */
	if (skb->len > stride && !av->adjacent && !(av->note_flags & NOTE_LOCAL))
		stride = bundle(tx, skb, stride);
	packets = DIV_ROUND_UP(skb->len, stride);
	if (unlikely(!own || !READ_ONCE(dev->attached) ||
		     (min(stride, skb->len) > link_room(tx, av) && !(av->note_flags & NOTE_LOCAL)))) {
		tcroce_count(tx->client, local_drops, 1);
		kfree_skb(skb);
		return false;
	}

	push_udp_ip(skb, av, entropy.port | ROCE_FIRST_SOURCE_PORT, traffic_class(tx, av), tx->ip_id,
		    entropy.flow_label);
	tx->ip_id += packets;
	if (tx->transport != ROCE_UD)
		ask_for_checksum(skb, av);
	if (packets > 1)
		mark_train(tx, skb, av, packets, stride);
	push_link(skb, av, own);

	skb_set_hash(skb, entropy.hash, PKT_HASH_TYPE_L4);
	if (av->note_flags & (NOTE_LOCAL | NOTE_MULTICAST))
		skb->mark = dev->loop_mark;
	tcroce_frame_cb(skb)->flags |= av->note_flags;
	tcroce_frame_cb(skb)->gid_index = av->sgid_index;
	tcroce_frame_cb(skb)->av_serial = tx->av_serial;
	return true;
}

/* A frame, not yet queued, around a packet that the programs have built. It may @fill the link. */
struct sk_buff *tcroce_tx_single(struct tcroce_tx *tx, const void *packet, u32 len, bool fill)
{
	u32 room = fill ? min_t(u32, link_room(tx, &tx->av), FULL_MAX_LEN) & ~3 : 0;
	struct sk_buff *skb;

	if (skb_queue_len(&tx->unordered) >= MAX_UNORDERED ||
	    tx->queued_bytes > 4 * TCROCE_MAX_QUEUED_BYTES)
		return NULL;
	skb = alloc_frame(tx->client->dev, max(room, len + ROCE_ICRC_LEN));
	if (!skb)
		return NULL;
	__skb_put_data(skb, packet, len);
	__skb_put_zero(skb, ROCE_ICRC_LEN);
	if (room > skb->len)
		__skb_put_zero(skb, room - skb->len);
	return address_frame(tx, skb, &tx->av, skb->len) ? skb : NULL;
}
