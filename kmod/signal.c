// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Frames that a device sends to itself: probes (see probe.c) and wake-ups. The
 * programs run only when a frame arrives, so a wake-up is how a timer or a
 * resolved page fault reaches them.
 */
#include <linux/etherdevice.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "frame.h"

/* As long as the shortest RoCE packet over IPv6. */
#define SIGNAL_LEN	(sizeof(struct ipv6hdr) + sizeof(struct udphdr) + ROCE_BTH_LEN + ROCE_ICRC_LEN)

/* Ends the frame. */
struct signal {
	u64 secret;		/* a probe's nonce, or the device's wake_cookie */
	u32 qp_key;		/* 0 in a probe */
} __packed;

static struct sk_buff *signal_frame(struct tcroce_dev *dev, u64 secret, u32 qp_key, gfp_t gfp)
{
	struct sk_buff *skb = __netdev_alloc_skb(dev->ndev, LL_RESERVED_SPACE(dev->ndev) + SIGNAL_LEN,
						 gfp | __GFP_NOWARN);
	struct signal signal = { secret, qp_key };
	struct ethhdr *eth;

	if (!skb)
		return NULL;
	skb_reserve(skb, LL_RESERVED_SPACE(dev->ndev) - ETH_HLEN);
	eth = skb_put_zero(skb, ETH_HLEN + SIGNAL_LEN - sizeof(signal));
	ether_addr_copy(eth->h_dest, dev->ndev->dev_addr);
	ether_addr_copy(eth->h_source, dev->ndev->dev_addr);
	eth->h_proto = htons(TCROCE_ETH_P_SIGNAL);
	skb_put_data(skb, &signal, sizeof(signal));
	skb->protocol = eth->h_proto;
	skb_set_network_header(skb, ETH_HLEN);
	return skb;
}

/* Gives a probe the headers of a RoCE packet from @address to itself. */
static void dress(struct sk_buff *skb, const struct in6_addr *address)
{
	bool ipv4 = ipv6_addr_v4mapped(address);
	u32 ip_len = ipv4 ? sizeof(struct iphdr) : sizeof(struct ipv6hdr);
	__be16 udp_len = htons(SIGNAL_LEN - ip_len);

	if (ipv4) {
		*ip_hdr(skb) = (struct iphdr){
			.version = 4, .ihl = ip_len / 4, .tot_len = htons(SIGNAL_LEN),
			.frag_off = htons(IP_DF), .ttl = IPDEFTTL, .protocol = IPPROTO_UDP,
			.saddr = address->s6_addr32[3], .daddr = address->s6_addr32[3],
		};
		ip_send_check(ip_hdr(skb));
	} else {
		*ipv6_hdr(skb) = (struct ipv6hdr){
			.version = 6, .payload_len = udp_len, .nexthdr = IPPROTO_UDP,
			.hop_limit = IPDEFTTL, .saddr = *address, .daddr = *address,
		};
	}
	skb_set_transport_header(skb, ETH_HLEN + ip_len);
	*udp_hdr(skb) = (struct udphdr){ htons(TCROCE_PROBE_PORT), htons(ROCE_UDP_PORT), udp_len };
	skb->protocol = htons(ipv4 ? ETH_P_IP : ETH_P_IPV6);
	skb_eth_hdr(skb)->h_proto = skb->protocol;
}

/* A probe with the device's current nonce, which looks like RoCE if @address is given. */
struct sk_buff *tcroce_signal_probe(struct tcroce_dev *dev, const struct in6_addr *address)
{
	struct sk_buff *skb = signal_frame(dev, dev->probe.nonce, 0, GFP_KERNEL);

	if (skb && address)
		dress(skb, address);
	return skb;
}

void tcroce_signal_wake(struct tcroce_dev *dev, u32 qp_key)
{
	struct sk_buff *skb = signal_frame(dev, dev->wake_cookie, qp_key, GFP_ATOMIC);

	if (!skb)
		return;
	skb->protocol = eth_type_trans(skb, dev->ndev);
	netif_rx(skb);
}

/* Returns the key of the QP to wake, 0 for a probe, and -ENOENT for a stranger. */
int tcroce_signal_accept(struct tcroce_dev *dev, struct sk_buff *skb, bool intercepted)
{
	struct signal signal;

	if (skb->len < sizeof(signal) ||
	    skb_copy_bits(skb, skb->len - sizeof(signal), &signal, sizeof(signal)))
		return -ENOENT;
	if (signal.qp_key)
		return signal.secret == dev->wake_cookie ? signal.qp_key & INT_MAX : -ENOENT;
	if (signal.secret != READ_ONCE(dev->probe.nonce))
		return -ENOENT;

	WRITE_ONCE(dev->probe.intercepted, intercepted);
	complete(&dev->probe.returned);
	return 0;
}

/* A probe that gets as far as the protocols has met no ingress program. */
static int signal_missed(struct sk_buff *skb, struct net_device *ndev, struct packet_type *type,
			 struct net_device *original)
{
	struct tcroce_dev *dev = tcroce_device_find(ndev);

	if (dev)
		tcroce_signal_accept(dev, skb, false);
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

struct packet_type tcroce_signal_type = {
	.type = cpu_to_be16(TCROCE_ETH_P_SIGNAL),
	.func = signal_missed,
};
