// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The map of reasons. Root may write it too, so nothing is read from it but to be copied out. */
#include "base.h"

/* Something that has not happened for so long has ended, and begins anew. */
#define EPISODE_GAP_NS	(10ull * NSEC_PER_SEC)

static DEFINE_SPINLOCK(records_lock);	/* innermost of all */
static DEFINE_PER_CPU(struct tcroce_why, draft);

/* Hints, which collide harmlessly: QPs that have gone, and threads that have been told why. */
static u32 gone[4096];
static pid_t refused[64];

void tcroce_note_gone(u32 qpn)
{
	WRITE_ONCE(gone[qpn % ARRAY_SIZE(gone)], qpn);
}

bool tcroce_has_gone(u32 qpn)
{
	return qpn && READ_ONCE(gone[qpn % ARRAY_SIZE(gone)]) == qpn;
}

#define for_each_way(record, reason)								\
	for (u32 way_ = 0; way_ < REASON_WAYS &&						\
	     ((record) = tcroce_map_find(TCROCE_MAP_REASONS, (reason) * REASON_WAYS + way_));	\
	     way_++)

static bool same_source(const struct tcroce_record *a, const struct tcroce_record *b)
{
	if ((a->why.flags ^ b->why.flags) & WHY_REMOTE)
		return false;
	if (a->why.flags & WHY_REMOTE)
		return !memcmp(&a->why.peer, &b->why.peer, sizeof(a->why.peer));
	return a->uid == b->uid;
}

static struct tcroce_record *older(struct tcroce_record *a, struct tcroce_record *b)
{
	return a && a->last_ns <= b->last_ns ? a : b;
}

/*
 * The record that @new repeats, whose history it then takes on; or the one to give up for it; or
 * @new itself. If maturing records replaced each other, none would ever get old enough to count.
 */
static struct tcroce_record *find_place(struct tcroce_record *new)
{
	struct tcroce_record *record, *oldest = NULL, *oldest_own = NULL;
	int own = 0;

	for_each_way(record, new->why.reason) {
		oldest = older(oldest, record);
		if (!record->last_ns || !same_source(record, new))
			continue;
		if (record->dev_serial == new->dev_serial && record->pid == new->pid &&
		    record->why.qpn == new->why.qpn &&
		    (record->why.value[0] == new->why.value[0] || !reason_names_subject(new->why.reason))) {
			if (!record->settled && new->last_ns - record->last_ns < EPISODE_GAP_NS) {
				new->first_ns = record->first_ns;
				new->count += record->count;
				new->told = record->told && reason_level(new->why.reason) != LEVEL_FAULT;
			}
			return record;
		}
		oldest_own = older(oldest_own, record);
		own++;
	}
	record = own >= REASON_SHARE ? oldest_own : oldest;
	return record_is_maturing(record, new->last_ns) ? new : record;
}

static void store(struct tcroce_dev *dev, struct tcroce_record *new)
{
	if (!new->why.reason || new->why.reason >= REASONS)
		return;
	new->dev_serial = dev->serial;
	new->count = 1;
	trace_tcroce_reason(dev->id, &new->why);

	guard(spinlock_irqsave)(&records_lock);
	new->last_ns = ktime_get_ns();
	new->first_ns = new->last_ns;
	*find_place(new) = *new;
}

void tcroce_record(struct tcroce_dev *dev, const struct tcroce_client *client,
		   const struct tcroce_why *why)
{
	struct tcroce_record new = { .why = *why };

	if (client) {
		new.pid = client->spare_entry.pid;
		new.uid = client->uid;
		memcpy(new.owner, client->spare_entry.owner, sizeof(new.owner));
	}
	store(dev, &new);
}

/* Marks the record with @why's reason and id as settled, and fills @why in from it; or -ENOENT. */
int tcroce_settle(struct tcroce_dev *dev, struct tcroce_why *why)
{
	u32 reason = READ_ONCE(why->reason), id = why->id;
	struct tcroce_record *record;
	int err = -ENOENT;

	guard(spinlock_irqsave)(&records_lock);
	for_each_way(record, reason) {
		if (record->dev_serial != dev->serial || record->why.id != id || record->settled)
			continue;
		record->settled = true;
		*why = record->why;
		err = 0;
	}
	return err;
}

static void record_for_current(struct tcroce_dev *dev, const struct tcroce_why *why)
{
	struct tcroce_record new = { .why = *why, .owner = "kernel" };

	if (in_task() && !(current->flags & PF_KTHREAD)) {
		new.pid = task_tgid_nr(current);
		new.uid = __kuid_val(current_uid());
		strscpy(new.owner, current->group_leader->comm);
	}
	new.why.id = new.pid;
	store(dev, &new);
}

#define WHY_OF_PARAMETERS(...) \
	((struct tcroce_why){ .reason = reason, .value = { a, b, c, d, e, f, g }, __VA_ARGS__ })

int tcroce_refused(struct ib_device *ibdev, u32 qpn, int err, enum tcroce_reason reason,
		   u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g)
{
	WRITE_ONCE(refused[current->pid % ARRAY_SIZE(refused)], current->pid);
	record_for_current(to_tcroce_dev(ibdev), &WHY_OF_PARAMETERS(.qpn = qpn));
	return err;
}

int tcroce_refused_at(const struct tcroce_client *client, int err, enum tcroce_reason reason,
		      u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g)
{
	tcroce_record(client->dev, client, &WHY_OF_PARAMETERS(.qpn = client->qpn));
	return err;
}

int tcroce_draft(int result, enum tcroce_reason reason,
		 u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g)
{
	tcroce_cpu_assert_locked();
	*this_cpu_ptr(&draft) = WHY_OF_PARAMETERS();
	return result;
}

void tcroce_take_draft(struct tcroce_why *why)
{
	struct tcroce_why *own = this_cpu_ptr(&draft);

	why->reason = own->reason ?: REASON_bad_request;	/* a program may ask for no cause */
	memcpy(why->value, own->value, sizeof(why->value));
	own->reason = REASON_NONE;
}

enum tcroce_reason tcroce_blame(struct tcroce_client *client)
{
	struct tcroce_why why = { .qpn = client->qpn, .peer = tcroce_client_entry(client)->peer_gid };

	tcroce_take_draft(&why);
	tcroce_record(client->dev, client, &why);
	return why.reason;
}

/* A process can only speak of itself. Its guess counts if we have not told its thread better. */
void tcroce_record_told(struct tcroce_dev *dev, struct tcroce_why *why)
{
	pid_t *thread = &refused[current->pid % ARRAY_SIZE(refused)];

	if (cmpxchg(thread, current->pid, 0) == current->pid && why->flags & WHY_GUESS)
		return;
	why->flags = 0;
	why->drop = 0;
	record_for_current(dev, why);
}

/* Finds a problem of the current process that it has not been told of. */
bool tcroce_record_untold(struct tcroce_record *found)
{
	u64 born_ns = current->group_leader->start_time, now_ns = ktime_get_ns();
	u32 pid = task_tgid_nr(current), uid = __kuid_val(current_uid());
	struct tcroce_record *record;

	for (u32 reason = 1; reason < REASONS; reason++) {
		guard(spinlock_irqsave)(&records_lock);
		for_each_way(record, reason) {
			if (record->pid != pid || record->uid != uid || record->first_ns < born_ns ||
			    record->told || !record_is_problem(record, now_ns))
				continue;
			record->told = true;
			*found = *record;
			return true;
		}
	}
	return false;
}
