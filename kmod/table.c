// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/delay.h>
#include <linux/random.h>

#include "table.h"

/* 0 means "none", and QP numbers 1 and 0xffffff are QP1 and multicast. */
#define FIRST_ID	2
#define LAST_ID		0xfffffe
#define ID_TRIES	64
#define GROWTH_TRIES	100

struct tcroce_table tcroce_qp_table, tcroce_key_table, tcroce_ah_table, tcroce_srq_table;

static struct tcroce_table *const tables[] = {
	&tcroce_qp_table, &tcroce_key_table, &tcroce_ah_table, &tcroce_srq_table,
};

/* Inserts under the id that @slot has. */
int tcroce_table_insert(struct tcroce_table *table, struct tcroce_slot *slot, gfp_t gfp)
{
	int err;

	for (int try = 0; try < GROWTH_TRIES; try++) {
		err = rhashtable_lookup_insert_fast(&table->hash, &slot->node, tcroce_table_params);
		if (!err || err == -EEXIST)
			return err;
		/* Insertions have outrun the worker that grows the table. */
		if (!gfpflags_allow_blocking(gfp))
			break;
		fsleep(USEC_PER_MSEC);
	}
	return -ENOMEM;
}

/* Inserts under a random free id. */
int tcroce_table_add(struct tcroce_table *table, struct tcroce_slot *slot, gfp_t gfp)
{
	for (int try = 0; try < ID_TRIES; try++) {
		int err;

		slot->id = get_random_u32_inclusive(FIRST_ID, LAST_ID);
		err = tcroce_table_insert(table, slot, gfp);
		if (err != -EEXIST)
			return err;
	}
	return -ENOMEM;
}

/* The object's memory has to outlive an RCU grace period. */
void tcroce_table_remove(struct tcroce_table *table, struct tcroce_slot *slot)
{
	rhashtable_remove_fast(&table->hash, &slot->node, tcroce_table_params);
}

static void destroy_tables(int count)
{
	while (count--)
		rhashtable_destroy(&tables[count]->hash);
}

int tcroce_tables_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(tables); i++) {
		int err = rhashtable_init(&tables[i]->hash, &tcroce_table_params);

		if (err) {
			destroy_tables(i);
			return err;
		}
	}
	return 0;
}

void tcroce_tables_exit(void)
{
	destroy_tables(ARRAY_SIZE(tables));
}
