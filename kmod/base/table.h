/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Objects of all devices, found by a 24-bit number that cannot be guessed from the last one. */

enum tcroce_kind { KIND_QP, KIND_KEY, KIND_AH, KIND_SRQ };

struct tcroce_slot {
	struct rhash_head node;
	u32 id;
	u32 kind;
};

extern struct rhashtable tcroce_table;

/* The ids are random already; the seed keeps a user from collecting ones that collide. */
static inline u32 tcroce_table_hash(const void *id, u32 len, u32 seed)
{
	return ((*(const u32 *)id ^ seed) * GOLDEN_RATIO_64) >> 32;
}

static inline int tcroce_table_differs(struct rhashtable_compare_arg *arg, const void *object)
{
	const struct tcroce_slot *slot = object;
	const u32 *key = arg->key;

	return key[0] != slot->id || key[1] != slot->kind;
}

static const struct rhashtable_params __maybe_unused tcroce_table_params = {
	.head_offset = offsetof(struct tcroce_slot, node),
	.key_offset = offsetof(struct tcroce_slot, id),
	.key_len = 2 * sizeof(u32),
	.hashfn = tcroce_table_hash,
	.obj_cmpfn = tcroce_table_differs,
	.automatic_shrinking = true,
};

/* Under RCU; it writes nothing. @member is the slot in @type. */
#define tcroce_table_find(kind, number, type, member) ({				\
	u32 key_[] = { number, kind };							\
	struct tcroce_slot *slot_ = rhashtable_lookup(&tcroce_table, key_,		\
						      tcroce_table_params);		\
	slot_ ? container_of(slot_, type, member) : NULL;				\
})

int tcroce_table_add(enum tcroce_kind kind, struct tcroce_slot *slot, gfp_t gfp);
void tcroce_table_remove(struct tcroce_slot *slot);
