/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of the scheduler share. */
#ifndef TCROCE_KMOD_SCHED_PRIVATE_H
#define TCROCE_KMOD_SCHED_PRIVATE_H

#include "sched.h"

/* While the programs are missing or ask for too much, they are woken only this often. */
#define WAKE_REST_NS	(50 * NSEC_PER_MSEC)

/* A QP, with the scheduler's own state. That needs the QP's lock. */
struct runner {
	struct tcroce_qp qp;
	bool dead;
	bool ends_pause;	/* its timer closes the doorbell list of its send CQ */
	u8 instant_wakes;	/* runs in a row that have asked for the programs at once */
	struct hrtimer timer;
	u64 timer_ns;		/* the latest that it goes off */
	u64 unheard_ns;		/* since when the programs have been due and have not run; or 0 */
	u64 worker_ns;		/* when to give up waiting for the worker */
	struct work_struct work;
	unsigned long busy_jiffies;	/* see kernel_doorbell(); without the lock */
};

#define runner_of(pointer)	container_of(pointer, struct runner, qp)
#define next_deadline_ns(runner) \
	min3((runner)->qp.client.wake_ns, (runner)->qp.client.resume_ns, (runner)->worker_ns)

extern struct workqueue_struct *tcroce_workers;

void tcroce_end_pause(struct tcroce_qp *qp, struct tcroce_joint_train *joint);
void tcroce_take_posts(struct tcroce_qp *qp, struct tcroce_joint_train *joint);
void tcroce_round(struct work_struct *work);
void tcroce_worker(struct work_struct *work);

#endif /* TCROCE_KMOD_SCHED_PRIVATE_H */
