/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Memory keys, and the only way from a key to the bytes behind it.
 *
 * Every access runs with BH disabled and under its own CPU's guard, a spinlock
 * that no other CPU takes on the data path. To take memory away, make it
 * unreachable and then call tcroce_keys_quiesce(), which passes through every
 * guard. Fast-registration keys and windows are revoked on the data path itself,
 * and so have a lock of their own, which nests inside the guard.
 */
#ifndef TCROCE_KMOD_KEY_H
#define TCROCE_KMOD_KEY_H

#include "context.h"
#include "table.h"

#define TCROCE_KEY_TAG_BITS	8	/* the consumer's part; the rest is the slot's id */
#define TCROCE_REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |	\
				 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_FLUSH_GLOBAL)

struct tcroce_qp;
struct tcroce_odp;

enum tcroce_key_kind {
	KEY_LINEAR,		/* kernel addresses: DMA MRs, device memory, dma-bufs */
	KEY_PINNED,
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
			u64 qp;		/* type 2: the serial of the only QP that may use it */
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
		struct ib_umem *umem;
		struct tcroce_dmabuf *dmabuf;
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

/* Apart from the ib_mw, which the core frees without waiting for RCU. */
struct tcroce_window {
	struct tcroce_key key;
	struct rcu_head rcu;
};

struct tcroce_mw {
	struct ib_mw ibmw;
	struct tcroce_window *window;
};

/* A range that someone wants at. Without remote rights, @key is taken as an L_Key. */
struct tcroce_access {
	struct tcroce_qp *qp;
	u64 pd;
	u64 va;
	u32 length;
	u32 key;
	u32 rights;
};

/* An access that has been allowed, and keeps its memory in place until closed. */
struct tcroce_view {
	struct tcroce_key *key;
	const struct tcroce_key *backing;	/* differs for a window */
	u64 position;				/* in the backing */
};

/*
 * Copies into or out of a range, or a list of them, a packet after another, and
 * checks each key once. Until it is closed, this CPU can make no other access.
 */
struct tcroce_cursor {
	struct tcroce_access access;	/* what is left of the current range */
	struct tcroce_view view;
	bool open;
	void *memory;
	u32 contiguous;
	const struct tcroce_sge *sge;	/* the rest of the list, which may lie in a ring */
	u32 num_sge;
	u32 skip;
	u32 expected;
};

static inline void tcroce_cursor_on_range(struct tcroce_cursor *cursor,
					  const struct tcroce_access *access)
{
	cursor->access = *access;
	cursor->open = false;
	cursor->contiguous = 0;
	cursor->num_sge = 0;
}

/*
 * Starts at @offset of a list. @access brings the QP, the PD and the rights.
 * No more than @expected bytes will be copied; page faults go by that.
 */
static inline void tcroce_cursor_on_list(struct tcroce_cursor *cursor,
					 const struct tcroce_access *access,
					 const struct tcroce_sge *sge, u32 num_sge, u32 offset,
					 u32 expected)
{
	tcroce_cursor_on_range(cursor, access);
	cursor->access.length = 0;
	cursor->sge = sge;
	cursor->num_sge = num_sge;
	cursor->skip = offset;
	cursor->expected = expected;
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

/*
 * key.c. Accesses return 0, -EACCES, or -EAGAIN if a page has to be faulted in
 * first; the QP is then run again, and its programs woken, once that is done.
 */
void tcroce_keys_init(void);
void tcroce_keys_quiesce(void);
int tcroce_key_publish(struct tcroce_key *key, struct ib_pd *pd);
void tcroce_key_withdraw(struct tcroce_key *key);
struct tcroce_key *tcroce_key_find(u32 value, u64 pd);
int tcroce_key_check(const struct tcroce_access *access, bool *revocable);
int tcroce_key_atomic(const struct tcroce_access *access, enum roce_op op, u64 data, u64 compare,
		      u64 *old);
int tcroce_key_invalidate(struct tcroce_qp *qp, u64 pd, u32 value, bool remote, bool dry_run);
int tcroce_cursor_copy(struct tcroce_cursor *cursor, void *buffer, u32 length);
int tcroce_cursor_copy_end(struct tcroce_cursor *cursor, const void *buffer, u32 length);
void tcroce_cursor_close(struct tcroce_cursor *cursor);

/* mr.c */
struct tcroce_mr *tcroce_mr_alloc(struct ib_pd *pd, enum tcroce_key_kind kind, int access);
struct ib_mr *tcroce_mr_finish(struct tcroce_mr *mr, int err);
struct ib_mr *tcroce_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *tcroce_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *tcroce_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				   int access, struct ib_pd *pd, struct ib_udata *udata);
int tcroce_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* fastreg.c */
struct ib_mr *tcroce_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_blocks);
int tcroce_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset);
int tcroce_fast_register(u64 pd, const struct tcroce_send_wqe *wqe);

/* mw.c */
int tcroce_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int tcroce_dealloc_mw(struct ib_mw *ibmw);
int tcroce_window_bind(struct tcroce_qp *qp, const struct tcroce_send_wqe *wqe);
void tcroce_window_unbind(struct tcroce_key *key);

/* dm.c */
struct ib_dm *tcroce_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			      struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs);
int tcroce_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs);
struct ib_mr *tcroce_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
			       struct uverbs_attr_bundle *attrs);

/* dmabuf.c */
struct ib_mr *tcroce_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				   int access, struct ib_dmah *dmah, struct uverbs_attr_bundle *attrs);

/* odp.c and fault.c */
#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING
int tcroce_odp_init(void);
void tcroce_odp_exit(void);
int tcroce_odp_attach(struct tcroce_mr *mr, u64 start, u64 length);
struct page *tcroce_odp_page(struct tcroce_odp *odp, struct tcroce_qp *qp, unsigned long address,
			     u32 expected, bool write);
int tcroce_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		     struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs);
#else
static inline int tcroce_odp_init(void)
{
	return 0;
}

static inline void tcroce_odp_exit(void)
{
}

static inline int tcroce_odp_attach(struct tcroce_mr *mr, u64 start, u64 length)
{
	return -EOPNOTSUPP;
}

static inline struct page *tcroce_odp_page(struct tcroce_odp *odp, struct tcroce_qp *qp,
					   unsigned long address, u32 expected, bool write)
{
	return ERR_PTR(-EACCES);
}

#define tcroce_advise_mr NULL
#endif

#endif /* TCROCE_KMOD_KEY_H */
