// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating and destroying QPs. */
#include "private.h"

#define SAME_TYPE(ours, theirs) static_assert((int)(ours) == (int)(theirs))

SAME_TYPE(QPT_GSI, IB_QPT_GSI);
SAME_TYPE(QPT_UD, IB_QPT_UD);
SAME_TYPE(QPT_XRC_SEND, IB_QPT_XRC_INI);
SAME_TYPE(QPT_XRC_RECV, IB_QPT_XRC_TGT);

static bool has_sq(const struct ib_qp_init_attr *init)
{
	return init->qp_type != IB_QPT_XRC_TGT;
}

static bool has_rq(const struct ib_qp_init_attr *init)
{
	return !init->srq && init->qp_type != IB_QPT_XRC_TGT && init->qp_type != IB_QPT_XRC_INI;
}

static int check_cap(struct ib_device *ibdev, enum tcroce_field field, u32 value, u32 most)
{
	return value > most ? tcroce_refused(ibdev, 0, -EINVAL, WHY(cap_too_large, field, value, most)) : 0;
}

static int check_caps(struct ib_device *ibdev, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	int err = 0;

	if (has_sq(init))
		err = check_cap(ibdev, FIELD_max_send_wr, cap->max_send_wr, TCROCE_MAX_WR) ?:
		      check_cap(ibdev, FIELD_max_send_sge, cap->max_send_sge, TCROCE_MAX_SGE) ?:
		      check_cap(ibdev, FIELD_max_inline_data, cap->max_inline_data, TCROCE_MAX_INLINE);
	if (err || !has_rq(init))
		return err;
	return check_cap(ibdev, FIELD_max_recv_wr, cap->max_recv_wr, TCROCE_MAX_WR) ?:
	       check_cap(ibdev, FIELD_max_recv_sge, cap->max_recv_sge, TCROCE_MAX_SGE);
}

static int check_init(const struct ib_qp_init_attr *init, bool user)
{
	enum ib_qp_type type = init->qp_type;
	bool xrc = type == IB_QPT_XRC_INI || type == IB_QPT_XRC_TGT;
	bool basic = type == IB_QPT_RC || type == IB_QPT_UC || type == IB_QPT_UD ||
		     (type == IB_QPT_GSI && !user);

	if (!xrc && !basic)
		return -EOPNOTSUPP;
	if (has_sq(init) ? !init->send_cq : !init->xrcd)
		return -EINVAL;
	if (basic && (!init->recv_cq || (init->srq && init->srq->srq_type != IB_SRQT_BASIC)))
		return -EINVAL;
	return init->create_flags || init->rwq_ind_tbl ? -EOPNOTSUPP : 0;
}

/* The largest operands end before the last fields of the WQE before begin. */
static_assert(offsetofend(struct tcroce_send_wqe, bind) + TCROCE_MESHED_SLOT <=
	      offsetof(struct tcroce_send_wqe, inline_length));

/* Plans the send ring, and reports all that its slots have room for. */
static size_t plan_sq(struct tcroce_qp *qp, const struct ib_qp_cap *wanted, bool may_mesh)
{
	struct ib_qp_cap *cap = &qp->attr.cap;
	u32 room = max3(wanted->max_send_sge * (u32)sizeof(struct tcroce_sge),
			wanted->max_inline_data, 1u);
	size_t size = tcroce_ring_plan(&qp->sq.ring, wanted->max_send_wr,
				       sizeof(struct tcroce_send_wqe) + room);

	room = BIT(qp->sq.ring.log2_slot_size) - sizeof(struct tcroce_send_wqe);
	cap->max_send_wr = qp->sq.ring.mask;
	cap->max_send_sge = min_t(u32, room / sizeof(struct tcroce_sge), TCROCE_MAX_SGE);
	cap->max_inline_data = min_t(u32, room, TCROCE_MAX_INLINE);
	if (!may_mesh || qp->type == IB_QPT_XRC_INI ||
	    BIT(qp->sq.ring.log2_slot_size) != 2 * TCROCE_MESHED_SLOT)
		return size;
	return tcroce_ring_plan(&qp->sq.ring, wanted->max_send_wr, TCROCE_MESHED_SLOT) +
	       TCROCE_MESHED_SLOT;
}

static size_t plan_rq(struct tcroce_qp *qp, const struct ib_qp_cap *wanted)
{
	size_t size = tcroce_rq_plan(&qp->rq, wanted->max_recv_wr,
				     max_t(u32, wanted->max_recv_sge, !qp->sq.strict), qp->sq.strict);

	qp->attr.cap.max_recv_wr = tcroce_ring_depth(&qp->rq.ring);
	qp->attr.cap.max_recv_sge = qp->rq.max_sge;
	return size;
}

/* A strict QP gets what it has asked for, and no more. */
static void make_strict(struct tcroce_qp *qp, const struct ib_qp_cap *wanted)
{
	tcroce_ring_narrow(&qp->sq.ring, wanted->max_send_wr, true);
	qp->attr.cap.max_send_wr = wanted->max_send_wr;
	qp->attr.cap.max_send_sge = wanted->max_send_sge;
	qp->attr.cap.max_inline_data = wanted->max_inline_data;
}

/* Both rings share an area, unless the stock provider has to map them one by one. */
static int create_rings(struct tcroce_qp *qp, const struct ib_qp_init_attr *init,
			struct ib_udata *udata)
{
	struct tcroce_context *context = tcroce_udata_context(udata);
	size_t sq_size = plan_sq(qp, &init->cap, context && context->native);
	size_t rq_size = has_rq(init) ? plan_rq(qp, &init->cap) : 0;
	struct tcroce_area **areas = to_tcroce_ibqp(qp->ibqp)->areas;
	bool apart = context && !context->native;
	struct tcroce_qp_resp response = {};
	u32 rq_start = apart ? 0 : sq_size;

	qp->sq.wrs = kvcalloc(qp->sq.ring.mask + 1, sizeof(*qp->sq.wrs), GFP_KERNEL_ACCOUNT);
	areas[0] = tcroce_area_create(context, sq_size + (apart ? 0 : rq_size), 0);
	if (apart && rq_size)
		areas[1] = tcroce_area_create(context, rq_size, 0);
	if (!qp->sq.wrs || !areas[0] || (rq_size && !areas[apart]))
		return -ENOMEM;

	if (qp->sq.strict)
		make_strict(qp, &init->cap);
	tcroce_ring_place(&qp->sq.ring, areas[0]->memory);
	qp->stock = apart;
	if (qp->stock)
		tcroce_stock_mark_ring(&qp->sq.ring);
	response.sq = tcroce_area_info(areas[0], 0);
	if (rq_size) {
		tcroce_ring_place(&qp->rq.ring, areas[apart]->memory + rq_start);
		response.rq = tcroce_area_info(areas[apart], rq_start);
	}
	return tcroce_tell_user(udata, &response, sizeof(response));
}

static int create_queues(struct tcroce_qp *qp, const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	int err = has_sq(init) ? create_rings(qp, init, udata) : 0;
	u32 max_sge = has_rq(init) ? qp->rq.max_sge : TCROCE_MAX_SGE;

	if (err || qp->type == IB_QPT_XRC_INI)
		return err;
	if (qp->srq)
		max_sge = qp->srq->rq.max_sge;
	qp->resp.receive = kzalloc(struct_size(qp->resp.receive, sge, max_sge), GFP_KERNEL_ACCOUNT);
	return qp->resp.receive ? 0 : -ENOMEM;
}

static struct tcroce_qp *alloc_qp(struct ib_qp *ibqp, const struct ib_qp_init_attr *init, bool user)
{
	struct tcroce_qp *qp = tcroce_qp_alloc(to_tcroce_dev(ibqp->device), init->qp_type);

	if (!qp)
		return NULL;
	to_tcroce_ibqp(ibqp)->qp = qp;
	qp->ibqp = ibqp;
	qp->send_cq = to_tcroce_cq(init->send_cq);
	qp->recv_cq = to_tcroce_cq(init->recv_cq);
	qp->mem.pd = has_sq(init) ? tcroce_pd_serial(ibqp->pd) : 0;
	/* Each XRC request names its own, and hardware ignores the one that libfabric gives. */
	qp->srq = qp->tx.transport == ROCE_XRC ? NULL : to_tcroce_srq(init->srq);
	qp->client.memcg = user ? get_mem_cgroup_from_mm(current->mm) : NULL;
	qp->client.uid = user ? __kuid_val(current_uid()) : 0;
	qp->user = user;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (!has_sq(init))
		ibqp->xrcd = init->xrcd;
	return qp;
}

static void free_qp(struct tcroce_qp *qp)
{
	tcroce_quota_return(&qp->client.dev->ibdev, QUOTA_QP, qp->user);
	tcroce_area_destroy(to_tcroce_ibqp(qp->ibqp)->areas[0]);
	tcroce_area_destroy(to_tcroce_ibqp(qp->ibqp)->areas[1]);
	tcroce_peer_put(qp->place.peer);
	kvfree(qp->sq.wrs);
	kfree(qp->sq.spans);
	kfree(qp->resp.replays);
	kfree(qp->resp.receive);
	mem_cgroup_put(qp->client.memcg);
	sock_put(&qp->client.sk);
}

static int add_entry(struct tcroce_qp *qp)
{
	struct tcroce_qp_entry *entry = &qp->client.spare_entry;

	entry->qpn = qp->client.qpn;
	entry->dev = qp->client.dev->id;
	entry->type = (enum tcroce_qp_type)qp->type;
	entry->vlan = TCROCE_NO_VLAN;
	entry->pid = qp->user ? task_tgid_nr(current) : 0;
	strscpy(entry->owner, qp->user ? current->group_leader->comm : qp->ibqp->res.kern_name);
	return tcroce_map_store(TCROCE_MAP_QPS, &qp->client.slot.id, entry);
}

/* Packets can find the QP from here on, though not use it before RTR. */
static int publish_qp(struct tcroce_qp *qp)
{
	int err;

	if (qp->type == IB_QPT_GSI)
		qp->client.slot.id = tcroce_qp_key(qp->client.dev->id, 1);
	err = tcroce_table_add(KIND_QP, &qp->client.slot, GFP_KERNEL);
	qp->client.qpn = qp->client.slot.id & 0xffffff;
	qp->ibqp->qp_num = qp->client.qpn;
	return err;
}

static int tcroce_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct tcroce_qp *qp = to_tcroce_qp(ibqp);

	tcroce_qp_send_held_back(qp);

	/*
	 * A process that only polls has no other way to learn that the device has gone.
	 * The core tells us only afterwards, but holds this lock while it removes one.
	 */
	if (qp->user && mutex_is_locked(&ibqp->device->unregistration_lock) && tcroce_run_begin(qp)) {
		qp->reason = REASON_device_removed;
		tcroce_qp_set_state(qp, IB_QPS_ERR, IB_WC_FATAL_ERR);
		tcroce_srq_flush(qp);
		tcroce_run_end_and_send(qp);
	}

	/* The number is given up last, so that the entry under it is still ours. */
	tcroce_note_gone(qp->client.qpn);
	tcroce_qp_stop(qp);
	tcroce_cq_wait_for_handler(qp->send_cq);
	tcroce_cq_wait_for_handler(qp->recv_cq);
	tcroce_map_store(TCROCE_MAP_QPS, &qp->client.slot.id, NULL);
	tcroce_table_remove(&qp->client.slot);
	free_qp(qp);
	return 0;
}

static int tcroce_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	u32 max_rdma_ctxs = init->cap.max_rdma_ctxs;
	/* The core makes an XRC receive QP for a process, but as if for itself. */
	bool user = udata || init->qp_type == IB_QPT_XRC_TGT;
	struct tcroce_qp *qp;
	int err;

	err = check_init(init, user) ?: check_caps(ibqp->device, init) ?:
	      tcroce_quota_take(ibqp->device, QUOTA_QP, user);
	if (err)
		return err;
	qp = alloc_qp(ibqp, init, user);
	if (!qp) {
		tcroce_quota_return(ibqp->device, QUOTA_QP, user);
		return -ENOMEM;
	}

	qp->sq.strict = tcroce_is_strict(ibqp->device, udata);
	err = create_queues(qp, init, udata) ?: publish_qp(qp);
	if (err) {
		free_qp(qp);
		return err;
	}
	err = add_entry(qp);
	if (err) {
		tcroce_destroy_qp(ibqp, udata);
		return err;
	}

	/* Libraries find the limits by asking for too much first. */
	tcroce_settle(qp->client.dev, &(struct tcroce_why){ .reason = REASON_cap_too_large,
							    .id = qp->client.spare_entry.pid });
	init->cap = qp->attr.cap;
	init->cap.max_rdma_ctxs = max_rdma_ctxs;
	return 0;
}

const struct ib_device_ops tcroce_qp_ops = {
	.create_qp = tcroce_create_qp,
	.destroy_qp = tcroce_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, tcroce_ibqp, ibqp),
};
