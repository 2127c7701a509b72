/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The surroundings of env.h for programs that are compiled into the module.
 * Each helper keeps its BPF name and meaning; kmod/compat/builtin/env.c implements them.
 */
#ifndef TCROCE_BUILTIN_H
#define TCROCE_BUILTIN_H

#include <linux/bpf.h>
#include <linux/percpu.h>
#include <linux/pkt_cls.h>
#include <linux/timekeeping.h>

#include "maps.h"

struct sk_buff;

/* The programs get a pointer to @view, in which the fields that they read are set. */
struct tcroce_builtin_context {
	struct __sk_buff view;
	struct sk_buff *skb;
};

static inline struct sk_buff *tcroce_builtin_skb(const struct __sk_buff *ctx)
{
	return container_of(ctx, struct tcroce_builtin_context, view)->skb;
}

/* Either a BPF map that is bound to the module, or one private value for each CPU. */
struct tcroce_builtin_map {
	struct bpf_map *shared;
	void __percpu *scratch;
};

#define TCROCE_MAP(name, map_type, key_type, value_type, entries, ...)			\
	static DEFINE_PER_CPU(value_type, name##_scratch);				\
	static struct tcroce_builtin_map name = {					\
		.scratch = (map_type) == BPF_MAP_TYPE_PERCPU_ARRAY && (entries) == 1 &&	\
			   __same_type(key_type, __u32) ? &name##_scratch : NULL,	\
	}
#define TCROCE_RINGBUF(name, ...)	static struct tcroce_builtin_map name

int tcroce_ingress(struct __sk_buff *skb);
int tcroce_egress(struct __sk_buff *skb);
int tcroce_bind(struct __sk_buff *skb);

extern bool tcroce_builtin_ready;	/* the programs have their maps */

void tcroce_builtin_exit(void);
int tcroce_builtin_bind(struct bpf_map *map, __u32 role, __u32 layout);
void *tcroce_builtin_lookup(const struct tcroce_builtin_map *map, const void *key);
long tcroce_builtin_output(const struct tcroce_builtin_map *map, void *data, u64 size, u64 flags);
u64 tcroce_builtin_add(u64 *counter, u64 n);
long tcroce_builtin_redirect(u32 ifindex, u64 flags);
long tcroce_builtin_clone_redirect(struct __sk_buff *ctx, u32 ifindex, u64 flags);

static inline long tcroce_builtin_loop(u32 count, long (*step)(__u64 index, void *context),
				       void *context, u64 flags)
{
	for (u32 i = 0; i < count; i++)
		if (step(i, context))
			return i + 1;
	return count;
}

#ifdef TCROCE_ENV
#define SEC(...)
#define __noinline		noinline
#define shared_add		tcroce_builtin_add
#define bpf_clone_redirect	tcroce_builtin_clone_redirect
#define bpf_ktime_get_ns	ktime_get_ns
#define bpf_loop		tcroce_builtin_loop
#define bpf_map_lookup_elem	tcroce_builtin_lookup
#define bpf_redirect		tcroce_builtin_redirect
#define bpf_ringbuf_output	tcroce_builtin_output
#define bpf_skb_load_bytes	bpf_tcroce_read
#define bpf_tcroce_bind		tcroce_builtin_bind
#endif

#endif /* TCROCE_BUILTIN_H */
