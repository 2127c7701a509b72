// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Making, resizing and arming completion queues. poll.c reads them. */
#include "provider.h"

#define KNOWN_WC_FLAGS	(IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | \
			 IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)
#define KNOWN_CQ_FLAGS	(IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)

struct ibv_cq_ex *tcroce_create_cq_ex(struct ibv_context *ctx, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_pd *pd = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD ? attr->parent_domain : NULL;
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	bool locks = domain_needs_locks(pd) && !(flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED);
	struct {
		struct ib_uverbs_ex_create_cq_resp core;
		struct tcroce_cq_resp ours;
	} resp = {};
	struct tcroce_cq *cq;
	int err;

	if (attr->wc_flags & ~(uint64_t)KNOWN_WC_FLAGS || flags & ~KNOWN_CQ_FLAGS)
		return discard(NULL, EOPNOTSUPP);
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = release_create_cq(ctx, attr, &cq->verbs, &resp, sizeof(resp));
	if (err)
		return discard(cq, err);
	err = ring_map(&cq->ring, ctx, &resp.ours.ring);
	if (err) {
		ibv_cmd_destroy_cq(&cq->verbs.pub);
		return discard(cq, err);
	}

	lock_init(&cq->poll_lock, locks);
	lock_init(&cq->arm_lock, locks);
	pthread_spin_init(&cq->list_lock, PTHREAD_PROCESS_PRIVATE);
	cq->watched = explaining;
	poll_init_extended(&cq->verbs.ex);
	return &cq->verbs.ex;
}

struct ibv_cq *tcroce_create_cq(struct ibv_context *ctx, int cqe, struct ibv_comp_channel *channel,
				int vector)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = cqe, .channel = channel, .comp_vector = vector };

	return ibv_cq_ex_to_cq(tcroce_create_cq_ex(ctx, &attr));
}

int tcroce_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr more;
		struct ib_uverbs_ex_modify_cq core;
	} req = {};

	return ibv_cmd_modify_cq(cq, attr, &req, sizeof(req));
}

int tcroce_resize_cq(struct ibv_cq *pub, int cqe)
{
	struct tcroce_cq *cq = to_cq(pub);
	struct resize_cq_req req = {};
	struct {
		struct ib_uverbs_resize_cq_resp core;
		struct tcroce_cq_resp ours;
	} resp = {};
	int err;

	lock_take(&cq->poll_lock);
	lock_take(&cq->arm_lock);
	pthread_spin_lock(&cq->list_lock);
	err = ring_check_room(&cq->ring, cqe) ?:
	      ibv_cmd_resize_cq(pub, cqe, &req, sizeof(req), &resp, sizeof(resp));
	if (!err)
		err = ring_map(&cq->ring, pub->context, &resp.ours.ring);
	pthread_spin_unlock(&cq->list_lock);
	lock_release(&cq->arm_lock);
	lock_release(&cq->poll_lock);
	return err;
}

int tcroce_destroy_cq(struct ibv_cq *cq)
{
	int err = ibv_cmd_destroy_cq(cq);

	if (err)
		return err;
	ring_unmap(&to_cq(cq)->ring);
	free(cq);
	return 0;
}

int tcroce_req_notify_cq(struct ibv_cq *pub, int solicited_only)
{
	struct tcroce_cq *cq = to_cq(pub);

	lock_take(&cq->arm_lock);
	ring_raise(&cq->ring, solicited_only ? TCROCE_CQ_ARM_SOLICITED : TCROCE_CQ_ARM_ANY);
	lock_release(&cq->arm_lock);
	return 0;
}
