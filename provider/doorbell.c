// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The doorbell: a POST_SEND command with no work requests.
 *
 * write() is the shortest way into the module, but the RDMA core takes it only
 * from the credentials that opened the device, and logs the first refusal. A
 * child, or a process that imported the device, goes through libibverbs' ioctl.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "provider.h"

/* How many times fork() stands between this process and the one that loaded us. */
static unsigned int forks;

static void count_fork(void)
{
	forks++;
}

static void __attribute__((constructor)) watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

void doorbell_init(struct tcroce_context *ctx, bool imported)
{
	ctx->forks = forks;
	ctx->write_refused = imported;
}

static int ring_by_write(struct ibv_qp *qp)
{
	struct ib_uverbs_post_send_resp resp;
	struct post_send_req req = {
		.header.command = IB_USER_VERBS_CMD_POST_SEND,
		.header.in_words = sizeof(req) / 4,
		.header.out_words = sizeof(resp) / 4,
		.core.response = (uintptr_t)&resp,
		.core.qp_handle = qp->handle,
		.core.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};

	/* Not write(): posting must not be a point at which the thread can be cancelled. */
	return syscall(SYS_write, qp->context->cmd_fd, &req, sizeof(req)) < 0 ? errno : 0;
}

static int ring_once(struct ibv_qp *qp)
{
	struct tcroce_context *ctx = to_context(qp->context);
	struct ibv_send_wr *bad;

	if (ctx->forks == forks && !__atomic_load_n(&ctx->write_refused, __ATOMIC_RELAXED)) {
		int err = ring_by_write(qp);

		if (err != EACCES)
			return err;
		__atomic_store_n(&ctx->write_refused, true, __ATOMIC_RELAXED);
	}
	return ibv_cmd_post_send(qp, NULL, &bad);
}

/*
 * The requests are in the ring already, so they cannot be refused; and the RDMA core allocates
 * before it calls the module. After a refusal they would run later, and be posted again too.
 */
int doorbell_ring(struct ibv_qp *qp)
{
	int err;

	do {
		err = ring_once(qp);
	} while (err == ENOMEM);
	return err;
}

/* Under the CQ's list_lock. kmod/abi.h describes the list. */
static bool add_to_list(struct tcroce_qp *qp, const struct ring *cq_ring)
{
	struct tcroce_doorbell_list *list = ring_slot(cq_ring, cq_ring->mask + 1);
	uint32_t count = __atomic_load_n(&list->count, __ATOMIC_ACQUIRE);

	if (count - TCROCE_LIST_OPEN >= TCROCE_LIST_QPS || ring_closed(cq_ring))
		return false;
	__atomic_store_n(&qp->sq.ring.header->hint, TCROCE_SQ_POLLING, __ATOMIC_RELAXED);
	list->qpn[count - TCROCE_LIST_OPEN] = qp->verbs.pub.qp_num;
	return __atomic_compare_exchange_n(&list->count, &count, count + 1, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

/* Makes no system call while the doorbell pauses. A child shares the list but not its lock. */
int doorbell_for_sends(struct tcroce_qp *qp)
{
	struct tcroce_cq *cq = to_cq(qp->verbs.pub.send_cq);
	bool listed = false;

	if (to_context(qp->verbs.pub.context)->forks == forks && !pthread_spin_trylock(&cq->list_lock)) {
		listed = add_to_list(qp, &cq->ring);
		pthread_spin_unlock(&cq->list_lock);
	}
	return listed ? 0 : doorbell_ring(&qp->verbs.pub);
}
