/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef KVERBS_H
#define KVERBS_H

#include <linux/completion.h>
#include <linux/irq_work.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#define KV_BUFFER_SIZE	SZ_4M
#define KV_DEPTH	64
#define KV_MAX_PAGES	512
#define KV_REGIONS	16
#define KV_POISON	0x5a
#define KV_TIMEOUT	(60 * HZ)

struct kv_end;

/* One work request and what became of it. */
struct kv_work {
	struct ib_cqe cqe;
	struct completion done;
	struct ib_wc wc;
};

/* Part of an end's buffer, in scattered pieces behind a fast-registration MR. */
struct kv_region {
	struct ib_mr *mr;
	struct scatterlist sg[KV_MAX_PAGES];
	unsigned int pieces;
	bool mapped;
};

/*
 * One end of an RC connection. Whatever a work request or a completion can
 * refer to lives here, so a case may return at any point and leave the cleaning
 * up to kv_disconnect().
 */
struct kv_end {
	struct ib_device *dev;
	unsigned int gid_index;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u8 *buffer;
	u64 dma;
	struct kv_work sends[KV_DEPTH];
	struct kv_work recvs[KV_DEPTH];
	struct kv_region regions[KV_REGIONS];
	struct irq_work irq_work;
	int async_err;		/* of a post made from an interrupt or a handler */
	unsigned int volleys;
};

struct kv_test {
	struct seq_file *log;
	struct kv_end a, b;
	bool gives_no_mac;
	u8 *expected, *found;	/* scratch space of KV_BUFFER_SIZE each */
};

/* A case starts with @t connected through CQs of type @poll_ctx, and returns 0 if it passes. */
struct kv_case {
	const char *name;
	int (*run)(struct kv_test *t, unsigned long arg);
	unsigned long arg;
	enum ib_poll_context poll_ctx;
};

/* Each list ends with an entry that has no name. */
extern const struct kv_case kv_memory_cases[];
extern const struct kv_case kv_context_cases[];

#define kv_fail(t, fmt, ...) ({								\
	seq_printf((t)->log, "%s:%d: " fmt "\n", __func__, __LINE__, ##__VA_ARGS__);	\
	-EINVAL;									\
})

/* Yields the errno of @call, and logs it if there is one. */
#define kv_try(t, call) ({								\
	int __err = (call);								\
											\
	__err ? kv_fail(t, "%s: %pe", #call, ERR_PTR(__err)) : 0;			\
})

int kv_connect(struct kv_test *t, enum ib_poll_context poll_ctx, int vector);
void kv_disconnect(struct kv_test *t);

struct ib_cqe *kv_arm(struct kv_work *work);
int kv_wait(struct kv_test *t, struct kv_end *end, struct kv_work *work, enum ib_wc_status status);
int kv_execute(struct kv_test *t, struct kv_end *end, struct ib_send_wr *wr,
	       enum ib_wc_status status);
struct ib_sge kv_direct_sge(const struct kv_end *end, u32 offset, u32 length);
int kv_post_send(struct kv_end *end, struct ib_cqe *cqe, struct ib_sge sge);
int kv_post_recv(struct kv_end *end, struct ib_cqe *cqe, struct ib_sge sge);

#endif /* KVERBS_H */
