/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The programs compiled into the module, for kernels whose JIT cannot call kfuncs. */
#ifndef TCROCE_KMOD_BUILTIN_ENV_H
#define TCROCE_KMOD_BUILTIN_ENV_H

#ifdef TCROCE_BUILTIN
#include "bpf/builtin.h"

/* Whether the programs have their maps, which they then keep until the module goes. */
bool tcroce_builtin_ready(void);

int tcroce_filter_register(void);
void tcroce_filter_unregister(void);
#else
static inline int tcroce_filter_register(void)
{
	return 0;
}

static inline void tcroce_filter_unregister(void)
{
}
#endif

#endif /* TCROCE_KMOD_BUILTIN_ENV_H */
