// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Changing a QP's attributes, and publishing them in its entry. */
#include "private.h"

/* The programs' part of the entry starts from zero. The counters are kept. */
static void reset(struct tcroce_qp *qp, struct tcroce_provisions *new)
{
	struct tcroce_qp_entry *entry = tcroce_entry(qp);

	tcroce_qp_abandon(qp);
	swap(qp->place.peer, new->peer);
	qp->attr = (struct ib_qp_attr){ .cap = qp->attr.cap, .port_num = TCROCE_PORT };
	tcroce_tx_connect(&qp->tx, &(struct tcroce_av){}, &qp->attr);
	entry->peer_is_tcroce = false;
	memset((void *)entry + TCROCE_WORKING_STATE, 0, TCROCE_WORKING_STATE_LEN);
	sq_reset(qp);
	receiver_reset(qp);
}

static void apply(struct tcroce_qp *qp, struct tcroce_provisions *new,
		  const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_AV) {
		memset(tcroce_entry(qp)->permits, 0, sizeof(tcroce_entry(qp)->permits));
		lines_leave(qp);
		swap(qp->place.peer, new->peer);
		tcroce_entry(qp)->requester.grant = (struct tcroce_grant){};
	}
	if (mask & IB_QP_DEST_QPN)
		own->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_PATH_MTU)
		own->path_mtu = attr->path_mtu;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		own->max_rd_atomic = attr->max_rd_atomic;
		swap(qp->sq.spans, new->spans);
		qp->sq.first_span = 0;
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	    own->max_dest_rd_atomic != attr->max_dest_rd_atomic) {
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
		swap(qp->resp.replays, new->replays);
		qp->resp.next_replay = 0;
	}
	if (mask & IB_QP_RQ_PSN)
		tcroce_entry(qp)->responder.epsn = attr->rq_psn & PSN_MASK;
	if (mask & IB_QP_SQ_PSN)
		sq_start(qp, attr->sq_psn & PSN_MASK);
	tcroce_tx_connect(&qp->tx, mask & IB_QP_AV ? &new->av : NULL, own);
}

static void publish_attributes(struct tcroce_qp *qp)
{
	const struct in6_addr *peer = (const struct in6_addr *)&qp->tx.av.dgid;
	struct tcroce_qp_entry *entry = tcroce_entry(qp);

	memset(entry->peer, 0, sizeof(entry->peer));
	if (ipv6_addr_v4mapped(peer))
		snprintf(entry->peer, sizeof(entry->peer), "%pI4", &peer->s6_addr32[3]);
	else if (!ipv6_addr_any(peer))
		snprintf(entry->peer, sizeof(entry->peer), "%pI6c", peer);

	memcpy(&entry->peer_gid, &qp->tx.av.dgid, sizeof(entry->peer_gid));
	memcpy(&entry->local_gid, &qp->tx.av.sgid, sizeof(entry->local_gid));
	entry->peer_qpn = qp->attr.dest_qp_num;
	entry->qkey = qp->attr.qkey;
	entry->access = qp->attr.qp_access_flags;
	entry->mtu = qp->attr.path_mtu ? qp->tx.mtu : 0;
	entry->vlan = qp->attr.path_mtu ? qp->tx.av.vlan : TCROCE_NO_VLAN;
	entry->vlan_stack = qp->tx.av.vlan_stack;
	entry->gid_index = qp->tx.av.sgid_index;
	entry->timeout = qp->attr.timeout;
	entry->retry_cnt = qp->attr.retry_cnt;
	entry->rnr_retry = qp->attr.rnr_retry;
	entry->min_rnr_timer = qp->attr.min_rnr_timer;
}

/* Makes a change that has been found valid. */
int tcroce_qp_modify(struct tcroce_qp *qp, struct tcroce_provisions *new, const struct ib_qp_attr *attr,
		     int mask)
{
	enum ib_qp_state from = qp->attr.qp_state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;

	/* Messages that are under way keep the attributes that they began with. */
	if ((qp->attr.sq_draining && to == IB_QPS_SQD && mask & ~IB_QP_STATE) ||
	    (mask & IB_QP_PATH_MTU && !list_empty(&qp->resp.jobs)))
		return -EBUSY;

	tcroce_qp_set_state(qp, to, IB_WC_SUCCESS);
	if (to == IB_QPS_RESET)
		reset(qp, new);
	else if (to == IB_QPS_ERR)
		tcroce_responses_cancel(qp, 0, CANCEL_ALL);
	apply(qp, new, attr, mask);
	publish_attributes(qp);

	/* A reliable peer that began too soon will send again. */
	if (from == IB_QPS_INIT && to == IB_QPS_RTR && tcroce_tx_reliable(&qp->tx))
		tcroce_settle(qp->client.dev, &(struct tcroce_why){ .reason = REASON_not_ready,
								    .id = qp->client.qpn });
	if (from == IB_QPS_RTS && to == IB_QPS_SQD && qp->sq.wrs) {
		qp->attr.sq_draining = true;
		qp->attr.en_sqd_async_notify = mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
					       attr->en_sqd_async_notify;
	}
	qp->client.wanted = true;
	return 0;
}
