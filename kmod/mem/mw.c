// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory windows: revocable remote rights to part of an MR (IBA 10.6.7.2). */
#include "private.h"

#define WINDOW_ACCESS	(TCROCE_REMOTE_ACCESS | IB_ZERO_BASED)
#define KEY_TAG_MASK	(BIT(TCROCE_KEY_TAG_BITS) - 1)

/* Apart from the ib_mw, which the core frees without waiting for RCU. */
struct tcroce_window {
	struct tcroce_key key;
	struct rcu_head rcu;
};

struct tcroce_mw {
	struct ib_mw ibmw;
	struct tcroce_window *window;
};

static struct tcroce_mw *to_tcroce_mw(struct ib_mw *ibmw)
{
	return container_of(ibmw, struct tcroce_mw, ibmw);
}

static int tcroce_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct tcroce_window *window __free(kfree) = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);

	if (!window || tcroce_quota_take(ibmw->device, QUOTA_MW, 1))
		return -ENOMEM;
	window->key.kind = KEY_WINDOW;
	window->key.window.type = ibmw->type;
	if (tcroce_key_publish(&window->key, ibmw->pd)) {
		tcroce_quota_return(ibmw->device, QUOTA_MW, 1);
		return -ENOMEM;
	}
	ibmw->rkey = window->key.value;
	to_tcroce_mw(ibmw)->window = no_free_ptr(window);
	return 0;
}

static int tcroce_dealloc_mw(struct ib_mw *ibmw)
{
	struct tcroce_window *window = to_tcroce_mw(ibmw)->window;

	spin_lock_bh(&window->key.lock);
	tcroce_window_unbind(&window->key);
	window->key.pd = 0;	/* for a bind that has already found it */
	spin_unlock_bh(&window->key.lock);

	tcroce_table_remove(&window->key.slot);
	kfree_rcu(window, rcu);
	tcroce_quota_return(ibmw->device, QUOTA_MW, 1);
	return 0;
}

/* Finds the MR that a bind names, and counts the window on it. */
static struct tcroce_mr *get_mr(struct tcroce_access *wanted, u64 length, u32 access)
{
	struct tcroce_key *key = tcroce_key_find(wanted->key, wanted->pd);
	bool fits = key && key->kind < KEY_FAST && !(key->access & IB_ZERO_BASED);

	if (access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		wanted->rights |= IB_ACCESS_LOCAL_WRITE;
	if (key && (!fits || !atomic_inc_unless_negative(&tcroce_key_mr(key)->windows)))
		return NULL;

	if (key && key->pd == wanted->pd && key->value == wanted->key &&
	    !(wanted->rights & ~key->access) && tcroce_key_covers(key, wanted->va, length))
		return tcroce_key_mr(key);
	if (key)
		atomic_dec(&tcroce_key_mr(key)->windows);
	refuse_access(wanted);
	return NULL;
}

static int bind_locked(struct tcroce_accessor *by, struct tcroce_key *key,
		       const struct tcroce_send_wqe *wqe)
{
	u32 access = READ_ONCE(wqe->bind.access) & WINDOW_ACCESS;
	u64 length = READ_ONCE(wqe->bind.length);
	u64 va = READ_ONCE(wqe->bind.addr);
	struct tcroce_mr *mr = NULL;

	/* Type 1 is rebound at will, and unbound by a length of 0; type 2 is invalidated first. */
	if (key->window.type == IB_MW_TYPE_1 ? access & IB_ZERO_BASED : key->valid || !length)
		return -EINVAL;
	if (length) {
		struct tcroce_access wanted = {
			by, by->pd, va, min_t(u64, length, U32_MAX), READ_ONCE(wqe->bind.mr_lkey),
			IB_ACCESS_MW_BIND
		};

		mr = get_mr(&wanted, length, access);
		if (!mr)
			return -EINVAL;
	}

	tcroce_window_unbind(key);
	key->value = (key->value & ~KEY_TAG_MASK) | (READ_ONCE(wqe->bind.rkey) & KEY_TAG_MASK);
	if (!mr)
		return 0;
	key->window.mr = mr;
	key->window.serial = by->serial;
	key->access = access;
	key->iova = access & IB_ZERO_BASED ? 0 : va;
	key->length = length;
	key->start = mr->key.start + (va - mr->key.iova);
	key->valid = true;
	return 0;
}

int tcroce_window_bind(struct tcroce_accessor *by, const struct tcroce_send_wqe *wqe)
{
	u32 value = READ_ONCE(wqe->bind.mw_rkey);
	struct tcroce_key *key = tcroce_key_find(value, by->pd);

	/* Unless the MR is found at fault. */
	tcroce_draft(0, WHY(cannot_bind, value));
	if (!key || key->kind != KEY_WINDOW)
		return -EINVAL;
	guard(spinlock)(&key->lock);
	return key->pd == by->pd ? bind_locked(by, key, wqe) : -EINVAL;
}

const struct ib_device_ops tcroce_mw_ops = {
	.alloc_mw = tcroce_alloc_mw,
	.dealloc_mw = tcroce_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, tcroce_mw, ibmw),
};
