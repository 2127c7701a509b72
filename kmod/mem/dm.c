// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Device memory: kernel pages that the process maps, and registers from offset zero. */
#include "private.h"

struct tcroce_dm {
	struct ib_dm ibdm;
	struct tcroce_area *area;
};

static struct tcroce_dm *to_tcroce_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct tcroce_dm, ibdm);
}

static struct ib_dm *tcroce_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
				     struct ib_dm_alloc_attr *attr,
				     struct uverbs_attr_bundle *attrs)
{
	u32 handle = uverbs_attr_get_uobject(attrs, UVERBS_ATTR_ALLOC_DM_HANDLE)->id;
	struct tcroce_dm *dm;
	int err;

	if (!attr->length || attr->alignment > PAGE_SHIFT)
		return ERR_PTR(-EINVAL);
	if (attr->length > ibdev->attrs.max_dm_size)
		return ERR_PTR(-ENOMEM);

	err = tcroce_quota_take(ibdev, QUOTA_DM_PAGES, PFN_UP(attr->length));
	if (err)
		return ERR_PTR(err);
	dm = kzalloc(sizeof(*dm), GFP_KERNEL_ACCOUNT);
	if (dm)
		dm->area = tcroce_area_create(to_tcroce_context(ibcontext), attr->length,
					      TCROCE_DM_PGOFF + handle);
	if (dm && dm->area)
		return &dm->ibdm;

	kfree(dm);
	tcroce_quota_return(ibdev, QUOTA_DM_PAGES, PFN_UP(attr->length));
	return ERR_PTR(-ENOMEM);
}

static int tcroce_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct tcroce_dm *dm = to_tcroce_dm(ibdm);

	tcroce_quota_return(ibdm->device, QUOTA_DM_PAGES, PFN_UP(dm->area->size));
	tcroce_area_destroy(dm->area);
	kfree(dm);
	return 0;
}

static struct ib_mr *tcroce_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm,
				      struct ib_dm_mr_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct tcroce_area *area = to_tcroce_dm(ibdm)->area;
	struct tcroce_mr *mr;

	if (attr->offset > ibdm->length || attr->length > ibdm->length - attr->offset)
		return ERR_PTR(-EINVAL);
	mr = tcroce_mr_alloc(pd, KEY_LINEAR, attr->access_flags);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->key.start = (uintptr_t)area->memory + attr->offset;
	mr->key.length = attr->length;
	return tcroce_mr_finish(mr, 0);
}

const struct ib_device_ops tcroce_dm_ops = {
	.alloc_dm = tcroce_alloc_dm,
	.dealloc_dm = tcroce_dealloc_dm,
	.reg_dm_mr = tcroce_reg_dm_mr,
};
