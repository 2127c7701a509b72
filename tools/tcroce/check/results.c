// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The findings of a run: how grave each is, which are repeats, and how they are shown. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "../json.h"
#include "../snapshot.h"
#include "../why.h"
#include "check.h"

/*
 * What no correct program does. The other faults are warnings: a program may probe for a limit, and
 * cannot help what the network or its peer does.
 */
#define ERRORS(X)										\
	X(bad_opcode) X(bad_qkey) X(psn_mismatch) X(other_psns) X(mtu_mismatch) X(qp_access)	\
	X(too_many_reads) X(misaligned_atomic) X(unknown_srq) X(receive_too_short)		\
	X(no_room_for_grh) X(read_memory_gone) X(unknown_key) X(old_key) X(key_of_other_pd)	\
	X(invalid_key) X(key_lacks_right) X(before_mr) X(past_mr) X(misused_window) X(no_page)	\
	X(cannot_invalidate) X(cannot_bind) X(bad_ring) X(ud_too_long) X(message_too_long)	\
	X(atomic_too_short) X(no_rd_atomic) X(bad_ah) X(remote_invalid) X(remote_access)	\
	X(remote_operation) X(bad_response) X(cq_overflow) X(wrong_state)			\
	X(missing_attribute) X(extra_attribute) X(no_grh) X(needs_local_write) X(post_too_soon)	\
	X(wrong_opcode) X(too_many_sges) X(inline_too_long) X(bad_work_request)			\
	X(send_queue_full) X(buffer_changed) X(missing_fence) X(stale_mr) X(buffer_freed)	\
	X(every_maximum) X(armed_too_late)
#define IS_ERROR(name) \
	[REASON_##name] = true,

static const bool is_error[REASONS] = { ERRORS(IS_ERROR) };

static bool is_finding(__u32 reason)
{
	return reason_level(reason) != LEVEL_NOTE || reason == REASON_left_at_exit ||
	       reason == REASON_cq_too_small || reason == REASON_empty_sge;
}

/* The same mistake at the same place is one finding, whichever process makes it. */
static int by_cause(const void *left, const void *right)
{
	const struct heard *a = ((const struct result *)left)->heard, *b = ((const struct result *)right)->heard;
	const struct tcroce_why *one = &a->message.why, *other = &b->message.why;
	size_t subject = reason_names_subject(one->reason) ? sizeof(*one->value) : 0;

	return one->reason - other->reason ?: memcmp(one->value, other->value, subject) ?:
	       (int)a->size - (int)b->size ?: memcmp(a->frames, b->frames, a->size);
}

struct heard *heard_copy(const struct heard *heard)
{
	return memcpy(resize(NULL, sizeof(*heard) + heard->size, 1), heard, sizeof(*heard) + heard->size);
}

static struct result *find(const struct results *results, const struct heard *heard)
{
	struct result **found = tfind(&(struct result){ (struct heard *)heard }, &results->tree, by_cause);

	return found ? *found : NULL;
}

bool results_have(const struct results *results, const struct heard *heard)
{
	return find(results, heard);
}

const struct result *results_add(struct results *results, const struct heard *heard)
{
	struct result *result = find(results, heard);

	if (result)
		result->count += heard->message.count;
	if (result || !is_finding(heard->message.why.reason))
		return NULL;

	result = resize(NULL, 1, sizeof(*result));
	*result = (struct result){
		.heard = heard_copy(heard), .count = heard->message.count,
		.error = is_error[heard->message.why.reason], .suppressed = is_suppressed(heard),
	};
	*append(results->all, results->count) = result;
	tsearch(result, &results->tree, by_cause);
	++*(result->suppressed ? &results->suppressed : result->error ? &results->errors : &results->warnings);
	return result->suppressed ? NULL : result;
}

static const char *severity(const struct result *result)
{
	return result->error ? "error" : "warning";
}

void result_print(const struct result *result)
{
	const struct check_message *message = &result->heard->message;

	fprintf(stderr, "tcroce check: %s %s in %s", severity(result), reason_name(message->why.reason),
		owner_text(message->owner, message->pid));
	if (message->why.qpn)
		fprintf(stderr, ", QP %u", message->why.qpn);
	fprintf(stderr, ": %s.\n  %s\n", why_cause(&message->why), why_remedy(&message->why));
	backtraces_print(result->heard);
}

void results_print_repeats(const struct results *results)
{
	__u64 times[REASONS] = {}, shown[REASONS] = {};

	for_each(result, results->all, results->count) {
		times[(*result)->heard->message.why.reason] += (*result)->suppressed ? 0 : (*result)->count;
		shown[(*result)->heard->message.why.reason] += !(*result)->suppressed;
	}
	for (__u32 reason = 0; reason < REASONS; reason++)
		if (times[reason] > shown[reason])
			say("%s happened %llu times in all.", reason_name(reason), times[reason]);
}

/* The member "findings". */
void results_json(const struct results *results)
{
	json_open("findings", '[');
	for_each(result, results->all, results->count) {
		const struct check_message *message = &(*result)->heard->message;

		if ((*result)->suppressed)
			continue;
		json_open(NULL, '{');
		json_string("severity", severity(*result));
		json_why(&message->why);
		json_string("cause", why_cause(&message->why));
		json_string("remedy", why_remedy(&message->why));
		json_number("qpn", message->why.qpn);
		json_number("pid", message->pid);
		json_string("owner", message->owner);
		json_number("count", (*result)->count);
		backtraces_json((*result)->heard);
		json_close('}');
	}
	json_close(']');
}
