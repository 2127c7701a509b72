/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The state of one call of the ingress program.
 *
 * A "run" is the part of a train that is for one QP. It is handled under one
 * hold of that QP's lock, and answered by one ACK.
 */
#ifndef TCROCE_RX_H
#define TCROCE_RX_H

#include "report.h"
#include "shared.h"
#include "train.h"

struct rx_control {
	__be32 bth[ROCE_BTH_LEN / 4];
	union {
		__be32 aeth;
		__be32 token;
		__be32 cnp[ROCE_CNP_PAYLOAD / 4];
		struct gap_report report;
	};
};

/* Too large for the stack; and what lies in a map, the verifier need not follow. */
struct rx_state {
	struct tcroce_packet packet;
	struct train train;
	struct tcroce_gid_key local;
	struct tcroce_allow_key source;
	struct tcroce_note note;	/* its gid_index is that of local */
	struct rx_control control;
	struct gap_report report;	/* as received */
	__u32 wake_key;		/* in a wake-up, the QP that is being run; else 0 */
	__u32 drop;		/* why every packet of the train is dropped, or 0 */
	__u32 cursor;		/* how far a search for holes has come */
	__u32 repairs_left;
	__u32 misdirected_tick;	/* when such a frame was last recorded on this CPU */
	__u8 later_run;		/* another QP has had a run for this frame */
	__u8 multicast;
	__u8 loaded;		/* train.header is that of the current packet */
	__u8 looped;		/* the device sent the frame itself */
	__u8 unjudged;		/* the firewall has yet to be consulted, */
	__u8 stop;		/* and the enum tcroce_stop that it gave */

	/* Cleared for each run. */
	struct {
		__u64 now_ns;	/* see rx_now() */
		__u32 unheld;	/* packets taken from the hold */
		__u32 unpark_end;	/* see padded.h; 0, or one past a slot */
		__u8 unparked;	/* the current packet comes from there */
		__u8 transport;
		__u8 from_peer;
		__u8 ack_due;
		__u8 report_due;
		__u8 retry_paging[SIDES];
		__u8 no_stretch;
		__u8 full_seen;	/* a wide or a bundled packet has come */
		__u8 forced_rnr;	/* by a fault rule, for the current packet */
		__u8 out_of_order;
		__u8 changed;	/* a bit for each way to the peer whose state has */
		__u8 heard;	/* a bit for each way on which a request has been answered */
		__u8 unfinished;	/* held packets are ready, but the budget is spent */
	} run;

	/* Clang leaves a type out of the BTF if it first meets it behind a pointer in struct rx. */
	struct tcroce_peer_state peer_type[];
};

TCROCE_MAP(tcroce_rx_state, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct rx_state, 1, 0);

struct rx {
	struct __sk_buff *skb;
	struct rx_state *state;
	const struct tcroce_config_entry *config;
	struct tcroce_stats_entry *stats;
	void *qp;	/* its lock. With that type here, clang would leave the struct out of the BTF */
	struct tcroce_qp_entry *entry;
	struct tcroce_peer_state *peer;
};

#define rx_add(rx, name, n)				\
	do {						\
		const struct rx *rx_ = (rx);		\
		__u32 n_ = (n);				\
							\
		rx_->entry->counters.name += n_;	\
		rx_->stats->counters.name += n_;	\
	} while (0)

#define rx_count(rx, name) rx_add(rx, name, 1)

static inline bool gid_equal(const struct tcroce_gid *a, const struct tcroce_gid *b)
{
	return !((a->word[0] ^ b->word[0]) | (a->word[1] ^ b->word[1]) |
		 (a->word[2] ^ b->word[2]) | (a->word[3] ^ b->word[3]));
}

/* The clock is read once, when the run begins. */
static inline __u64 rx_now(const struct rx *rx)
{
	return rx->state->run.now_ns;
}

static inline bool qp_receives(const struct tcroce_qp_entry *entry)
{
	return entry->state >= QPS_RTR && entry->state <= QPS_SQE;
}

static inline bool qp_sends(const struct tcroce_qp_entry *entry)
{
	return entry->state == QPS_RTS || entry->state == QPS_SQD;
}

static inline bool rx_reliable(const struct rx *rx)
{
	return rx->state->run.transport == ROCE_RC || rx->state->run.transport == ROCE_XRC;
}

static inline __u32 rx_peer_token(const struct rx *rx)
{
	return report_token(rx->entry->peer_qpn, rx->entry->qpn);
}

/* Do both ends have the extensions that docs/recovery.md describes? */
static inline bool rx_selective(const struct rx *rx)
{
	return rx->entry->peer_is_tcroce && !rx->config->no_recovery;
}

/* Would a lost frame cost the QP no more than some time? */
static inline bool rx_survives_loss(const struct rx *rx)
{
	return rx_selective(rx) && (rx->entry->retry_cnt || !qp_sends(rx->entry));
}

#endif /* TCROCE_RX_H */
