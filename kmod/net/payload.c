// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Copying received payloads out of however many pieces they lie in. */
#include "private.h"

void tcroce_walk_on(struct tcroce_walk *walk, u32 offset)
{
	const skb_frag_t *frag = walk->frag;
	u32 end = walk->end;

	for (;;) {
		const struct sk_buff *member = walk->next;

		for (; frag != walk->last_frag; end += skb_frag_size(frag++)) {
			if (offset - end < skb_frag_size(frag)) {
				tcroce_walk_step(walk, frag, end);
				return;
			}
		}

		for (; offset - end >= member->len; member = member->next)
			end += member->len;
		tcroce_walk_enter(walk, member, end);
		walk->next = member->next;
		if (offset < walk->end)
			return;
		frag = walk->frag;
		end = walk->end;
	}
}

void tcroce_walk_copy(struct tcroce_walk *walk, u32 offset, void *to, u32 len)
{
	for (u32 piece; len; offset += piece, to += piece, len -= piece) {
		const void *from = tcroce_walk_to(walk, offset);

		piece = min(len, walk->end - offset);
		memcpy(to, from, piece);
	}
}

/* Returns the payload's offset in the walk. */
static __always_inline u32 walk_arrival(struct tcroce_walk *walk,
					const struct tcroce_arrival *arrival)
{
	if (arrival->held) {
		*walk = (struct tcroce_walk){ (void *)arrival->held, U32_MAX };
		return 0;
	}
	tcroce_walk_begin(walk, arrival->skb);
	return arrival->packet.offset;
}

void tcroce_arrival_copy(const struct tcroce_arrival *arrival, void *to)
{
	struct tcroce_walk walk __uninitialized;
	u32 offset = walk_arrival(&walk, arrival), len = arrival->packet.roce.length;
	const void *from = len ? tcroce_walk_to(&walk, offset) : NULL;

	if (from && offset + len <= walk.end)
		tcroce_copy(to, from, len);
	else
		tcroce_walk_copy(&walk, offset, to, len);
}

static __always_inline int place_range(struct tcroce_cursor *cursor, struct tcroce_walk *walk,
				       u32 offset, u32 len)
{
	int err = 0;

	if (likely(offset + len <= walk->end))
		return tcroce_cursor_copy(cursor, walk->base + offset, len);
	for (u32 piece; len && !err; offset += piece, len -= piece) {
		void *from = tcroce_walk_to(walk, offset);

		piece = min(len, walk->end - offset);
		err = tcroce_cursor_copy(cursor, from, piece);
	}
	return err;
}

/* Programs poll a message's last byte or word, so its last eight bytes come after all else. */
static int place_end(struct tcroce_cursor *cursor, struct tcroce_walk *walk, u32 offset, u32 len)
{
	u32 last = min_t(u32, len, sizeof(u64));
	int err = place_range(cursor, walk, offset, len - last);
	const void *bytes;
	u64 gathered;

	if (err || !last)
		return err;
	offset += len - last;
	bytes = tcroce_walk_to(walk, offset);
	if (offset + last > walk->end) {
		tcroce_walk_copy(walk, offset, &gathered, last);
		bytes = &gathered;
	}
	return tcroce_cursor_copy_rising(cursor, bytes, last);
}

/* Copies a received packet's payload, and its followers', and closes the cursor. */
int tcroce_place(struct tcroce_cursor *cursor, const struct tcroce_arrival *arrival)
{
	const struct tcroce_packet *packet = &arrival->packet;
	u32 length = packet->roce.length, stride = length + ROCE_ICRC_LEN + ROCE_BTH_LEN;
	bool ends = packet->roce.position & POS_LAST;
	struct tcroce_walk walk __uninitialized;
	u32 offset = walk_arrival(&walk, arrival);
	int err = 0;

	for (u32 left = packet->followers + !ends; left && !err; left--, offset += stride)
		err = place_range(cursor, &walk, offset, length);
	if (ends && !err)
		err = place_end(cursor, &walk, offset, length);
	tcroce_cursor_close(cursor);
	return err;
}
