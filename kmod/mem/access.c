// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From a key to the bytes behind it. */
#include <linux/libnvdimm.h>
#include <linux/unaligned.h>

#include "private.h"

#define FLUSH_STEP	SZ_4M	/* in one run of a QP */
#define FLUSH_PAUSE_NS	NSEC_PER_MSEC	/* between two such runs */

static void close_view(const struct tcroce_view *view)
{
	if (view->key && is_revocable(view->key))
		spin_unlock(&view->key->lock);
	spin_unlock(this_cpu_ptr(&tcroce_guards));
}

/* Whatever this returns, close the view. */
static __always_inline int open_view(struct tcroce_view *view, const struct tcroce_access *access)
{
	struct tcroce_key *key;

	spin_lock(this_cpu_ptr(&tcroce_guards));
	key = tcroce_key_find(access->key, access->pd);
	view->key = key;
	if (!key)
		return refuse_access(access);
	if (is_revocable(key))
		spin_lock(&key->lock);
	if (!key->valid || key->value != access->key || access->rights & ~key->access ||
	    !tcroce_key_covers(key, access->va, access->length))
		return refuse_access(access);

	view->backing = key;
	view->position = key->start + (access->va - key->iova);
	if (key->kind == KEY_WINDOW) {
		if (!(access->rights & TCROCE_REMOTE_ACCESS) || !window_serves(key, access->by))
			return refuse_access(access);
		view->backing = &key->window.mr->key;
	}
	return 0;
}

/*
 * The bytes at the view's position. Cuts @length down to what is contiguous.
 * Every page has a kernel address, since the core has no virtual DMA with HIGHMEM.
 */
static __always_inline void *map_view(const struct tcroce_view *view,
				      const struct tcroce_access *access, u32 *length)
{
	const struct tcroce_key *key = view->backing;
	u64 position = view->position;
	struct page *page;
	u32 within;

	if (key->kind == KEY_LINEAR)
		return (void *)(uintptr_t)position;

	within = position & (BIT(key->block_shift) - 1);
	*length = min_t(u32, *length, BIT(key->block_shift) - within);
	if (key->kind == KEY_FAST)
		return (void *)key->blocks[position >> key->block_shift] + within;
	if (!TCROCE_HAS_ODP || key->kind == KEY_PINNED)
		return page_address(key->pages[position >> PAGE_SHIFT]) + within;

	if (key->kind == KEY_WATCHED)
		return page_address(tcroce_watched_page(key, access, position)) + within;
	page = tcroce_odp_page(key->odp, access->by, position, access->length,
			       access->rights & TCROCE_WRITING);
	if (page == ERR_PTR(-EACCES))
		tcroce_draft(0, WHY(no_page, access->rights, position));
	return IS_ERR(page) ? ERR_CAST(page) : page_address(page) + within;
}

/* Sets *@revocable, if given, when a local operation could take the key away. */
int tcroce_key_check(const struct tcroce_access *access, bool *revocable)
{
	struct tcroce_view view;
	int err = open_view(&view, access);

	if (!err && revocable && is_revocable(view.key))
		*revocable = true;
	close_view(&view);
	return err;
}

/* Is the access allowed, and to an MR that a strict QP may fill out of order? */
bool tcroce_key_is_relaxed(const struct tcroce_access *access)
{
	struct tcroce_view view;
	bool relaxed = !open_view(&view, access) && view.key->kind == KEY_WATCHED &&
		       view.key->access & IB_ACCESS_RELAXED_ORDERING;

	close_view(&view);
	return relaxed;
}

/* The CPU's own atomics, so they are atomic against the owner's threads too. */
int tcroce_key_atomic(const struct tcroce_access *access, enum roce_op op, u64 data, u64 compare,
		      u64 *old)
{
	u32 length = sizeof(u64);
	struct tcroce_view view;
	int err = open_view(&view, access);
	atomic64_t *word = err ? ERR_PTR(err) : map_view(&view, access, &length);

	if (IS_ERR(word))
		err = PTR_ERR(word);
	else if (!IS_ALIGNED((uintptr_t)word, sizeof(u64)))
		err = tcroce_draft(-EINVAL, WHY(misaligned_atomic, access->va));
	else if (op == OP_COMPARE_SWAP)
		*old = atomic64_cmpxchg(word, compare, data);
	else if (op == OP_FETCH_ADD)
		*old = atomic64_fetch_add(data, word);
	else
		*old = atomic64_xchg(word, data);
	close_view(&view);
	return err;
}

/*
 * Writes a range, or the @whole MR, from the caches back to memory. That may take several calls,
 * of which all but the last give -EAGAIN. *@done is 0 before the first and after the last.
 */
int tcroce_key_persist(const struct tcroce_access *access, bool whole, u64 *done)
{
	struct tcroce_access step = *access;
	struct tcroce_view view;
	int err = open_view(&view, access);
	u64 end = whole && !err ? view.key->length : access->length;

	if (!err)
		view.position = (whole ? view.key->start : view.position) + *done;
	step.length = min_t(u64, end - min(end, *done), FLUSH_STEP);
	while (!err && step.length) {
		u32 length = step.length;
		void *memory = map_view(&view, &step, &length);

		err = PTR_ERR_OR_ZERO(memory);
		if (err)
			break;
		arch_wb_cache_pmem(memory, length);
		view.position += length;
		step.length -= length;
		*done += length;
	}
	pmem_wmb();
	close_view(&view);

	if (!err && *done < end) {
		tcroce_resume_in(access->by->client, FLUSH_PAUSE_NS);
		return -EAGAIN;
	}
	if (err != -EAGAIN)
		*done = 0;
	return err;
}

void tcroce_cursor_close(struct tcroce_cursor *cursor)
{
	if (cursor->open)
		close_view(&cursor->view);
	cursor->open = false;
	cursor->contiguous = 0;
}

static int next_range(struct tcroce_cursor *cursor)
{
	tcroce_cursor_close(cursor);
	while (cursor->num_sge && cursor->expected) {
		const struct tcroce_sge *sge = cursor->sge++;
		u32 size = READ_ONCE(sge->length);

		cursor->num_sge--;
		if (cursor->skip >= size) {
			cursor->skip -= size;
			continue;
		}
		cursor->access.key = READ_ONCE(sge->lkey);
		cursor->access.va = READ_ONCE(sge->addr) + cursor->skip;
		cursor->access.length = min(size - cursor->skip, cursor->expected);
		cursor->expected -= cursor->access.length;
		cursor->skip = 0;
		return 0;
	}
	return tcroce_draft(-EMSGSIZE, WHY(bad_ring));
}

/* Moves on to the next contiguous piece of memory. */
static noinline int next_piece(struct tcroce_cursor *cursor)
{
	int err = cursor->access.length ? 0 : next_range(cursor);
	u32 length = cursor->access.length;

	if (!err && !cursor->open) {
		cursor->open = true;
		err = open_view(&cursor->view, &cursor->access);
	}
	if (err)
		return err;

	cursor->memory = map_view(&cursor->view, &cursor->access, &length);
	if (IS_ERR(cursor->memory))
		return PTR_ERR(cursor->memory);
	cursor->contiguous = length;
	cursor->access.length -= length;
	cursor->view.position += length;
	return 0;
}

/* The same, the short way from one page of a pinned region to the next. */
static __always_inline int next_page_or_piece(struct tcroce_cursor *cursor)
{
	u32 length = min_t(u32, cursor->access.length, PAGE_SIZE);
	const struct tcroce_key *key = cursor->open ? cursor->view.backing : NULL;

	if (!key || !length || key->kind != KEY_PINNED || !PAGE_ALIGNED(cursor->view.position))
		return next_piece(cursor);
	cursor->memory = page_address(key->pages[cursor->view.position >> PAGE_SHIFT]);
	cursor->contiguous = length;
	cursor->access.length -= length;
	cursor->view.position += length;
	return 0;
}

int tcroce_cursor_copy_pieces(struct tcroce_cursor *cursor, void *buffer, u32 length)
{
	while (length) {
		int err = cursor->contiguous ? 0 : next_page_or_piece(cursor);
		u32 piece = min(length, cursor->contiguous);

		if (err)
			return err;
		tcroce_cursor_step(cursor, buffer, piece);
		buffer += piece;
		length -= piece;
	}
	return 0;
}

/* Stores the widest aligned unit that @length bytes and the memory at hand have room for. */
static __always_inline u32 store_in_order(struct tcroce_cursor *cursor, const void *from,
					  u32 length)
{
	void *to = cursor->memory;
	u32 room = min(length, cursor->contiguous), size;

	if (room >= sizeof(long) && IS_ALIGNED((uintptr_t)to, sizeof(long))) {
		size = sizeof(long);
		WRITE_ONCE(*(long *)to, get_unaligned((const long *)from));
	} else if (room >= sizeof(u32) && IS_ALIGNED((uintptr_t)to, sizeof(u32))) {
		size = sizeof(u32);
		WRITE_ONCE(*(u32 *)to, get_unaligned((const u32 *)from));
	} else {
		size = 1;
		WRITE_ONCE(*(u8 *)to, *(const u8 *)from);
	}
	cursor->memory += size;
	cursor->contiguous -= size;
	return size;
}

/* Copies a few bytes in, each after all before it. memcpy() stores in any order. */
int tcroce_cursor_copy_rising(struct tcroce_cursor *cursor, const void *buffer, u32 length)
{
	u32 done = 0;
	int err = 0;

	while (!err && done < length) {
		if (!cursor->contiguous) {
			err = next_piece(cursor);
			continue;
		}
		smp_wmb();	/* pairs with the polling program's read barrier */
		done += store_in_order(cursor, buffer + done, length - done);
	}
	return err;
}
