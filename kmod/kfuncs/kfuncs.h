/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The module as the programs see it; bpf/include/kfuncs.h declares the calls.
 *
 * BPF decides and the module checks: root can load any program, and rewrite the
 * map that a packet's description lies in. So each call copies its arguments,
 * and checks keys, rights and ranges itself. A wrong program can break a
 * connection, but cannot reach outside an MR.
 */
#ifndef TCROCE_KMOD_KFUNCS_H
#define TCROCE_KMOD_KFUNCS_H

#include "sched/sched.h"

#ifdef TCROCE_BUILTIN
#include "bpf/builtin.h"
#define skb_of(ctx)	tcroce_builtin_skb(ctx)
#else
#define skb_of(ctx)	((struct sk_buff *)(ctx))
#endif

/* Registers the calls, or else the programs that are built in. */
int tcroce_kfuncs_init(void);
void tcroce_kfuncs_exit(void);

#endif /* TCROCE_KMOD_KFUNCS_H */
