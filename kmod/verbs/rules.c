// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What ibv_modify_qp() may ask, and why not. */

#define MAX_TIMER_CODE	31
#define MAX_RETRIES	7

static int check_values(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask, u32 most_reads)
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
		RANGE(MAX_QP_RD_ATOMIC, max_rd_atomic, 0, most_reads),
		RANGE(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0, most_reads),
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

/* The core decides. bpf/include/qp_steps.h finds out why, for whoever reads the record. */
static int check_step(struct tcroce_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = qp->attr.qp_state, to = mask & IB_QP_STATE ? attr->qp_state : from;
	struct ib_device *ibdev = qp->ibqp->device;

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from)
		return tcroce_refused(ibdev, qp->client.qpn, -EINVAL,
				      WHY(wrong_state, attr->cur_qp_state, from));
	if ((u32)to <= IB_QPS_ERR && ib_modify_qp_is_ok(from, to, qp->type, mask))
		return 0;
	return tcroce_refused(ibdev, qp->client.qpn, -EINVAL, WHY(bad_transition, from, to, qp->type, mask));
}
