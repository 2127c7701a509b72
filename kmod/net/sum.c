// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The CRCs of a train's packets, with whatever prefix and mask the programs give. */
#include <linux/unaligned.h>

#include "private.h"

#define MASKED_WORDS	(ROCE_BTH_LEN / 4)

static_assert(offsetof(struct tcroce_summing, mask) == sizeof(struct icrc_prefix));

/* Summing goes by words, so one that straddles two pieces is the head of the second. */
static noinline u32 crc_of_pieces(const void *head, u32 head_len, struct tcroce_walk *walk,
				  u32 offset, u32 len)
{
	u32 crc = ~0, straddling;

	for (;;) {
		const void *bytes = len ? tcroce_walk_to(walk, offset) : head;
		u32 piece = len ? min(len, walk->end - offset) & ~3 : 0;

		crc = tcroce_crc(crc, head, head_len, bytes, piece);
		if (piece == len)
			return crc;
		tcroce_walk_copy(walk, offset + piece, &straddling, sizeof(straddling));
		head = &straddling;
		head_len = sizeof(straddling);
		offset += piece + sizeof(straddling);
		len -= piece + sizeof(straddling);
	}
}

/* @beyond bytes after the last packet have to be there too. */
static __always_inline bool is_sound(const struct sk_buff *skb, const struct tcroce_summing *how,
				     u32 room, u32 beyond)
{
	return how->count && how->count <= room && how->start <= ICRC_PREFIX_WORDS &&
	       how->len >= ROCE_BTH_LEN && !(how->len % 4) && how->len + beyond <= how->stride &&
	       tcroce_skb_has(skb, how->offset,
			      (u64)(how->count - 1) * how->stride + how->len + beyond);
}

int tcroce_sum(const struct sk_buff *skb, const struct tcroce_summing *wanted,
	       struct tcroce_sum *sums, u32 room)
{
	struct tcroce_summing how = *wanted;
	/* Each masked BTH takes the mask's place, behind the prefix. */
	__be32 *bth = how.mask, mask[MASKED_WORDS], nowhere = 0, *rising = &nowhere;
	u32 offset, head_len, len, stride;
	struct tcroce_sum *sum, *end;
	struct tcroce_walk walk __uninitialized;
	const void *head;
	bool outermost;

	barrier();
	if (!is_sound(skb, &how, room, 0))
		return -ERANGE;
	memcpy(mask, how.mask, sizeof(mask));
	if (how.rising < ICRC_PREFIX_WORDS)
		rising = &how.prefix.word[how.rising];
	head = (__be32 *)&how + how.start;
	head_len = (ICRC_PREFIX_WORDS + MASKED_WORDS - how.start) * 4;
	len = how.len - ROCE_BTH_LEN;
	offset = how.offset;
	stride = how.stride;
	end = sums + how.count;

	tcroce_walk_begin(&walk, skb);
	outermost = tcroce_bytes_begin(skb_is_gso(skb));
	for (sum = sums; sum != end; sum++, offset += stride) {
		const void *packet = tcroce_walk_to(&walk, offset);
		bool whole = offset + ROCE_BTH_LEN + len <= walk.end;

		/* Two packets ahead, if GRO has merged them. Our own trains come in long pieces. */
		if (walk.frag + 1 < walk.last_frag && skb_frag_size(walk.frag + 1) <= stride)
			prefetch_packet(skb_frag_address(walk.frag + 1), skb_frag_size(walk.frag + 1));
		if (whole)
			memcpy(sum->bth, packet, ROCE_BTH_LEN);
		else
			tcroce_walk_copy(&walk, offset, sum->bth, ROCE_BTH_LEN);
		bth[0] = sum->bth[0] | mask[0];
		bth[1] = sum->bth[1] | mask[1];
		bth[2] = sum->bth[2] | mask[2];
		sum->crc = ~(whole ? tcroce_crc(~0, head, head_len, packet + ROCE_BTH_LEN, len) :
			     crc_of_pieces(head, head_len, &walk, offset + ROCE_BTH_LEN, len));
		be32_add_cpu(rising, 1 << 16);
	}
	if (outermost)
		tcroce_bytes_end();
	return 0;
}

/* Writes each sum behind the bytes that it covers. The module's own frames keep a word together. */
int tcroce_stamp(const struct sk_buff *skb, const struct tcroce_summing *wanted,
		 const struct tcroce_sum *sums, u32 room)
{
	struct tcroce_summing how = *wanted;
	const struct tcroce_sum *end;
	struct tcroce_walk walk __uninitialized;
	u32 offset, stride;

	barrier();
	if (!is_sound(skb, &how, room, ROCE_ICRC_LEN))
		return -ERANGE;
	tcroce_walk_begin(&walk, skb);
	offset = how.offset + how.len;
	stride = how.stride;
	for (end = sums + how.count; sums != end; sums++, offset += stride) {
		void *field = tcroce_walk_to(&walk, offset);

		if (offset + ROCE_ICRC_LEN > walk.end)
			return -ERANGE;
		put_unaligned_le32(sums->crc, field);
	}
	if (offset - stride + ROCE_ICRC_LEN == skb->len)
		tcroce_bytes_end();
	return 0;
}
