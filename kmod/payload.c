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

/* The range in place, or NULL unless it lies within the head or within one fragment. */
__always_inline void *tcroce_skb_direct(const struct sk_buff *skb, u32 offset, u32 len)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);
	u32 size = skb_headlen(skb);

	if (offset < size)
		return len <= size - offset ? skb->data + offset : NULL;
	if (!skb_frags_readable(skb))
		return NULL;

	for (int i = 0; i < shinfo->nr_frags; i++) {
		offset -= size;
		size = skb_frag_size(&shinfo->frags[i]);
		if (offset < size)
			return len <= size - offset ? skb_frag_address(&shinfo->frags[i]) + offset :
						      NULL;
	}
	return NULL;
}

static noinline const void *read_scattered(const struct sk_buff *skb, u32 offset, u32 len)
{
	void *bytes = this_cpu_ptr(bounces);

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
	u32 length = packet->roce.length, offset = packet->offset;
	int err = tcroce_cursor_copy(cursor, (void *)payload, length);

	for (u32 left = packet->followers; left && !err; left--) {
		offset += length + ROCE_ICRC_LEN + ROCE_BTH_LEN;
		payload = tcroce_skb_read(cursor->access.qp->rx_skb, offset, length);
		err = payload ? tcroce_cursor_copy(cursor, (void *)payload, length) : -EMSGSIZE;
	}
	tcroce_cursor_close(cursor);
	return err;
}
