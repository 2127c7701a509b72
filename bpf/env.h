/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Everything that the programs take from their surroundings: helpers and maps.
 * To run them somewhere else, define TCROCE_ENV as a header that provides the same.
 */
#ifndef TCROCE_ENV_H
#define TCROCE_ENV_H

#ifdef TCROCE_ENV
#include TCROCE_ENV
#define __verified_once		static
#define __subprogram		__noinline
#else
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

/* libbpf matches a kfunc's parameters with the kernel's only if their types are complete. */
struct bpf_map {
	int unused;
};

/* A global function is verified by itself, and not again for each path that calls it. */
#define __verified_once		__noinline

/*
 * A function with a frame of its own. The verifier refuses one that ends with a stack pointer in
 * r0, so each returns a value. The attribute "used" keeps the compiler from dropping that value.
 */
#define __subprogram		__noinline __attribute__((used))

#define shared_add(counter, n)	__sync_fetch_and_add(counter, n)

#define TCROCE_MAP(name, map_type, key_type, value_type, entries, flags)	\
	struct {								\
		__uint(type, map_type);						\
		__type(key, key_type);						\
		__type(value, value_type);					\
		__uint(max_entries, entries);					\
		__uint(map_flags, flags);					\
	} name SEC(".maps")

#define TCROCE_RINGBUF(name, bytes)			\
	struct {					\
		__uint(type, BPF_MAP_TYPE_RINGBUF);	\
		__uint(max_entries, bytes);		\
	} name SEC(".maps")
#endif

#endif /* TCROCE_ENV_H */
