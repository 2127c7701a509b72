// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Giving objects their numbers. */
#include "base.h"

/* 0 means "none", and QP numbers 1 and 0xffffff are QP1 and multicast. */
#define FIRST_ID	2
#define LAST_ID		0xfffffe
#define INSERT_TRIES	100

struct rhashtable tcroce_table;

/* Inserts under the id that @slot has or, if that is 0, under a random free one. */
int tcroce_table_add(enum tcroce_kind kind, struct tcroce_slot *slot, gfp_t gfp)
{
	bool random = !slot->id;

	slot->kind = kind;
	for (int try = 0; try < INSERT_TRIES; try++) {
		int err;

		if (random)
			slot->id = get_random_u32_inclusive(FIRST_ID, LAST_ID);
		err = rhashtable_lookup_insert_fast(&tcroce_table, &slot->node,
						    tcroce_table_params);
		if (!err)
			return 0;
		/* Insertions have outrun the worker that grows the table. */
		if (err != -EEXIST && gfpflags_allow_blocking(gfp))
			fsleep(USEC_PER_MSEC);
	}
	return -ENOMEM;
}

/* Also for a slot that was never added. The object's memory has to outlive an RCU grace period. */
void tcroce_table_remove(struct tcroce_slot *slot)
{
	rhashtable_remove_fast(&tcroce_table, &slot->node, tcroce_table_params);
}
