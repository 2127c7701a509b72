/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * On-demand paging: a sparse mirror of part of a process's page tables.
 *
 * No page is pinned. A page enters the mirror only if no invalidation has begun
 * since it was looked up, and an invalidation returns only when the page has
 * left the mirror and no access is still using it.
 *
 * Pages are looked up with get_user_pages(), which refuses all that the kernel may
 * not touch through its own mapping: secret memory, shadow stacks, device memory.
 */
#ifndef TCROCE_KMOD_ODP_H
#define TCROCE_KMOD_ODP_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>

#include "key.h"

#define ODP_WRITABLE	1	/* a tag on the mirror's pointers */
#define ODP_BATCH	64	/* pages looked up at a time */

enum tcroce_odp_need {
	ODP_PRESENT,		/* take what is there, and fault nothing */
	ODP_READ,
	ODP_WRITE,
};

struct tcroce_odp {
	struct xarray pages;	/* by address >> PAGE_SHIFT; read under a key guard */
	struct mutex lock;	/* changes to pages, and dev */
	struct mmu_interval_notifier notifier;
	struct tcroce_dev *dev;	/* NULL once the MR has gone */
	struct kref users;	/* the MR, and work that waits to run */
	struct rcu_head rcu;
};

void tcroce_odp_put(struct tcroce_odp *odp);
int tcroce_odp_populate(struct tcroce_odp *odp, unsigned long address, u64 length,
			enum tcroce_odp_need need, bool prefetch);

#endif /* TCROCE_KMOD_ODP_H */
