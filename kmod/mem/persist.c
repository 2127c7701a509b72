// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Persistent memory: only MRs that lie in it get the right to FLUSH to persistence. */
#include "private.h"

static bool lies_in(struct page *page, unsigned long kind)
{
	return region_intersects(page_to_phys(page), PAGE_SIZE, IORESOURCE_MEM, kind) ==
	       REGION_INTERSECTS;
}

/*
 * Writing the CPU's caches back is enough only for device DAX, and for a file under DAX that is
 * mapped with MAP_SYNC. Without that flag, the file's blocks may not be on record until fsync().
 */
static bool is_synchronous(struct vm_area_struct *vma)
{
	return vma && vma_is_dax(vma) && (!vma_is_fsdax(vma) || vma->vm_flags & VM_SYNC);
}

/* For the @count pages that are mapped from @address on. Needs the mmap lock. */
bool are_persistent(struct mm_struct *mm, unsigned long address, struct page **pages,
		    unsigned long count)
{
	for (; count; count--, pages++, address += PAGE_SIZE) {
		if (!is_synchronous(vma_lookup(mm, address)) || !is_zone_device_page(*pages) ||
		    !(lies_in(*pages, IORES_DESC_PERSISTENT_MEMORY) ||
		      lies_in(*pages, IORES_DESC_PERSISTENT_MEMORY_LEGACY)))
			return false;
		cond_resched();
	}
	return IS_ENABLED(CONFIG_ARCH_HAS_PMEM_API);
}
