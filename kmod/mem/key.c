// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Publishing keys, taking them away, and saying why one does not serve. */
#include "private.h"

DEFINE_PER_CPU(spinlock_t, tcroce_guards) = __SPIN_LOCK_UNLOCKED(tcroce_guards);

/* Waits for the accesses that are under way: a packet's copy on each CPU, at most. */
void tcroce_keys_quiesce(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		spin_lock_bh(per_cpu_ptr(&tcroce_guards, cpu));
		spin_unlock_bh(per_cpu_ptr(&tcroce_guards, cpu));
	}
}

/* Gives @key its value. No access matches it before this returns. */
int tcroce_key_publish(struct tcroce_key *key, struct ib_pd *pd)
{
	int err;

	spin_lock_init(&key->lock);
	err = tcroce_table_add(KIND_KEY, &key->slot, GFP_KERNEL);
	if (err)
		return err;
	key->value = key->slot.id << TCROCE_KEY_TAG_BITS | get_random_u8();
	WRITE_ONCE(key->pd, tcroce_pd_serial(pd));
	return 0;
}

/* Drafts why @access may not use its key, which may be changing meanwhile. Returns -EACCES. */
__cold int refuse_access(const struct tcroce_access *access)
{
	struct tcroce_key *key = tcroce_table_find(KIND_KEY, access->key >> TCROCE_KEY_TAG_BITS,
						   struct tcroce_key, slot);
	u64 va = access->va, length = access->length, act = access->rights;

	if (!key)
		return tcroce_draft(-EACCES, WHY(unknown_key, act, length, va, access->key));
	if (key->pd != access->pd)
		return tcroce_draft(-EACCES, WHY(key_of_other_pd, act, length, va, access->key));
	if (key->value != access->key && !is_revocable(key))
		return tcroce_draft(-EACCES, WHY(unknown_key, act, length, va, access->key));
	if (key->value != access->key)
		return tcroce_draft(-EACCES, WHY(old_key, act, length, va, access->key, key->value));
	if (!key->valid)
		return tcroce_draft(-EACCES, WHY(invalid_key, act, length, va, key->value));
	if (key->kind == KEY_WINDOW &&
	    (!(access->rights & TCROCE_REMOTE_ACCESS) || !window_serves(key, access->by)))
		return tcroce_draft(-EACCES, WHY(misused_window, act, length, va, key->value));
	if (access->rights & ~key->access)
		return tcroce_draft(-EACCES, WHY(key_lacks_right, act, length, va, key->value,
						 access->rights & ~key->access));
	if (va < key->iova)
		return tcroce_draft(-EACCES, WHY(before_mr, act, length, va, key->iova - va,
						 key->value, key->iova, key->length));
	return tcroce_draft(-EACCES, WHY(past_mr, act, length, va, va - key->iova + length - key->length,
					 key->value, key->iova, key->length));
}

void tcroce_window_unbind(struct tcroce_key *key)
{
	lockdep_assert_held(&key->lock);

	if (key->valid)
		atomic_dec(&key->window.mr->windows);
	key->valid = false;
}

static bool may_invalidate(const struct tcroce_key *key, const struct tcroce_accessor *by,
			   u32 value, bool remote)
{
	if (key->kind == KEY_WINDOW && key->window.type == IB_MW_TYPE_1)
		return false;
	/* Consumers invalidate to be sure, also when the peer has done it for them. */
	if (!key->valid)
		return !remote || key->value == value;
	if (key->value != value)
		return false;
	if (key->kind == KEY_WINDOW)
		return window_serves(key, by);
	return !remote || key->access & TCROCE_REMOTE_ACCESS;
}

int tcroce_key_invalidate(struct tcroce_accessor *by, u64 pd, u32 value, bool remote, bool dry_run)
{
	struct tcroce_key *key = tcroce_key_find(value, pd);

	if (!key || !is_revocable(key))
		return tcroce_draft(-EACCES, WHY(cannot_invalidate, value));

	guard(spinlock)(&key->lock);
	if (!may_invalidate(key, by, value, remote))
		return tcroce_draft(-EACCES, WHY(cannot_invalidate, value));
	if (dry_run)
		return 0;
	if (key->kind == KEY_WINDOW)
		tcroce_window_unbind(key);
	key->valid = false;
	return 0;
}
