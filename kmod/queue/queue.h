/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Queues: send, receive, response and completion; and packets that have to wait. */
#ifndef TCROCE_KMOD_QUEUE_H
#define TCROCE_KMOD_QUEUE_H

#include "bpf/policy/pause.h"
#include "bpf/policy/turn.h"
#include "net/net.h"
#include "ring.h"

/* A user's ring holds struct tcroce_cqe, and a kernel consumer's struct ib_wc. */
struct tcroce_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* the producer; see sched/sched.h for the order */
	struct tcroce_ring ring;
	u32 producer;
	bool user;
	bool timestamps;
	bool ignores_overflow;
	bool overflowed;
	int cpu;		/* the completion vector */
	spinlock_t poll_lock;	/* polling and arming by a verb, in any context */
	atomic_t notifications;	/* times that notify_work has been queued, */
	atomic_t notified;	/* and has run */
	u16 moderation_count;	/* 0 if an event never waits */
	u16 moderation_us;
	u16 gathered;		/* completions since an event became due */
	struct hrtimer moderation_timer;
	struct work_struct notify_work;
	struct work_struct overflow_work;
	struct tcroce_area *area;

	/* The scheduler's, for the QPs that complete their sends here. Under @lock. */
	struct tcroce_pause pause;
	u64 group;		/* for joint trains; constant */
};

static inline struct tcroce_doorbell_list *tcroce_doorbell_list(const struct tcroce_ring *cq_ring)
{
	return tcroce_ring_slot(cq_ring, cq_ring->mask + 1);
}

struct tcroce_rq {
	struct tcroce_ring ring;
	u32 consumer;		/* under the QP's lock, or the SRQ's */
	u32 max_sge;
	spinlock_t post_lock;	/* a kernel consumer, in any context */
};

/* A receive, copied out of its ring. */
struct tcroce_receive {
	u64 wr_id;
	u32 num_sge;
	bool malformed;
	struct tcroce_sge sge[];
};

struct tcroce_srq {
	struct ib_srq ibsrq;
	spinlock_t lock;	/* the consumer, and limit; see sched/sched.h for the order */
	struct tcroce_rq rq;
	u32 limit;
	struct tcroce_slot slot;	/* XRC only */
	struct work_struct limit_work;
	struct tcroce_area *area;
};

/* What a UD request names. Apart from the ib_ah, which the core frees without waiting for RCU. */
struct tcroce_destination {
	struct tcroce_slot slot;
	u64 pd;
	struct tcroce_av av;
	struct rcu_head rcu;
};

enum tcroce_wr_flags {
	WR_SIGNALED = BIT(0),
	WR_SOLICITED = BIT(1),
	WR_INLINE = BIT(2),
	WR_REVOCABLE = BIT(3),	/* it uses a key that a LOCAL_INV could take away */
};

/* What has been checked of a send WQE. The rest is read from the ring when needed. */
struct tcroce_wr {
	u32 psn;
	u32 packets;		/* PSNs that it takes; 0 for a local or a refused one */
	u32 length;
	u8 opcode;		/* enum ib_wr_opcode */
	u8 flags;
	u8 num_sge;
	u8 fault;		/* the enum tcroce_reason for which it will fail, or 0 */
};

/* The PSNs of one READ or atomic request, which a long READ has several of. */
struct tcroce_span {
	u32 start;
	u32 end;
};

/*
 * Ring indices: head <= cursor <= tail <= the producer's. WQEs from head to tail
 * have been admitted, and have PSNs: unacked <= send <= next <= end.
 */
struct tcroce_sq {
	struct tcroce_ring ring;
	struct tcroce_wr *wrs;
	u32 head;
	u32 cursor;		/* no later than the WQE with send_psn */
	u32 tail;
	u32 unacked_psn;
	u32 send_psn;		/* behind next_psn while going back */
	u32 next_psn;
	u32 end_psn;
	u32 fetching;		/* about how many of the PSNs in flight await a response */
	u32 unasked;		/* packets since the last with AckReq */
	u32 revocable;		/* admitted WQEs with WR_REVOCABLE */
	u64 backlog;		/* bytes in the admitted WQEs */

	struct tcroce_span *spans;	/* outstanding; a ring of max_rd_atomic */
	u8 first_span;
	u8 span_count;

	bool failed;		/* a WQE has, so admit no more */
	bool paused;		/* see tcroce_pause() */
	bool strict;		/* see strict.c */
	spinlock_t post_lock;	/* a kernel consumer, in any context */
};

struct tcroce_replay {
	u64 value;
	u32 psn;
	bool valid;
};

struct tcroce_responder_state {
	struct tcroce_receive *receive;
	bool receiving;		/* it holds a receive that has not completed */
	bool established;
	bool heard;		/* a request has come since the doorbell last rang */
	u32 srqn;		/* XRC: where that came from */
	u32 capacity;
	u32 received;

	/* The WRITE in progress. */
	u64 va;
	u32 rkey;
	u32 length;
	u32 written;

	u64 persisted;			/* bytes of the FLUSH in progress */

	struct list_head jobs;		/* responses that have to wait */
	struct sk_buff_head controls;	/* and the ACKs that must not overtake them */
	u8 delayed_ack[ROCE_ACK_LEN];
	bool responded;			/* a response may still be in flight */
	u8 fresh_jobs;
	u8 duplicate_jobs;
	u8 next_replay;
	struct tcroce_replay *replays;	/* the last tcroce_responder_depth() atomics */
};

/* A QP's part in its peer's lines; see line.c. All but @peer and @waits need the peer's lock. */
struct tcroce_place {
	struct tcroce_peer *peer;	/* of a reliable QP, from RTR on */
	struct list_head node;
	struct tcroce_ticket ticket;
	struct tcroce_share shares[LINES];
	u8 line;			/* that @node is in, if any */
	bool waits;			/* this run has found that it has to stay there */
};

/* What the reliable QPs to one address share. */
struct tcroce_peer {
	struct rb_node node;		/* these three are peer.c's */
	struct tcroce_peer_key {
		union ib_gid sgid;
		union ib_gid dgid;
		u32 dev_serial;
		u16 vlan;
		u8 sl;			/* these two may select a queue of their own */
		u8 traffic_class;
	} key;
	u32 users;

	spinlock_t lock;		/* see sched/sched.h for the order */
	struct list_head waiting[LINES];
	struct hrtimer timer;		/* for the first in each line */
	u64 timer_ns;
	struct tcroce_peer_state state;	/* the programs write it, so it is not trusted */
};

/* What a modification needs that cannot be had under the lock. It gets back what is replaced. */
struct tcroce_provisions {
	struct tcroce_av av;
	struct tcroce_peer *peer;
	struct tcroce_span *spans;
	struct tcroce_replay *replays;
};

/* What is not constant needs the QP's lock, which sched/sched.h describes. */
struct tcroce_qp {
	struct tcroce_client client;
	struct tcroce_accessor mem;
	struct tcroce_tx tx;

	struct ib_qp *ibqp;
	struct tcroce_cq *send_cq;
	struct tcroce_cq *recv_cq;
	struct tcroce_srq *srq;
	enum ib_qp_type type;
	bool user;
	bool stock;		/* the provider is Soft-RoCE's */
	bool signal_all;
	u8 reason;		/* why it is in ERR or SQE */
	u32 overflowed_cqe;	/* the size of a CQ that has had no room for a completion */
	bool responses_first;
	u64 max_backlog;	/* in bytes; the scheduler wants a longer one left to the worker */
	struct ib_qp_attr attr;	/* qp_state is the state; ah_attr is in tx.av instead */

	struct tcroce_sq sq;
	struct tcroce_place place;
	struct tcroce_rq rq;
	struct tcroce_responder_state resp;
	struct tcroce_hold *holds[SIDES];
	struct tcroce_held *unheld;	/* the packet that the programs last took back */
	enum tcroce_side unheld_side;
	u32 held_bytes;
};

/* The QP sends no request for so long. A strict one sends no response either. */
static inline void tcroce_pause(struct tcroce_qp *qp, u32 ns)
{
	if (!qp->sq.paused)
		tcroce_resume_in(&qp->client, ns);
	qp->sq.paused = true;
}

static inline struct tcroce_cq *to_tcroce_cq(struct ib_cq *ibcq)
{
	return ibcq ? container_of(ibcq, struct tcroce_cq, ibcq) : NULL;
}

/* The QP's entry in tcroce_qps, until the lock is dropped. */
static inline struct tcroce_qp_entry *tcroce_entry(struct tcroce_qp *qp)
{
	return tcroce_client_entry(&qp->client);
}

static inline bool tcroce_qp_sends(const struct tcroce_qp *qp)
{
	return qp->sq.wrs && (qp->attr.qp_state == IB_QPS_RTS || qp->attr.qp_state == IB_QPS_SQD);
}

static inline bool tcroce_qp_receives(const struct tcroce_qp *qp)
{
	return qp->resp.receive && qp->attr.qp_state >= IB_QPS_RTR &&
	       qp->attr.qp_state <= IB_QPS_SQE;
}

/*
 * The READs and atomics that a responder takes at once. ConnectX, hns and Soft-RoCE requesters
 * round their max_rd_atomic up to a power of two, so the responder has to do the same.
 */
static inline u32 tcroce_responder_depth(const struct ib_qp_attr *attr)
{
	return attr->max_dest_rd_atomic ? roundup_pow_of_two(attr->max_dest_rd_atomic) : 0;
}

/* For a request that breaks the protocol. */
static inline enum tcroce_verdict tcroce_invalid(const struct roce_packet *pkt)
{
	return tcroce_draft(VERDICT_INVALID, WHY(bad_request, pkt->opcode, pkt->psn));
}

void tcroce_queues_init(struct tcroce_qp *qp, enum ib_qp_type type);
struct tcroce_peer *tcroce_peer_get(const struct tcroce_dev *dev, const struct tcroce_av *av);
void tcroce_peer_put(struct tcroce_peer *peer);
void tcroce_cq_notify(struct tcroce_cq *cq);
void tcroce_cq_tell_overflow(struct work_struct *work);
void tcroce_stock_mark_ring(const struct tcroce_ring *ring);

/* All that follows needs the QP's lock. For the scheduler: */
void tcroce_queues_run(struct tcroce_qp *qp);
void tcroce_control_send_delayed(struct tcroce_qp *qp);
void tcroce_frames_refused(struct tcroce_qp *qp, const struct tcroce_refusals *refusals);
bool tcroce_hold_free(struct tcroce_qp *qp, enum tcroce_side side);

/* For the verbs: */
void tcroce_qp_set_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause);
void tcroce_qp_fatal(struct tcroce_qp *qp, enum tcroce_reason reason);
void tcroce_qp_abandon(struct tcroce_qp *qp);
int tcroce_qp_modify(struct tcroce_qp *qp, struct tcroce_provisions *new, const struct ib_qp_attr *attr,
		     int mask);
void tcroce_srq_flush(struct tcroce_qp *qp);

/* For the programs, whose calls in kfuncs/ say what each does: */
enum tcroce_verdict tcroce_receive(struct tcroce_qp *qp, const struct tcroce_arrival *arrival);
enum tcroce_verdict tcroce_respond(struct tcroce_qp *qp, const struct tcroce_arrival *arrival,
				   __be32 aeth, bool duplicate);
void tcroce_responses_cancel(struct tcroce_qp *qp, u32 psn, u32 count);
int tcroce_control(struct tcroce_qp *qp, const void *packet, u32 len,
		   enum tcroce_control_mode mode);
void tcroce_refuse(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn,
		   enum tcroce_reason reason);
int tcroce_acked(struct tcroce_qp *qp, u32 end_psn);
enum tcroce_verdict tcroce_take_response(struct tcroce_qp *qp,
					 const struct tcroce_arrival *arrival);
void tcroce_resend(struct tcroce_qp *qp, enum tcroce_resend_mode mode, u32 psn, u32 count);
void tcroce_request_failed(struct tcroce_qp *qp, enum ib_wc_status status,
			   enum tcroce_reason reason);
int tcroce_hold(struct tcroce_qp *qp, enum tcroce_side side, const struct tcroce_arrival *arrival,
		u32 slot, u32 span);
int tcroce_unhold(struct tcroce_qp *qp, enum tcroce_side side, struct tcroce_packet *packet,
		  u32 slot);
u32 tcroce_hold_hole(const struct tcroce_qp *qp, enum tcroce_side side, u32 slot, u32 count);
void tcroce_hold_discard(struct tcroce_qp *qp, enum tcroce_side side);
const void *tcroce_unheld_payload(const struct tcroce_qp *qp, u32 length);
void tcroce_unheld_release(struct tcroce_qp *qp);

#endif /* TCROCE_KMOD_QUEUE_H */
