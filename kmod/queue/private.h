/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of queue/ share. All that takes a QP needs its lock. */
#ifndef TCROCE_KMOD_QUEUE_PRIVATE_H
#define TCROCE_KMOD_QUEUE_PRIVATE_H

#include "bpf/policy/retry.h"
#include "queue.h"

#define LAST_OPCODE	IB_WR_REG_MR
#define NO_OPCODE	IB_WR_LSO	/* a row that allows no transport */

struct wr_kind {
	u8 op;			/* enum roce_op; OP_NONE for a local operation */
	u8 wc_opcode;
	u8 transports;		/* as in struct roce_row */
	u16 trailer;		/* HDR_IMMDT or HDR_IETH */
};

/* A response that has to wait; or with OP_WRITE, data that a strict QP places late. */
struct job {
	struct list_head list;
	struct tcroce_message msg;
	struct tcroce_access source;	/* of a READ; or where @late goes */
	u8 late[];
};

extern const struct wr_kind wr_kinds[LAST_OPCODE + 1];

/* The payload of a packet and its followers together. */
static inline u32 stretch_len(const struct tcroce_packet *packet)
{
	return packet->roce.length * (packet->followers + 1);
}

static inline u32 sq_in_flight(const struct tcroce_sq *sq)
{
	return psn_distance(sq->unacked_psn, sq->send_psn);
}

static inline struct tcroce_span *sq_span(const struct tcroce_qp *qp, u32 index)
{
	index += qp->sq.first_span;
	if (index >= qp->attr.max_rd_atomic)
		index -= qp->attr.max_rd_atomic;
	return &qp->sq.spans[index];
}

/* The next PSN that only its own response can complete. */
static inline u32 sq_response_psn(const struct tcroce_qp *qp)
{
	const struct tcroce_sq *sq = &qp->sq;

	return sq->span_count ? psn_later(sq->unacked_psn, sq_span(qp, 0)->start) : sq->next_psn;
}

static inline void sq_publish(struct tcroce_qp *qp)
{
	struct tcroce_requester *req = &tcroce_entry(qp)->requester;

	req->next_psn = qp->sq.next_psn;
	req->response_psn = sq_response_psn(qp);
}

/* ack.c */
__in_layer void sq_retire(struct tcroce_qp *qp);

/* cq.c */
__in_layer void cq_post(struct tcroce_qp *qp, struct tcroce_cq *cq, struct ib_wc *wc, bool solicited);

/* line.c */
__in_layer void lines_init(struct tcroce_peer *peer);
__in_layer u32 line_take(struct tcroce_qp *qp, enum tcroce_way way, u32 wanted);
__in_layer void lines_update(struct tcroce_qp *qp, bool sent);
__in_layer void lines_leave(struct tcroce_qp *qp);

/* receive.c */
__in_layer bool find_domain(struct tcroce_qp *qp, const struct roce_packet *pkt, u64 *pd);
__in_layer void fail_receive(struct tcroce_qp *qp, enum ib_wc_status status);
__in_layer void receiver_reset(struct tcroce_qp *qp);
__in_layer void rq_flush(struct tcroce_qp *qp);

/* request.c */
__in_layer u32 request_data(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags);
__in_layer bool request_span(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags);

/* respond.c */
__in_layer void responses_run(struct tcroce_qp *qp);

/* sender.c */
__in_layer void sender_run(struct tcroce_qp *qp);

/* sq.c */
__in_layer void sq_start(struct tcroce_qp *qp, u32 psn);
__in_layer void sq_reset(struct tcroce_qp *qp);
__in_layer bool sq_admit(struct tcroce_qp *qp);
__in_layer void sq_pop(struct tcroce_qp *qp, const struct tcroce_wr *wr, enum ib_wc_status status);
__in_layer void sq_flush(struct tcroce_qp *qp);

/* state.c */
__in_layer void sq_fail(struct tcroce_qp *qp, enum ib_wc_status status, enum tcroce_reason reason);

/* stock.c */
__in_layer void stock_mark_slot(struct tcroce_send_wqe *wqe);
__in_layer bool stock_amend(struct tcroce_send_wqe *wqe);

/* strict.c */
__in_layer bool strict_delay_write(struct tcroce_qp *qp, const struct tcroce_access *access,
				   const struct tcroce_arrival *arrival);
__in_layer void strict_place(struct job *job);
__in_layer void strict_settle(struct tcroce_qp *qp);

/* rq.c */
__in_layer bool rq_take(struct tcroce_rq *rq, struct tcroce_receive *receive);
__in_layer bool srq_take(struct tcroce_srq *srq, struct tcroce_receive *receive);

#endif /* TCROCE_KMOD_QUEUE_PRIVATE_H */
