// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Who asks for on-demand pages: the data path, which cannot sleep, and ibv_advise_mr().
 *
 * A page can take for ever to come, and the workqueue that waits for it has only so many slots.
 * So a user's faults take a few slots and its prefetches fewer, and the rest wait for those.
 */
#include "private.h"

#define USER_FAULT_SLOTS	32
#define USER_PREFETCH_SLOTS	4
#define USER_MAX_PREFETCHES	4096	/* they are only advice, so more are dropped */

struct page_request {
	struct work_struct work;
	struct list_head waiting;
	struct tcroce_odp *odp;
	struct tcroce_accessor *by;	/* NULL for a prefetch */
	unsigned long address;
	u32 length;
	u32 uid;
	enum tcroce_odp_need need;
};

/* One user's faults, or one user's prefetches. It exists while there are any. */
struct pager {
	struct list_head waiting;	/* for a slot */
	u32 requests;			/* running or waiting */
};

static DEFINE_SPINLOCK(pagers_lock);
static DEFINE_XARRAY(pagers);

static unsigned long pager_index(const struct page_request *request)
{
	return 2ul * request->uid + !request->by;
}

static bool run_in_turn(struct page_request *request)
{
	struct pager *pager;

	guard(spinlock_bh)(&pagers_lock);
	pager = xa_load(&pagers, pager_index(request));
	if (!pager) {
		pager = kzalloc(sizeof(*pager), GFP_ATOMIC | __GFP_NOWARN);
		if (!pager || xa_insert(&pagers, pager_index(request), pager, GFP_ATOMIC | __GFP_NOWARN)) {
			kfree(pager);
			return false;
		}
		INIT_LIST_HEAD(&pager->waiting);
	}
	if (!request->by && pager->requests == USER_MAX_PREFETCHES)
		return false;

	kref_get(&request->odp->users);
	if (request->by)
		sock_hold(&request->by->client->sk);
	if (pager->requests++ < (request->by ? USER_FAULT_SLOTS : USER_PREFETCH_SLOTS))
		queue_work(tcroce_paging_queue, &request->work);
	else
		list_add_tail(&request->waiting, &pager->waiting);
	return true;
}

/* Frees a request that has run, and gives its slot to the same user's next. */
static void finish_request(struct page_request *request)
{
	struct page_request *next;
	struct pager *pager;

	tcroce_odp_put(request->odp);
	guard(spinlock_bh)(&pagers_lock);
	pager = xa_load(&pagers, pager_index(request));
	next = list_first_entry_or_null(&pager->waiting, struct page_request, waiting);
	if (next) {
		list_del(&next->waiting);
		queue_work(tcroce_paging_queue, &next->work);
	}
	if (!--pager->requests)
		kfree(xa_erase(&pagers, pager_index(request)));
	kfree(request);
}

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
	tcroce_mark_ready(by->client, READY_PAGED_IN);
	sock_put(&by->client->sk);
	finish_request(request);
}

static void prefetch_work(struct work_struct *work)
{
	struct page_request *request = container_of(work, struct page_request, work);

	tcroce_odp_populate(request->odp, request->address, request->length, request->need, true);
	finish_request(request);
}

static bool queue_request(const struct page_request *model, work_func_t func)
{
	struct page_request *request = model->by ? tcroce_alloc(model->by->client, sizeof(*model)) :
				       kmalloc(sizeof(*model), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	if (!request)
		return false;
	*request = *model;
	INIT_WORK(&request->work, func);
	if (run_in_turn(request))
		return true;
	kfree(request);
	return false;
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
		.uid = by->client->uid,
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
		tcroce_resume_in(by->client, TCROCE_NO_MEMORY_NS);
	}
	return -EAGAIN;
}

/* Under a key guard, which keeps the page. @expected bytes from @address will be wanted. */
struct page *tcroce_odp_page(struct tcroce_odp *odp, struct tcroce_accessor *by,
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
	struct page_request request = { .uid = __kuid_val(current_uid()), .need = ODP_PRESENT };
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
		else
			queue_request(&request, prefetch_work);
		tcroce_odp_put(request.odp);
	}
	return err;
}

const struct ib_device_ops tcroce_paging_ops = {
	.advise_mr = tcroce_advise_mr,
};
