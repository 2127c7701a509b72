// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Reasons. What is refused here is told to the module, where "tcroce doctor" finds it. With
 * TCROCE_EXPLAIN set, all that the module has on this process is printed: after a verb or a
 * request has failed, once a second while a CQ is polled, and at the end. Under "tcroce check" it
 * goes to that command.
 */
#include <sys/ioctl.h>
#include <time.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "../bpf/include/reason_text.h"
#include "provider.h"

bool explaining;

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct tcroce_context *contexts;		/* while explaining or checking */

/* Keeps errno, which is on its way to the application. */
static bool call(struct ibv_context *ctx, enum tcroce_method method, void *data, size_t size)
{
	struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attr;
	} request = {
		{ sizeof(request), UVERBS_OBJECT_DEVICE, method, 1, .driver_id = TCROCE_DRIVER_ID },
		{ TCROCE_ATTR_REASON, size, UVERBS_ATTR_F_MANDATORY, .data = (uintptr_t)data },
	};
	int saved = errno, failed = ioctl(ctx->cmd_fd, RDMA_VERBS_IOCTL, &request);

	errno = saved;
	return !failed;
}

static void print(const struct tcroce_why *why)
{
	flockfile(stderr);
	fputs("tcroce: ", stderr);
	if (why->qpn)
		fprintf(stderr, "QP %u: ", why->qpn);
	if (reason_text(why->reason)) {
		put_reason(stderr, why, false);
		fputs(".\n  ", stderr);
		put_reason(stderr, why, true);
		fputc('\n', stderr);
	} else {
		fprintf(stderr, "this provider is too old for reason %u.\n", why->reason);
	}
	funlockfile(stderr);
}

/* A flood would never let this end, so it stops after a record for each reason. */
void explain_hear(struct ibv_context *ctx)
{
	struct tcroce_record record = {};
	int saved = errno;

	if (!explaining && !checking)
		return;
	for (int left = REASONS; left && call(ctx, TCROCE_METHOD_HEAR, &record, sizeof(record)); left--) {
		if (explaining)
			print(&record.why);
		if (checking)
			check_heard(&record);
	}
	errno = saved;
}

/* Whether @what, in this second, is news to *@last. A collision only spares a call. */
static bool is_news(uint32_t *last, uint32_t what)
{
	struct timespec now;
	uint32_t stamp;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	stamp = what ^ now.tv_sec * 0x9e3779b1u;
	return __atomic_exchange_n(last, stamp, __ATOMIC_RELAXED) != stamp;
}

void explain_record(struct ibv_context *ctx, struct tcroce_why *why)
{
	call(ctx, TCROCE_METHOD_TELL, why, sizeof(*why));
}

void tell(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why)
{
	why->qpn = qpn;
	explain_record(ctx, why);
	explain_hear(ctx);
}

/* Returns @err. Some programs post until they are refused, and are spared most system calls. */
int refuse_post(struct ibv_context *ctx, uint32_t qpn, int err, enum tcroce_reason reason,
		uint64_t a, uint64_t b, uint64_t c)
{
	if (is_news(&to_context(ctx)->last_told, err == ENOMEM ? reason : qpn << 8 | reason))
		tell(ctx, qpn, &(struct tcroce_why){ .reason = reason, .value = { a, b, c } });
	return err;
}

void explain_poll(struct ibv_context *ctx, bool failed)
{
	if (failed || (explaining && is_news(&to_context(ctx)->last_heard, 0)))
		explain_hear(ctx);
}

void explain_open(struct tcroce_context *ctx)
{
	if (!explaining && !checking)
		return;
	pthread_mutex_lock(&contexts_lock);
	ctx->next = contexts;
	contexts = ctx;
	pthread_mutex_unlock(&contexts_lock);
}

void explain_close(struct tcroce_context *ctx)
{
	struct tcroce_context **link = &contexts;

	if (!explaining && !checking)
		return;
	explain_hear(&ctx->pub);
	pthread_mutex_lock(&contexts_lock);
	while (*link != ctx)
		link = &(*link)->next;
	*link = ctx->next;
	pthread_mutex_unlock(&contexts_lock);
}

static void __attribute__((constructor)) read_wish(void)
{
	const char *wish = getenv("TCROCE_EXPLAIN");

	explaining = wish && *wish && strcmp(wish, "0");
}

/* In a child, the lock may be that of a thread which did not come along. */
void __attribute__((destructor)) explain_hear_any(void)
{
	if (pthread_mutex_trylock(&contexts_lock))
		return;
	if (contexts)
		explain_hear(&contexts->pub);
	pthread_mutex_unlock(&contexts_lock);
}
