/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A module that has the programs compiled in, for kernels whose JIT cannot call kfuncs. */
#ifndef TCROCE_CMD_BUILTIN_H
#define TCROCE_CMD_BUILTIN_H

#include <stdbool.h>

/* The kind of TC filter that runs them. */
#define BUILTIN_KIND "tcroce"

struct bpf_object;

bool builtin_in_use(void);
const char *builtin_reason(void);

/* Makes the maps that @object describes and hands them over. Reports its errors. */
int builtin_bind(struct bpf_object *object);

#endif /* TCROCE_CMD_BUILTIN_H */
