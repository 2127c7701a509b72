// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Frames that the module hands straight to one of its programs, since those run only for a frame.
 * A probe (see verbs/probe.c) shows that the program is there, and a wake-up has it run some QPs.
 * Neither passes a queue, so neither can be lost or late.
 */
#include "private.h"

#define KEYS_LEN	(TCROCE_WAKE_KEYS * sizeof(u32))

static void push_headers(struct sk_buff *skb, const struct in6_addr *address)
{
	struct tcroce_av av = {};

	skb->protocol = htons(TCROCE_ETH_P_SELF);
	skb_reset_network_header(skb);
	if (address) {
		memcpy(&av.sgid, address, sizeof(av.sgid));
		av.dgid = av.sgid;
		av.ipv6 = is_ipv6(&av.sgid);
		push_udp_ip(skb, &av, TCROCE_PROBE_PORT, 0, 0, 0);
	}
	if (!tcroce_is_tunnel(skb->dev))
		eth_header(skb, skb->dev, ntohs(skb->protocol), skb->dev->dev_addr, NULL, 0);
	skb_reset_mac_header(skb);
}

/*
 * With an @address, the frame has the headers of a RoCE packet from there to itself. If the program
 * does not claim it, this returns -ENOEXEC for egress and -ENOENT for ingress.
 */
int tcroce_self_frame(struct tcroce_dev *dev, enum tcroce_direction direction, const u32 *keys,
		      const struct in6_addr *address)
{
	struct tcroce_note note = { .dev = dev->id, .flags = NOTE_SELF };
	struct handover handover = { .note = &note, .ingress = direction == DIR_RX };
	struct sk_buff *skb;

	guard(rcu)();
	if (dev->ndev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	/* Nothing comes in while the interface is down; NETDEV_UP probes again. */
	if (handover.ingress && !netif_running(dev->ndev))
		return 0;
	skb = alloc_frame(dev, KEYS_LEN);
	if (!skb)
		return -ENOMEM;
	skb_put_data(skb, keys, KEYS_LEN);
	push_headers(skb, address);
	if (handover.ingress)
		__skb_pull(skb, skb_network_offset(skb));

	tcroce_cpu_lock_bh();
	hand_over(skb, &handover);
	tcroce_cpu_unlock_bh();
	return handover.claimed ? 0 : handover.ingress ? -ENOENT : -ENOEXEC;
}
