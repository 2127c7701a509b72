/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Queue pairs.
 *
 * Lock order: the CPU lock; qp->lock; then one of srq->lock, cq->lock, or a key
 * guard and a key's lock. All disable BH. The post and poll locks, which kernel
 * consumers take with interrupts off, are leaves.
 *
 * qp->lock   All of a QP that is not constant, and its entry in tcroce_qps. Work
 *            is only noted under it: tcroce_qp_unlock() builds the frames, drops
 *            the lock, and sends them. No kernel consumer is called under it.
 * Sending    One CPU at a time drains tx.queue, so a QP's frames keep their order.
 * Rings      The consumer may rewrite them at any time; see ring.h.
 * Destroy    Mark the QP dead under the lock, stop its timer and work, unpublish its
 *            number. The memory lasts until RCU readers and frames in flight have
 *            gone, and whoever comes that late finds it dead and touches no more.
 */
#ifndef TCROCE_KMOD_QP_H
#define TCROCE_KMOD_QP_H

#include <linux/sched/mm.h>
#include <net/sock.h>

#include "ah.h"
#include "binding.h"
#include "cq.h"
#include "rq.h"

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
	u8 status;		/* enum ib_wc_status */
};

struct tcroce_wr_kind {
	u8 op;			/* enum roce_op; OP_NONE for a local operation */
	u8 row;			/* of a request that is one packet whatever its length */
	u8 wc_opcode;
	u8 transports;		/* as in struct roce_row */
	u16 trailer;		/* HDR_IMMDT or HDR_IETH */
};

extern const struct tcroce_wr_kind tcroce_wr_kinds[];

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
	u32 revocable;		/* admitted WQEs with WR_REVOCABLE */
	u32 unasked;		/* packets since the last with AckReq */

	struct tcroce_span *spans;	/* outstanding; a ring of max_rd_atomic */
	u8 first_span;
	u8 span_count;

	u8 retries;		/* left */
	u8 rnr_retries;
	u8 probes;		/* since the last progress */
	bool refused;		/* a WQE has failed, so admit no more */
	bool after_rnr;		/* send one packet, until it is acknowledged */
	bool polling;		/* TCROCE_SQ_POLLING is set */
	bool clock_running;
	bool clock_excused;	/* one timeout has been put down to our own queue */
	bool progressed;	/* since the clocks were last set */
	bool sent;
	bool batching;		/* the last pause gathered a batch */
	u8 streak;		/* doorbells in a row that looked like a stream */
	u32 doorbell_ns;	/* what one of them took */

	/* Deadlines, or 0. */
	u64 timeout_ns;
	u64 probe_ns;
	u64 pause_ns;

	spinlock_t post_lock;	/* a kernel consumer, in any context */
};

#define TCROCE_ACK_LEN	(ROCE_BTH_LEN + 4)

struct tcroce_replay {
	u64 value;
	u32 psn;
	bool valid;
};

struct tcroce_responder_state {
	struct tcroce_receive *receive;
	bool receiving;		/* it holds a receive that has not completed */
	bool established;
	u32 srqn;		/* XRC: where that came from */
	u32 capacity;
	u32 received;

	/* The WRITE in progress. */
	u64 va;
	u32 rkey;
	u32 length;
	u32 left;

	struct list_head jobs;		/* responses that wait for room to be sent */
	struct sk_buff_head replies;	/* and the ACKs that must not overtake them */
	u8 delayed_ack[TCROCE_ACK_LEN];
	u64 ack_ns;			/* when that has to go, or 0 */
	bool ack_in_work;		/* or it goes when the QP's work runs */
	u32 answered_psn;		/* responses from here on have never been sent, */
	u32 promised_psn;		/* and up to here they are owed */
	u8 fresh_jobs;
	u8 duplicate_jobs;
	u8 next_replay;
	struct tcroce_replay *replays;	/* the last max_dest_rd_atomic atomics */
};

struct tcroce_tx {
	struct sk_buff *open;	/* the train being built */
	const struct tcroce_av *av;
	u32 stride;
	u32 room;		/* bytes that the train can still take */
	u32 packets_left;
	struct sk_buff_head queue;
	struct sk_buff_head unordered;	/* ACKs that need not wait their turn */
	u32 queued_bytes;
	u32 limit;		/* on bytes between us and the wire */
	unsigned long waiting;	/* bit 0: for that to halve */
	int cpu;		/* that sent the frames in flight */
	struct work_struct hop;	/* takes the QP's work there */
	int home_cpu;		/* picks the interface's queue */
	u16 ip_id;
	bool sending;
	bool responded;		/* a response may still be in flight */
	bool responses_first;
	bool yielding;		/* to a task that waits for this CPU */
};

struct tcroce_qp_fault {
	const struct tcroce_odp *refused_odp;	/* only ever compared */
	unsigned long refused_address;
	bool refused_write;
	bool pending;
};

struct tcroce_qp {
	/* Owns our frames: counts the bytes in flight, and keeps this memory and the module. */
	struct sock sk;

	struct tcroce_slot slot;
	struct tcroce_dev *dev;
	struct ib_qp *ibqp;
	struct tcroce_cq *send_cq;
	struct tcroce_cq *recv_cq;
	struct tcroce_srq *srq;
	u64 serial;
	u64 pd;
	u32 qpn;
	enum ib_qp_type type;
	enum roce_transport transport;
	struct mem_cgroup *memcg;	/* the owner's; NULL for a kernel consumer */
	bool user;
	bool stock;		/* the provider is Soft-RoCE's */
	bool signal_all;

	spinlock_t lock;
	bool dead;
	bool wanted;		/* there may be something to send or to flush */
	bool wake_programs;
	bool cq_overflowed;
	unsigned long events;	/* a bit per enum ib_event_type, for the work to deliver */
	struct tcroce_qp_entry *entry;	/* see tcroce_entry() */
	u64 now_ns;			/* see tcroce_now() */

	/* What the ingress program that has the lock is working on. */
	struct sk_buff *rx_skb;
	struct tcroce_held *rx_held;

	struct ib_qp_attr attr;	/* qp_state is the state; ah_attr is in av instead */
	struct tcroce_av av;
	u32 mtu;		/* in bytes */

	struct tcroce_sq sq;
	struct tcroce_rq rq;
	struct tcroce_responder_state resp;
	struct tcroce_hold *holds[SIDES];
	struct tcroce_tx tx;
	struct tcroce_qp_fault fault;

	struct hrtimer timer;
	u64 armed_ns;
	u64 wake_ns;		/* the programs' deadline */
	u64 retry_ns;		/* memory was short */
	struct work_struct work;

	struct tcroce_area areas[2];

	/*
	 * Seeds the entry in tcroce_qps, and stands in for it if root deletes that. A map
	 * cannot charge an element to the QP's owner, who pays for this one instead.
	 */
	struct tcroce_qp_entry spare_entry;
};

struct tcroce_ibqp {
	struct ib_qp ibqp;
	struct tcroce_qp *qp;
};

static inline struct tcroce_qp *to_tcroce_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct tcroce_ibqp, ibqp)->qp;
}

static inline void tcroce_qp_get(struct tcroce_qp *qp)
{
	sock_hold(&qp->sk);
}

static inline void tcroce_qp_put(struct tcroce_qp *qp)
{
	sock_put(&qp->sk);
}

/* Memory that the data path keeps on the QP's behalf, charged to its owner. */
static inline void *tcroce_qp_alloc(const struct tcroce_qp *qp, size_t size)
{
	struct mem_cgroup *outer = set_active_memcg(qp->memcg);
	void *memory = kmalloc(size, GFP_ATOMIC | __GFP_NOWARN | __GFP_NOMEMALLOC |
				     (qp->memcg ? __GFP_ACCOUNT : 0));

	set_active_memcg(outer);
	return memory;
}

static inline bool tcroce_qp_reliable(const struct tcroce_qp *qp)
{
	return qp->transport == ROCE_RC || qp->transport == ROCE_XRC;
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

/* lock.c */
bool tcroce_qp_lock(struct tcroce_qp *qp);
bool tcroce_qp_lock_or_defer(struct tcroce_qp *qp);
void tcroce_qp_unlock(struct tcroce_qp *qp);
void tcroce_qp_unlock_keep_bh(struct tcroce_qp *qp);
void tcroce_qp_kick(struct tcroce_qp *qp);
void tcroce_qp_settle(struct tcroce_qp *qp);
void tcroce_qp_resume(struct tcroce_qp *qp);
void tcroce_qp_retry_soon(struct tcroce_qp *qp);
void tcroce_qp_event(struct tcroce_qp *qp, enum ib_event_type event);
void tcroce_qp_start_running(struct tcroce_qp *qp);
void tcroce_qp_stop_running(struct tcroce_qp *qp);
struct tcroce_qp_entry *tcroce_entry_lookup(struct tcroce_qp *qp);

/* The QP's entry in tcroce_qps, until the lock is dropped. */
static inline struct tcroce_qp_entry *tcroce_entry(struct tcroce_qp *qp)
{
	return qp->entry ?: tcroce_entry_lookup(qp);
}

/* The clock is read once until the lock is dropped. */
static inline u64 tcroce_now(struct tcroce_qp *qp)
{
	if (!qp->now_ns)
		qp->now_ns = ktime_get_ns();
	return qp->now_ns;
}

#define tcroce_qp_count(qp, name, n)					\
	do {								\
		struct tcroce_qp *qp_ = (qp);				\
		u32 n_ = (n);						\
									\
		tcroce_entry(qp_)->counters.name += n_;			\
		tcroce_stats(qp_->dev)->counters.name += n_;		\
	} while (0)

/* qp.c */
int tcroce_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int tcroce_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* modify.c */
int tcroce_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int tcroce_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init);

/* doorbell.c */
void tcroce_qp_doorbell(struct tcroce_qp *qp);

/* post.c */
int tcroce_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
int tcroce_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);

/* All that follows needs qp->lock. */

/* doorbell.c */
void tcroce_doorbell_unpause(struct tcroce_qp *qp);
void tcroce_doorbell_heard(struct tcroce_qp *qp);

/* state.c */
void tcroce_qp_set_state(struct tcroce_qp *qp, enum ib_qp_state state, enum ib_wc_status cause);
void tcroce_qp_fail(struct tcroce_qp *qp, enum ib_wc_status status, u32 psn, bool responder);
void tcroce_qp_abandon(struct tcroce_qp *qp);
void tcroce_qp_complete(struct tcroce_qp *qp, struct tcroce_cq *cq, struct ib_wc *wc,
			bool solicited);

/* sq.c */
void tcroce_sq_start(struct tcroce_qp *qp, u32 psn);
bool tcroce_sq_admit(struct tcroce_qp *qp);
void tcroce_sq_retire(struct tcroce_qp *qp);
void tcroce_sq_fail(struct tcroce_qp *qp, enum ib_wc_status status);
void tcroce_sq_flush(struct tcroce_qp *qp);
void tcroce_sq_publish(struct tcroce_qp *qp);
u32 tcroce_sq_response_psn(const struct tcroce_qp *qp);

static inline struct tcroce_span *tcroce_sq_span(const struct tcroce_qp *qp, u32 index)
{
	index += qp->sq.first_span;
	return &qp->sq.spans[index < qp->attr.max_rd_atomic ? index :
							      index - qp->attr.max_rd_atomic];
}

/* stock.c */
void tcroce_stock_mark(struct tcroce_send_wqe *wqe);
void tcroce_stock_mark_ring(const struct tcroce_ring *ring);
void tcroce_stock_amend(struct tcroce_send_wqe *wqe);

/* request.c */
u32 tcroce_request_data(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags);
bool tcroce_request_span(struct tcroce_qp *qp, u32 index, u32 psn, u32 count, u32 flags);

/* sender.c */
void tcroce_sender_run(struct tcroce_qp *qp);
void tcroce_sender_rewind(struct tcroce_qp *qp, u32 psn);
void tcroce_sender_resend(struct tcroce_qp *qp, enum tcroce_resend_mode mode, u32 psn, u32 count);

/* answer.c */
int tcroce_acked(struct tcroce_qp *qp, u32 end_psn);
enum tcroce_verdict tcroce_answered(struct tcroce_qp *qp, const struct tcroce_packet *packet,
				    const void *payload);
void tcroce_rejected(struct tcroce_qp *qp, u8 syndrome);

/* retry.c */
void tcroce_retry_reload(struct tcroce_qp *qp);
bool tcroce_retry_spend(struct tcroce_qp *qp);
void tcroce_retry_set_clocks(struct tcroce_qp *qp);
void tcroce_retry_expire(struct tcroce_qp *qp, u64 now_ns);

/* receive.c */
enum tcroce_verdict tcroce_receive(struct tcroce_qp *qp, const struct tcroce_packet *packet,
				   const void *payload);
enum tcroce_verdict tcroce_request_domain(struct tcroce_qp *qp, const struct roce_packet *pkt,
					  u64 *pd);
void tcroce_refuse(struct tcroce_qp *qp, enum tcroce_verdict verdict, u32 psn);
void tcroce_rq_flush(struct tcroce_qp *qp);
void tcroce_srq_flush(struct tcroce_qp *qp);

/* respond.c */
enum tcroce_verdict tcroce_respond(struct tcroce_qp *qp, const struct roce_packet *pkt,
				   const void *payload, u32 msn, enum tcroce_respond_mode mode);
void tcroce_responses_run(struct tcroce_qp *qp);
void tcroce_responses_drop(struct tcroce_qp *qp);

/* reply.c */
int tcroce_reply(struct tcroce_qp *qp, const void *packet, u32 len, enum tcroce_reply_mode mode);
void tcroce_reply_send_delayed(struct tcroce_qp *qp);
void tcroce_reply_drop_delayed(struct tcroce_qp *qp);

/* hold.c */
int tcroce_hold(struct tcroce_qp *qp, enum tcroce_side side, const struct tcroce_packet *packet,
		u32 slot, u32 span);
int tcroce_unhold(struct tcroce_qp *qp, enum tcroce_side side, struct tcroce_packet *packet,
		  u32 slot);
u32 tcroce_hold_hole(const struct tcroce_qp *qp, enum tcroce_side side, u32 slot, u32 count);
u32 tcroce_hold_count(const struct tcroce_qp *qp, enum tcroce_side side);
void tcroce_hold_discard(struct tcroce_qp *qp, enum tcroce_side side);
void tcroce_hold_release(struct tcroce_qp *qp);
const void *tcroce_packet_payload(struct tcroce_qp *qp, const struct tcroce_packet *packet);

/* kfuncs.c */
int tcroce_kfuncs_register(void);

#endif /* TCROCE_KMOD_QP_H */
