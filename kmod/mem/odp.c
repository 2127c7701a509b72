// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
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
#include <linux/memcontrol.h>

#include "private.h"

#define POPULATE_PATIENCE	(10 * HZ)

/* Under odp->lock. Returns how many pages it took out. */
static unsigned long forget_pages(struct tcroce_odp *odp, unsigned long first, unsigned long last,
				  bool may_sleep)
{
	unsigned long index, count = 0;
	void *entry;

	xa_for_each_range(&odp->pages, index, entry, first, last) {
		xa_erase(&odp->pages, index);
		/* Our writes went through no page table, which would have recorded them. */
		if (xa_pointer_tag(entry) == ODP_WRITABLE)
			folio_mark_dirty(page_folio((struct page *)xa_untag_pointer(entry)));
		count++;
		if (may_sleep)
			cond_resched();
	}
	if (count)
		tcroce_keys_quiesce();
	return count;
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct tcroce_odp *odp = container_of(notifier, struct tcroce_odp, notifier);
	bool may_sleep = mmu_notifier_range_blockable(range);
	unsigned long count;

	if (may_sleep)
		mutex_lock(&odp->lock);
	else if (!mutex_trylock(&odp->lock))
		return false;

	mmu_interval_set_seq(notifier, sequence);
	count = forget_pages(odp, range->start >> PAGE_SHIFT, (range->end - 1) >> PAGE_SHIFT,
			     may_sleep);
	if (count && odp->dev)
		tcroce_device_count(odp->dev, odp_invalidations, count);
	mutex_unlock(&odp->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

/* Pages at consecutive addresses, as they were at one moment. */
struct batch {
	unsigned long address;
	unsigned long sequence;		/* the notifier's, from before the lookup */
	enum tcroce_odp_need need;
	bool prefetch;
	long count;
	struct page *pages[ODP_BATCH];
};

/* Reclaim takes odp->lock, so nothing under it may wait for memory. */
static int mirror_pages(struct tcroce_odp *odp, const struct batch *batch)
{
	unsigned long index = batch->address >> PAGE_SHIFT;
	bool write = batch->need == ODP_WRITE;
	unsigned int added = 0;
	int err = 0;

	mutex_lock(&odp->lock);
	if (!odp->dev)
		err = -ENOENT;
	else if (mmu_interval_read_retry(&odp->notifier, batch->sequence))
		err = -EBUSY;

	for (long i = 0; !err && i < batch->count; i++, index++) {
		void *old = xa_load(&odp->pages, index);

		if (old && xa_pointer_tag(old) >= write)
			continue;
		err = xa_err(xa_store(&odp->pages, index, xa_tag_pointer(batch->pages[i], write),
				      GFP_NOWAIT));
		if (err)
			break;
		added++;
	}

	if (added && batch->prefetch)
		tcroce_device_count(odp->dev, odp_prefetches, added);
	else if (added)
		tcroce_device_count(odp->dev, odp_faults, added);
	mutex_unlock(&odp->lock);

	if (err == -ENOMEM)
		return xa_reserve(&odp->pages, index, GFP_KERNEL) ?: -EBUSY;
	return err;
}

/* Mirrors at least one of @wanted pages, and sets batch->count to how many. */
static int populate_batch(struct tcroce_odp *odp, struct batch *batch, unsigned long wanted)
{
	static const u32 flags[] = { [ODP_PRESENT] = FOLL_NOFAULT, [ODP_WRITE] = FOLL_WRITE };
	unsigned long deadline = jiffies + POPULATE_PATIENCE;
	struct mm_struct *mm = odp->notifier.mm;
	int err;

	do {
		cond_resched();
		batch->sequence = mmu_interval_read_begin(&odp->notifier);
		mmap_read_lock(mm);
		batch->count = get_user_pages_remote(mm, batch->address, wanted, flags[batch->need],
						     batch->pages, NULL);
		err = batch->count > 0 && odp->persistent &&
		      !are_persistent(mm, batch->address, batch->pages, batch->count) ? -EFAULT : 0;
		mmap_read_unlock(mm);
		if (batch->count < 0)
			return batch->count;
		err = err ?: mirror_pages(odp, batch);
		release_pages(batch->pages, batch->count);
	} while (err == -EBUSY && time_before(jiffies, deadline));
	return err;
}

/* Makes a range present in the mirror, at its process's expense. Sleeps. */
int tcroce_odp_populate(struct tcroce_odp *odp, unsigned long address, u64 length,
			enum tcroce_odp_need need, bool prefetch)
{
	struct batch batch = { .address = address & PAGE_MASK, .need = need, .prefetch = prefetch };
	unsigned long last = odp->notifier.interval_tree.last, end;
	struct mm_struct *mm = odp->notifier.mm;
	struct mem_cgroup *owner, *outer;
	int err = 0;

	if (!length)
		return 0;
	/* For reading, a hole in a file would give the zero page. */
	if (odp->persistent && need == ODP_READ)
		batch.need = ODP_WRITE;
	if (address > last || length - 1 > last - address || !mmget_not_zero(mm))
		return -EFAULT;
	owner = get_mem_cgroup_from_mm(mm);
	outer = set_active_memcg(owner);

	for (end = PAGE_ALIGN(address + length); !err && batch.address < end;
	     batch.address += batch.count * PAGE_SIZE) {
		err = populate_batch(odp, &batch, min_t(ulong, PFN_DOWN(end - batch.address), ODP_BATCH));
		if (err == -EFAULT && need == ODP_PRESENT) {
			batch.count = 1;
			err = fatal_signal_pending(current) ? -EINTR : 0;
		}
	}

	set_active_memcg(outer);
	mem_cgroup_put(owner);
	mmput(mm);
	return err;
}

static void free_odp(struct kref *users)
{
	struct tcroce_odp *odp = container_of(users, struct tcroce_odp, users);

	mmu_interval_notifier_remove(&odp->notifier);
	xa_destroy(&odp->pages);
	kfree_rcu(odp, rcu);
}

void tcroce_odp_put(struct tcroce_odp *odp)
{
	kref_put(&odp->users, free_odp);
}

/* A fault that is waiting for a disk does not hold up deregistration. */
static void detach(struct tcroce_mr *mr)
{
	struct tcroce_odp *odp = mr->key.odp;

	mutex_lock(&odp->lock);
	odp->dev = NULL;
	forget_pages(odp, 0, ULONG_MAX, true);
	mutex_unlock(&odp->lock);
	tcroce_odp_put(odp);
}

int tcroce_odp_attach(struct tcroce_mr *mr, u64 start, u64 length)
{
	struct tcroce_odp *odp;
	int err;

	/* The implicit MR, of the whole address space, has the largest size that its owner has. */
	if (!start && length >= U32_MAX && (length == U64_MAX || length == SIZE_MAX ||
					    (in_compat_syscall() && length == U32_MAX))) {
		if (mr->key.iova || mr->key.access & (IB_ACCESS_HUGETLB | IB_ACCESS_FLUSH_PERSISTENT))
			return -EINVAL;
		length = TASK_SIZE;
		mr->key.length = length;
	}
	/* As when the core pins, an empty range will do if it lies within a page. */
	if ((!length && PAGE_ALIGNED(start)) || start >= TASK_SIZE || length > TASK_SIZE - start)
		return -EINVAL;

	odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	if (!odp)
		return -ENOMEM;
	xa_init_flags(&odp->pages, XA_FLAGS_ACCOUNT);
	mutex_init(&odp->lock);
	kref_init(&odp->users);
	odp->dev = to_tcroce_dev(mr->ibmr.device);
	odp->persistent = mr->key.access & IB_ACCESS_FLUSH_PERSISTENT;

	err = mmu_interval_notifier_insert(&odp->notifier, current->mm, start & PAGE_MASK,
					   PAGE_ALIGN(start + length) - (start & PAGE_MASK),
					   &notifier_ops);
	if (err) {
		kfree(odp);
		return err;
	}
	mr->key.odp = odp;
	mr->key.start = start;
	mr->release = detach;

	/* Any other page is refused when it is needed. */
	if (odp->persistent && length && tcroce_odp_populate(odp, start, 1, ODP_WRITE, true))
		return tcroce_refused(mr->ibmr.device, 0, -EINVAL, WHY(not_persistent, length, start));
	return 0;
}
