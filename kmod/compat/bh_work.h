/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Work that runs in softirq context. bh_work.c has the stand-in. */
#include <linux/workqueue.h>

#ifdef LACKS_BH_WORKQUEUE
bool compat_queue_work_on(int cpu, struct workqueue_struct *queue, struct work_struct *work);
void compat_cancel_work_sync(struct work_struct *work);
int compat_bh_work_init(void);
void compat_bh_work_exit(void);

#define system_bh_wq			NULL
#define queue_work_on(cpu, queue, work)	compat_queue_work_on(cpu, queue, work)
#define queue_work(queue, work)		compat_queue_work_on(WORK_CPU_UNBOUND, queue, work)
#define cancel_work_sync(work)		compat_cancel_work_sync(work)
#else
#define compat_bh_work_init		NULL

static inline void compat_bh_work_exit(void)
{
}
#endif
