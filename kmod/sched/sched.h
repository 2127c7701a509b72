/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The scheduler: the only code that runs a QP.
 *
 * A run lasts from tcroce_run_begin() to tcroce_run_end_and_send(), under the QP's lock. A verb,
 * the ingress program, a round or the worker begins one. During a run, work is only noted in the
 * QP's struct tcroce_client. The end of the run builds the frames, sets the timer, and sends.
 *
 * Lock order: the CPU lock; a QP's lock; then one of srq->lock, cq->lock, a peer's lock,
 * or a key guard and a key's lock. All disable BH. The post and poll locks, which kernel
 * consumers take with interrupts off, are leaves.
 *
 * A QP's lock  All of it that is not constant, and its entry in tcroce_qps. No kernel
 *              consumer is called under it, and no frame of ours is sent. Netfilter's hooks
 *              may run under it, and send an ICMP error; see net/judge.c.
 * Sending      One CPU at a time drains tx.queue, so a QP's frames keep their order.
 * Destroy      Mark the QP dead under the lock, stop its timer and work, unpublish its
 *              number. The memory lasts until RCU readers, ready lists and frames in flight
 *              have let go, and whoever comes that late finds it dead and touches no more.
 */
#ifndef TCROCE_KMOD_SCHED_H
#define TCROCE_KMOD_SCHED_H

#include "queue/queue.h"

struct tcroce_qp *tcroce_qp_alloc(struct tcroce_dev *dev, enum ib_qp_type type);
void tcroce_qp_stop(struct tcroce_qp *qp);

bool tcroce_run_begin(struct tcroce_qp *qp);
void tcroce_run_end_and_send(struct tcroce_qp *qp);
void tcroce_qp_wake_at(struct tcroce_qp *qp, u64 when_ns);
void tcroce_qp_doorbell(struct tcroce_qp *qp);
void tcroce_qp_send_held_back(struct tcroce_qp *qp);

int tcroce_sched_init(void);
void tcroce_sched_exit(void);

#endif /* TCROCE_KMOD_SCHED_H */
