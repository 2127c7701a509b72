// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions: what all kinds share, DMA MRs, and a process's own memory. */
#include "private.h"

#define SUPPORTED_ACCESS (IB_ACCESS_LOCAL_WRITE | TCROCE_REMOTE_ACCESS | IB_ACCESS_MW_BIND |	\
			  IB_ZERO_BASED | IB_ACCESS_ON_DEMAND | IB_ACCESS_HUGETLB |		\
			  IB_ACCESS_FLUSH_PERSISTENT | IB_ACCESS_OPTIONAL)

/* Follow with tcroce_mr_finish(). */
struct tcroce_mr *tcroce_mr_alloc(struct ib_pd *pd, enum tcroce_key_kind kind, int access)
{
	bool user = pd->uobject;
	struct tcroce_mr *mr;
	int err;

	if (access & ~SUPPORTED_ACCESS || (access & IB_ACCESS_ON_DEMAND && kind != KEY_ON_DEMAND) ||
	    (access & IB_ACCESS_FLUSH_PERSISTENT && kind == KEY_LINEAR))
		return ERR_PTR(-EOPNOTSUPP);
	err = tcroce_quota_take(pd->device, QUOTA_MR, user);
	if (err)
		return ERR_PTR(err);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr) {
		tcroce_quota_return(pd->device, QUOTA_MR, user);
		return ERR_PTR(-ENOMEM);
	}

	mr->ibmr.device = pd->device;
	mr->ibmr.pd = pd;
	mr->user = user;
	mr->key.kind = kind;
	mr->key.access = access;
	mr->key.block_shift = PAGE_SHIFT;
	mr->key.valid = kind != KEY_FAST;
	return mr;
}

static void free_mr(struct tcroce_mr *mr)
{
	if (mr->release)
		mr->release(mr);
	tcroce_quota_return(mr->ibmr.device, QUOTA_MR, mr->user);
	kfree_rcu(mr, rcu);
}

/* Publishes the MR, or frees it if setting it up ended in @err. */
struct ib_mr *tcroce_mr_finish(struct tcroce_mr *mr, int err)
{
	if (mr->key.access & IB_ZERO_BASED)
		mr->key.iova = 0;
	if (!err && mr->key.length && mr->key.length - 1 > U64_MAX - mr->key.iova)
		err = -EINVAL;
	err = err ?: tcroce_key_publish(&mr->key, mr->ibmr.pd);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.lkey = mr->key.value;
	mr->ibmr.rkey = mr->key.value;
	mr->ibmr.iova = mr->key.iova;
	mr->ibmr.length = mr->key.length;
	return &mr->ibmr;
}

/* With virtual DMA, a kernel consumer's addresses are the kernel's own. */
static struct ib_mr *tcroce_get_dma_mr(struct ib_pd *pd, int access)
{
	struct tcroce_mr *mr = tcroce_mr_alloc(pd, KEY_LINEAR, access);

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->key.length = ULONG_MAX;
	return tcroce_mr_finish(mr, 0);
}

static void unpin(struct tcroce_mr *mr)
{
	if (TCROCE_HAS_ODP && mr->watch)
		tcroce_watch_stop(mr);
	kvfree(mr->key.pages);
	ib_umem_release(mr->umem);
}

static bool over_memlock(u64 start, u64 length)
{
	u64 pages = DIV_ROUND_UP_ULL(offset_in_page(start) + length, PAGE_SIZE);

	return atomic64_read(&current->mm->pinned_vm) + pages >
	       rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
}

static int cannot_pin(struct tcroce_dev *dev, int err, u64 start, u64 length)
{
	if (err == -EFAULT)
		return tcroce_refused(&dev->ibdev, 0, err, WHY(not_mapped, length, start));
	/* A limit of zero gives EPERM. */
	if ((err != -ENOMEM && err != -EPERM) || !over_memlock(start, length) || capable(CAP_IPC_LOCK))
		return err;
	tcroce_device_count(dev, memlock_failures, 1);
	return tcroce_refused(&dev->ibdev, 0, err, WHY(memlock, length, rlimit(RLIMIT_MEMLOCK)));
}

static int pin(struct tcroce_mr *mr, u64 start, u64 length)
{
	struct tcroce_dev *dev = to_tcroce_dev(mr->ibmr.device);
	struct sg_page_iter iter;
	struct ib_umem *umem;
	struct page **page;
	bool persistent;

	umem = ib_umem_get_va(&dev->ibdev, start, length, mr->key.access);
	if (IS_ERR(umem))
		return cannot_pin(dev, PTR_ERR(umem), start, length);
	mr->umem = umem;
	mr->release = unpin;

	page = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*page),
			      GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!page)
		return -ENOMEM;
	mr->key.pages = page;
	mr->key.start = ib_umem_offset(umem);
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		*page++ = sg_page_iter_page(&iter);
	if (TCROCE_HAS_ODP && mr->user && to_tcroce_context(mr->ibmr.pd->uobject->context)->strict &&
	    tcroce_watch_start(mr))
		return -ENOMEM;
	if (!(mr->key.access & IB_ACCESS_FLUSH_PERSISTENT))
		return 0;
	mmap_read_lock(current->mm);
	persistent = are_persistent(current->mm, start, mr->key.pages, ib_umem_num_pages(umem));
	mmap_read_unlock(current->mm);
	return persistent ? 0 : tcroce_refused(&dev->ibdev, 0, -EINVAL, WHY(not_persistent, length, start));
}

static struct ib_mr *tcroce_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					int access, struct ib_dmah *dmah, struct ib_udata *udata)
{
	bool on_demand = access & IB_ACCESS_ON_DEMAND;
	struct tcroce_mr *mr;

	if (on_demand && !tcroce_odp_enabled)
		return ERR_PTR(-EOPNOTSUPP);
	mr = tcroce_mr_alloc(pd, on_demand ? KEY_ON_DEMAND : KEY_PINNED, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->key.iova = iova;
	mr->key.length = length;
	return tcroce_mr_finish(mr, TCROCE_HAS_ODP && on_demand ? tcroce_odp_attach(mr, start, length) :
								  pin(mr, start, length));
}

/* Stops windows from being bound. Fails while any is. */
static bool close_to_windows(struct tcroce_mr *mr)
{
	return atomic_cmpxchg(&mr->windows, 0, -1) <= 0;
}

/* Returns a new MR, for the core to put in the old one's place, or NULL if that will do. */
static struct ib_mr *change_mr(struct tcroce_mr *mr, int flags, u64 start, u64 length, u64 iova,
			       int access, struct ib_pd *pd)
{
	struct tcroce_key *key = &mr->key;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = key->access;
	if (flags & IB_MR_REREG_TRANS)
		return tcroce_reg_user_mr(pd, start, length, iova, access, NULL, NULL);

	if (access & ~SUPPORTED_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if ((access ^ key->access) & (IB_ACCESS_ON_DEMAND | IB_ZERO_BASED) ||
	    access & ~key->access & IB_ACCESS_FLUSH_PERSISTENT)
		return ERR_PTR(-EINVAL);
	/* Pages that were pinned for reading may be shared copy-on-write. */
	if (key->kind != KEY_ON_DEMAND && ib_access_writable(access) && !mr->umem->writable) {
		if (mr->umem->owning_mm != current->mm)
			return ERR_PTR(-EPERM);
		return tcroce_reg_user_mr(pd, mr->umem->address, key->length, key->iova, access,
					  NULL, NULL);
	}

	WRITE_ONCE(key->access, access);
	WRITE_ONCE(key->pd, tcroce_pd_serial(pd));
	tcroce_keys_quiesce();
	return NULL;
}

static struct ib_mr *tcroce_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					  u64 iova, int access, struct ib_pd *pd,
					  struct ib_udata *udata)
{
	struct tcroce_mr *mr = to_tcroce_mr(ibmr);
	struct ib_mr *replacement;

	if (mr->key.kind == KEY_LINEAR)
		return ERR_PTR(-EOPNOTSUPP);
	if (!close_to_windows(mr))
		return ERR_PTR(-EBUSY);
	replacement = change_mr(mr, flags, start, length, iova, access, pd);
	if (IS_ERR_OR_NULL(replacement))
		atomic_set(&mr->windows, 0);
	return replacement;
}

static int tcroce_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct tcroce_mr *mr = to_tcroce_mr(ibmr);

	if (!close_to_windows(mr))
		return -EBUSY;
	if (mr->key.kind == KEY_FAST) {
		/* A REG_MR that has found the key must not go on to use its blocks. */
		guard(spinlock_bh)(&mr->key.lock);
		mr->key.pd = 0;
	}
	tcroce_table_remove(&mr->key.slot);
	tcroce_keys_quiesce();
	free_mr(mr);
	return 0;
}

const struct ib_device_ops tcroce_mr_ops = {
	.dereg_mr = tcroce_dereg_mr,
	.get_dma_mr = tcroce_get_dma_mr,
	.reg_user_mr = tcroce_reg_user_mr,
	.rereg_user_mr = tcroce_rereg_user_mr,
};
