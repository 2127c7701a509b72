/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of mem/ share: keys, and the regions and windows that have one. */
#ifndef TCROCE_KMOD_MEM_PRIVATE_H
#define TCROCE_KMOD_MEM_PRIVATE_H

#include <linux/iosys-map.h>
#include <linux/mmu_notifier.h>

#include "mem.h"

#define TCROCE_KEY_TAG_BITS	8	/* the consumer's part; the rest is the slot's id */
#define TCROCE_REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |	\
				 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_FLUSH_GLOBAL)

enum tcroce_key_kind {
	KEY_LINEAR,		/* kernel addresses: DMA MRs, device memory, dma-bufs */
	KEY_PINNED,
	KEY_WATCHED,		/* pinned, in a strict context; see watch.c */
	KEY_ON_DEMAND,
	KEY_FAST,		/* this and the next are revocable */
	KEY_WINDOW,
};

struct tcroce_key {
	struct tcroce_slot slot;
	enum tcroce_key_kind kind;
	spinlock_t lock;	/* revocable keys: all that follows */
	bool valid;
	u8 block_shift;
	u32 value;
	u32 access;
	u64 pd;
	u64 iova;
	u64 length;
	u64 start;		/* where iova lies in what follows */
	union {
		struct page **pages;
		struct tcroce_odp *odp;
		unsigned long *blocks;
		struct {
			struct tcroce_mr *mr;
			u64 serial;	/* type 2: of the only accessor that may use it */
			enum ib_mw_type type;
		} window;
	};
};

struct tcroce_mr {
	struct ib_mr ibmr;
	struct tcroce_key key;
	atomic_t windows;	/* bound to it; -1 once no more may be */
	bool user;
	void (*release)(struct tcroce_mr *mr);
	union {
		struct {
			struct ib_umem *umem;
			struct tcroce_watch *watch;
		};
		struct {
			struct dma_buf *buffer;
			struct iosys_map map;
		} dmabuf;
		/* What map_mr_sg() prepares for the next REG_MR. */
		struct {
			unsigned long *blocks;
			u32 count;
			u32 capacity;
			u32 start;
			u8 block_shift;
		} staged;
	};
	struct rcu_head rcu;
};

static inline struct tcroce_context *to_tcroce_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct tcroce_context, ibcontext);
}

static inline struct tcroce_mr *to_tcroce_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct tcroce_mr, ibmr);
}

static inline struct tcroce_mr *tcroce_key_mr(struct tcroce_key *key)
{
	return container_of(key, struct tcroce_mr, key);
}

/* Compares by subtracting: the peer chose @va, and @va + @length can wrap. */
static inline bool tcroce_key_covers(const struct tcroce_key *key, u64 va, u64 length)
{
	return va >= key->iova && length <= key->length && va - key->iova <= key->length - length;
}

/* Under RCU. The tag is the caller's to check. */
static inline struct tcroce_key *tcroce_key_find(u32 value, u64 pd)
{
	struct tcroce_key *key = tcroce_table_find(KIND_KEY, value >> TCROCE_KEY_TAG_BITS,
						   struct tcroce_key, slot);

	return key && key->pd == pd ? key : NULL;
}

static inline bool is_revocable(const struct tcroce_key *key)
{
	return key->kind >= KEY_FAST;
}

static inline bool window_serves(const struct tcroce_key *key, const struct tcroce_accessor *by)
{
	return key->window.type == IB_MW_TYPE_1 || key->window.serial == by->serial;
}

/* key.c */
DECLARE_PER_CPU(spinlock_t, tcroce_guards);
void tcroce_keys_quiesce(void);
int tcroce_key_publish(struct tcroce_key *key, struct ib_pd *pd);
__cold int refuse_access(const struct tcroce_access *access);
void tcroce_window_unbind(struct tcroce_key *key);

/* mr.c */
struct tcroce_mr *tcroce_mr_alloc(struct ib_pd *pd, enum tcroce_key_kind kind, int access);
struct ib_mr *tcroce_mr_finish(struct tcroce_mr *mr, int err);

/* persist.c */
bool are_persistent(struct mm_struct *mm, unsigned long address, struct page **pages,
		    unsigned long count);

/* watch.c, odp.c and paging.c, which only a kernel with on-demand paging gets */

int tcroce_watch_start(struct tcroce_mr *mr);
void tcroce_watch_stop(struct tcroce_mr *mr);
struct page *tcroce_watched_page(const struct tcroce_key *key, const struct tcroce_access *access,
				 u64 position);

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
	bool persistent;	/* no other page may enter */
	struct kref users;	/* the MR, and work that waits to run */
	struct rcu_head rcu;
};

int tcroce_odp_populate(struct tcroce_odp *odp, unsigned long address, u64 length,
			enum tcroce_odp_need need, bool prefetch);
void tcroce_odp_put(struct tcroce_odp *odp);
int tcroce_odp_attach(struct tcroce_mr *mr, u64 start, u64 length);
struct page *tcroce_odp_page(struct tcroce_odp *odp, struct tcroce_accessor *by,
			     unsigned long address, u32 expected, bool write);

extern struct workqueue_struct *tcroce_paging_queue;

#endif /* TCROCE_KMOD_MEM_PRIVATE_H */
