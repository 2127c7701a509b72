// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The module's hold on the maps that it shares with the programs. */
#include "base.h"

#define CHANGE_TRIES	50

struct map_shape {
	enum bpf_map_type type;
	u32 key_size;
	u32 value_size;
	u32 entries;		/* 0 for any number */
};

#define SHAPE(type, key, value, entries) \
	{ BPF_MAP_TYPE_##type, sizeof(key), sizeof(value), entries }
#define PER_DEVICE (TCROCE_MAX_DEVICES + 1)

static const struct map_shape shapes[TCROCE_MAP_ROLES] = {
	[TCROCE_MAP_QPS] = SHAPE(HASH, u32, struct tcroce_qp_entry, 0),
	[TCROCE_MAP_GIDS] = SHAPE(HASH, struct tcroce_gid_key, struct tcroce_gid_entry, 0),
	[TCROCE_MAP_DEVS] = SHAPE(ARRAY, u32, struct tcroce_dev_entry, PER_DEVICE),
	[TCROCE_MAP_CONFIG] = SHAPE(ARRAY, u32, struct tcroce_config_entry, PER_DEVICE),
	[TCROCE_MAP_STATS] = SHAPE(PERCPU_ARRAY, u32, struct tcroce_stats_entry, PER_DEVICE),
	[TCROCE_MAP_ERRORS] = SHAPE(ARRAY, u32, struct tcroce_error_entry, TCROCE_MAX_ERRORS),
	[TCROCE_MAP_ALLOW] = SHAPE(LPM_TRIE, struct tcroce_allow_key, u32, 0),
	[TCROCE_MAP_FAULTS] = SHAPE(ARRAY, u32, struct tcroce_fault_entry, TCROCE_MAX_FAULTS),
	[TCROCE_MAP_TRACE] = { BPF_MAP_TYPE_RINGBUF },
	[TCROCE_MAP_REASONS] = SHAPE(ARRAY, u32, struct tcroce_record, TCROCE_MAX_RECORDS),
	[TCROCE_MAP_FLOWS] = SHAPE(PERCPU_ARRAY, u32, struct tcroce_flow_entry, TCROCE_MAX_FLOWS),
};

struct bpf_map *tcroce_maps[TCROCE_MAP_ROLES] __read_mostly;

/* Guards tcroce_maps, which cannot change while there are users. */
static DEFINE_SPINLOCK(binding_lock);
static unsigned int users;

static bool has_shape(struct bpf_map *map, const struct map_shape *shape)
{
	/* We would write over special fields. A map that is offloaded to a NIC has no lookup. */
	return map->map_type == shape->type && map->key_size == shape->key_size &&
	       map->value_size == shape->value_size && !compat_map_has_special_fields(map) &&
	       (!shape->entries || map->max_entries == shape->entries) &&
	       map->ops->map_lookup_elem && !(map->map_flags & BPF_F_RDONLY_PROG);
}

int tcroce_maps_bind(struct bpf_map *map, u32 role, u32 layout)
{
	if (layout != TCROCE_LAYOUT || role >= TCROCE_MAP_ROLES || !has_shape(map, &shapes[role]))
		return -EPROTO;

	guard(spinlock_bh)(&binding_lock);
	if (users)
		return tcroce_maps[role] == map ? 0 : -EBUSY;
	bpf_map_inc(map);
	swap(tcroce_maps[role], map);
	if (map)
		bpf_map_put(map);
	return 0;
}

/* Fails unless every role has its map. */
bool tcroce_maps_get(void)
{
	guard(spinlock_bh)(&binding_lock);
	for (int role = 0; role < TCROCE_MAP_ROLES; role++)
		if (!tcroce_maps[role])
			return false;
	users++;
	return true;
}

void tcroce_maps_put(void)
{
	guard(spinlock_bh)(&binding_lock);
	users--;
}

void tcroce_maps_exit(void)
{
	guard(spinlock_bh)(&binding_lock);
	for (int role = 0; role < TCROCE_MAP_ROLES; role++) {
		if (tcroce_maps[role])
			bpf_map_put(tcroce_maps[role]);
		tcroce_maps[role] = NULL;
	}
}

/* Stores @value, or deletes the key if that is NULL. */
int tcroce_map_store(enum tcroce_map_role role, void *key, void *value)
{
	struct bpf_map *map = tcroce_maps[role];
	long err;

	for (int try = 0; try < CHANGE_TRIES; try++) {
		local_bh_disable();
		rcu_read_lock();
		if (value)
			err = map->ops->map_update_elem(map, key, value, BPF_ANY);
		else
			err = map->ops->map_delete_elem(map, key);
		rcu_read_unlock();
		local_bh_enable();
		/*
		 * A map never waits. Its allocator refills itself in the background, and
		 * its locks give up if their holder's virtual CPU is not running.
		 */
		if (!err || err == -E2BIG || err == -ENOENT)
			break;
		fsleep(200);
	}
	return err ? -ENOMEM : 0;
}

struct tcroce_stats_entry *tcroce_stats_on(struct tcroce_dev *dev, int cpu)
{
	struct bpf_map *map = tcroce_maps[TCROCE_MAP_STATS];

	return map->ops->map_lookup_percpu_elem(map, &dev->id, cpu);
}

static int show_maps(char *buffer, const struct kernel_param *param)
{
	int len = 0;

	guard(spinlock_bh)(&binding_lock);
	for (int role = 0; role < TCROCE_MAP_ROLES; role++)
		len += sysfs_emit_at(buffer, len, "%u%c",
				     tcroce_maps[role] ? tcroce_maps[role]->id : 0,
				     role + 1 < TCROCE_MAP_ROLES ? ' ' : '\n');
	return len;
}

static int refuse_maps(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops maps_ops = { .get = show_maps, .set = refuse_maps };
module_param_cb(maps, &maps_ops, NULL, 0444);
MODULE_PARM_DESC(maps, "Ids of the BPF maps in use (read-only)");
