// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "context.h"

/* What the xarray holds: areas are moved by value when a ring is resized. */
struct mapping {
	void *memory;
	u32 size;
};

u64 tcroce_new_serial(void)
{
	static atomic64_t last;

	return atomic64_inc_return(&last);
}

/* NULL for a kernel consumer. */
struct tcroce_context *tcroce_udata_context(struct ib_udata *udata)
{
	if (!udata)
		return NULL;
	return rdma_udata_to_drv_context(udata, struct tcroce_context, ibcontext);
}

int tcroce_respond_to_user(struct ib_udata *udata, const void *response, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen < size)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)response, size);
}

static int offer_area(struct tcroce_area *area)
{
	struct tcroce_context *context = area->context;
	struct mapping *mapping = kmalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	int err;

	if (!mapping)
		return -ENOMEM;
	*mapping = (struct mapping){ area->memory, area->size };

	/* An offset names an area and is no address, so neighbours need no room between. */
	if (area->pgoff)
		err = xa_insert(&context->areas, area->pgoff, mapping, GFP_KERNEL_ACCOUNT);
	else
		err = xa_alloc(&context->areas, &area->pgoff, mapping,
			       XA_LIMIT(1, TCROCE_DM_PGOFF - 1), GFP_KERNEL_ACCOUNT);
	if (err)
		kfree(mapping);
	return err;
}

/* With @pgoff 0, any free offset is taken. */
int tcroce_area_create(struct tcroce_area *area, struct tcroce_context *context, size_t size,
		       u32 pgoff)
{
	int err;

	*area = (struct tcroce_area){ .context = context, .size = size, .pgoff = pgoff };
	if (!context) {
		area->memory = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
		return area->memory ? 0 : -ENOMEM;
	}

	area->size = PAGE_ALIGN(size);
	area->memory = __vmalloc(area->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!area->memory)
		return -ENOMEM;
	err = offer_area(area);
	if (err) {
		vfree(area->memory);
		area->memory = NULL;
	}
	return err;
}

/* Existing mappings keep their pages, and so need neither the area nor the module. */
void tcroce_area_destroy(struct tcroce_area *area)
{
	if (!area->memory)
		return;
	if (area->context) {
		mutex_lock(&area->context->lock);
		kfree(xa_erase(&area->context->areas, area->pgoff));
		mutex_unlock(&area->context->lock);
	}
	kvfree(area->memory);
	area->memory = NULL;
}

struct tcroce_ring_info tcroce_area_info(const struct tcroce_area *area, u32 start)
{
	return (struct tcroce_ring_info){ (u64)area->pgoff << PAGE_SHIFT, area->size, start };
}

int tcroce_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct tcroce_context *context = to_tcroce_context(ibcontext);
	unsigned long size = vma->vm_end - vma->vm_start;
	struct mapping *mapping;
	int err = -EINVAL;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	mutex_lock(&context->lock);
	mapping = xa_load(&context->areas, vma->vm_pgoff);
	if (mapping && size <= mapping->size) {
		vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
		err = 0;
		for (unsigned long offset = 0; offset < size && !err; offset += PAGE_SIZE) {
			err = vm_insert_page(vma, vma->vm_start + offset,
					     vmalloc_to_page(mapping->memory + offset));
			cond_resched();
		}
	}
	mutex_unlock(&context->lock);
	return err;
}

int tcroce_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct tcroce_context *context = to_tcroce_context(ibcontext);
	struct tcroce_context_resp response = { .native_abi = TCROCE_NATIVE_ABI };
	struct tcroce_context_cmd command;

	mutex_init(&context->lock);
	xa_init_flags(&context->areas, XA_FLAGS_ALLOC1);
	if (udata->inlen < sizeof(command))
		return 0;

	if (ib_copy_from_udata(&command, udata, sizeof(command)))
		return -EFAULT;
	context->native = command.native_abi == TCROCE_NATIVE_ABI;
	return tcroce_respond_to_user(udata, &response, sizeof(response));
}

void tcroce_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	xa_destroy(&to_tcroce_context(ibcontext)->areas);
}

/* That this exists lets a device go under its processes, whose objects are gone by now. */
void tcroce_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/* Importing a context needs nothing from us but that this verb exists. */
int tcroce_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

int tcroce_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	container_of(ibpd, struct tcroce_pd, ibpd)->serial = tcroce_new_serial();
	return tcroce_quota_take(ibpd->device, QUOTA_PD, !!ibpd->uobject);
}

int tcroce_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	tcroce_quota_return(ibpd->device, QUOTA_PD, !!ibpd->uobject);
	return 0;
}

/* An XRC domain is only an identity, which SRQs and receive QPs must share. */
int tcroce_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return tcroce_quota_take(ibxrcd->device, QUOTA_PD, 1);
}

int tcroce_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	tcroce_quota_return(ibxrcd->device, QUOTA_PD, 1);
	return 0;
}
