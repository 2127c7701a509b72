/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Going forwards through an skb's bytes in place: its head, its fragments, and the skbs
 * that GRO has chained to it. A program may change the skb between two of its calls,
 * so no walk outlasts one. skb_seq_read() would cost as much as summing a small packet.
 */

struct tcroce_walk {
	void *base;		/* plus an offset below @end, the address of that byte */
	u32 end;		/* of the current piece */
	const skb_frag_t *frag, *last_frag;
	const struct sk_buff *next;
};

/* A walk may ask for nothing but bytes that this has found there. */
static inline bool tcroce_skb_has(const struct sk_buff *skb, u32 offset, u64 len)
{
	const struct sk_buff *member;

	/* GRO chains no skb that has a chain of its own, but others might. */
	skb_walk_frags(skb, member)
		if (skb_has_frag_list(member) || !skb_frags_readable(member))
			return false;
	return offset + len <= skb->len && skb_frags_readable(skb);
}

static __always_inline void tcroce_walk_enter(struct tcroce_walk *walk, const struct sk_buff *skb,
					      u32 offset)
{
	walk->base = skb->data - offset;
	walk->end = offset + skb_headlen(skb);
	walk->frag = skb_shinfo(skb)->frags;
	walk->last_frag = walk->frag + skb_shinfo(skb)->nr_frags;
}

static __always_inline void tcroce_walk_begin(struct tcroce_walk *walk, const struct sk_buff *skb)
{
	tcroce_walk_enter(walk, skb, 0);
	walk->next = skb_shinfo(skb)->frag_list;
}

static __always_inline void tcroce_walk_step(struct tcroce_walk *walk, const skb_frag_t *frag,
					     u32 offset)
{
	walk->base = skb_frag_address(frag) - offset;
	walk->end = offset + skb_frag_size(frag);
	walk->frag = frag + 1;
}

void tcroce_walk_on(struct tcroce_walk *walk, u32 offset);

/* The bytes from @offset to walk->end. Offsets must not go back. */
static __always_inline void *tcroce_walk_to(struct tcroce_walk *walk, u32 offset)
{
	const skb_frag_t *frag = walk->frag;

	if (offset < walk->end)
		return walk->base + offset;
	if (frag != walk->last_frag && offset - walk->end < skb_frag_size(frag))
		tcroce_walk_step(walk, frag, walk->end);
	else
		tcroce_walk_on(walk, offset);
	return walk->base + offset;
}

void tcroce_walk_copy(struct tcroce_walk *walk, u32 offset, void *to, u32 len);
