// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Getting at a range of an skb's bytes. */

struct bounce {
	u8 bytes[SZ_16K];	/* any jumbo frame, so that too long a packet gets its NAK */
};

static struct bounce __percpu *bounces;

/* Copies up to @count BTHs that lie @stride apart, and returns how many the skb had. */
u32 tcroce_skb_gather(const struct sk_buff *skb, u32 offset, u32 stride, void *bths, u32 count)
{
	const void *from = NULL;
	u32 contiguous = 0, i;

	if (offset > skb->len || stride > U16_MAX)
		return 0;
	for (i = 0; i < count && offset + ROCE_BTH_LEN <= skb->len; i++, offset += stride) {
		if (!from || contiguous < stride + ROCE_BTH_LEN) {
			from = tcroce_skb_piece(skb, offset, &contiguous);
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

const void *tcroce_skb_bounce(const struct sk_buff *skb, u32 offset, u32 len)
{
	void *bytes = this_cpu_ptr(bounces);

	tcroce_cpu_assert_locked();
	if (len > sizeof(struct bounce) || offset > skb->len || len > skb->len - offset)
		return NULL;
	return skb_copy_bits(skb, offset, bytes, len) ? NULL : bytes;
}

/* Copies a received packet's payload, and its followers', and closes the cursor. */
int tcroce_place(struct tcroce_cursor *cursor, const struct tcroce_arrival *arrival)
{
	const struct tcroce_packet *packet = &arrival->packet;
	const struct sk_buff *skb = arrival->skb;
	const void *payload = arrival->payload;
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
			payload = tcroce_skb_piece(skb, offset, &contiguous);
			if (!payload || contiguous < length) {
				payload = tcroce_skb_bounce(skb, offset, length);
				contiguous = 0;
			}
		}
		err = payload ? tcroce_cursor_copy(cursor, (void *)payload, length) : -EMSGSIZE;
	}
	tcroce_cursor_close(cursor);
	return err;
}
