// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The hardware: segmentation, padding, the cable, and DMA into the receiver's buffers. It leaves
 * checksums unfinished, and the driver calls them good. A profile knows it by the
 * names "nic_hardware_*", so it calls nothing else that takes time.
 */
#include <linux/if_vlan.h>
#include <linux/unaligned.h>
#include <net/tcp.h>

#include "nic.h"

/* Receive buffers that one skb can need: 128 segments, or 64 KiB, of the smallest. */
#define BUFFERS_FOR_SKB	400

static uint loss_ppm;
module_param(loss_ppm, uint, 0644);
MODULE_PARM_DESC(loss_ppm, "Frames in a million that the cable loses, each way");

static uint reorder_ppm;
module_param(reorder_ppm, uint, 0644);
MODULE_PARM_DESC(reorder_ppm, "Frames in a million that overtake the frame before them");

static uint cable_mtu;
module_param(cable_mtu, uint, 0644);
MODULE_PARM_DESC(cable_mtu, "The cable loses longer IP packets without a word; 0 for no limit");

static bool fixed_id;
module_param(fixed_id, bool, 0644);
MODULE_PARM_DESC(fixed_id, "Give all UDP segments the first one's IPv4 ID");

static bool witness;
module_param(witness, bool, 0644);
MODULE_PARM_DESC(witness, "Check the ICRC of every RoCE frame on the cable");

static ulong hardware_ns;
module_param(hardware_ns, ulong, 0444);
MODULE_PARM_DESC(hardware_ns, "Time spent in the hardware; exact with one CPU");

static __always_inline void dma(struct port *to, const u8 *from, u32 len)
{
	while (len) {
		struct rx_descriptor *rx = &to->rx[to->rx_filled % RING];
		u32 piece = min(len, rx->size - rx->len);
		u8 *bytes = page_address(rx->page) + rx->offset + rx->len;

		to->rx_filled += !piece;
		rx->len += piece;
		len -= piece;
		for (; piece >= 32; piece -= 32, bytes += 32, from += 32) {
			__builtin_memcpy(bytes, from, 32);
			barrier();
		}
		for (; piece; piece--)
			WRITE_ONCE(*bytes++, *from++);
	}
}

static __always_inline void dma_range(struct port *to, const struct sk_buff *skb, u32 offset,
				      u32 len)
{
	const skb_frag_t *frag = skb_shinfo(skb)->frags;
	const u8 *bytes = skb->data;
	u32 size = skb_headlen(skb);

	for (;; bytes = skb_frag_address(frag), size = skb_frag_size(frag++)) {
		u32 skipped = min(offset, size), piece = min(len, size - skipped);

		dma(to, bytes + skipped, piece);
		offset -= skipped;
		len -= piece;
		if (!len)
			return;
	}
}

static __always_inline bool by_chance(struct port *to, uint ppm)
{
	to->random = to->random * 1664525 + 1013904223;
	return reciprocal_scale(to->random, 1000000) < ppm;
}

/* Swaps the last two frames, if the driver has taken neither and each lies in one buffer. */
static noinline void nic_hardware_overtake(struct port *to)
{
	struct rx_descriptor *last = &to->rx[(to->rx_filled - 1) % RING];
	struct rx_descriptor *before = &to->rx[(to->rx_filled - 2) % RING];

	if (to->rx_filled - to->rx_taken >= 2 && last->header_len && before->header_len)
		swap(*last, *before);
}

static noinline void nic_hardware_carry(struct port *to, const struct frame *frame)
{
	static const u8 padding[ETH_ZLEN];
	struct rx_descriptor *first = &to->rx[to->rx_filled % RING];

	if (witness)
		nic_hardware_witness(frame);
	if (by_chance(to, loss_ppm) ||
	    (cable_mtu && frame->header_len - frame->network + frame->len > cable_mtu))
		return;

	first->header_len = frame->header_len;
	first->hash = frame->transport ? get_unaligned((u32 *)&frame->headers[frame->transport]) : 0;
	dma(to, frame->headers, frame->header_len);
	dma_range(to, frame->skb, frame->offset, frame->len);
	if (frame->header_len + frame->len < ETH_ZLEN)
		dma(to, padding, ETH_ZLEN - frame->header_len - frame->len);
	to->rx[to->rx_filled++ % RING].ends_frame = true;
	if (reorder_ppm && by_chance(to, reorder_ppm))
		nic_hardware_overtake(to);
}

/* The stack keeps the headers that hardware has to read in an skb's head. */
static noinline void nic_hardware_parse(struct frame *frame, const struct sk_buff *skb)
{
	const u8 *bytes = skb->data;
	u32 end = ETH_HLEN, transport = 0;
	__be16 type;

	while (eth_type_vlan(type = get_unaligned((__be16 *)(bytes + end - 2))))
		end += VLAN_HLEN;
	frame->network = end;
	frame->ipv6 = type == htons(ETH_P_IPV6);
	frame->protocol = 0;
	if (frame->ipv6) {
		frame->protocol = ((const struct ipv6hdr *)(bytes + end))->nexthdr;
		transport = end + sizeof(struct ipv6hdr);
	} else if (type == htons(ETH_P_IP) && !ip_is_fragment((const void *)(bytes + end))) {
		frame->protocol = ((const struct iphdr *)(bytes + end))->protocol;
		transport = end + ((const struct iphdr *)(bytes + end))->ihl * 4;
	}

	if (frame->protocol == IPPROTO_TCP)
		end = transport + ((const struct tcphdr *)(bytes + transport))->doff * 4;
	else if (frame->protocol == IPPROTO_UDP)
		end = transport + sizeof(struct udphdr);
	else
		transport = 0;
	frame->transport = transport;
	frame->header_len = end;
	for (u32 i = 0; i < end; i++)
		WRITE_ONCE(frame->headers[i], bytes[i]);
	frame->skb = skb;
	frame->offset = end;
	frame->len = skb->len - end;
}

static noinline void nic_hardware_segment(struct port *to, struct frame *frame)
{
	struct ipv6hdr *ipv6 = (void *)frame->headers + frame->network;
	struct iphdr *ipv4 = (void *)frame->headers + frame->network;
	struct tcphdr *tcp = (void *)frame->headers + frame->transport;
	struct udphdr *udp = (void *)frame->headers + frame->transport;
	bool is_tcp = frame->protocol == IPPROTO_TCP;
	bool push = tcp->psh, finish = tcp->fin;
	const struct sk_buff *skb = frame->skb;

	for (; frame->offset < skb->len; frame->offset += frame->len) {
		u32 ip_len;

		frame->len = min_t(u32, skb_shinfo(skb)->gso_size, skb->len - frame->offset);
		ip_len = frame->header_len - frame->network + frame->len;
		if (frame->ipv6) {
			ipv6->payload_len = htons(ip_len - sizeof(*ipv6));
		} else {
			ipv4->tot_len = htons(ip_len);
			ipv4->check = 0;
			ipv4->check = ip_fast_csum(ipv4, ipv4->ihl);
		}
		if (is_tcp) {
			tcp->psh = push && frame->offset + frame->len == skb->len;
			tcp->fin = finish && frame->offset + frame->len == skb->len;
		} else {
			udp->len = htons(sizeof(*udp) + frame->len);
		}

		nic_hardware_carry(to, frame);

		if (is_tcp)
			be32_add_cpu(&tcp->seq, frame->len);
		if (!frame->ipv6 && (is_tcp || !fixed_id))
			be16_add_cpu(&ipv4->id, 1);
	}
}

/* Carries what the peer has posted. The cable waits while the receiver is short of buffers. */
void nic_hardware_run(struct port *to, struct tx_ring *from)
{
	u32 posted = smp_load_acquire(&from->posted);	/* pairs with nic_xmit() */
	struct frame frame __uninitialized;
	u64 start_ns;

	if (from->sent == posted)
		return;
	start_ns = ktime_get_ns();
	while (from->sent != posted && to->rx_posted - to->rx_filled > BUFFERS_FOR_SKB) {
		nic_hardware_parse(&frame, from->skbs[from->sent++ % RING]);
		if (skb_is_gso(frame.skb))
			nic_hardware_segment(to, &frame);
		else
			nic_hardware_carry(to, &frame);
	}
	hardware_ns += ktime_get_ns() - start_ns;
}
