// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Checks the ICRC of each RoCE frame as it is on the cable, which is after segmentation
 * and before GRO, where no capture sees it. It shares no code with the product.
 */
#include <linux/crc32.h>
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "nic.h"

#define ROCE_PORT	4791
#define LRH_LEN		8
#define BTH_LEN		12
#define ICRC_LEN	4
#define OPCODE_TRIAL	0xc2
#define VERSION_BUNDLED	4

static ulong good_frames, bad_frames, bad_trials;
module_param(good_frames, ulong, 0644);
MODULE_PARM_DESC(good_frames, "RoCE frames with the right ICRC");
module_param(bad_frames, ulong, 0644);
MODULE_PARM_DESC(bad_frames, "RoCE frames with a wrong one, except trials");
module_param(bad_trials, ulong, 0644);
MODULE_PARM_DESC(bad_trials, "Frames with a wrong one by which tcroce tries out segmentation");

static DEFINE_SPINLOCK(lock);
static u8 covered[LRH_LEN + SZ_16K];

/* The length of the packet at @offset of the datagram. One that tcroce has bundled states it. */
static u32 packet_len(const struct frame *frame, u32 offset, bool *bundled)
{
	u8 bth[BTH_LEN];
	u32 stated;

	WARN_ON_ONCE(skb_copy_bits(frame->skb, frame->offset + offset, bth, BTH_LEN));
	stated = (bth[8] & 0x7f) * 4;
	*bundled = bth[1] & VERSION_BUNDLED && stated >= BTH_LEN + ICRC_LEN &&
		   stated <= frame->len - offset;
	return *bundled ? stated : frame->len - offset;
}

/* A bundled packet has the ICRC that it would have alone in a datagram with the IPv4 ID 0. */
static void isolate(u8 *ip, u8 *bth, bool ipv6, u32 len)
{
	put_unaligned_be16(sizeof(struct udphdr) + len, bth - 4);
	if (ipv6) {
		put_unaligned_be16(sizeof(struct udphdr) + len, ip + offsetof(struct ipv6hdr, payload_len));
	} else {
		put_unaligned_be16(bth - ip + len, ip + offsetof(struct iphdr, tot_len));
		put_unaligned_be16(0, ip + offsetof(struct iphdr, id));
	}
}

static bool has_right_icrc(const struct frame *frame, u32 offset, u32 len, bool bundled)
{
	u32 headers = frame->header_len - frame->network;
	u8 *ip = covered + LRH_LEN, *bth = ip + headers, *icrc = bth + len - ICRC_LEN;

	memset(covered, 0xff, LRH_LEN);
	memcpy(ip, frame->headers + frame->network, headers);
	WARN_ON_ONCE(skb_copy_bits(frame->skb, frame->offset + offset, bth, len));
	if (frame->ipv6) {
		ip[0] |= 0x0f;
		memset(ip + 1, 0xff, 3);
		ip[offsetof(struct ipv6hdr, hop_limit)] = 0xff;
	} else {
		ip[offsetof(struct iphdr, tos)] = 0xff;
		ip[offsetof(struct iphdr, ttl)] = 0xff;
		memset(ip + offsetof(struct iphdr, check), 0xff, 2);
	}
	memset(bth - 2, 0xff, 2);	/* UDP's checksum */
	bth[4] = 0xff;
	if (bundled)
		isolate(ip, bth, frame->ipv6, len);
	return get_unaligned_le32(icrc) == ~crc32_le(~0, covered, icrc - covered);
}

void nic_hardware_witness(const struct frame *frame)
{
	const struct udphdr *sent = (const void *)frame->headers + frame->transport;
	bool right = true, bundled;
	u32 offset, len;

	if (frame->protocol != IPPROTO_UDP || sent->dest != htons(ROCE_PORT) ||
	    frame->len < BTH_LEN + ICRC_LEN)
		return;

	spin_lock(&lock);
	for (offset = 0; right && frame->len - offset >= BTH_LEN + ICRC_LEN; offset += len) {
		len = packet_len(frame, offset, &bundled);
		right = has_right_icrc(frame, offset, len, bundled);
	}
	if (right && offset == frame->len)
		good_frames++;
	else if (covered[LRH_LEN + frame->header_len - frame->network] == OPCODE_TRIAL)
		bad_trials++;
	else
		bad_frames++;
	spin_unlock(&lock);
}
