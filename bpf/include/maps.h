/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The layout of the maps that the programs, the module and the tcroce command
 * share. Addresses are GIDs: IPv4 appears as ::ffff:a.b.c.d.
 */
#ifndef TCROCE_MAPS_H
#define TCROCE_MAPS_H

#include "cm.h"
#include "counters.h"

/* Raise with any change to these headers that moves a field, or adds a duty or a reason. */
#define TCROCE_LAYOUT		13

#define TCROCE_MAX_DEVICES	255		/* ids run from 1 */
#define TCROCE_MAX_QP_ENTRIES	(1 << 18)	/* over all devices */
#define TCROCE_MAX_GID_ENTRIES	(1 << 16)
#define TCROCE_MAX_ERRORS	1024
#define TCROCE_MAX_PREFIXES	4096
#define TCROCE_MAX_FAULTS	16
#define TCROCE_MAX_FLOWS	512		/* for each CPU */
#define TCROCE_NO_VLAN		0xffff

/* In packets. No more than TCROCE_MAX_WINDOW PSNs are ever outstanding, or held. */
#define TCROCE_MAX_WINDOW	2048

/* The most that a QP may have between the module and the wire. */
#define TCROCE_MAX_QUEUED_BYTES	(256 << 10)

/* The module tells the programs the time in ticks, which costs less than reading a clock. */
#define TCROCE_TICKS_PER_SEC	16

/* A deadline that does not come. */
#define TCROCE_NEVER		0x7fffffffffffffffull

/*
 * The module holds one map of each role, and lists their ids in this order, as
 * decimal numbers, in its parameter "maps". All zeros means none are bound.
 */
enum tcroce_map_role {
	TCROCE_MAP_QPS,		/* tcroce_qps: hash, tcroce_qp_key() -> tcroce_qp_entry */
	TCROCE_MAP_GIDS,	/* tcroce_gids: hash, tcroce_gid_key -> tcroce_gid_entry */
	TCROCE_MAP_DEVS,	/* tcroce_devs: array, device id -> tcroce_dev_entry */
	TCROCE_MAP_CONFIG,	/* tcroce_config: array, device id -> tcroce_config_entry */
	TCROCE_MAP_STATS,	/* tcroce_stats: per-CPU array, device id -> tcroce_stats_entry */
	TCROCE_MAP_ERRORS,	/* tcroce_errors: array used as a ring -> tcroce_error_entry */
	TCROCE_MAP_ALLOW,	/* tcroce_allow: LPM trie, tcroce_allow_key -> __u32, unused */
	TCROCE_MAP_FAULTS,	/* tcroce_faults: array -> tcroce_fault_entry */
	TCROCE_MAP_TRACE,	/* tcroce_trace: ring buffer of tcroce_trace_event */
	TCROCE_MAP_REASONS,	/* tcroce_reasons: array, see reasons.h -> tcroce_record */
	TCROCE_MAP_FLOWS,	/* tcroce_flows: per-CPU array, see firewall.h -> tcroce_flow_entry */
	TCROCE_MAP_ROLES
};

/* QP numbers are unique across devices, except that each device has a QP1. */
static inline __u32 tcroce_qp_key(__u32 dev, __u32 qpn)
{
	return qpn == 1 ? dev << 24 | 1 : qpn;
}

/*
 * A VLAN is named by two fields. "vlan" is the id of the innermost tag. "vlan_stack"
 * is 0 for one 802.1Q tag or none, and else these bits with the id of an outer tag.
 */
#define TCROCE_INNER_8021AD	0x1000
#define TCROCE_OUTER_8021AD	0x2000

/* Adds a tag inside the one that there may be. Id 0 only carries a priority. */
static inline void tcroce_vlan_nest(__u16 *vlan, __u16 *stack, __u16 id, int is_8021ad)
{
	if (!id)
		return;
	if (*vlan != TCROCE_NO_VLAN)
		*stack = *vlan | (*stack ? TCROCE_OUTER_8021AD : 0);
	*vlan = id;
	if (is_8021ad)
		*stack |= TCROCE_INNER_8021AD;
}

/* The values of enum ib_qp_state and enum ib_qp_type, named for bpftool to print. */
enum tcroce_qp_state {
	QPS_RESET,
	QPS_INIT,
	QPS_RTR,
	QPS_RTS,
	QPS_SQD,
	QPS_SQE,
	QPS_ERR,
};

enum tcroce_qp_type {
	QPT_GSI = 1,
	QPT_RC = 2,
	QPT_UC = 3,
	QPT_UD = 4,
	QPT_XRC_SEND = 9,
	QPT_XRC_RECV = 10,
};

/* Packets that arrived ahead of a missing one; see policy/gap.h. Written by BPF. */
struct tcroce_gap {
	__aligned_u64 due_ns;	/* when to look again; 0 while nothing is missing */
	__u32 high_psn;		/* one past the newest PSN seen */
	__u32 mark_psn;		/* high_psn at the last look */
	__u32 ripe_psn;		/* what is missing before this counts as lost */
	__u32 asked_psn;	/* the first PSN last called lost */
	__u32 wait_us;		/* how long reordering is given to resolve itself */
	__u16 held;		/* packets waiting; written by the module */
	__u8 idle_looks;	/* looks since a packet last arrived */
	__u8 asked;		/* asked_psn is set */
};

/* Whether an ACK waits for a request to go with; see policy/delay.h. Written by BPF. */
struct tcroce_delay {
	__aligned_u64 due_ns;	/* when the waiting ACK has to go alone */
	__u32 request_psn;	/* requester.next_psn when an ACK was last due */
	__u8 turns;		/* ACKs in a row that a request of ours followed */
	__u8 wasted;		/* delays; each doubles the turns that it takes to try again */
	__u8 waiting;		/* the module has one; it sets and clears this too */
	__u8 pad;
};

/* The rate of a QP's READ responses after a CNP; see policy/pace.h. */
struct tcroce_pace {
	__aligned_u64 notified_ns;	/* when a CNP last slowed them */
	__aligned_u64 next_ns;	/* when the next may leave */
	__u32 gap_ns;		/* between two packets; 0 for no limit */
	__u32 pad;
};

/* Reasons that have been recorded, and may yet come right. */
#define UNSETTLED_PSN		1
#define UNSETTLED_RECEIVE	2

/* Written by BPF, except where a field says otherwise. */
struct tcroce_responder {
	__u32 epsn;
	__u32 msn;
	__u32 look_psn;		/* epsn at the last look at the gap; UC: past the last one held */
	__u32 early_psn;	/* the last PSN seen other than epsn; until progress, the first */
	union {
		__u32 tail_psn;	/* UC and UD: where the next packet is held */
		__u32 surplus;	/* RC and XRC: the bytes of epsn that a wide packet has brought */
	};
	__u32 unsent_psn;	/* responses from here on have never left; the module advances it */
	__u32 owed_psn;		/* and up to here they are owed */
	__u8 open_op;		/* enum roce_op of the message in progress, or 0 */
	__u8 nak_sent;		/* syndrome of the NAK sent for epsn, or 0 */
	__u8 progressed;	/* a request has been accepted since RTR */
	__u8 offers;		/* made to the peer, */
	__u16 offer_looks;	/* and times that one was considered; see policy/offer.h */
	__u8 unsettled;		/* UNSETTLED_ bits */
	__u8 blocked;		/* module: the verdict that stops the response below, or 0 */
	__u32 blocked_psn;	/* module: its next packet, */
	__u32 blocked_end_psn;	/* its end, */
	__u32 repeated;		/* the last PSN to come again since progress, plus 1; or 0 */
	__aligned_u64 blocked_ns;	/* and since when */
	__aligned_u64 stalled_ns;	/* since when paging holds up epsn, or 0 */
	__aligned_u64 cnp_ns;	/* when the last CNP was sent */
	struct tcroce_pace pace;
	struct tcroce_delay delay;
	struct tcroce_gap gap;
};

/* Keeps a lost packet from being resent more than once a round trip; see policy/gap.h. */
struct tcroce_repair {
	__aligned_u64 overdue_ns;
	__u32 overdue_psn;	/* what was resent before this should have come by overdue_ns */
	__u32 resent_psn;	/* what was lost before this has been resent */
};

/* What the module may send, in packets; see policy/grant.h. Written by BPF. */
struct tcroce_grant {
	__u16 window;		/* outstanding in all */
	__u16 least_data;	/* rather than send fewer of a longer message, it waits */
	__u16 least_read;	/* the same for what a READ request asks for */
	__u16 ack_interval;	/* one in so many has AckReq, and so has the last of a burst */
};

/* The requester's clocks and retries. Only the functions of policy/retry.h change it. */
struct tcroce_retry {
	__aligned_u64 began_ns;	/* when it began to wait for an answer, a turn or a receive */
	__aligned_u64 asked_ns;	/* when it first sent after that */
	__aligned_u64 waiting_ns;	/* the ACK timeout runs from here */
	__aligned_u64 sent_ns;	/* when it last sent */
	__aligned_u64 paused_ns;	/* nothing is sent until then; or 0 */
	__aligned_u64 no_try_ns;	/* no early try is made until then */
	__u32 look_us;		/* the programs have to run this long after a request */
	__u32 try_us;		/* silence after which to try early */
	__u32 answer_number;	/* the peer's count of answered QPs, when this one was answered */
	/* These four count since the last progress. */
	__u8 spent;		/* of retry_cnt */
	__u8 rnr_spent;		/* of rnr_retry */
	__u8 tries;		/* early ones */
	__u8 refusals;		/* by our own interface */
	__u8 awaits_receive;	/* only a try goes, until that is acknowledged */
	__u8 held_up;		/* a timeout has been put down to our own queue */
	__u8 excused;		/* timeouts in a row that have been put down to the path */
	__u8 skipped;		/* nothing was sent at the last timeout */
	__u8 in_line;		/* it waits for a turn, with nothing in flight */
	__u8 unanswered;	/* it has left the line, and sends a packet at a time */
	__u8 pad[2];
};

/* How a QP has fared in the lines that wait for a receive; see policy/rnr.h. */
struct tcroce_rnr {
	__u8 refusals;		/* of the current message */
	__u8 waited;		/* it has waited long since it was last idle */
	__u8 crowding;		/* rises with each message that has to wait, and falls with others */
	__u8 messages_in_line;	/* that will still join the line without having been refused */
};

/* The direction in which a request's data travels. Each has a window of its own. */
enum tcroce_way {
	WAY_OUT,		/* SENDs and WRITEs */
	WAY_IN,			/* the responses to READs, atomics and FLUSHes */
	WAYS
};

/* The lines in which the QPs to one peer wait to send; see policy/turn.h and policy/rnr.h. */
enum tcroce_line_id {
	LINE_OUT = WAY_OUT,
	LINE_IN = WAY_IN,
	LINE_RNR,		/* QPs that have just begun to wait for a receive */
	LINE_RNR_LONG,		/* QPs that have waited long for one */
	LINES,
	LINE_NONE = LINES	/* only the QP's own grant limits it */
};

/* Bits of tcroce_requester.refused. */
#define REFUSED_FRAME		1
#define REFUSED_REQUEST		2	/* at refused_psn, and those behind it were not sent */

/* Bits of tcroce_requester.silence_flags: what a silence has shown so far. */
#define SILENCE_LONG		1	/* too long for a descheduled CPU to explain it */
#define SILENCE_OF_ALL		2	/* the peer answered no other QP either */

struct tcroce_requester {
	/* Written by the module. */
	__u32 next_psn;		/* the first PSN never sent */
	__u32 response_psn;	/* the next PSN that needs data back, or next_psn */
	__aligned_u64 timed_ns;	/* when timed_psn left; BPF clears it */
	__u32 timed_psn;
	__u32 refused_psn;
	__u8 refused;		/* by the interface or its qdisc; BPF clears it */
	/* Written by BPF. */
	__u8 answered;		/* ever, and for a PSN that it had sent */
	__u8 fatal_nak;		/* syndrome that waits for earlier responses, or 0 */
	__u8 went_back;		/* everything from unacked_psn has been sent again */
	__u32 unacked_psn;
	__u32 executed_psn;	/* the peer has executed everything before this */
	__u32 fatal_psn;
	__u16 peer_held;	/* packets that wait at the peer */
	__u16 peer_duplicates;	/* the peer's count, as last reported */
	__u8 selective;		/* nonzero while the peer reports what it misses */
	__u8 stalled;		/* paging holds up unacked_psn */
	__u8 silences;		/* tries since the QP was last answered */
	__u8 line;		/* enum tcroce_line_id; LINE_OUT stands for LINE_IN too */
	__u8 way;		/* enum tcroce_way of the oldest request, or else of the last */
	__u8 silence_flags;	/* SILENCE_ bits */
	__u16 surplus;		/* the bytes of unacked_psn that a wide response has brought */
	struct tcroce_rnr rnr;
	struct tcroce_grant grant;
	struct tcroce_retry retry;
	struct tcroce_repair requests;
	struct tcroce_repair responses;
	struct tcroce_gap gap;
};

/* One direction of the path to a peer; see policy/congestion.h. */
struct tcroce_congestion {
	__u32 window;		/* packets that may be in flight; 0 until a QP sends */
	__u32 fine_window;	/* the same, with a fraction */
	__u32 threshold;	/* fine_window doubles each round below this */
	__u32 rtt_us;		/* smoothed; 0 until measured */
	__u32 rtt_var_us;
	__u32 min_rtt_us;
	__u32 recent_us[4];	/* the last samples, newest first */
	__u32 deepest_us;	/* the longest round trip that has stood for four rounds */
	__u32 acked;		/* packets, of late */
	__u32 lost;
	__u32 round_peak;	/* most packets in flight during the round */
	__u16 untimed;		/* packets acknowledged since a round ended */
	__u8 random_losses;	/* losses that may yet be taken for random ones */
	__u8 calm_rounds;	/* since a cut */
	__u8 reordered;		/* an ACK has been overtaken */
	__u8 spoilt_samples;	/* by tries, in a row */
	__u8 pad[2];
	__aligned_u64 round_ns;	/* when the round began */
	__aligned_u64 cut_ns;	/* when the window was last cut; or 0 */
	__aligned_u64 min_rtt_ns;	/* when min_rtt_us was seen */
	__aligned_u64 loss_ns;	/* when a packet was last lost */
};

/* A line of QPs, and the packets that they have in flight; see policy/turn.h. */
struct tcroce_line {
	/* The terms, which the programs set. */
	struct tcroce_grant grant;	/* for all the QPs together */
	__aligned_u64 open_ns;	/* nothing is sent before this */
	__aligned_u64 heard_ns;	/* when an answer last came */
	__aligned_u64 answered_ns;	/* when the newest packet that has been answered was sent */
	__aligned_u64 accepted_ns;	/* when a try last found a receive */
	__u32 stall_us;		/* a full line that hears nothing for so long has stalled */
	__u32 spacing_ns;	/* between two turns */
	__u32 turn;		/* packets that a QP may send while others wait */

	/* Changed only by the functions of policy/turn.h, under the peer's lock. */
	__u32 newer;		/* packets in flight, of QPs that have moved in this round */
	__u32 older;		/* and of the other QPs, unless they have been written off */
	__u32 round;
	__u32 oldest_round;	/* the first that has not been written off */
	__u16 scouts;		/* QPs that may still send a packet each, in this stall */
	__u16 scout_batch;	/* how many might in the last stall */
	__aligned_u64 round_ns;	/* when the round began */
	__aligned_u64 sent_ns;	/* when a QP last had to wait, or took a turn */
	__u32 overtakes;	/* packets that have gone ahead since a QP last took a turn */
	__u32 scouting_rounds;	/* for which each turn still begins with one packet */
};

/*
 * What the QPs to one peer share. It lies in the module's memory, and the programs change it in
 * place without a lock. They keep only estimates here, so an update that a race loses does no harm.
 */
struct tcroce_peer_state {
	struct tcroce_line lines[LINES];
	struct tcroce_congestion paths[WAYS];
	__aligned_u64 heard_ns;	/* when any request was last answered */
	__aligned_u64 tries_ns;	/* the ration of tries is used up until then; see policy/retry.h */
	__u32 answers;		/* rises whenever another QP than the last is answered */
	__u8 offer_chances;	/* see policy/offer.h */
	__u8 pad[3];
};

/* For users: a copy of the state of the QP's way to its peer, as of its last run. */
struct tcroce_path_report {
	__u32 window;
	__u32 rtt_us;
	__u32 min_rtt_us;
	__u32 pad;
};

/* Whether the NIC may cut this QP's IPv4 trains; see policy/trial.h. Written by BPF. */
struct tcroce_trial {
	__u32 last;		/* how far the QP had come at the last one */
	__u8 passed;
	__u8 unanswered;	/* in a row */
	__u8 pad[2];
};

/* The host's rules have let a flow pass; see policy/permit.h. Written by BPF. */
struct tcroce_permit {
	__u32 expiry;		/* in the module's ticks */
	__u32 variant;		/* what else the packets must have in common with the one judged */
	__u32 renewals;		/* a QP's: unjudged, in a row; an address pair's: judged, of late */
};

/* Whether a QP may send full frames; see widen.h. Written by BPF. */
struct tcroce_full {
	__u32 last;		/* packets that it had sent at the last trial */
	__u16 room;		/* the longest packet that its path has carried; 0 while they are off */
	__u8 unanswered;	/* trials in a row */
	__u8 awaited;		/* the answer to the last one would still count */
};

/* How long ago a QP saw a sign of loss; see policy/calm.h. Written by BPF. */
struct tcroce_calm {
	__u32 since;		/* packets that it had sent at the last sign, or when the wait ended */
	__u16 troubles;		/* the signs, as last counted */
	__u8 setbacks;		/* short calms in a row */
	__u8 waiting;
};

struct tcroce_qp_entry {
	/* Written by the module. */
	__u32 qpn;
	__u32 dev;
	enum tcroce_qp_type type;
	enum tcroce_qp_state state;
	char peer[46];		/* peer_gid as text */
	__u16 vlan_stack;
	struct tcroce_gid peer_gid;
	struct tcroce_gid local_gid;
	__u32 peer_qpn;
	__u32 qkey;
	__u32 access;		/* IB_UVERBS_ACCESS_ bits */
	__u16 mtu;		/* in bytes */
	__u16 vlan;
	__u16 gid_index;
	__u8 min_rnr_timer;
	__u8 peer_is_tcroce;	/* it has proved that; written by BPF */
	__u32 pid;		/* in the initial namespace; 0 for a kernel consumer */
	char owner[16];		/* the process or the module */
	__u8 timeout;		/* these three as in the QP's attributes */
	__u8 retry_cnt;
	__u8 rnr_retry;
	__u8 pad[2];

	/* Written by BPF. */
	__u8 may_join;		/* its packets may go in a joint train */
	__u16 in_order_at;	/* see full_disorder() in policy/trial.h */
	__u32 queue_limit;	/* bytes in the host's own queue; see policy/outlet.h */
	__u32 detour;		/* is mixed into what switches hash; see detour.h */

	struct tcroce_responder responder;
	struct tcroce_requester requester;
	struct tcroce_path_report congestion;
	struct tcroce_trial trial;
	struct tcroce_calm calm;
	struct tcroce_full full;
	struct tcroce_permit permits[2];	/* by direction; the module clears them for a new peer */
	struct tcroce_counters counters;
	struct tcroce_drops drops;
};

/* The part of an entry that a QP's reset clears. */
#define TCROCE_WORKING_STATE		__builtin_offsetof(struct tcroce_qp_entry, may_join)
#define TCROCE_WORKING_STATE_LEN	\
	(__builtin_offsetof(struct tcroce_qp_entry, counters) - TCROCE_WORKING_STATE)

/* An address that is ours. A multicast group has a zero MAC. */
struct tcroce_gid_key {
	struct tcroce_gid gid;
	__u8 mac[6];
	__u16 vlan;
	__u16 dev;
	__u16 vlan_stack;
};

struct tcroce_gid_entry {
	__u16 index;		/* in the port's GID table; 0 for a group */
	__u16 stacked;		/* it is a macvlan's or the like, which may have a device too */
};

enum tcroce_flow_flags {
	FLOW_OUT = 1 << 0,
	FLOW_LOOPED = 1 << 1,		/* both ends are this device's */
	FLOW_PAIR = 1 << 2,		/* stands for all connections between the two addresses */
};

/* What a firewall can tell of a packet's IP and UDP headers, and where they pass. */
struct tcroce_flow {
	struct tcroce_gid_key local;	/* with a zero MAC */
	struct tcroce_gid remote;
	__u32 qpn;		/* that sends; 0 on the way in */
	__u16 source_port;
	__u16 gid_index;	/* of local */
	__u8 traffic_class;	/* without the ECN bits */
	__u8 hop_limit;
	__u8 flags;		/* enum tcroce_flow_flags */
	__u8 pad;
};

/* Written by BPF. */
struct tcroce_flow_entry {
	struct tcroce_flow flow __attribute__((aligned(8)));
	struct tcroce_permit permit;
	__u32 pad;
};

/* Whether GRO merges the frames that a device receives, or why not. */
enum tcroce_gro {
	GRO_MERGES,
	GRO_OFF,		/* on the interface */
	GRO_SOFT_ROCE,		/* is loaded, and may want the port */
	GRO_NO_SOCKET,		/* the port is another's */
};

/* Written by the module; all zeros while the id is free. */
struct tcroce_dev_entry {
	__u32 serial;		/* tells apart the devices that have had this id */
	__u32 ib_index;		/* RDMA_NLDEV_ATTR_DEV_INDEX */
	__u32 ifindex;
	__u32 netns;		/* inode number of the interface's namespace */
	__u8 egress_ok;		/* as the last probe found them */
	__u8 ingress_ok;	/* cannot be told without egress */
	__u8 drop_in;
	__u8 gro;		/* enum tcroce_gro */
	__u8 takes_trains;	/* the interface segments UDP, or passes that on */
	__u8 pad[3];
};

enum tcroce_segmentation {
	SEGMENT_AUTO,		/* as SEGMENT_DEVICE where that is known to be safe */
	SEGMENT_KERNEL,		/* the kernel cuts trains before the driver */
	SEGMENT_DEVICE,		/* the interface gets whole trains if it takes them */
	SEGMENT_NONE,		/* no trains: every packet is a frame of its own */
};

/* Written by the administrator. The module zeroes it for each new device. */
struct tcroce_config_entry {
	enum tcroce_segmentation segmentation;
	__u32 allow_set;	/* the prefixes that may send to us; 0 for anyone */
	__u32 trace_qpn;	/* trace this QP only; 0 for all */
	__u32 trace_renewed;	/* a tick that ingress writes and the command clears; see trace.h */
	__u8 trace;
	__u8 faults;		/* tcroce_faults has rules for this device */
	__u8 no_recovery;	/* hold nothing, try nothing early, go back N */
	__u8 no_congestion;	/* a fixed window, no ECN, no CNPs */
	__u8 strict;		/* for contexts and kernel QPs that are made from now on */
	__u8 port_down;		/* on purpose; it takes "faults" too */
	__u8 no_firewall;	/* netfilter and IPsec policies are not asked */
	__u8 no_full_frames;	/* it sends none, and asks its peers to send none */
	__u16 active_speed;	/* as ibv_query_port() is to report them; 0 for the interface's */
	__u16 active_width;
};

struct tcroce_stats_entry {
	struct tcroce_counters counters;
	struct tcroce_drops drops;
	struct tcroce_device_counters device;
};

/* What put a QP into ERR or SQE, unless its owner asked. Newer errors overwrite. */
struct tcroce_error_entry {
	__aligned_u64 time_ns;	/* CLOCK_MONOTONIC; 0 for an unused slot */
	__u32 dev_serial;
	__u32 status;		/* enum ib_wc_status */
	__u32 psn;
	__u8 responder;		/* the fault was found in a request that we received */
	__u8 reason;		/* enum tcroce_reason */
	__u8 pad[2];
	struct tcroce_qp_entry qp;	/* as it was then */
};

struct tcroce_allow_key {
	__u32 prefixlen;	/* 32 for the set, plus the bits of the GID */
	__u32 set;
	struct tcroce_gid gid;
};

enum tcroce_fault_action {
	FAULT_UNUSED,
	FAULT_DROP,
	FAULT_CORRUPT,		/* the ICRC no longer fits the packet */
	FAULT_RNR,		/* a reliable request draws an RNR NAK; from here on, DIR_RX only */
	FAULT_DELAY,		/* the frame waits; from here on, rules match whole frames */
	FAULT_REORDER,		/* the same, but meant for a few */
};

enum tcroce_direction {
	DIR_RX,
	DIR_TX,
};

#define TCROCE_ANY_OPCODE	0xffff
#define TCROCE_PPM		1000000

/* A rule hits its @nth match if that is set, and else a seeded share of its matches. */
struct tcroce_fault_entry {
	__aligned_u64 matches;	/* written by BPF */
	__aligned_u64 hits;	/* written by BPF */
	__aligned_u64 nth;	/* counting from 1 */
	enum tcroce_fault_action action;
	enum tcroce_direction direction;
	__u32 dev_serial;
	__u32 qpn;		/* the local QP; 0 for any */
	__u32 opcode;
	__u32 ppm;
	__u32 seed;
	__u32 delay_us;
};

#define TCROCE_TRACE_HEADER_WORDS 12

/* One packet. roce_parse() decodes @header. */
struct tcroce_trace_event {
	__aligned_u64 time_ns;	/* CLOCK_MONOTONIC */
	__u32 dev;
	__u32 qpn;		/* the local QP */
	enum tcroce_direction direction;
	enum tcroce_drop drop;
	__u32 length;		/* from the BTH to the ICRC */
	__u32 resent;		/* a retransmission */
	__be32 header[TCROCE_TRACE_HEADER_WORDS];	/* from the BTH on */
	__be32 mad[CM_WORDS];	/* only the event of a packet for QP1 is long enough to have it */
};

#define TCROCE_SHORT_EVENT __builtin_offsetof(struct tcroce_trace_event, mad)

#define TCROCE_MAP_SIZE(type, n) \
	_Static_assert(sizeof(struct type) == (n), "raise TCROCE_LAYOUT: size of " #type)
#define TCROCE_MAP_AT(type, field, n) \
	_Static_assert(__builtin_offsetof(struct type, field) == (n), #type "." #field)

TCROCE_MAP_SIZE(tcroce_gap, 32);
TCROCE_MAP_SIZE(tcroce_responder, 144);
TCROCE_MAP_SIZE(tcroce_repair, 16);
TCROCE_MAP_SIZE(tcroce_requester, 200);
TCROCE_MAP_SIZE(tcroce_congestion, 96);
TCROCE_MAP_SIZE(tcroce_line, 96);
TCROCE_MAP_SIZE(tcroce_peer_state, 600);
TCROCE_MAP_SIZE(tcroce_qp_entry, 920);
TCROCE_MAP_AT(tcroce_qp_entry, responder, 152);
TCROCE_MAP_AT(tcroce_qp_entry, counters, 560);
TCROCE_MAP_SIZE(tcroce_gid_key, 28);
TCROCE_MAP_SIZE(tcroce_gid_entry, 4);
TCROCE_MAP_SIZE(tcroce_flow_entry, 72);
TCROCE_MAP_SIZE(tcroce_dev_entry, 24);
TCROCE_MAP_SIZE(tcroce_config_entry, 28);
TCROCE_MAP_SIZE(tcroce_stats_entry, 432);
TCROCE_MAP_SIZE(tcroce_error_entry, 944);
TCROCE_MAP_AT(tcroce_error_entry, qp, 24);
TCROCE_MAP_SIZE(tcroce_allow_key, 24);
TCROCE_MAP_SIZE(tcroce_fault_entry, 56);
TCROCE_MAP_SIZE(tcroce_trace_event, 192);

#endif /* TCROCE_MAPS_H */
