/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Why something failed. Whoever decides that, be it a program, the module or the provider, names
 * a row of reasons.def and the values that decided it. The module keeps the record.
 */
#ifndef TCROCE_REASONS_H
#define TCROCE_REASONS_H

#include "base.h"

enum tcroce_reason {
	REASON_NONE,
#define REASON(name, level, values, cause, remedy) REASON_##name,
#include "reasons.def"
#undef REASON
	REASONS
};

/* The layout of each reason's values, which lets the compiler check those that code gives. */
#define REASON_MEMBERS(...)	__u64 none[0], ##__VA_ARGS__
#define REASON(name, level, values, cause, remedy) struct why_##name { REASON_MEMBERS values; };
#include "reasons.def"
#undef REASON

/* Where a value of a reason lies in tcroce_why.value. */
#define WHY_AT(name, member)	(__builtin_offsetof(struct why_##name, member) / sizeof(__u64))

#define WHY_COUNT(...)	WHY_NINTH(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, 0)
#define WHY_NINTH(name, a, b, c, d, e, f, g, count, ...)	(count)

/* REASON_name, if as many values follow as that reason has. */
#define WHY_CHECKED(name, ...)								\
	(REASON_##name + 0 * sizeof(struct {							\
		_Static_assert(WHY_COUNT(0, ##__VA_ARGS__) * sizeof(__u64) ==			\
			       sizeof(struct why_##name),					\
			       "reasons.def lists other values for " #name);			\
	}))

/* When a record is a problem, and not part of normal life. A settled one never is. */
enum tcroce_level {
	LEVEL_NOTE,		/* never */
	LEVEL_FAULT,		/* at once */
	LEVEL_LASTING,		/* if it has gone on happening; a packet or two may just be late */
	LEVEL_PENDING,		/* if it has had time to be settled */
};

#define REASON_LASTING_NS	250000000
#define REASON_PENDING_NS	1000000000

/* For {verb:verb} and {field:field}. Append only. */
#define TCROCE_VERBS(X)										\
	X(advise_mr) X(alloc_dm) X(alloc_mw) X(alloc_parent_domain) X(alloc_pd) X(alloc_td)	\
	X(attach_mcast) X(bind_mw) X(close_xrcd) X(create_ah) X(create_cq) X(create_qp)		\
	X(create_srq) X(dealloc_mw) X(dealloc_pd) X(dealloc_td) X(dereg_mr) X(destroy_ah)	\
	X(destroy_cq) X(destroy_qp) X(destroy_srq) X(detach_mcast) X(free_dm) X(get_srq_num)	\
	X(import_dm) X(import_mr) X(modify_qp) X(modify_srq) X(open_qp) X(open_xrcd)		\
	X(post_recv) X(post_send) X(post_srq_recv) X(query_port) X(query_qp) X(query_srq)	\
	X(reg_dm_mr) X(reg_dmabuf_mr) X(reg_mr) X(rereg_mr) X(resize_cq) X(modify_cq)		\
	X(open_device) X(query_device) X(poll_cq) X(req_notify_cq)

#define TCROCE_FIELDS(X)									\
	X(port_num) X(pkey_index) X(path_mtu) X(max_rd_atomic) X(max_dest_rd_atomic) X(timeout)	\
	X(min_rnr_timer) X(retry_cnt) X(rnr_retry) X(dest_qp_num) X(cqe) X(comp_vector)		\
	X(max_send_wr) X(max_send_sge) X(max_inline_data) X(max_recv_wr) X(max_recv_sge)	\
	X(max_wr) X(max_sge) X(srq_limit) X(max_pd) X(max_ah) X(max_mr) X(max_mw) X(max_cq)	\
	X(max_qp) X(max_srq) X(max_dm_size) X(length) X(num_sge)

/* What a NIC may lack, for {feature:feature}. Append only. */
#define TCROCE_FEATURES(X)									\
	X(uc, "UC QPs") X(xrc, "XRC") X(srq, "SRQs") X(windows, "memory windows")		\
	X(atomics, "atomics") X(odp, "on-demand paging") X(dmabuf, "dma-buf MRs")		\
	X(multicast, "multicast")

#define TCROCE_VERB_VALUE(name)		VERB_##name,
#define TCROCE_FIELD_VALUE(name)	FIELD_##name,
#define TCROCE_FEATURE_VALUE(name, text)	FEATURE_##name,

enum tcroce_verb { TCROCE_VERBS(TCROCE_VERB_VALUE) VERBS };
enum tcroce_field { TCROCE_FIELDS(TCROCE_FIELD_VALUE) };
enum tcroce_feature { TCROCE_FEATURES(TCROCE_FEATURE_VALUE) FEATURES };

/* Which of the host's rules stops a flow. For {hook:hook}; append only. */
enum tcroce_stop {
	STOP_NONE,
	STOP_INGRESS,		/* netfilter's hooks */
	STOP_PREROUTING,
	STOP_INPUT,
	STOP_OUTPUT,
	STOP_POSTROUTING,
	STOP_EGRESS,
	STOP_IPSEC,
	STOP_UNJUDGED,		/* the rules could not be asked */
};

#define REASON_VALUES		7

/* Addresses are GIDs: IPv4 appears as ::ffff:a.b.c.d. */
struct tcroce_gid {
	__be32 word[4];
};

enum tcroce_why_flags {
	WHY_REMOTE = 1 << 0,	/* the peer brought it about, and not the owner */
	WHY_GUESS = 1 << 1,	/* the provider's, in case the module has not said why it refused */
};

struct tcroce_why {
	__u16 reason;
	__u8 flags;
	__u8 drop;		/* the enum tcroce_drop of a packet that a trace shows as taken */
	__u32 qpn;		/* the local QP, or 0 */
	__u32 id;		/* by which it can be settled */
	__u32 pad;
	struct tcroce_gid peer;
	__aligned_u64 value[REASON_VALUES];
};

/*
 * Each reason has REASON_WAYS records, of which one peer or one user can take REASON_SHARE.
 * So no flood pushes out another reason, and none from one source pushes out another source.
 */
#define REASON_WAYS		16
#define REASON_SHARE		4
#define TCROCE_MAX_RECORDS	(REASONS * REASON_WAYS)

/* The last time that something happened to one QP, or to a process. Written by the module. */
struct tcroce_record {
	__aligned_u64 first_ns;	/* CLOCK_MONOTONIC */
	__aligned_u64 last_ns;	/* 0 while unused */
	__aligned_u64 count;
	__u32 dev_serial;
	__u32 pid;		/* in the initial namespace; 0 for the kernel, or for nobody */
	__u32 uid;
	__u8 settled;		/* it has come right since */
	__u8 told;		/* to the process */
	__u8 pad[2];
	char owner[16];
	struct tcroce_why why;
};

_Static_assert(sizeof(struct tcroce_why) == 88 && sizeof(struct tcroce_record) == 144,
	       "these are part of the provider's ABI");
_Static_assert(REASONS <= 256, "a byte holds a reason");

_Static_assert(WHY_AT(other_psns, sq_psn) == WHY_AT(bad_response, psn), "one function records both");

static inline void why_put_gid(struct tcroce_why *why, int index, const void *gid)
{
	__builtin_memcpy(&why->value[index], gid, sizeof(struct tcroce_gid));
}

#ifndef __bpf__
static inline enum tcroce_level reason_level(__u32 reason)
{
	static const __u8 levels[REASONS] = {
		LEVEL_NOTE,
#define REASON(name, level, values, cause, remedy) LEVEL_##level,
#include "reasons.def"
#undef REASON
	};

	return reason < REASONS ? levels[reason] : LEVEL_NOTE;
}

/* Is the first value a verb or a field? Records that differ in that are about different mistakes. */
static inline bool reason_names_subject(__u32 reason)
{
#define REASON_LIST(...)	#__VA_ARGS__
	static const char *const lists[REASONS] = {
		"",
#define REASON(name, level, values, cause, remedy) REASON_LIST values,
#include "reasons.def"
#undef REASON
	};

	return reason < REASONS && (!__builtin_strncmp(lists[reason], "verb", 4) ||
				    !__builtin_strncmp(lists[reason], "field", 5));
}

/* Is this on its way to becoming a problem, or one already, and still going on? */
static inline bool record_is_maturing(const struct tcroce_record *record, __u64 now_ns)
{
	return !record->settled && reason_level(record->why.reason) >= LEVEL_LASTING &&
	       now_ns < record->last_ns + 2ull * REASON_PENDING_NS;
}

static inline bool record_is_problem(const struct tcroce_record *record, __u64 now_ns)
{
	switch (record->settled ? LEVEL_NOTE : reason_level(record->why.reason)) {
	case LEVEL_FAULT:
		return true;
	case LEVEL_LASTING:
		return record->last_ns >= record->first_ns + REASON_LASTING_NS;
	case LEVEL_PENDING:
		return now_ns >= record->first_ns + REASON_PENDING_NS;
	default:
		return false;
	}
}
#endif

#endif /* TCROCE_REASONS_H */
