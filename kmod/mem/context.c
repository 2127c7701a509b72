// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A process's view of a device, the memory it shares with us, and its domains. */
#include <linux/vmalloc.h>

#include "private.h"

struct tcroce_xrcd {
	struct ib_xrcd ibxrcd;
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

bool tcroce_is_strict(struct ib_device *ibdev, struct ib_udata *udata)
{
	return udata ? tcroce_udata_context(udata)->strict : to_tcroce_dev(ibdev)->config->strict;
}

int tcroce_tell_user(struct ib_udata *udata, const void *response, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen < size)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)response, size);
}

/* Existing mappings keep their pages, and so need neither the area nor the module. */
void tcroce_area_destroy(struct tcroce_area *area)
{
	if (!area)
		return;
	if (area->pgoff) {
		guard(mutex)(&area->context->lock);
		xa_erase(&area->context->areas, area->pgoff);
	}
	kvfree(area->memory);
	kfree(area);
}

/* An offset names an area and is no address, so neighbours need no room between. 0: any. */
struct tcroce_area *tcroce_area_create(struct tcroce_context *context, size_t size, u32 pgoff)
{
	struct xa_limit offsets = pgoff ? XA_LIMIT(pgoff, pgoff) : XA_LIMIT(1, TCROCE_DM_PGOFF - 1);
	struct tcroce_area *area = kzalloc(sizeof(*area), GFP_KERNEL_ACCOUNT);

	if (!area)
		return NULL;
	area->context = context;
	area->size = PAGE_ALIGN(size);
	if (context)
		area->memory = __vmalloc(area->size,
					 GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	else
		area->memory = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);

	if (area->memory &&
	    (!context || !xa_alloc(&context->areas, &pgoff, area, offsets, GFP_KERNEL_ACCOUNT))) {
		area->pgoff = pgoff;
		return area;
	}
	tcroce_area_destroy(area);
	return NULL;
}

struct tcroce_ring_info tcroce_area_info(const struct tcroce_area *area, u32 start)
{
	return (struct tcroce_ring_info){ (u64)area->pgoff << PAGE_SHIFT, area->size, start };
}

static int tcroce_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct tcroce_context *context = to_tcroce_context(ibcontext);
	unsigned long size = vma->vm_end - vma->vm_start;
	struct tcroce_area *area;
	int err = 0;

	guard(mutex)(&context->lock);
	area = xa_load(&context->areas, vma->vm_pgoff);
	if (!area || size > area->size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (unsigned long offset = 0; offset < size && !err; offset += PAGE_SIZE) {
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(area->memory + offset));
		cond_resched();
	}
	return err;
}

static int tcroce_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct tcroce_context *context = to_tcroce_context(ibcontext);
	struct tcroce_context_resp response = { .native_abi = TCROCE_NATIVE_ABI };
	struct tcroce_context_cmd command;

	mutex_init(&context->lock);
	xa_init_flags(&context->areas, XA_FLAGS_ALLOC1);
	context->strict = to_tcroce_dev(ibcontext->device)->config->strict;
	if (udata->inlen < sizeof(command))
		return 0;

	if (ib_copy_from_udata(&command, udata, sizeof(command)))
		return -EFAULT;
	context->native = command.native_abi == TCROCE_NATIVE_ABI;
	context->strict |= context->native && command.strict;
	response.strict = context->strict;
	return tcroce_tell_user(udata, &response, sizeof(response));
}

static void tcroce_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	xa_destroy(&to_tcroce_context(ibcontext)->areas);
}

/* That this exists lets a device go under its processes, whose objects are gone by now. */
static void tcroce_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/* Importing a context needs nothing from us but that this verb exists. */
static int tcroce_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

static int tcroce_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	container_of(ibpd, struct tcroce_pd, ibpd)->serial = tcroce_new_serial();
	return tcroce_quota_take(ibpd->device, QUOTA_PD, !!ibpd->uobject);
}

static int tcroce_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	tcroce_quota_return(ibpd->device, QUOTA_PD, !!ibpd->uobject);
	return 0;
}

/* An XRC domain is only an identity, which SRQs and receive QPs must share. */
static int tcroce_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return tcroce_quota_take(ibxrcd->device, QUOTA_PD, 1);
}

static int tcroce_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	tcroce_quota_return(ibxrcd->device, QUOTA_PD, 1);
	return 0;
}

const struct ib_device_ops tcroce_context_ops = {
	.alloc_pd = tcroce_alloc_pd,
	.alloc_ucontext = tcroce_alloc_ucontext,
	.alloc_xrcd = tcroce_alloc_xrcd,
	.dealloc_pd = tcroce_dealloc_pd,
	.dealloc_ucontext = tcroce_dealloc_ucontext,
	.dealloc_xrcd = tcroce_dealloc_xrcd,
	.disassociate_ucontext = tcroce_disassociate_ucontext,
	.mmap = tcroce_mmap,
	.query_ucontext = tcroce_query_ucontext,
	INIT_RDMA_OBJ_SIZE(ib_pd, tcroce_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, tcroce_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, tcroce_xrcd, ibxrcd),
};
