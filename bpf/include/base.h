/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The little that the shared headers need, for BPF, the kernel and the host alike. */
#ifndef TCROCE_BASE_H
#define TCROCE_BASE_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <asm/byteorder.h>
#define from_be32(x)	be32_to_cpu(x)
#define to_be32(x)	cpu_to_be32(x)
#define from_be16(x)	be16_to_cpu(x)
#else
#include <stdbool.h>
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define from_be32(x)	__builtin_bswap32(x)
#define from_be16(x)	__builtin_bswap16(x)
#else
#define from_be32(x)	(x)
#define from_be16(x)	(x)
#endif
#define to_be32(x)	from_be32(x)
#endif

/* BPF allows eight frames, so the source and not the optimizer says which functions get one. */
#ifdef __bpf__
#define inline __attribute__((always_inline)) inline
#endif

static inline __u32 min32(__u32 a, __u32 b)
{
	return a < b ? a : b;
}

static inline __u64 min64(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static inline __u32 max32(__u32 a, __u32 b)
{
	return a > b ? a : b;
}

static inline __u64 max64(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

#endif /* TCROCE_BASE_H */
