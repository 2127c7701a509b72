// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Modifying and querying a QP's attributes. */
#include "bpf/include/qp_steps.h"
#include "private.h"

#define MAX_TIMER_CODE	31
#define MAX_RETRIES	7

static int check_values(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int bit;
		enum tcroce_field field;
		u32 value, least, most;
	} ranges[] = {
#define RANGE(bit, field, least, most) { IB_QP_##bit, FIELD_##field, attr->field, least, most }
		RANGE(PORT, port_num, TCROCE_PORT, TCROCE_PORT),
		RANGE(PKEY_INDEX, pkey_index, 0, 0),
		RANGE(PATH_MTU, path_mtu, IB_MTU_256, IB_MTU_4096),
		RANGE(MAX_QP_RD_ATOMIC, max_rd_atomic, 0, TCROCE_MAX_RD_ATOMIC),
		RANGE(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0, TCROCE_MAX_RD_ATOMIC),
		RANGE(TIMEOUT, timeout, 0, MAX_TIMER_CODE),
		RANGE(MIN_RNR_TIMER, min_rnr_timer, 0, MAX_TIMER_CODE),
		RANGE(RETRY_CNT, retry_cnt, 0, MAX_RETRIES),
		RANGE(RNR_RETRY, rnr_retry, 0, MAX_RETRIES),
		RANGE(DEST_QPN, dest_qp_num, 0, PSN_MASK),
	};
	int lacking = mask & (IB_QP_ALT_PATH | IB_QP_CAP);

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].bit &&
		    tcroce_check_range(ibqp->device, ibqp->qp_num, ranges[i].field, ranges[i].value,
				       ranges[i].least, ranges[i].most))
			return -EINVAL;
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		lacking |= IB_QP_PATH_MIG_STATE;
	if (lacking)
		return tcroce_refused(ibqp->device, ibqp->qp_num, -EINVAL,
				      WHY(no_such_attribute, lacking));
	return 0;
}

static noinline int refuse_step(struct tcroce_qp *qp, u32 from, u32 to, u32 mask)
{
	enum tcroce_reason reason = step_blame(from, &to, qp->type, &mask);
	struct ib_device *ibdev = qp->ibqp->device;
	u32 qpn = qp->client.qpn;

	if (reason == REASON_missing_attribute)
		return tcroce_refused(ibdev, qpn, -EINVAL, WHY(missing_attribute, from, to, mask));
	if (reason == REASON_extra_attribute)
		return tcroce_refused(ibdev, qpn, -EINVAL, WHY(extra_attribute, from, to, qp->type, mask));
	return tcroce_refused(ibdev, qpn, -EINVAL, WHY(bad_transition, from, to));
}

static int check_step(struct tcroce_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = qp->attr.qp_state, to = mask & IB_QP_STATE ? attr->qp_state : from;
	struct ib_device *ibdev = qp->ibqp->device;

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from)
		return tcroce_refused(ibdev, qp->client.qpn, -EINVAL,
				      WHY(wrong_state, attr->cur_qp_state, from));
	if ((u32)to <= IB_QPS_ERR && ib_modify_qp_is_ok(from, to, qp->type, mask))
		return 0;
	return refuse_step(qp, from, to, mask);
}

/* The core finds the peer's MAC for processes only, and SMC-R expects it too. */
static int make_av(struct tcroce_qp *qp, struct tcroce_av *av, struct rdma_ah_attr attr)
{
	int err = tcroce_av_from_attr(qp->client.dev, av, &attr);
	struct ib_ah *ah;

	if (err != -EDESTADDRREQ || qp->user)
		return err;
	ah = rdma_create_user_ah(qp->ibqp->pd, &attr, NULL);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	*av = to_tcroce_ah(ah)->destination->av;
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	return 0;
}

static int provide(struct tcroce_qp *qp, struct tcroce_provisions *new,
		   const struct ib_qp_attr *attr, int mask)
{
	int err;

	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		new->spans = kcalloc(attr->max_rd_atomic, sizeof(*new->spans), GFP_KERNEL_ACCOUNT);
		if (!new->spans)
			return -ENOMEM;
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		new->replays = kcalloc(tcroce_responder_depth(attr), sizeof(*new->replays),
				       GFP_KERNEL_ACCOUNT);
		if (!new->replays)
			return -ENOMEM;
	}
	if (!(mask & IB_QP_AV))
		return 0;
	err = make_av(qp, &new->av, attr->ah_attr);
	if (err || !tcroce_tx_reliable(&qp->tx))
		return err;
	new->peer = tcroce_peer_get(qp->client.dev, &new->av);
	return new->peer ? 0 : -ENOMEM;
}

static int tcroce_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	struct tcroce_qp *qp = to_tcroce_qp(ibqp);
	struct tcroce_provisions new = {};
	int err;

	err = check_values(ibqp, attr, mask);
	if (err)
		return err;

	tcroce_qp_send_held_back(qp);
	err = provide(qp, &new, attr, mask);
	if (!err && tcroce_run_begin(qp)) {
		err = check_step(qp, attr, mask) ?: tcroce_qp_modify(qp, &new, attr, mask);
		tcroce_run_end_and_send(qp);
	}
	tcroce_peer_put(new.peer);
	kfree(new.spans);
	kfree(new.replays);
	return err;
}

static int tcroce_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct tcroce_qp *qp = to_tcroce_qp(ibqp);

	if (!tcroce_run_begin(qp))
		return -EINVAL;
	*attr = qp->attr;
	attr->cur_qp_state = attr->qp_state;
	attr->sq_psn = qp->sq.next_psn;
	attr->rq_psn = tcroce_entry(qp)->responder.epsn & PSN_MASK;
	if (qp->tx.transport == ROCE_UD)
		attr->path_mtu = tcroce_port_mtu(qp->client.dev);
	else if (attr->path_mtu)
		tcroce_av_to_attr(&qp->tx.av, &attr->ah_attr);
	tcroce_run_end_and_send(qp);

	*init = (struct ib_qp_init_attr){
		.event_handler = ibqp->registered_event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = ibqp->xrcd,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = qp->type,
		.port_num = TCROCE_PORT,
	};
	return 0;
}

const struct ib_device_ops tcroce_modify_ops = {
	.modify_qp = tcroce_modify_qp,
	.query_qp = tcroce_query_qp,
};
