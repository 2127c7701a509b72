// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Asks the host's rules about a flow, for bpf/firewall.h.
 *
 * A copy of one packet passes the hooks that it would pass in the IP stack, in their order, and
 * is then freed. Whatever takes the copy away, such as a queue to user space, or sends it
 * elsewhere, such as DNAT, has stopped the flow. So has an IPsec policy that applies to it.
 */
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/netfilter_bridge.h>
#include <linux/netfilter_netdev.h>
#include <net/ip6_route.h>
#include <net/xfrm.h>
#include <rdma/ib_cache.h>

#include "private.h"

struct hearing {
	struct tcroce_dev *dev;
	struct net_device *ndev;	/* that has the local address */
	struct tcroce_av av;		/* as the packet's sender would have it */
	struct flowi key;		/* of the route to the remote address */
	struct dst_entry *route;
	struct sk_buff *skb;		/* NULL once a hook has taken it */
	u8 family;
};

static struct net_device *interface_of(struct tcroce_dev *dev, const struct tcroce_address *own)
{
	const struct ib_gid_attr *attr;
	struct net_device *ndev;

	attr = own ? rdma_get_gid_attr(&dev->ibdev, TCROCE_PORT, own - dev->addresses) : NULL;
	if (IS_ERR_OR_NULL(attr))
		return NULL;
	ndev = rdma_read_gid_attr_ndev_rcu(attr);
	rdma_put_gid_attr(attr);
	return IS_ERR(ndev) ? NULL : ndev;
}

static struct net_device *interface_at(struct tcroce_dev *dev, const struct tcroce_flow *flow,
				       const struct tcroce_gid *gid)
{
	return interface_of(dev, tcroce_address_find(dev, (const union ib_gid *)gid, flow->local.vlan,
						     flow->local.vlan_stack, flow->gid_index));
}

/* Also serves a received packet, for which hooks need some route. That one may be an error. */
static struct dst_entry *find_route(struct hearing *h, const struct tcroce_flow *flow)
{
	struct flowi4 *ipv4 = &h->key.u.ip4;
	struct flowi6 *ipv6 = &h->key.u.ip6;

	h->key.flowi_oif = h->ndev->ifindex;
	h->key.flowi_proto = IPPROTO_UDP;
	if (!h->av.ipv6) {
		ipv4->saddr = flow->flags & FLOW_OUT ? flow->local.gid.word[3] : 0;
		ipv4->daddr = flow->remote.word[3];
		ipv4->fl4_sport = htons(flow->source_port);
		ipv4->fl4_dport = htons(ROCE_UDP_PORT);
		return (struct dst_entry *)__ip_route_output_key(dev_net(h->ndev), ipv4);
	}
	memcpy(&ipv6->saddr, &flow->local.gid, sizeof(ipv6->saddr));
	memcpy(&ipv6->daddr, &flow->remote, sizeof(ipv6->daddr));
	ipv6->fl6_sport = htons(flow->source_port);
	ipv6->fl6_dport = htons(ROCE_UDP_PORT);
	if (!IS_REACHABLE(CONFIG_IPV6) || !ipv6_mod_enabled())
		return ERR_PTR(-EAFNOSUPPORT);
	return ip6_route_output_flags(dev_net(h->ndev), NULL, ipv6, RT6_LOOKUP_F_IFACE);
}

/* A connection follows its next hop to another MAC address, from this frame on. */
static void follow_next_hop(struct hearing *h, struct sk_buff *frame)
{
	struct tcroce_tx *tx = tcroce_frame_sender(frame);
	struct neighbour *neighbour;

	if (tx->transport == ROCE_UD || h->route->dev != h->ndev)
		return;
	neighbour = dst_neigh_lookup(h->route, h->av.dgid.raw + (h->av.ipv6 ? 0 : 12));
	if (!neighbour)
		return;
	if (!neigh_event_send(neighbour, NULL) && h->ndev->addr_len == ETH_ALEN) {
		neigh_ha_snapshot(eth_hdr(frame)->h_dest, neighbour, h->ndev);
		/* Without the QP's lock. At worst a frame is lost, and that brings us here again. */
		memcpy(tx->av.dmac, eth_hdr(frame)->h_dest, ETH_ALEN);
	}
	neigh_release(neighbour);
}

/* Hooks trust the IP header, so the copy gets a new one and not the frame's. */
static bool copy_packet(struct hearing *h, struct sk_buff *frame, const struct tcroce_flow *flow,
			u32 offset, u32 len)
{
	struct sk_buff *skb = skb_clone(frame, GFP_ATOMIC | __GFP_NOWARN);

	h->skb = skb;
	if (!skb || pskb_trim(skb, offset + len) || !pskb_may_pull(skb, offset) ||
	    skb_unclone(skb, GFP_ATOMIC | __GFP_NOWARN))
		return false;
	__skb_pull(skb, offset);
	push_udp_ip(skb, &h->av, flow->source_port, flow->traffic_class, 0, 0);
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	if (skb->mark == h->dev->loop_mark)
		skb->mark = 0;
	memset(skb->cb, 0, sizeof(skb->cb));
	skb_gso_reset(skb);
	skb_dst_drop(skb);
	secpath_reset(skb);
	return true;
}

static bool passes(struct hearing *h, unsigned int hook, struct net_device *in,
		   struct net_device *out)
{
	const void *to;

	if (nf_hook(h->family, hook, dev_net(h->ndev), NULL, h->skb, in, out, dst_discard_out) != 1) {
		h->skb = NULL;
		return false;
	}
	to = h->av.ipv6 ? (void *)&ipv6_hdr(h->skb)->daddr : &ip_hdr(h->skb)->daddr;
	return udp_hdr(h->skb)->dest == htons(ROCE_UDP_PORT) && !(in && h->skb->sk) &&
	       (h->av.ipv6 ? !memcmp(to, &h->av.dgid, 16) : !memcmp(to, h->av.dgid.raw + 12, 4));
}

/* The netdev hooks of the VLANs and the like that lie above the device's interface. */
static bool passes_uppers(struct hearing *h, bool out)
{
	struct net_device *upper = h->ndev;
	int status;

	__vlan_hwaccel_clear_tag(h->skb);
	nf_skip_egress(h->skb, false);
	while (upper && netdev_has_upper_dev_all_rcu(h->dev->ndev, upper)) {
		struct list_head *lowers = &upper->adj_list.lower;

		h->skb->dev = upper;
		if (out ? !nf_hook_egress(h->skb, &status, upper) : nf_hook_ingress(h->skb) < 0) {
			h->skb = NULL;
			return false;
		}
		upper = netdev_next_lower_dev_rcu(upper, &lowers);
	}
	return true;
}

static enum tcroce_stop hear_input(struct hearing *h)
{
	if (nf_hook_ingress(h->skb) < 0)
		h->skb = NULL;
	if (!h->skb || !passes_uppers(h, false))
		return STOP_INGRESS;

	h->skb->dev = h->ndev;
	h->skb->skb_iif = h->ndev->ifindex;
	h->skb->pkt_type = rdma_is_multicast_addr((void *)&h->av.dgid) ? PACKET_MULTICAST : PACKET_HOST;
	*(h->av.ipv6 ? &IP6CB(h->skb)->iif : &IPCB(h->skb)->iif) = h->ndev->ifindex;
	/* br_netfilter has run this hook already. A VRF runs it again, as itself. */
	if (!nf_bridge_info_exists(h->skb) && !passes(h, NF_INET_PRE_ROUTING, h->ndev, NULL))
		return STOP_PREROUTING;
	h->skb = h->av.ipv6 ? l3mdev_ip6_rcv(h->skb) : l3mdev_ip_rcv(h->skb);
	if (!h->skb)
		return STOP_PREROUTING;

	skb_dst_drop(h->skb);
	skb_dst_set(h->skb, dst_clone(h->route));
	if (!passes(h, NF_INET_LOCAL_IN, h->skb->dev, NULL))
		return STOP_INPUT;
	return xfrm_policy_check(NULL, XFRM_POLICY_IN, h->skb, h->family) ? STOP_NONE : STOP_IPSEC;
}

static enum tcroce_stop hear_output_on(struct hearing *h, struct net_device *ndev)
{
	h->skb->dev = ndev;
	if (!passes(h, NF_INET_LOCAL_OUT, NULL, ndev))
		return STOP_OUTPUT;
	if (!passes(h, NF_INET_POST_ROUTING, NULL, ndev))
		return STOP_POSTROUTING;
	/* A hook that sets a mark routes the packet again, and may so bring in a policy. */
	return dst_xfrm(skb_dst(h->skb)) ? STOP_IPSEC : STOP_NONE;
}

static enum tcroce_stop hear_output(struct hearing *h, struct sock *owner)
{
	struct dst_entry *dst = xfrm_lookup(dev_net(h->ndev), dst_clone(h->route), &h->key, NULL, 0);
	struct net_device *vrf = l3mdev_master_dev_rcu(h->ndev);
	enum tcroce_stop stop = STOP_NONE;

	if (IS_ERR(dst))
		return STOP_IPSEC;
	skb_dst_set(h->skb, dst);
	if (dst_xfrm(dst))
		return STOP_IPSEC;
	if (!skb_set_owner_sk_safe(h->skb, owner))
		return STOP_UNJUDGED;

	/* As l3mdev_ip_out() does; but that would send a copy that came back from a queue. */
	if (vrf) {
		skb_set_nfct(h->skb, IP_CT_UNTRACKED);
		stop = hear_output_on(h, vrf);
		if (stop)
			return stop;
		nf_reset_ct(h->skb);
	}
	stop = hear_output_on(h, h->ndev);
	if (stop)
		return stop;
	/* The frame itself has passed the egress hook of the device's own interface. */
	__skb_push(h->skb, skb_mac_header_len(h->skb));
	return passes_uppers(h, true) ? STOP_NONE : STOP_EGRESS;
}

/* @frame is at TC ingress or has been claimed, and has a packet of @len bytes at @offset. */
enum tcroce_stop tcroce_judge(struct tcroce_dev *dev, struct sk_buff *frame,
			      const struct tcroce_flow *flow, u32 offset, u32 len)
{
	bool out = flow->flags & FLOW_OUT, obeys = !READ_ONCE(dev->config->no_firewall);
	enum tcroce_stop stop = obeys ? STOP_UNJUDGED : STOP_NONE;
	struct hearing h = { .dev = dev, .av.hop_limit = flow->hop_limit };
	const struct tcroce_group *group;
	const struct net_device *other;

	memcpy(&h.av.sgid, out ? &flow->local.gid : &flow->remote, sizeof(h.av.sgid));
	memcpy(&h.av.dgid, out ? &flow->remote : &flow->local.gid, sizeof(h.av.dgid));
	h.av.ipv6 = is_ipv6(&h.av.dgid);
	h.family = h.av.ipv6 ? NFPROTO_IPV6 : NFPROTO_IPV4;
	if (offset < (tcroce_is_tunnel(dev->ndev) ? 0 : ETH_HLEN) + network_headers(&h.av) ||
	    len > U16_MAX - NETWORK_HEADERS || !tcroce_skb_has(frame, offset, len))
		return STOP_UNJUDGED;

	/* Hooks may use the FPU. */
	tcroce_bytes_end();
	guard(rcu)();
	group = find_group(dev, &flow->local);
	h.ndev = group ? READ_ONCE(group->ndev) : interface_at(dev, flow, &flow->local.gid);
	if (!h.ndev)
		return stop;
	/* What a device sends to itself passes no firewall, unless it changes namespace. */
	other = flow->flags & FLOW_LOOPED ? interface_at(dev, flow, &flow->remote) : NULL;
	if (other && net_eq(dev_net(other), dev_net(h.ndev)))
		return STOP_NONE;

	h.route = find_route(&h, flow);
	if (IS_ERR(h.route))
		return stop;
	if (out && !other && !h.route->error)
		follow_next_hop(&h, frame);
	if (obeys && !(out && h.route->error) && copy_packet(&h, frame, flow, offset, len))
		stop = out ? hear_output(&h, &tcroce_frame_sender(frame)->client->sk) : hear_input(&h);
	consume_skb(h.skb);
	dst_release(h.route);
	return stop;
}
