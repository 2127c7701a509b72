/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The module's hold on the maps that it shares with the programs.
 *
 * Root can rewrite any map, so the module publishes its state there but keeps
 * its own copy of whatever memory safety rests on.
 */
#ifndef TCROCE_KMOD_BINDING_H
#define TCROCE_KMOD_BINDING_H

#include <linux/bpf.h>

#include "cpu.h"
#include "device.h"

extern struct bpf_map *tcroce_maps[TCROCE_MAP_ROLES];

int tcroce_maps_bind(struct bpf_map *map, u32 role, u32 layout);
bool tcroce_maps_get(void);
void tcroce_maps_put(void);
void tcroce_maps_exit(void);

/* These need tcroce_maps_get(), which every device holds. The first two may sleep. */
int tcroce_map_store(enum tcroce_map_role role, void *key, void *value);
void tcroce_map_delete(enum tcroce_map_role role, void *key);
struct tcroce_stats_entry *tcroce_stats_on(struct tcroce_dev *dev, int cpu);

/* An array's element lasts as long as the map; a hash's, for the RCU section. */
static inline void *tcroce_map_find(enum tcroce_map_role role, u32 key)
{
	return tcroce_maps[role]->ops->map_lookup_elem(tcroce_maps[role], &key);
}

static inline struct tcroce_stats_entry *tcroce_stats(struct tcroce_dev *dev)
{
	tcroce_cpu_assert_locked();
	return tcroce_map_find(TCROCE_MAP_STATS, dev->id);
}

#define tcroce_device_count(dev, name, n)			\
	do {							\
		tcroce_cpu_lock_bh();				\
		tcroce_stats(dev)->device.name += (n);		\
		tcroce_cpu_unlock_bh();				\
	} while (0)

#endif /* TCROCE_KMOD_BINDING_H */
