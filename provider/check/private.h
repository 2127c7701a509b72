/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the files of check/ share.
 *
 * One lock, check_lock(), guards all that is declared here unless a comment says otherwise. It
 * nests inside the locks of queues, and no verb of the program's is called under it.
 */
#ifndef TCROCE_CHECK_PRIVATE_H
#define TCROCE_CHECK_PRIVATE_H

#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/uio.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "../wqe.h"
#include "plan.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

/* Equal stacks are one struct, which is never freed. */
struct stack {
	uint8_t points[2];	/* told of, by enum failure_kind */
	int depth;
	void *frames[CHECK_MAX_FRAMES];
};

/* Any of them may be NULL. */
struct places {
	struct stack *at[ROLES];
};

#define PLACES(...)	(&(struct places){ { __VA_ARGS__ } })

/* A posted request or receive, until its completion or a later one has been polled. */
struct request {
	TAILQ_ENTRY(request) in_queue;
	LIST_ENTRY(request) in_process;	/* see buffers.c */
	struct ibv_context *ctx;
	struct stack *posted;
	uint64_t wr_id;
	uint64_t address;	/* of its first SGE */
	uint64_t sum;
	uint32_t qpn;		/* 0 for an SRQ */
	uint32_t opcode;
	uint32_t slot;
	uint8_t status;		/* with which it is to fail, or 0; */
	uint8_t reason;		/* and its vendor_err then */
	bool fenced;
	bool fills;		/* the device writes its buffers */
	bool listed;		/* in_process */
	int count;
	struct iovec pieces[];	/* those of its buffers that are the process's own memory */
};

TAILQ_HEAD(requests, request);

/* Something that the program has made, and not yet destroyed. */
struct object {
	LIST_ENTRY(object) link;
	void *pub;
	uint32_t number;	/* the L_Key of an MR; the number of a QP that has rings; else 0 */
	enum tcroce_verb kind;	/* the verb that makes such objects */
	struct ibv_context *ctx;
	struct stack *created;
	struct stack *used;	/* an MR's last request; a CQ's last arming; a QP's failed request */
	bool inherited;		/* from the parent process */
	struct requests sends, receives;
	union {
		struct {
			bool memory;		/* it is the process's own, at @start */
			uint64_t start, iova, length;
		} mr;
		struct {
			uint64_t demand;	/* completions that its QPs can produce */
			uint32_t consumer;	/* as at the last tick */
			uint32_t idle_ticks;
		} cq;
		struct {
			uint32_t send_wr, recv_wr;
			uint64_t posts;
			uint64_t serial;
		} qp;
		struct {
			uint32_t max_wr;
			struct ibv_cq *counted_in;
		} srq;
	};
};

LIST_HEAD(objects, object);

/* buffers.c */
void buffers_posted(struct request *request, bool compared);
void buffers_compare_all(void);
void buffers_release(struct request *request, bool succeeded);
bool buffers_overlap(const struct request *a, const struct request *b);

/* events.c */
extern bool port_is_down, device_is_dead;	/* these may be read without the lock */

void event_raise(struct ibv_qp *qp, enum ibv_event_type type);
void event_rewrite(struct ibv_context *ctx, struct ibv_async_event *event);
void events_drop(struct ibv_context *ctx, struct ibv_qp *qp);	/* takes the lock */

/* fail.c */
int fail_call(enum tcroce_verb verb);				/* takes the lock */
int fail_request(struct ibv_qp *qp, struct stack *posted);

/* limits.c, which needs no lock. Those that return an errno have reported it. */
void limits_report_device(struct ibv_device_attr_ex *attr, size_t size);
void limits_report_port(struct ibv_port_attr *attr);
int limits_need(struct ibv_context *ctx, enum tcroce_verb verb, enum tcroce_feature feature);
int limits_of_count(struct ibv_context *ctx, enum tcroce_verb kind, uint64_t count);
int limits_of_qp(struct ibv_context *ctx, enum ibv_qp_type type, const struct ibv_qp_cap *cap,
		 bool has_srq);
int limits_of_attributes(struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask);
int limits_of_cq(struct ibv_context *ctx, uint32_t cqe);
int limits_of_srq(struct ibv_context *ctx, uint32_t max_wr, uint32_t max_sge);
int limits_of_mr(struct ibv_context *ctx, uint64_t length, int access);
int limits_of_request(struct ibv_qp *qp, const struct tcroce_send_wqe *wqe, uint8_t *reason);

/* objects.c */
extern struct objects objects;

struct object *object_find(const void *pub);
struct object *object_numbered(enum tcroce_verb kind, uint32_t number);
struct object *object_add(struct ibv_context *ctx, enum tcroce_verb kind, void *pub);
void object_link(struct object *object);
void object_unlink(struct object *object);
void object_free(struct object *object);
uint64_t *object_count(struct ibv_context *ctx, enum tcroce_verb kind);
void objects_left(struct ibv_context *ctx);

/* queues.c */
void queues_add_qp(struct object *qp, const struct ibv_qp_cap *cap);
void queues_remove_qp(struct object *qp, struct ibv_cq *send_cq, struct ibv_cq *recv_cq);
void queues_tick(void);
int queues_arm(struct ibv_cq *cq, int solicited_only);		/* takes the lock */

/* report.c */
bool report_connect(int directory);
void report_tell(struct check_message *message, const struct places *places);
void report_finding(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why,
		    const struct places *places);
void report_repeats(void);

/* requests.c */
void requests_drop(struct object *queue);
int requests_post_receives(void *queue, bool shared, struct ibv_recv_wr *wr,
			   struct ibv_recv_wr **bad);		/* takes the lock */

/* session.c */
extern struct check_plan plan;		/* constant once a device has been opened */
extern pthread_rwlock_t calls_lock;	/* a verb other than posting and polling is under way */

void check_lock(void);
void check_unlock(void);
void *allocated(void *memory);
uint32_t dice(uint64_t stream, uint64_t throw, uint32_t sides);
void session_join(void);
bool session_is_watcher(void);

/* stack.c */
extern const char __ehdr_start[], __etext[];	/* the linker's bounds of this library's code */

struct stack *stack_of(void *const *frames, int depth);
struct stack *stack_here(void);
size_t stack_write(const struct stack *stack, enum frame_role role, uint8_t *to, size_t room);
void stack_capture(struct stack *stack);
void stack_before_signal(struct stack *stack, const void *trampoline);

#endif /* TCROCE_CHECK_PRIVATE_H */
