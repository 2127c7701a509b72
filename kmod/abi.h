/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the module and a provider share: command payloads and rings.
 *
 * The layouts are those that Linux publishes in <rdma/rdma_user_rxe.h>, so the
 * stock rxe provider can drive a drop-in device. Fields marked "native" sit in
 * that ABI's padding; they are in use only when the context was opened with
 * struct tcroce_context_cmd.
 *
 * Ring ordering
 * -------------
 * A ring has one producer and one consumer. Both indices stay below the slot
 * count, and one slot stays empty.
 *
 *  1. The producer fills a slot, then stores its index with release. The
 *     consumer loads that index with acquire, and so sees the whole slot.
 *  2. The consumer finishes with a slot, then stores its index with release.
 *     The producer loads that index with acquire before it reuses the slot.
 *  3. The "hint" word lets one side skip a system call. One side stores the
 *     producer index and then loads the hint; the other stores the hint and
 *     then loads the producer index. Each puts a full barrier between its store
 *     and its load, so at least one sees the other and no work is stranded.
 *
 * The module frees a send slot before it writes the completion, so whoever has
 * polled a completion can post again.
 */
#ifndef TCROCE_ABI_H
#define TCROCE_ABI_H

#include <linux/types.h>
#include <rdma/ib_user_verbs.h>

#define TCROCE_DRIVER_ID	0x74637263	/* "tcrc" */
#define TCROCE_UVERBS_ABI	2		/* as sysfs and netlink report it */
/*
 * In its place, for a device that has a "device" link. libibverbs would offer such a device to the
 * provider of the NIC's own vendor, but none of those accepts this number.
 */
#define TCROCE_UVERBS_ABI_ON_PCI	0x80000002u
#define TCROCE_NATIVE_ABI	4

#define TCROCE_MAX_CQE		((1 << 21) - 1)
#define TCROCE_MAX_SGE		32
#define TCROCE_MAX_INLINE	1024
#define TCROCE_MAX_MESSAGE	0x80000000u

/* The module always answers with its own version; the provider refuses another. */
struct tcroce_context_cmd {
	__u32 native_abi;
	__u32 strict;		/* even if the device is not */
};

/*
 * Native: a send WQE is mostly holes, so where it fits 256 bytes and is not for XRC, the next
 * begins after 128. The provider writes no hole, and no field that it does not use.
 */
#define TCROCE_MESHED_SLOT	128

/* A strict QP sends this long after its doorbell, unless the ring's header says otherwise. */
#define TCROCE_STRICT_PAUSE_NS	1000000u

/* As a WQE's opcode: the request fails when its turn comes, and the QP with it. */
#define TCROCE_WR_FAIL		0x80

struct tcroce_context_resp {
	__u32 native_abi;
	__u32 strict;
};

/* Methods of the device object, with one attribute each; bpf/include/reasons.h has the structs. */
enum tcroce_method {
	TCROCE_METHOD_TELL = 1 << 12,	/* takes a struct tcroce_why about the caller */
	TCROCE_METHOD_HEAR,		/* gives a struct tcroce_record about it, or -ENOENT */
};

#define TCROCE_ATTR_REASON	(1 << 12)

/* Where to find a ring: mmap @size bytes of the command fd at @offset, shared. */
struct tcroce_ring_info {
	__aligned_u64 offset;
	__u32 size;		/* 0: the object has no such ring */
	__u32 start;		/* native: where the ring begins in the mapping */
};

struct tcroce_ah_resp {
	__u32 ah_num;
	__u32 reserved;
};

/*
 * Also answers a resize. The module moves the waiting entries to a new ring,
 * so the provider keeps off the old one during the call and then maps anew.
 */
struct tcroce_cq_resp {
	struct tcroce_ring_info ring;
};

/* Native: both rings lie in one mapping, and have the same offset and size. */
struct tcroce_qp_resp {
	struct tcroce_ring_info rq;
	struct tcroce_ring_info sq;
};

struct tcroce_srq_resp {
	struct tcroce_ring_info ring;
	__u32 srq_num;
	__u32 reserved;
};

/* A resize works as a CQ's does, and writes the new ring's place to @info_addr. */
struct tcroce_modify_srq_cmd {
	__aligned_u64 info_addr;
};

/*
 * Device memory is mapped at the page offset TCROCE_DM_PGOFF + its handle.
 * Mapping more pages than it has fails with EINVAL. A 32-bit kernel maps no offset
 * beyond 4 GiB, so this lies half-way there.
 */
#define TCROCE_DM_PGOFF		0x80000u

/* Values of tcroce_ring_header.hint, by kind of ring. */
enum tcroce_hint {
	TCROCE_HINT_NONE,
	/* Send ring, set by either side and cleared by the module: it will look, so skip the doorbell. */
	TCROCE_SQ_POLLING = 1,
	/* Receive ring, set by the module: ring the doorbell to have posts flushed. */
	TCROCE_RQ_FLUSHING = 1,
	/* CQ, bits set by either side with an atomic OR, cleared by the event. */
	TCROCE_CQ_ARM_SOLICITED = 1,
	TCROCE_CQ_ARM_ANY = 2,
};

/* The doorbell is the write() command POST_SEND with no work requests. */
struct tcroce_ring_header {
	__u32 log2_slot_size;
	__u32 index_mask;
	__u32 hint;		/* native */
	__u32 closed;		/* native: the module has left this CQ's or SRQ's ring for good */
	__u32 slack;		/* slots that a strict queue may not use: the consumer lags so far */
	/*
	 * Native, on a strict send ring. If the provider sets freed_by_poll, the module leaves the
	 * consumer index to it. Each send completion has the next value of that index as its src_qp.
	 */
	__u32 freed_by_poll;
	__u32 pause_ns;		/* the provider's choice, up to twice TCROCE_STRICT_PAUSE_NS */
	__u32 finished;		/* the index of the oldest request that the module has not finished */
	__u32 pad0[24];
	__u32 producer;
	__u32 pad1[31];
	__u32 consumer;
	__u32 pad2[31];
	__u8 slots[];
};

#define TCROCE_LIST_OPEN	0x80000000u
#define TCROCE_LIST_QPS		63

/*
 * Native: follows the last slot of a CQ's ring. While the list is open, a QP that completes its
 * sends on that CQ needs no doorbell. Instead the provider sets TCROCE_SQ_POLLING, writes the QP's
 * number behind the others, and raises the count by compare-and-swap. The module opens the list when
 * the doorbell pauses, and takes the count by an exchange when the pause ends.
 */
struct tcroce_doorbell_list {
	__u32 count;		/* with TCROCE_LIST_OPEN */
	__u32 qpn[TCROCE_LIST_QPS];
};

struct tcroce_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

/*
 * @opcode is an enum ib_uverbs_wr_opcode and @send_flags has the IBV_SEND_ bits.
 * Inline data, or the 8 bytes of an ATOMIC WRITE, take the place of @sge.
 */
struct tcroce_send_wqe {
	__aligned_u64 wr_id;
	__u32 unused0;
	__u32 opcode;
	__u32 send_flags;
	union {
		__be32 imm_data;
		__u32 invalidate_rkey;
	};
	union {
		struct {
			__aligned_u64 remote_addr;
			__u32 rkey;
		} rdma;		/* and ATOMIC WRITE */
		struct {
			__aligned_u64 remote_addr;
			__aligned_u64 compare_add;
			__aligned_u64 swap;
			__u32 rkey;
		} atomic;
		struct {
			__aligned_u64 remote_addr;
			__u32 length;
			__u32 rkey;
			__u8 type;
			__u8 level;
		} flush;
		struct {
			__u32 remote_qpn;
			__u32 remote_qkey;
			__u32 unused;
			__u32 ah_num;
		} ud;
		struct {
			__aligned_u64 addr;
			__aligned_u64 length;
			__u32 mr_lkey;
			__u32 mw_rkey;	/* the window's key now */
			__u32 rkey;	/* its key once bound */
			__u32 access;
		} bind;
		struct {
			__aligned_u64 iova;
			__aligned_u64 length;
			__u32 key;
			__u32 access;
		} reg;		/* kernel consumers only */
		struct {
			__u32 unused[29];
			__u32 remote_srqn;
		} xrc;		/* native; beside any of the above */
	};
	__u32 stock_mark;	/* see queue/stock.c */
	__u32 unused1[9];
	__u32 inline_length;	/* other lengths are summed from the SGEs */
	__u32 unused2[2];
	__u32 num_sge;
	__u32 unused3[2];
	struct tcroce_sge sge[];
};

struct tcroce_recv_wqe {
	__aligned_u64 wr_id;
	__u32 unused0[5];
	__u32 num_sge;
	__u32 unused1[2];
	struct tcroce_sge sge[];
};

struct tcroce_cqe {
	struct ib_uverbs_wc wc;
	/* Native, on CQs created with timestamps. The device clock is CLOCK_MONOTONIC. */
	__aligned_u64 timestamp_ns;
	__aligned_u64 wallclock_ns;
};

#endif /* TCROCE_ABI_H */
