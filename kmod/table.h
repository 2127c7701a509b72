/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Objects found by a 24-bit number that cannot be guessed from the last one. */
#ifndef TCROCE_KMOD_TABLE_H
#define TCROCE_KMOD_TABLE_H

#include <linux/hash.h>
#include <linux/rhashtable.h>

struct tcroce_slot {
	struct rhash_head node;
	u32 id;
};

struct tcroce_table {
	struct rhashtable hash;
};

/* Shared by all devices. Looking up writes nothing. */
extern struct tcroce_table tcroce_qp_table, tcroce_key_table, tcroce_ah_table, tcroce_srq_table;

/* The ids are random already; the seed keeps a user from collecting ones that collide. */
static inline u32 tcroce_table_hash(const void *id, u32 len, u32 seed)
{
	return ((*(const u32 *)id ^ seed) * GOLDEN_RATIO_64) >> 32;
}

static inline int tcroce_table_differs(struct rhashtable_compare_arg *arg, const void *slot)
{
	return *(const u32 *)arg->key != ((const struct tcroce_slot *)slot)->id;
}

static const struct rhashtable_params tcroce_table_params = {
	.head_offset = offsetof(struct tcroce_slot, node),
	.key_offset = offsetof(struct tcroce_slot, id),
	.key_len = sizeof(u32),
	.hashfn = tcroce_table_hash,
	.obj_cmpfn = tcroce_table_differs,
	.automatic_shrinking = true,
};

/* Under RCU. @type embeds its slot as "slot". */
#define tcroce_table_find(table, number, type) ({					\
	u32 id_ = (number);								\
	struct tcroce_slot *slot_ = rhashtable_lookup(&(table)->hash, &id_,		\
						      tcroce_table_params);		\
	slot_ ? container_of(slot_, type, slot) : NULL;					\
})

int tcroce_table_insert(struct tcroce_table *table, struct tcroce_slot *slot, gfp_t gfp);
int tcroce_table_add(struct tcroce_table *table, struct tcroce_slot *slot, gfp_t gfp);
void tcroce_table_remove(struct tcroce_table *table, struct tcroce_slot *slot);
int tcroce_tables_init(void);
void tcroce_tables_exit(void);

#endif /* TCROCE_KMOD_TABLE_H */
