// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Who asks for on-demand pages: the data path, which cannot sleep, and ibv_advise_mr(). */

/* Background prefetches that may wait at once. They are only advice, so more are dropped. */
#define MAX_PREFETCHES	4096

struct page_request {
	struct work_struct work;
	struct tcroce_odp *odp;
	struct tcroce_accessor *by;	/* NULL for a prefetch */
	unsigned long address;
	u32 length;
	enum tcroce_odp_need need;
};

static atomic_t prefetches;

static void paging_work(struct work_struct *work)
{
	struct page_request *request = container_of(work, struct page_request, work);
	struct tcroce_accessor *by = request->by;
	int err;

	/* Only the first page has to be there; the rest is a guess. */
	err = tcroce_odp_populate(request->odp, request->address, request->length, request->need,
				  false);
	if (err)
		err = tcroce_odp_populate(request->odp, request->address, 1, request->need, false);

	if (err && err != -EBUSY && err != -ENOMEM) {
		by->refused_odp = request->odp;
		by->refused_address = request->address & PAGE_MASK;
		by->refused_write = request->need == ODP_WRITE;
	}
	/* Pairs with the acquire in start_paging(). */
	smp_store_release(&by->paging, false);
	tcroce_notify(by->client, NEWS_PAGED_IN);
	sock_put(&by->client->sk);
	tcroce_odp_put(request->odp);
	kfree(request);
}

static void prefetch_work(struct work_struct *work)
{
	struct page_request *request = container_of(work, struct page_request, work);

	tcroce_odp_populate(request->odp, request->address, request->length, request->need, true);
	tcroce_odp_put(request->odp);
	kfree(request);
	atomic_dec(&prefetches);
}

static bool queue_request(const struct page_request *model, work_func_t func)
{
	struct page_request *request = model->by ? tcroce_alloc(model->by->client, sizeof(*model)) :
				       kmalloc(sizeof(*model), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	if (!request)
		return false;
	*request = *model;
	kref_get(&request->odp->users);
	if (request->by)
		sock_hold(&request->by->client->sk);
	INIT_WORK(&request->work, func);
	queue_work(paging_queue, &request->work);
	return true;
}

/* A QP has one fault under way at a time. When it ends, all that waited tries again. */
static noinline int start_paging(struct tcroce_odp *odp, struct tcroce_accessor *by,
				 unsigned long address, u32 expected, bool write)
{
	struct page_request request = {
		.odp = odp,
		.by = by,
		.address = address,
		.length = min_t(u32, expected, (ODP_BATCH - 1) * PAGE_SIZE),
		.need = write ? ODP_WRITE : ODP_READ,
	};
	bool refused;

	/* Pairs with the release in paging_work(). */
	if (smp_load_acquire(&by->paging))
		return -EAGAIN;
	refused = by->refused_odp == odp && write >= by->refused_write &&
		  by->refused_address == (address & PAGE_MASK);
	by->refused_odp = NULL;
	if (refused)
		return -EACCES;

	by->paging = true;
	if (!queue_request(&request, paging_work)) {
		by->paging = false;
		tcroce_retry_soon(by->client);
	}
	return -EAGAIN;
}

/* Under a key guard, which keeps the page. @expected bytes from @address will be wanted. */
static struct page *tcroce_odp_page(struct tcroce_odp *odp, struct tcroce_accessor *by,
				    unsigned long address, u32 expected, bool write)
{
	void *entry = xa_load(&odp->pages, address >> PAGE_SHIFT);

	if (likely(entry && xa_pointer_tag(entry) >= write))
		return xa_untag_pointer(entry);
	return ERR_PTR(start_paging(odp, by, address, expected, write));
}

/* Fills in @request, with a reference to its mirror. */
static int resolve_advice(struct page_request *request, struct ib_pd *pd, const struct ib_sge *sge)
{
	struct tcroce_key *key;

	guard(rcu)();
	key = tcroce_key_find(sge->lkey, tcroce_pd_serial(pd));
	if (!key || key->value != sge->lkey)
		return -ENOENT;
	if (key->kind != KEY_ON_DEMAND)
		return -EINVAL;
	if (request->need == ODP_WRITE && !(key->access & IB_ACCESS_LOCAL_WRITE))
		return -EPERM;
	if (!tcroce_key_covers(key, sge->addr, sge->length))
		return -EFAULT;
	if (!kref_get_unless_zero(&key->odp->users))
		return -ENOENT;

	request->odp = key->odp;
	request->address = key->start + (sge->addr - key->iova);
	request->length = sge->length;
	return 0;
}

static int tcroce_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			    struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	struct page_request request = { .need = ODP_PRESENT };
	int err = 0;

	if (!tcroce_odp_enabled || advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return -EOPNOTSUPP;
	if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH)
		request.need = ODP_READ;
	else if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE)
		request.need = ODP_WRITE;

	for (; !err && num_sge; num_sge--, sge++) {
		err = resolve_advice(&request, pd, sge);
		if (err)
			break;
		if (flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH)
			err = tcroce_odp_populate(request.odp, request.address, request.length,
						  request.need, true);
		else if (atomic_inc_return(&prefetches) > MAX_PREFETCHES ||
			 !queue_request(&request, prefetch_work))
			atomic_dec(&prefetches);
		tcroce_odp_put(request.odp);
	}
	return err;
}
