// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Checks the ICRC of each RoCE frame as it is on the cable, which is after segmentation
 * and before GRO, where no capture sees it. It shares no code with the product.
 */
#include <linux/crc32.h>
#include <linux/udp.h>

#include "nic.h"

#define ROCE_PORT	4791
#define LRH_LEN		8
#define BTH_LEN		12
#define OPCODE_TRIAL	0xc2

static ulong good_frames, bad_frames, bad_trials;
module_param(good_frames, ulong, 0644);
MODULE_PARM_DESC(good_frames, "RoCE frames with the right ICRC");
module_param(bad_frames, ulong, 0644);
MODULE_PARM_DESC(bad_frames, "RoCE frames with a wrong one, except trials");
module_param(bad_trials, ulong, 0644);
MODULE_PARM_DESC(bad_trials, "Frames with a wrong one by which tcroce tries out segmentation");

static DEFINE_SPINLOCK(lock);
static u8 covered[LRH_LEN + SZ_16K];

void nic_hardware_witness(const struct frame *frame)
{
	const struct udphdr *sent = (const void *)frame->headers + frame->transport;
	u32 headers = frame->header_len - frame->network, len = LRH_LEN + headers + frame->len;
	u8 *ip = covered + LRH_LEN, *bth = ip + headers;
	__le32 icrc;

	if (frame->protocol != IPPROTO_UDP || sent->dest != htons(ROCE_PORT) ||
	    frame->len < BTH_LEN + sizeof(icrc))
		return;

	spin_lock(&lock);
	memset(covered, 0xff, LRH_LEN);
	memcpy(ip, frame->headers + frame->network, headers);
	WARN_ON_ONCE(skb_copy_bits(frame->skb, frame->offset, bth, frame->len));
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

	len -= sizeof(icrc);
	memcpy(&icrc, covered + len, sizeof(icrc));
	if (le32_to_cpu(icrc) == ~crc32_le(~0, covered, len))
		good_frames++;
	else if (bth[0] == OPCODE_TRIAL)
		bad_trials++;
	else
		bad_frames++;
	spin_unlock(&lock);
}
