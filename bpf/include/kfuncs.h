/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the programs may ask of the module. kmod/kfuncs/ has each call's
 * contract; none trusts its arguments.
 */
#ifndef TCROCE_KFUNCS_H
#define TCROCE_KFUNCS_H

#include "icrc.h"
#include "maps.h"

/*
 * Probes and wake-ups, which the module hands straight to one of the programs. The type is for
 * local experiments. The frame ends with the keys of the QPs to run, and zeros after the last.
 */
#define TCROCE_ETH_P_SELF	0x88b5
#define TCROCE_WAKE_KEYS	16
/* The source port of a probe that is dressed as a RoCE packet. */
#define TCROCE_PROBE_PORT	ROCE_UDP_PORT

/* What bpf_tcroce_device() returns. The upper half is the time in ticks. */
#define TCROCE_DEVICE_ID	0x0ff
#define TCROCE_DEVICE_DOWN	0x100	/* egress is missing */
#define TCROCE_DEVICE_LOOPED	0x200	/* the device sent this frame itself */
#define TCROCE_DEVICE_TCX	0x400	/* the interface has tcx programs at this hook */

#define CANCEL_ALL		0xffffffff	/* as a count of PSNs */
#define STRETCH_MAX_FOLLOWERS	256	/* of 256 bytes each, they fill a train */

/* What became of a packet. From VERDICT_INVALID on, the module has drafted a reason. */
enum tcroce_verdict {
	VERDICT_DONE,
	VERDICT_NO_RECEIVE,
	VERDICT_PAGING,	/* nothing is lost by trying again at the next wake-up */
	VERDICT_IGNORED,	/* no memory, or no longer wanted: as if it had been lost */
	VERDICT_INVALID,
	VERDICT_NO_ACCESS,
	VERDICT_TOO_LONG,
	VERDICT_LOCAL_ERROR,	/* the receive names memory that it may not write */
};

/* A QP holds early requests and early responses apart. */
enum tcroce_side {
	SIDE_REQUESTS,
	SIDE_RESPONSES,
	SIDES
};

/* The values of enum ib_wc_status with which the programs end a connection. */
enum tcroce_status {
	STATUS_LOC_LEN_ERR = 1,
	STATUS_LOC_PROT_ERR = 4,
	STATUS_BAD_RESP_ERR = 7,
	STATUS_LOC_ACCESS_ERR,
	STATUS_REM_INV_REQ_ERR,
	STATUS_REM_ACCESS_ERR,
	STATUS_REM_OP_ERR,
	STATUS_RETRY_EXC_ERR,
	STATUS_RNR_RETRY_EXC_ERR,
};

/* What bpf_tcroce_status() returns. */
#define QP_PAGING		0x1	/* it waits for a page of its own */
#define QP_QUEUED		0x2	/* its frames have not left the host */
#define QP_TRAINS_STAY_WHOLE	0x4	/* the kernel does not cut its trains */
#define QP_GOING_BACK		0x8	/* it has not yet sent everything again since it went back */
#define QP_UNSENT		0x10	/* it has requests that wait to be sent */

enum tcroce_control_mode {
	CONTROL_AT_ONCE,
	CONTROL_FILLING_LINK,	/* at once, and filled with zeros to the length that the link allows */
	CONTROL_IN_ORDER,	/* behind the responses that are pending */
	CONTROL_DELAYED,	/* an ACK, in order, that waits for a train to join */
	CONTROL_AFTER_ROUND,	/* an ACK, in order, that waits for the frames that came with this one */
	CONTROL_JOINTLY,	/* the same, and it may then go in a joint train */
	CONTROL_NEW_TRIAL,	/* begins a train for the interface to cut, if it may need a trial */
	CONTROL_IN_TRIAL,	/* goes on with that */
};

enum tcroce_resend_mode {
	RESEND_ALL,		/* go back to this PSN */
	RESEND_REQUESTS,
	RESEND_RESPONSES,	/* ask again for the responses among these PSNs */
};

/* Where a datagram came from, as its completion will tell. */
struct tcroce_origin {
	__be32 grh[ROCE_GRH_LEN / 4];	/* an IPv4 header fills the second half */
	__u8 mac[6];
	__u16 gid_index;
	__u8 priority;			/* of its VLAN tag */
	__u8 ipv6;
	__u8 pad[2];
};

struct tcroce_packet {
	struct roce_packet roce;
	__u32 offset;		/* of the payload in the skb */
	__u32 held;		/* instead, the payload is that last taken from the hold */
	struct tcroce_origin origin;	/* UD only */
	__u32 followers;	/* middle packets that come next in the skb; see stretch.h */
};

/*
 * Packets to be summed: @count, of @len bytes each, that lie @stride apart. A packet's sum is
 * the CRC-32 of the prefix, its first three words ORed with the mask, and the rest of it.
 */
struct tcroce_summing {
	struct icrc_prefix prefix;
	__be32 mask[ROCE_BTH_LEN / 4];
	__u16 start;		/* the first word of the prefix that counts */
	__u16 rising;		/* if in the prefix, a word whose high half counts the packets */
	__u32 offset;
	__u16 stride;
	__u16 len;
	__u32 count;
	__u32 pad;
};

struct tcroce_sum {
	__be32 bth[ROCE_BTH_LEN / 4] __attribute__((aligned(8)));	/* not masked */
	__u32 crc;
};

enum tcroce_note_flags {
	NOTE_LOCAL = 1 << 0,		/* for an address of this same device */
	NOTE_MULTICAST = 1 << 1,
	NOTE_RESENT = 1 << 2,
	NOTE_SELF = 1 << 3,		/* a probe or a wake-up */
	NOTE_BUNDLED = 1 << 4,		/* its datagrams have several packets each */
};

/* What the module knows of the frame that it is sending. */
struct tcroce_note {
	__u32 dev;
	__u32 qpn;
	__u32 flags;
	__u32 tick;
	__u16 gid_index;	/* of its source address */
	__u16 av_serial;	/* changes with a connection's address vector */
	__u32 counted;		/* a joint train's first bytes, which their QPs have counted */
};

TCROCE_MAP_SIZE(tcroce_origin, 52);
TCROCE_MAP_SIZE(tcroce_packet, 144);
TCROCE_MAP_AT(tcroce_packet, origin, 88);
TCROCE_MAP_SIZE(tcroce_summing, 88);
TCROCE_MAP_SIZE(tcroce_sum, 16);
TCROCE_MAP_SIZE(tcroce_note, 24);

#ifdef __bpf__
#define TCROCE_KFUNC __attribute__((section(".ksyms")))
/* The programs see nothing of a QP or a CPU but its lock, which libbpf needs to be a struct. */
struct tcroce_lock {
};

struct tcroce_cpu_lock {
};
#else
#define TCROCE_KFUNC
struct tcroce_lock;
struct tcroce_cpu_lock;
#endif

struct __sk_buff;
struct bpf_map;

int bpf_tcroce_bind(struct bpf_map *role__map, __u32 role, __u32 layout) TCROCE_KFUNC;

/* What guards the per-CPU maps. A frame that egress has claimed comes with it held. */
struct tcroce_cpu_lock *bpf_tcroce_cpu_lock(struct __sk_buff *ctx) TCROCE_KFUNC;
void bpf_tcroce_cpu_unlock(struct tcroce_cpu_lock *lock) TCROCE_KFUNC;

/* Frames. */
__u64 bpf_tcroce_device(struct __sk_buff *ctx) TCROCE_KFUNC;
void bpf_tcroce_own_mac(struct __sk_buff *ctx, struct tcroce_gid_key *key) TCROCE_KFUNC;
int bpf_tcroce_yields(struct __sk_buff *ctx, __u32 gid_index, __u32 qpn) TCROCE_KFUNC;
__u32 bpf_tcroce_member(struct __sk_buff *ctx, const struct tcroce_gid_key *group,
			__u32 index) TCROCE_KFUNC;
__u32 bpf_tcroce_link_len(struct __sk_buff *ctx) TCROCE_KFUNC;
int bpf_tcroce_read(struct __sk_buff *ctx, __u32 offset, void *words, __u32 words__sz) TCROCE_KFUNC;
int bpf_tcroce_sum(struct __sk_buff *ctx, const struct tcroce_summing *how, void *sums,
		   __u32 sums__sz) TCROCE_KFUNC;
int bpf_tcroce_claim(struct __sk_buff *ctx, struct tcroce_note *note) TCROCE_KFUNC;
int bpf_tcroce_stamp(struct __sk_buff *ctx, const struct tcroce_summing *how, const void *sums,
		     __u32 sums__sz) TCROCE_KFUNC;
int bpf_tcroce_delay(struct __sk_buff *ctx, __u32 us) TCROCE_KFUNC;
int bpf_tcroce_judge(struct __sk_buff *ctx, const struct tcroce_flow *flow, __u32 offset,
		     __u32 len) TCROCE_KFUNC;

/* Reasons. */
__u32 bpf_tcroce_explain(struct __sk_buff *ctx, const struct tcroce_why *why) TCROCE_KFUNC;
int bpf_tcroce_settle(struct __sk_buff *ctx, struct tcroce_why *why) TCROCE_KFUNC;

/* A run of one QP, under its lock. All the remaining calls need one. */
struct tcroce_lock *bpf_tcroce_run_begin(struct __sk_buff *ctx, __u32 key) TCROCE_KFUNC;
void bpf_tcroce_run_end_and_send(struct tcroce_lock *lock) TCROCE_KFUNC;
void bpf_tcroce_wake(struct tcroce_lock *lock, __u64 when_ns) TCROCE_KFUNC;
__u32 bpf_tcroce_status(struct tcroce_lock *lock) TCROCE_KFUNC;
__u8 *bpf_tcroce_peer(struct tcroce_lock *lock, const int rdwr_buf_size) TCROCE_KFUNC;

/* The responder. */
int bpf_tcroce_receive(struct tcroce_lock *lock, const struct tcroce_packet *packet) TCROCE_KFUNC;
int bpf_tcroce_respond(struct tcroce_lock *lock, const struct tcroce_packet *packet, __be32 aeth,
		       __u32 duplicate) TCROCE_KFUNC;
void bpf_tcroce_cancel(struct tcroce_lock *lock, __u32 psn, __u32 count) TCROCE_KFUNC;
int bpf_tcroce_control(struct tcroce_lock *lock, const void *packet, __u32 packet__sz,
		       __u32 mode) TCROCE_KFUNC;
void bpf_tcroce_refuse(struct tcroce_lock *lock, __u32 status, __u32 psn,
		       __u32 reason) TCROCE_KFUNC;

/* The requester. */
int bpf_tcroce_acked(struct tcroce_lock *lock, __u32 end_psn) TCROCE_KFUNC;
int bpf_tcroce_take_response(struct tcroce_lock *lock,
			     const struct tcroce_packet *packet) TCROCE_KFUNC;
void bpf_tcroce_resend(struct tcroce_lock *lock, __u32 mode, __u32 psn, __u32 count) TCROCE_KFUNC;
void bpf_tcroce_fail(struct tcroce_lock *lock, __u32 status, __u32 reason) TCROCE_KFUNC;
void bpf_tcroce_trace_nak(struct tcroce_lock *lock, __u32 psn, __u32 syndrome) TCROCE_KFUNC;

/* Packets that have to wait. */
int bpf_tcroce_hold(struct tcroce_lock *lock, __u32 side, const struct tcroce_packet *packet,
		    __u32 slot, __u32 span) TCROCE_KFUNC;
int bpf_tcroce_unhold(struct tcroce_lock *lock, __u32 side, struct tcroce_packet *packet,
		      __u32 slot) TCROCE_KFUNC;
__u32 bpf_tcroce_hole(struct tcroce_lock *lock, __u32 side, __u32 slot, __u32 count) TCROCE_KFUNC;
void bpf_tcroce_discard(struct tcroce_lock *lock, __u32 side) TCROCE_KFUNC;

#endif /* TCROCE_KFUNCS_H */
