/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that the layers below the queues know of a QP: who pays for memory and frames,
 * its entry in tcroce_qps, and how to ask the scheduler for another run.
 */

#define TCROCE_NO_MEMORY_NS	NSEC_PER_MSEC	/* after which a QP tries again */

/* Why a QP is on a ready list. */
enum tcroce_cause {
	READY_SEND = BIT(0),		/* it has been posted to, or its turn has come */
	READY_PAGED_IN = BIT(1),
	READY_DEADLINE = BIT(2),	/* one of its deadlines may have come */
	READY_ACK = BIT(3),		/* an ACK has waited for the frames that came together */
	READY_FRAMES = BIT(4),		/* its frames have to leave from this list's CPU */
	READY_ROOM = BIT(5),		/* it had queued all that it may, and half has left */
	READY_LISTED = BIT(6),		/* it was posted to while the doorbell paused */
	READY_JOINT_ACK = BIT(7),	/* like READY_ACK, for a joint train */
};

/* The QPs that a CPU is to run. The scheduler gives the work its function. */
struct tcroce_ready_list {
	struct llist_head marked;	/* newest first */
	struct llist_node *taken;	/* from there, oldest first; only the work uses it */
	struct work_struct work;
};

DECLARE_PER_CPU(struct tcroce_ready_list, tcroce_ready_lists);

struct tcroce_client {
	/*
	 * Owns our frames: counts the bytes in flight, and keeps this memory and the module.
	 * When a tunnel sends a frame on, the IP stack reads its owner as an inet_sock.
	 */
	union {
		struct sock sk;
		struct inet_sock inet;
	};
	struct tcroce_slot slot;
	struct tcroce_dev *dev;
	struct mem_cgroup *memcg;	/* the owner's; NULL for a kernel consumer */
	u32 qpn;
	u32 uid;			/* the owner's */
	struct llist_node ready;
	atomic_t causes;		/* nonzero while it is on a ready list */
	spinlock_t lock;		/* the QP's lock; see sched/sched.h */

	/* The rest needs that lock, and takes effect at the end of the run. */
	bool wanted;			/* there may be something to send or to flush */
	bool wants_worker;		/* there is more to send than this run may */
	unsigned long events;		/* bits by enum ib_event_type, for the QP's owner */
	u64 wake_ns;			/* when the programs have to run; 0 for at once */
	u64 resume_ns;			/* when all that waits in the module tries again */
	u64 now_ns;			/* see tcroce_now() */
	struct tcroce_qp_entry *entry;	/* see tcroce_client_entry() */

	/*
	 * Seeds the entry in tcroce_qps, and stands in for it if root deletes that. A map
	 * cannot charge an element to the QP's owner, who pays for this one instead.
	 */
	struct tcroce_qp_entry spare_entry;
};

/* For any context, also once the QP is dead. They return false if it was on a list already. */
bool tcroce_mark_ready_on(struct tcroce_client *client, enum tcroce_cause cause, int cpu);
bool tcroce_mark_ready(struct tcroce_client *client, enum tcroce_cause cause);

void *tcroce_alloc(struct tcroce_client *client, size_t size);
void tcroce_resume_in(struct tcroce_client *client, u64 delay_ns);

/* Under the CPU lock. */
static inline void tcroce_client_lock(struct tcroce_client *client)
{
	spin_lock(&client->lock);
	client->entry = NULL;
	client->now_ns = 0;
}

static inline void tcroce_notify(struct tcroce_client *client, enum ib_event_type event)
{
	lockdep_assert_held(&client->lock);
	client->events |= BIT(event);
}

/* Until the lock is dropped. */
static inline struct tcroce_qp_entry *tcroce_client_entry(struct tcroce_client *client)
{
	lockdep_assert_held(&client->lock);
	if (!client->entry)
		client->entry = tcroce_map_find(TCROCE_MAP_QPS, client->slot.id) ?:
				&client->spare_entry;
	return client->entry;
}

/* The clock is read once until the lock is dropped. */
static inline u64 tcroce_now(struct tcroce_client *client)
{
	lockdep_assert_held(&client->lock);
	if (!client->now_ns)
		client->now_ns = ktime_get_ns();
	return client->now_ns;
}

#define tcroce_count(client, name, n)					\
	do {								\
		struct tcroce_client *client_ = (client);		\
		u32 n_ = (n);						\
									\
		tcroce_client_entry(client_)->counters.name += n_;	\
		tcroce_stats(client_->dev)->counters.name += n_;	\
	} while (0)
