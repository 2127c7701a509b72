// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Noticing that a pinned MR is used after its addresses have ceased to map its pages. The access
 * goes ahead, to the old pages, as it would on a NIC.
 */
#include "private.h"

struct tcroce_watch {
	struct mmu_interval_notifier notifier;
	unsigned long unmapped[];	/* a bit for each page */
};

/* Other events also come when the kernel only tries to move a page, which the pin prevents. */
static bool note_unmapping(struct mmu_interval_notifier *notifier,
			   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct tcroce_watch *watch = container_of(notifier, struct tcroce_watch, notifier);
	unsigned long start = notifier->interval_tree.start, last = notifier->interval_tree.last;

	mmu_interval_set_seq(notifier, sequence);
	if (range->event != MMU_NOTIFY_UNMAP)
		return true;
	for (unsigned long at = max(range->start, start); at < range->end && at < last; at += PAGE_SIZE)
		set_bit(PFN_DOWN(at - start), watch->unmapped);
	return true;
}

static const struct mmu_interval_notifier_ops watch_ops = { .invalidate = note_unmapping };

int tcroce_watch_start(struct tcroce_mr *mr)
{
	size_t pages = ib_umem_num_pages(mr->umem);
	struct tcroce_watch *watch = kvzalloc(struct_size(watch, unmapped, BITS_TO_LONGS(pages)),
					      GFP_KERNEL_ACCOUNT);

	if (!watch || mmu_interval_notifier_insert(&watch->notifier, current->mm,
						   mr->umem->address & PAGE_MASK, PFN_PHYS(pages),
						   &watch_ops)) {
		kvfree(watch);
		return -ENOMEM;
	}
	mr->watch = watch;
	mr->key.kind = KEY_WATCHED;
	return 0;
}

void tcroce_watch_stop(struct tcroce_mr *mr)
{
	mmu_interval_notifier_remove(&mr->watch->notifier);
	kvfree(mr->watch);
}

/* madvise() leaves an anonymous page mapped nowhere. So does migration, but that locks the page. */
struct page *tcroce_watched_page(const struct tcroce_key *key, const struct tcroce_access *access,
				 u64 position)
{
	struct tcroce_watch *watch = container_of(key, struct tcroce_mr, key)->watch;
	struct page *page = key->pages[position >> PAGE_SHIFT];
	struct folio *folio = page_folio(page);
	struct tcroce_client *client = access->by->client;

	if ((test_bit(position >> PAGE_SHIFT, watch->unmapped) ||
	     (folio_test_anon(folio) && !folio_mapped(folio) && !folio_test_locked(folio))) &&
	    atomic_read(&watch->notifier.mm->mm_users))
		tcroce_refused_at(client, 0, WHY(stale_mr, access->rights,
						 key->iova + position - key->start, key->value));
	return page;
}
