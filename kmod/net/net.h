/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frames out and payloads in. Nothing here knows a queue. */
#ifndef TCROCE_KMOD_NET_H
#define TCROCE_KMOD_NET_H

#include "bpf/include/full.h"
#include "mem/mem.h"
#include "walk.h"

/* Where frames go. */
struct tcroce_av {
	union ib_gid sgid;
	union ib_gid dgid;
	u16 vlan;
	u16 vlan_stack;
	u8 dmac[ETH_ALEN];
	u8 sgid_index;
	u8 sl;
	u8 traffic_class;
	u8 hop_limit;
	u8 note_flags;		/* NOTE_LOCAL or NOTE_MULTICAST */
	bool ipv6;
	bool adjacent;		/* a device at the other end of a veth has the address */
	u32 flow_label;		/* last, as QPs in a joint train need not agree on it */
};

int tcroce_av_from_attr(struct tcroce_dev *dev, struct tcroce_av *av,
			const struct rdma_ah_attr *attr);
void tcroce_av_to_attr(const struct tcroce_av *av, struct rdma_ah_attr *attr);

/* A QP, as one that sends. All of it needs the QP's lock. */
struct tcroce_tx {
	struct tcroce_client *client;
	enum roce_transport transport;
	struct tcroce_av av;	/* of a connection */
	u32 peer_qpn;
	u32 mtu;		/* in bytes */

	struct_group_tagged(tcroce_train, train,
		struct sk_buff *open;	/* the train being built */
		const struct tcroce_av *open_av;
		u32 stride;
		u32 room;		/* bytes that the train can still take */
		u32 packets_left;
	);

	struct tcroce_joint_train *joint;	/* if this run may add to one; see joint.c */
	u64 group;		/* of the QPs that it has last joined */
	u32 request_flags;	/* FRAME_JOINT, for as long as its requests keep to their flow */
	bool awaits_round;	/* a round on @cpu may not have sent its last packets yet */

	struct sk_buff_head queue;
	struct sk_buff_head unordered;	/* control packets that need not wait their turn */
	u32 queued_bytes;
	u32 limit;		/* on bytes between us and the wire */
	unsigned long waiting;	/* bit 0: for those to halve */
	int cpu;		/* that sent the frames in flight */
	int xps_cpu;		/* whose transmit queue they took */
	u32 flow_hash;		/* not sk_txhash, which would overwrite each frame's own */
	u16 ip_id;
	u16 av_serial;		/* changes with @av */
	bool sending;		/* a CPU has a batch from the queue */
};

/* A train that the QPs of one round fill in turn. */
struct tcroce_joint_train {
	struct tcroce_train train;
	struct tcroce_tx *sender;	/* the first of those QPs */
	struct tcroce_av av;		/* as that one had it */
	u64 group;
};

bool tcroce_joint_enter(struct tcroce_tx *tx, struct tcroce_joint_train *joint, u64 group);
void tcroce_joint_leave(struct tcroce_tx *tx);
void tcroce_joint_send(struct tcroce_joint_train *joint);

/* This CPU's round has sent its joint train. */
static inline void tcroce_joint_has_left(struct tcroce_tx *tx)
{
	tx->awaits_round &= tx->cpu != smp_processor_id();
}

/* No request is outstanding, or one has been lost. Either way the next need not follow them. */
static inline void tcroce_joint_forget(struct tcroce_tx *tx)
{
	tx->request_flags = 0;
	tx->awaits_round = false;
}

static inline bool tcroce_tx_reliable(const struct tcroce_tx *tx)
{
	return tx->transport == ROCE_RC || tx->transport == ROCE_XRC;
}

/* Beside the NOTE_ flags: if the frame is refused, its requests and all later ones go again. */
#define FRAME_IN_SEQUENCE	BIT(16)
#define FRAME_TRIAL		BIT(17)
#define FRAME_JOINT		BIT(18)	/* it has the source port of the QP's group */

/* A request or a response, of which any packet can be built at any time. */
struct tcroce_message {
	struct roce_packet pkt;	/* brings the fields that the packets share */
	const struct tcroce_av *av;
	u32 psn;		/* of the first packet */
	u32 length;		/* of the payload */
	u32 packets;		/* standard ones, and so PSNs */
	u32 next;		/* the PSN to build, counting from 0 */
	u32 unasked;		/* PSNs since the last with AckReq */
	u32 asked;		/* one past the first packet that was built with AckReq; or 0 */
	u32 flags;
	u16 ack_interval;	/* see struct tcroce_grant; 0 for no AckReq */
	u16 trailer;		/* HDR_IMMDT or HDR_IETH */
	u8 op;			/* enum roce_op */
	bool solicited;
};

int tcroce_tx_message(struct tcroce_tx *tx, struct tcroce_message *msg,
		      struct tcroce_cursor *cursor, u32 count);
struct sk_buff *tcroce_tx_single(struct tcroce_tx *tx, const void *packet, u32 len, bool fill);
bool tcroce_tx_join(struct tcroce_tx *tx, const void *packet, u32 len);
int tcroce_tx_trial(struct tcroce_tx *tx, const void *packet, u32 len, bool first);
bool tcroce_tx_stays_whole(const struct tcroce_tx *tx);
bool tcroce_tx_close(struct tcroce_tx *tx);
void tcroce_tx_enqueue(struct tcroce_tx *tx, struct sk_buff *skb, bool in_order);
bool tcroce_tx_in_flight(const struct tcroce_tx *tx);
void tcroce_tx_init(struct tcroce_tx *tx, struct tcroce_client *client, enum ib_qp_type type);
void tcroce_tx_connect(struct tcroce_tx *tx, const struct tcroce_av *av, const struct ib_qp_attr *attr);
void tcroce_tx_discard(struct tcroce_tx *tx);

/* The frames that the interface did not take. */
struct tcroce_refusals {
	u32 frames;
	u32 psn;		/* of the first request among them, */
	bool request;		/* if there is one */
};

/* These two are for the end of a run, and drop the QP's lock while they send. */
bool tcroce_tx_send_queue(struct tcroce_tx *tx, struct tcroce_refusals *refusals);
void tcroce_tx_send_and_unlock(struct tcroce_tx *tx);

/* For the programs, which also see the frames of tasks that do not have the CPU lock. */
int tcroce_frame_claim(const struct sk_buff *skb, struct tcroce_note *note);
struct tcroce_tx *tcroce_frame_sender(const struct sk_buff *skb);

enum tcroce_stop tcroce_judge(struct tcroce_dev *dev, struct sk_buff *frame,
			      const struct tcroce_flow *flow, u32 offset, u32 len);

int tcroce_sum(const struct sk_buff *skb, const struct tcroce_summing *how,
	       struct tcroce_sum *sums, u32 room);
int tcroce_stamp(const struct sk_buff *skb, const struct tcroce_summing *how,
		 const struct tcroce_sum *sums, u32 room);

/* A received packet as the programs describe it. Its payload, and its followers', are there. */
struct tcroce_arrival {
	struct tcroce_packet packet;
	const struct sk_buff *skb;
	const void *held;	/* the payload, if it is not in the skb */
};

void tcroce_arrival_copy(const struct tcroce_arrival *arrival, void *to);
int tcroce_place(struct tcroce_cursor *cursor, const struct tcroce_arrival *arrival);

/* After any change to the interface's features, an address, or dev->listens. */
void tcroce_offloads_update(struct tcroce_dev *dev);

int tcroce_self_frame(struct tcroce_dev *dev, enum tcroce_direction direction, const u32 *keys,
		      const struct in6_addr *address);

int tcroce_delay(struct tcroce_dev *dev, struct sk_buff *frame, u32 us);
void tcroce_delay_init(struct tcroce_dev *dev);
void tcroce_delay_release(struct tcroce_dev *dev);

int tcroce_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int tcroce_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
u32 tcroce_group_member(struct tcroce_dev *dev, const struct tcroce_gid_key *key, u32 index);
void tcroce_groups_follow(struct tcroce_dev *dev, const struct net_device *ndev, bool arrived);
void tcroce_groups_release(struct tcroce_dev *dev);

void tcroce_net_exit(void);

#endif /* TCROCE_KMOD_NET_H */
