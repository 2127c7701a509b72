// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reporting and enforcing the limits of a NIC: of the one that --like names, or of a common one. */
#include "private.h"

/* A ConnectX lays a request out in blocks, with a header and then its SGEs or its inline data. */
#define WQE_BLOCK	64
#define WQE_HEADER	32
#define WQE_SGE		16
#define WQE_INLINE	4

static const struct nic common_nic = {
	.limit = {
		[LIMIT_SEND_WR] = 32768, [LIMIT_RECV_WR] = 32768, [LIMIT_SRQ_WR] = 32768,
		[LIMIT_SEND_SGE] = 30, [LIMIT_RECV_SGE] = 30, [LIMIT_READ_SGE] = 30,
		[LIMIT_SRQ_SGE] = 30, [LIMIT_INLINE] = 828, [LIMIT_READS_OUT] = 16,
		[LIMIT_READS_IN] = 16, [LIMIT_SEND_QUEUE_BYTES] = 32768 * WQE_BLOCK,
	},
};

static uint64_t most(enum nic_limit limit)
{
	return (*plan.nic.name ? &plan.nic : &common_nic)->limit[limit] ?: UINT64_MAX;
}

static bool lacks(enum tcroce_feature feature)
{
	return plan.nic.lacks & 1u << feature;
}

#define LOWER(field, limit)	((field) = MIN((uint64_t)(field), most(limit)))

static void hide_features(struct ibv_device_attr *attr)
{
	if (lacks(FEATURE_xrc))
		attr->device_cap_flags &= ~IBV_DEVICE_XRC;
	if (lacks(FEATURE_srq)) {
		attr->device_cap_flags &= ~IBV_DEVICE_SRQ_RESIZE;
		attr->max_srq = 0;
		attr->max_srq_wr = 0;
		attr->max_srq_sge = 0;
	}
	if (lacks(FEATURE_windows)) {
		attr->device_cap_flags &= ~(IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B);
		attr->max_mw = 0;
	}
	if (lacks(FEATURE_atomics))
		attr->atomic_cap = IBV_ATOMIC_NONE;
	if (lacks(FEATURE_multicast)) {
		attr->max_mcast_grp = 0;
		attr->max_mcast_qp_attach = 0;
		attr->max_total_mcast_qp_attach = 0;
	}
}

#define HAS(size, member) \
	((size) >= offsetof(struct ibv_device_attr_ex, member) + sizeof(((struct ibv_device_attr_ex *)0)->member))

void limits_report_device(struct ibv_device_attr_ex *extended, size_t size)
{
	struct ibv_device_attr *attr = &extended->orig_attr;

	LOWER(attr->max_qp_wr, LIMIT_SEND_WR);
	LOWER(attr->max_qp_wr, LIMIT_RECV_WR);
	LOWER(attr->max_sge, LIMIT_SEND_SGE);
	LOWER(attr->max_sge, LIMIT_RECV_SGE);
	LOWER(attr->max_sge_rd, LIMIT_READ_SGE);
	LOWER(attr->max_qp_init_rd_atom, LIMIT_READS_OUT);
	LOWER(attr->max_qp_rd_atom, LIMIT_READS_IN);
	LOWER(attr->max_cqe, LIMIT_CQE);
	LOWER(attr->max_srq_wr, LIMIT_SRQ_WR);
	LOWER(attr->max_srq_sge, LIMIT_SRQ_SGE);
	LOWER(attr->max_mr_size, LIMIT_MR_SIZE);
	LOWER(attr->max_qp, LIMIT_QPS);
	LOWER(attr->max_cq, LIMIT_CQS);
	LOWER(attr->max_mr, LIMIT_MRS);
	LOWER(attr->max_pd, LIMIT_PDS);
	LOWER(attr->max_srq, LIMIT_SRQS);
	LOWER(attr->max_mw, LIMIT_WINDOWS);
	LOWER(attr->max_ah, LIMIT_AHS);
	attr->vendor_id = plan.vendor_id ?: attr->vendor_id;
	hide_features(attr);

	if (HAS(size, device_cap_flags_ex))
		extended->device_cap_flags_ex &= attr->device_cap_flags | ~(uint64_t)UINT32_MAX;
	if (HAS(size, odp_caps) && lacks(FEATURE_odp))
		memset(&extended->odp_caps, 0, sizeof(extended->odp_caps));
	if (HAS(size, xrc_odp_caps) && (lacks(FEATURE_odp) || lacks(FEATURE_xrc)))
		extended->xrc_odp_caps = 0;
}

void limits_report_port(struct ibv_port_attr *attr)
{
	LOWER(attr->max_msg_sz, LIMIT_MESSAGE);
	if (__atomic_load_n(&port_is_down, __ATOMIC_RELAXED))
		attr->state = IBV_PORT_DOWN;
}

static void refuse(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why)
{
	check_lock();
	report_finding(ctx, qpn, why, PLACES([ROLE_SEEN] = stack_here()));
	check_unlock();
}

/* Returns EINVAL if @value is above the limit. */
static int check(struct ibv_context *ctx, uint32_t qpn, enum tcroce_field field, uint64_t value,
		 enum nic_limit limit)
{
	struct tcroce_why *why = WHY(nic_limit, field, value, most(limit), 0, 0);

	if (value <= most(limit))
		return 0;
	memcpy(&why->value[WHY_AT(nic_limit, nic)], plan.nic.name, sizeof(plan.nic.name));
	if (*plan.nic.name)
		refuse(ctx, qpn, why);
	else if (field >= FIELD_max_send_wr && field <= FIELD_max_recv_sge)
		tell(ctx, qpn, WHY(cap_too_large, field, value, most(limit)));
	else
		tell(ctx, qpn, WHY(out_of_range, field, value, field == FIELD_max_wr, most(limit)));
	return EINVAL;
}

int limits_need(struct ibv_context *ctx, enum tcroce_verb verb, enum tcroce_feature feature)
{
	struct tcroce_why *why = WHY(nic_lacks, verb, feature, 0, 0);

	if (!lacks(feature))
		return 0;
	memcpy(&why->value[WHY_AT(nic_lacks, nic)], plan.nic.name, sizeof(plan.nic.name));
	refuse(ctx, 0, why);
	return EOPNOTSUPP;
}

/* For the context's object number @count of a kind. */
int limits_of_count(struct ibv_context *ctx, enum tcroce_verb kind, uint64_t count)
{
	static const struct {
		enum tcroce_field field;
		enum nic_limit limit;
	} counted[VERBS] = {
		[VERB_create_qp] = { FIELD_max_qp, LIMIT_QPS }, [VERB_create_cq] = { FIELD_max_cq, LIMIT_CQS },
		[VERB_reg_mr] = { FIELD_max_mr, LIMIT_MRS }, [VERB_alloc_pd] = { FIELD_max_pd, LIMIT_PDS },
		[VERB_create_srq] = { FIELD_max_srq, LIMIT_SRQS }, [VERB_create_ah] = { FIELD_max_ah, LIMIT_AHS },
		[VERB_alloc_mw] = { FIELD_max_mw, LIMIT_WINDOWS },
	};

	return counted[kind].limit && check(ctx, 0, counted[kind].field, count, counted[kind].limit) ?
	       ENOMEM : 0;
}

static int check_send_queue(struct ibv_context *ctx, const struct ibv_qp_cap *cap)
{
	uint64_t data = MAX(cap->max_send_sge * (uint64_t)WQE_SGE, cap->max_inline_data + (uint64_t)WQE_INLINE);
	uint64_t fitting = most(LIMIT_SEND_QUEUE_BYTES) / roundup(WQE_HEADER + data, WQE_BLOCK);
	int err = check(ctx, 0, FIELD_max_send_wr, cap->max_send_wr, LIMIT_SEND_WR) ?:
		  check(ctx, 0, FIELD_max_send_sge, cap->max_send_sge, LIMIT_SEND_SGE) ?:
		  check(ctx, 0, FIELD_max_inline_data, cap->max_inline_data, LIMIT_INLINE);

	if (err || cap->max_send_wr <= fitting)
		return err;
	refuse(ctx, 0, WHY(every_maximum, cap->max_send_wr, cap->max_send_sge, cap->max_inline_data,
			   fitting));
	return EINVAL;
}

int limits_of_qp(struct ibv_context *ctx, enum ibv_qp_type type, const struct ibv_qp_cap *cap,
		 bool has_srq)
{
	bool xrc = type == IBV_QPT_XRC_SEND || type == IBV_QPT_XRC_RECV;
	int err = xrc ? limits_need(ctx, VERB_create_qp, FEATURE_xrc) :
		  type == IBV_QPT_UC ? limits_need(ctx, VERB_create_qp, FEATURE_uc) : 0;

	if (!err && type != IBV_QPT_XRC_RECV)
		err = check_send_queue(ctx, cap);
	if (err || xrc || has_srq)
		return err;
	return check(ctx, 0, FIELD_max_recv_wr, cap->max_recv_wr, LIMIT_RECV_WR) ?:
	       check(ctx, 0, FIELD_max_recv_sge, cap->max_recv_sge, LIMIT_RECV_SGE);
}

int limits_of_attributes(struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	return check(qp->context, qp->qp_num, FIELD_max_rd_atomic,
		     mask & IBV_QP_MAX_QP_RD_ATOMIC ? attr->max_rd_atomic : 0, LIMIT_READS_OUT) ?:
	       check(qp->context, qp->qp_num, FIELD_max_dest_rd_atomic,
		     mask & IBV_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic : 0, LIMIT_READS_IN);
}

int limits_of_cq(struct ibv_context *ctx, uint32_t cqe)
{
	return check(ctx, 0, FIELD_cqe, cqe, LIMIT_CQE);
}

int limits_of_srq(struct ibv_context *ctx, uint32_t max_wr, uint32_t max_sge)
{
	return limits_need(ctx, VERB_create_srq, FEATURE_srq) ?:
	       check(ctx, 0, FIELD_max_wr, max_wr, LIMIT_SRQ_WR) ?:
	       check(ctx, 0, FIELD_max_sge, max_sge, LIMIT_SRQ_SGE);
}

int limits_of_mr(struct ibv_context *ctx, uint64_t length, int access)
{
	if (access & IBV_ACCESS_ON_DEMAND)
		return limits_need(ctx, VERB_reg_mr, FEATURE_odp);
	return check(ctx, 0, FIELD_length, length, LIMIT_MR_SIZE);
}

/* Returns the status with which the NIC would fail the request, and sets *@reason; or returns 0. */
int limits_of_request(struct ibv_qp *qp, const struct tcroce_send_wqe *wqe, uint8_t *reason)
{
	bool reads = wqe->opcode == IBV_WR_RDMA_READ;
	uint64_t length = 0;

	if (!*plan.nic.name)
		return 0;
	*reason = REASON_nic_lacks;
	if (OP(wqe->opcode) & OPS_FETCH && !reads && limits_need(qp->context, VERB_post_send, FEATURE_atomics))
		return IBV_WC_LOC_QP_OP_ERR;
	*reason = REASON_nic_limit;
	for (uint32_t i = 0; i < wqe->num_sge; i++)
		length += wqe->sge[i].length;
	return check(qp->context, qp->qp_num, FIELD_length, length, LIMIT_MESSAGE) ||
	       (reads && check(qp->context, qp->qp_num, FIELD_num_sge, wqe->num_sge, LIMIT_READ_SGE)) ?
	       IBV_WC_LOC_LEN_ERR : 0;
}
