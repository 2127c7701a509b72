/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packet sequence numbers: 24 bits that wrap, compared by distance round the circle. */
#ifndef TCROCE_PSN_H
#define TCROCE_PSN_H

#include "base.h"

#define PSN_MASK	0xffffff
#define PSN_HALF	0x800000

static inline __u32 psn_add(__u32 psn, __u32 count)
{
	return (psn + count) & PSN_MASK;
}

static inline __u32 psn_prev(__u32 psn)
{
	return psn_add(psn, PSN_MASK);
}

/* How many steps forward lead from @from to @to. */
static inline __u32 psn_distance(__u32 from, __u32 to)
{
	return (to - from) & PSN_MASK;
}

static inline bool psn_before(__u32 a, __u32 b)
{
	return psn_distance(b, a) >= PSN_HALF;
}

static inline __u32 psn_later(__u32 a, __u32 b)
{
	return psn_before(a, b) ? b : a;
}

static inline __u32 psn_earlier(__u32 a, __u32 b)
{
	return psn_before(a, b) ? a : b;
}

/* Is @psn in [@start, @end)? */
static inline bool psn_within(__u32 psn, __u32 start, __u32 end)
{
	return psn_distance(start, psn) < psn_distance(start, end);
}

#endif /* TCROCE_PSN_H */
