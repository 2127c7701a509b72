// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Findings: to the module for "tcroce doctor", and with their backtraces to "tcroce check". */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "private.h"

/* A finding is sent when it first happens. Its repeats are counted, and sent at the next tick. */
struct fold {
	struct places places;
	struct check_message message;
};

static int channel = -1;
static void *folds;
static bool found_here[REASONS];	/* so the module's record of it is no news */

/* The directory's own path may be too long for a socket's address. */
bool report_connect(int directory)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/socket", directory);
	channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return !connect(channel, (void *)&address, sizeof(address));
}

/* Under the lock, unless the process is crashing. If the command has gone, nobody is told. */
void report_tell(struct check_message *message, const struct places *places)
{
	static uint8_t bytes[CHECK_MAX_MESSAGE];
	size_t size = sizeof(*message);
	int saved = errno;

	message->pid = getpid();
	strncpy(message->owner, program_invocation_short_name, sizeof(message->owner) - 1);
	memcpy(bytes, message, size);
	for (int role = 0; role < ROLES; role++)
		size += stack_write(places->at[role], role, bytes + size, sizeof(bytes) - size);
	while (send(channel, bytes, size, MSG_NOSIGNAL) < 0 && errno == EINTR)
		;
	errno = saved;
}

static int by_cause(const void *a, const void *b)
{
	const struct fold *first = a, *second = b;
	const struct tcroce_why *one = &first->message.why, *other = &second->message.why;

	return one->reason - other->reason ?:
	       memcmp(&first->places, &second->places, sizeof(first->places)) ?:
	       memcmp(one->value, other->value, reason_names_subject(one->reason) ? sizeof(__u64) : 0);
}

static void send_or_count(const struct tcroce_why *why, const struct places *places)
{
	struct fold key = { *places, { .kind = MESSAGE_FINDING, .count = 1, .why = *why } };
	struct fold **found = allocated(tsearch(&key, &folds, by_cause));

	if (*found != &key) {
		(*found)->message.count++;
		return;
	}
	report_tell(&key.message, places);
	key.message.count = 0;
	*found = memcpy(allocated(malloc(sizeof(key))), &key, sizeof(key));
}

static void send_repeats(const void *node, VISIT visit, int depth)
{
	struct fold *fold = *(struct fold *const *)node;

	if (fold->message.count)
		report_tell(&fold->message, &fold->places);
	fold->message.count = 0;
}

void report_repeats(void)
{
	twalk(folds, send_repeats);
}

/* For what only the checks can find. @ctx may be NULL if the doctor need not know. */
void report_finding(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why,
		    const struct places *places)
{
	why->qpn = qpn;
	if (checking) {
		found_here[why->reason] = true;
		send_or_count(why, places);
	}
	if (ctx)
		explain_record(ctx, why);
}

void check_heard(const struct tcroce_record *record)
{
	const struct tcroce_why *why = &record->why;
	struct places places = {};
	struct object *object;

	check_lock();
	places.at[ROLE_SEEN] = session_is_watcher() ? NULL : stack_here();
	object = object_numbered(VERB_create_qp, why->qpn);
	if (object)
		places.at[ROLE_POSTED] = object->used;
	if (why->reason == REASON_stale_mr) {
		bool by_peer = why->value[WHY_AT(stale_mr, act)] & ~IBV_ACCESS_LOCAL_WRITE;

		object = object_numbered(VERB_reg_mr, why->value[WHY_AT(stale_mr, key)]);
		places = *PLACES([ROLE_POSTED] = object && !by_peer ? object->used : NULL,
				 [ROLE_CREATED] = object ? object->created : NULL);
	}
	if (why->reason < REASONS && !found_here[why->reason])
		send_or_count(why, &places);
	check_unlock();
}
