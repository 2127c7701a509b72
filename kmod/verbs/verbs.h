/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All that the RDMA core calls, but for memory; and a device's life. */
#ifndef TCROCE_KMOD_VERBS_H
#define TCROCE_KMOD_VERBS_H

#include "sched/sched.h"

int tcroce_verbs_init(void);
void tcroce_verbs_exit(void);

#endif /* TCROCE_KMOD_VERBS_H */
