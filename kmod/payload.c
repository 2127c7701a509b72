// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Getting at a range of an skb's bytes. */
#include "frame.h"

struct bounce {
	u8 bytes[TCROCE_BOUNCE_SIZE];
};

static struct bounce __percpu *bounces;

int tcroce_payload_init(void)
{
	bounces = alloc_percpu(struct bounce);
	return bounces ? 0 : -ENOMEM;
}

void tcroce_payload_exit(void)
{
	free_percpu(bounces);
}

/* The bytes at @offset, and how many follow there; NULL unless in the head or a fragment. */
static __always_inline void *skb_piece(const struct sk_buff *skb, u32 offset, u32 *len)
{
	const skb_frag_t *frag = skb_shinfo(skb)->frags;
	const skb_frag_t *end = frag + skb_shinfo(skb)->nr_frags;

	if (offset < skb_headlen(skb)) {
		*len = skb_headlen(skb) - offset;
		return skb->data + offset;
	}

	for (offset -= skb_headlen(skb); frag < end; offset -= skb_frag_size(frag++)) {
		if (offset < skb_frag_size(frag)) {
			*len = skb_frag_size(frag) - offset;
			return skb_frag_is_net_iov(frag) ? NULL : skb_frag_address(frag) + offset;
		}
	}
	return NULL;
}

/* The range in place, or NULL if it is not in one piece. */
__always_inline void *tcroce_skb_direct(const struct sk_buff *skb, u32 offset, u32 len)
{
	u32 contiguous = 0;
	void *bytes = skb_piece(skb, offset, &contiguous);

	return len <= contiguous ? bytes : NULL;
}

/* Copies up to @count BTHs that lie @stride apart, and returns how many the skb had. */
u32 tcroce_skb_gather(const struct sk_buff *skb, u32 offset, u32 stride, void *bths, u32 count)
{
	const void *from = NULL;
	u32 contiguous = 0, i;

	if (offset > skb->len || stride > U16_MAX)
		return 0;
	for (i = 0; i < count && offset + ROCE_BTH_LEN <= skb->len; i++, offset += stride) {
		if (!from || contiguous < stride + ROCE_BTH_LEN) {
			from = skb_piece(skb, offset, &contiguous);
		} else {
			from += stride;
			contiguous -= stride;
		}
		if (from && contiguous >= ROCE_BTH_LEN)
			memcpy(bths + i * ROCE_BTH_LEN, from, ROCE_BTH_LEN);
		else if (skb_copy_bits(skb, offset, bths + i * ROCE_BTH_LEN, ROCE_BTH_LEN))
			break;
	}
	return i;
}

static noinline const void *read_scattered(const struct sk_buff *skb, u32 offset, u32 len)
{
	void *bytes = this_cpu_ptr(bounces);

	tcroce_cpu_assert_locked();
	if (len > TCROCE_BOUNCE_SIZE || offset > skb->len || len > skb->len - offset)
		return NULL;
	return skb_copy_bits(skb, offset, bytes, len) ? NULL : bytes;
}

/* The range in one piece, until this CPU's next call; NULL if the skb does not have it. */
__always_inline const void *tcroce_skb_read(const struct sk_buff *skb, u32 offset, u32 len)
{
	return tcroce_skb_direct(skb, offset, len) ?: read_scattered(skb, offset, len);
}

/* Copies a received packet's payload, and its followers', and closes the cursor. */
int tcroce_place(struct tcroce_cursor *cursor, const struct tcroce_packet *packet,
		 const void *payload)
{
	const struct sk_buff *skb = cursor->access.qp->rx_skb;
	u32 length = packet->roce.length, offset = packet->offset, contiguous = 0;
	u32 stride = length + ROCE_ICRC_LEN + ROCE_BTH_LEN;
	int err = packet->roce.position & POS_LAST ?
		  tcroce_cursor_copy_end(cursor, payload, length) :
		  tcroce_cursor_copy(cursor, (void *)payload, length);

	for (u32 left = packet->followers; left && !err; left--) {
		offset += stride;
		if (contiguous >= stride + length) {
			payload += stride;
			contiguous -= stride;
		} else {
			payload = skb_piece(skb, offset, &contiguous);
			if (!payload || contiguous < length) {
				payload = read_scattered(skb, offset, length);
				contiguous = 0;
			}
		}
		err = payload ? tcroce_cursor_copy(cursor, (void *)payload, length) : -EMSGSIZE;
	}
	tcroce_cursor_close(cursor);
	return err;
}
