/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Memory: what a process shares with us, and the only way from a key to the bytes behind it.
 *
 * Every access runs with BH disabled and under its own CPU's guard, a spinlock
 * that no other CPU takes on the data path. To take memory away, make it
 * unreachable and then call tcroce_keys_quiesce(), which passes through every
 * guard. Fast-registration keys and windows are revoked on the data path itself,
 * and so have a lock of their own, which nests inside the guard.
 */
#ifndef TCROCE_KMOD_MEM_H
#define TCROCE_KMOD_MEM_H

#include "base/base.h"

struct tcroce_context {
	struct ib_ucontext ibcontext;
	struct mutex lock;	/* areas; nests inside mmap_lock */
	struct xarray areas;	/* by page offset */
	bool native;		/* the provider is ours */
	bool strict;
};

/* Zeroed memory, which the context, if there is one, may map. */
struct tcroce_area {
	void *memory;
	struct tcroce_context *context;
	u32 size;
	u32 pgoff;
};

/* The data path compares serials, never pointers: a PD's address can be used again. */
struct tcroce_pd {
	struct ib_pd ibpd;
	u64 serial;
};

static inline u64 tcroce_pd_serial(const struct ib_pd *ibpd)
{
	return container_of(ibpd, struct tcroce_pd, ibpd)->serial;
}

struct tcroce_context *tcroce_udata_context(struct ib_udata *udata);
bool tcroce_is_strict(struct ib_device *ibdev, struct ib_udata *udata);
int tcroce_tell_user(struct ib_udata *udata, const void *response, size_t size);
struct tcroce_area *tcroce_area_create(struct tcroce_context *context, size_t size, u32 pgoff);
void tcroce_area_destroy(struct tcroce_area *area);
struct tcroce_ring_info tcroce_area_info(const struct tcroce_area *area, u32 start);

/* A QP, as one that reaches for memory. It waits for one page fault at a time. */
struct tcroce_accessor {
	struct tcroce_client *client;
	u64 serial;		/* a type 2 window serves one accessor */
	u64 pd;
	bool paging;		/* while set, what follows is the paging worker's */
	bool refused_write;
	const struct tcroce_odp *refused_odp;	/* only ever compared */
	unsigned long refused_address;
};

/* A range that someone wants at. Without remote rights, @key is taken as an L_Key. */
struct tcroce_access {
	struct tcroce_accessor *by;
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
 * Starts at @offset of a list. @access brings the accessor, the PD and the rights.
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

/* Copies out of bytes that need no key. */
static inline void tcroce_cursor_on_bytes(struct tcroce_cursor *cursor, const void *bytes,
					  u32 length)
{
	cursor->access.rights = 0;
	cursor->access.length = 0;
	cursor->open = false;
	cursor->memory = (void *)bytes;
	cursor->contiguous = length;
	cursor->num_sge = 0;
}

/*
 * Accesses need the QP's lock. They return 0, -EACCES with a reason drafted, or -EAGAIN if
 * a page has to be faulted in first; the QP is marked READY_PAGED_IN when that is done.
 */
int tcroce_key_check(const struct tcroce_access *access, bool *revocable);
bool tcroce_key_is_relaxed(const struct tcroce_access *access);
int tcroce_key_atomic(const struct tcroce_access *access, enum roce_op op, u64 data, u64 compare,
		      u64 *old);
int tcroce_key_persist(const struct tcroce_access *access, bool whole, u64 *done);
int tcroce_key_invalidate(struct tcroce_accessor *by, u64 pd, u32 value, bool remote, bool dry_run);
int tcroce_window_bind(struct tcroce_accessor *by, const struct tcroce_send_wqe *wqe);
int tcroce_fast_register(u64 pd, const struct tcroce_send_wqe *wqe);
int tcroce_cursor_copy_pieces(struct tcroce_cursor *cursor, void *buffer, u32 length);
int tcroce_cursor_copy_rising(struct tcroce_cursor *cursor, const void *buffer, u32 length);
void tcroce_cursor_close(struct tcroce_cursor *cursor);

#define TCROCE_WRITING (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

static __always_inline void tcroce_cursor_step(struct tcroce_cursor *cursor, void *buffer,
					       u32 length)
{
	void *memory = cursor->memory;
	bool in = cursor->access.rights & TCROCE_WRITING;

	cursor->memory += length;
	cursor->contiguous -= length;
	tcroce_copy(in ? memory : buffer, in ? buffer : memory, length);
}

/*
 * Copies @buffer in if the rights say writing, and else out to it. -EMSGSIZE
 * means that the list has ended. After any error, only close the cursor.
 */
static __always_inline int tcroce_cursor_copy(struct tcroce_cursor *cursor, void *buffer,
					      u32 length)
{
	if (!length || length > cursor->contiguous)
		return tcroce_cursor_copy_pieces(cursor, buffer, length);
	tcroce_cursor_step(cursor, buffer, length);
	return 0;
}

#define TCROCE_HAS_ODP	IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING)

extern bool tcroce_odp_enabled;
extern const struct ib_device_ops tcroce_context_ops, tcroce_dm_ops, tcroce_dmabuf_ops,
				  tcroce_fastreg_ops, tcroce_mr_ops, tcroce_mw_ops, tcroce_paging_ops;

u64 tcroce_new_serial(void);
int tcroce_mem_init(void);
void tcroce_mem_exit(void);

#endif /* TCROCE_KMOD_MEM_H */
