/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The maps that are bound to the module. */
#ifndef TCROCE_CMD_BOUND_H
#define TCROCE_CMD_BOUND_H

#include <stdbool.h>
#include <stddef.h>

#include "maps.h"

struct map_role {
	const char *name;
	__u32 value_size;
	bool frozen;		/* only the module and the programs write it */
};

extern const struct map_role map_roles[TCROCE_MAP_ROLES];

int maps_try_open(void);
int maps_open(void);
bool maps_bound(void);
int map_fd(enum tcroce_map_role role);
__u32 map_id(enum tcroce_map_role role);

/* All three report their errors. The caller frees @keys and @values. */
int map_read(enum tcroce_map_role role, __u32 key, void *value);
int map_write(enum tcroce_map_role role, __u32 key, const void *value);
int map_read_all(enum tcroce_map_role role, size_t key_size, void **keys, void **values,
		 size_t *count);

/* Held while maps are bound, programs attached or settings changed. The helper takes it too. */
#define SETUP_LOCK "setup"
#define TRACE_LOCK "trace"

#endif /* TCROCE_CMD_BOUND_H */
