/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How much a QP may have in the host's own queue. A window cannot help with that: a
 * responder and an unreliable QP have none.
 */
#ifndef TCROCE_OUTLET_H
#define TCROCE_OUTLET_H

#include "base.h"
#include "maps.h"

#define OUTLET_MIN_BYTES	8192

/* These return the new limit; 0 stands for TCROCE_MAX_QUEUED_BYTES. */
static inline __u32 outlet_refused(__u32 limit)
{
	return max32((limit ?: TCROCE_MAX_QUEUED_BYTES) / 2, OUTLET_MIN_BYTES);
}

static inline __u32 outlet_took(__u32 limit, __u32 bytes)
{
	limit += bytes / 64 + 1;
	return limit < TCROCE_MAX_QUEUED_BYTES ? limit : 0;
}

#endif /* TCROCE_OUTLET_H */
