/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What "tcroce check" and the providers of its command's processes tell each other.
 *
 * The variable TCROCE_CHECK names a directory. Its file "plan" is a struct check_plan, and its
 * datagram socket "socket" takes a struct check_message followed by frames.
 */
#ifndef TCROCE_CHECK_PLAN_H
#define TCROCE_CHECK_PLAN_H

#include "../../bpf/include/reasons.h"

#define CHECK_VARIABLE		"TCROCE_CHECK"
#define CHECK_VERSION		1
#define CHECK_MAX_FAILURES	64
#define CHECK_MAX_FRAMES	16	/* of one backtrace */
#define CHECK_MAX_MESSAGE	32768
#define CHECK_PPM		1000000

enum nic_limit {
	LIMIT_SEND_WR,
	LIMIT_RECV_WR,
	LIMIT_SEND_SGE,
	LIMIT_RECV_SGE,
	LIMIT_READ_SGE,
	LIMIT_INLINE,
	LIMIT_SEND_QUEUE_BYTES,	/* which a queue's requests share */
	LIMIT_READS_OUT,	/* max_rd_atomic */
	LIMIT_READS_IN,		/* max_dest_rd_atomic */
	LIMIT_CQE,
	LIMIT_SRQ_WR,
	LIMIT_SRQ_SGE,
	LIMIT_MESSAGE,
	LIMIT_MR_SIZE,
	LIMIT_QPS,
	LIMIT_CQS,
	LIMIT_MRS,
	LIMIT_PDS,
	LIMIT_SRQS,
	LIMIT_WINDOWS,
	LIMIT_AHS,
	LIMITS
};

struct nic {
	char name[16];			/* as in "but an E810 allows"; it may fill the array */
	__aligned_u64 limit[LIMITS];	/* 0 if unknown, which leaves tcroce's own */
	__u32 lacks;			/* bits by enum tcroce_feature */
	__u32 vendor_id;
};

#define NIC_LACKS(feature)	(1u << FEATURE_##feature)

enum failure_kind {
	FAIL_CALL,		/* of @verb, with the errno @value */
	FAIL_COMPLETION,	/* of a request, with the enum ibv_wc_status @value */
	FAIL_EVENT,		/* the enum ibv_event_type @value, at a request */
};

/* Each process counts its own calls of each verb, and its own requests, from 1. */
struct failure {
	__u32 kind;
	__u32 verb;
	__u32 value;
	__u32 ppm;		/* the chance, if @nth is 0 */
	__aligned_u64 nth;
};

struct check_plan {
	__u32 version;
	__u32 seed;
	__u32 learns;		/* tell of each point at which something could be made to fail */
	__u32 tells_crashes;
	__u32 vendor_id;	/* 0 for our own */
	__u32 failure_count;
	struct nic nic;		/* without a name, the limits are those of strict mode */
	struct failure failures[CHECK_MAX_FAILURES];
};

enum message_kind {
	MESSAGE_OPENED,		/* a device */
	MESSAGE_FINDING,	/* @why, @count more times */
	MESSAGE_FAILED,		/* @failure has happened, for the plan's rule number @count */
	MESSAGE_POINT,		/* @failure could be made to happen */
	MESSAGE_SIGNAL,		/* the process dies of the signal @count */
};

struct check_message {
	__u32 kind;
	__u32 pid;
	char owner[16];
	__aligned_u64 count;
	struct failure failure;
	struct tcroce_why why;
};

/* What happened at the place that a backtrace shows. */
enum frame_role {
	ROLE_SEEN,
	ROLE_FREED,
	ROLE_POSTED,
	ROLE_CREATED,
	ROLES
};

/* The path of its executable or library follows, with a NUL. Frames are not aligned. */
struct check_frame {
	__aligned_u64 offset;	/* of a return address, as that file's own headers count */
	__u32 role;
	__u32 pad;
};

#endif /* TCROCE_CHECK_PLAN_H */
