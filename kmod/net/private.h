/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of net/ share. */
#ifndef TCROCE_KMOD_NET_PRIVATE_H
#define TCROCE_KMOD_NET_PRIVATE_H

#include <linux/if_vlan.h>
#include <net/ip.h>
#include <net/udp.h>

#include "net.h"

#define NETWORK_HEADERS	(sizeof(struct ipv6hdr) + sizeof(struct udphdr))

struct tcroce_frame_cb {
	u32 flags;
	u32 psn;	/* of the first packet */
	u32 counted;	/* as in struct tcroce_note */
	u16 gid_index;
	u16 av_serial;
};

/*
 * The frame that this CPU is handing to one of the programs. Marks can be forged, so this is how
 * they know a frame for ours.
 */
struct handover {
	const struct tcroce_note *note;
	struct tcroce_tx *tx;	/* NULL for a probe or a wake-up */
	const struct sk_buff *skb;
	const struct net_device *ndev;
	bool ingress;
	bool claimed;
};

static inline struct tcroce_frame_cb *tcroce_frame_cb(struct sk_buff *skb)
{
	return (struct tcroce_frame_cb *)skb->cb;
}

static inline bool is_ipv6(const union ib_gid *gid)
{
	return !ipv6_addr_v4mapped((const struct in6_addr *)gid);
}

/* The device's own address @gid on the VLAN of @av, or NULL. */
static inline const struct tcroce_address *tcroce_av_find(const struct tcroce_dev *dev,
							  const struct tcroce_av *av,
							  const union ib_gid *gid)
{
	return tcroce_address_find(dev, gid, av->vlan, av->vlan_stack, av->sgid_index);
}

static inline bool takes_trains(const struct net_device *ndev)
{
	return ndev->features & NETIF_F_GSO_UDP_L4 && READ_ONCE(ndev->gso_max_segs) > 1;
}

static inline u32 network_headers(const struct tcroce_av *av)
{
	return (av->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr)) + sizeof(struct udphdr);
}

struct tcroce_group {
	struct hlist_node node;
	struct rcu_head rcu;
	struct tcroce_gid_key key;
	struct net_device *ndev;	/* where it is joined; NULL once that has gone */
	bool joined;
	u32 members;
	/* Members keep their place, so that a delivery under way skips none. 0 ends the list. */
	u32 qpn[TCROCE_MAX_MEMBERS];
};

/* mcast.c */
__in_layer struct tcroce_group *find_group(struct tcroce_dev *dev, const struct tcroce_gid_key *key);

/* xmit.c */
__in_layer int hand_over(struct sk_buff *skb, struct handover *handover);
__in_layer bool has_room(struct tcroce_tx *tx);

/*
 * A QP follows its sender to another transmit queue only when no frame of its own can be overtaken.
 * Joint trains are charged to no QP, so requests in those count until they have been answered.
 */
static inline bool may_change_queue(const struct tcroce_tx *tx)
{
	return !tx->request_flags && !tcroce_tx_in_flight(tx);
}

/* frame.c */
__in_layer struct sk_buff *alloc_frame(const struct tcroce_dev *dev, u32 linear);
__in_layer u32 link_room(const struct tcroce_tx *tx, const struct tcroce_av *av);
__in_layer bool may_stay_whole(const struct tcroce_tx *tx, const struct tcroce_av *av, u32 flags);
__in_layer void push_udp_ip(struct sk_buff *skb, const struct tcroce_av *av, u16 port, u8 tos, u16 id,
			    u32 flow_label);
__in_layer bool address_frame(struct tcroce_tx *tx, struct sk_buff *skb, const struct tcroce_av *av,
			      u32 stride);

#endif /* TCROCE_KMOD_NET_PRIVATE_H */
