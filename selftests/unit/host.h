/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One device with one QP, for the real programs to run against on the host. helpers.c plays the
 * kernel. model.c plays the module, and aborts when a program breaks a rule of the transport.
 */
#ifndef HOST_H
#define HOST_H

#include "frame.h"
#include "host_env.h"
#include "kfuncs.h"

#define HOST_DEVICE	1
#define HOST_QPN	0x123
#define HOST_PEER_QPN	0x4200
#define HOST_QKEY	0x11223344
#define HOST_MTU	256
#define HOST_TIMEOUT	14
#define HOST_TICK_NS	(1000000000ull / TCROCE_TICKS_PER_SEC)

struct host {
	struct tcroce_qp_entry *entry;
	struct tcroce_config_entry *config;
	struct tcroce_stats_entry *stats;
	struct tcroce_peer_state peer;
	__u64 now_ns;

	/* The call in progress. */
	struct frame *frame;
	bool waking;
	bool sending;

	/* Set by the test. */
	bool forged;			/* no packet of the frame may have an effect */
	enum tcroce_verdict verdict;	/* for the next packet; then VERDICT_DONE again */
	__u32 qp_status;		/* QP_ bits */
	__u32 hold_limit;
	enum tcroce_stop stop;		/* what the host's rules say of any flow */

	/* What the programs have done. */
	__u32 executed;			/* requests */
	__u32 completed;		/* PSNs of our own */
	__u32 acks;			/* that went at once */
	__u32 naks;
	__u32 resends;
	__u32 judged;			/* frames */
	__u32 trials_answered;
	enum tcroce_status status;	/* that ended the connection */
	struct tcroce_why why;		/* the last reason given, */
	__u32 explained;		/* of so many */
	__u64 wake_ns;
};

extern struct host host;

/* A device with the addresses of frame.h, and a QP in RTS that starts from @psn both ways. */
void host_reset(enum tcroce_qp_type type, bool ipv6, __u32 psn);
void host_add_address(const uint8_t *mac, const uint8_t *gid);

/* These return the program's verdict. */
int host_ingress(struct frame *frame);
int host_egress(struct frame *frame);

/* Delivers a packet that asks for an ACK, with four bytes after its BTH that begin with @first. */
void host_arrive(__u8 opcode, __u32 psn, __u8 first);

/* Lets time pass, and delivers the wake-up if one is due or @always. */
void host_wait(__u64 ns, bool always);

void model_reset(void);
/* Takes up a QP whose entry has been swapped in. All its requests are @reads, or none is. */
void model_resume(bool reads);
void model_check(void);
/* Sends a request of @packets PSNs, if the window has room. */
void model_post(__u32 packets, bool needs_response);

#endif /* HOST_H */
