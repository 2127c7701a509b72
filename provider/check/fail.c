// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Deciding which calls and requests fail on purpose, and telling a sweep which ones could. */
#include "private.h"

#define POINTS_PER_SITE	5
#define STREAM_RULES	16

static uint64_t calls[VERBS], request_count;

static void tell_point(const struct failure *point, struct stack *site)
{
	if (!plan.learns || !site || site->points[point->kind] == POINTS_PER_SITE)
		return;
	site->points[point->kind]++;
	report_tell(&(struct check_message){ .kind = MESSAGE_POINT, .failure = *point },
		    PLACES([ROLE_SEEN] = site));
}

/* Does the plan's rule hit this call or request? If so, the command is told. */
static bool hits(const struct failure *rule, uint64_t nth)
{
	uint32_t index = rule - plan.failures;
	struct check_message message = { .kind = MESSAGE_FAILED, .count = index, .failure = *rule };

	if (rule->nth ? rule->nth != nth : dice(STREAM_RULES + index, nth, CHECK_PPM) >= rule->ppm)
		return false;
	message.failure.nth = nth;
	report_tell(&message, PLACES([ROLE_SEEN] = stack_here()));
	return true;
}

static bool removes(enum tcroce_verb verb)
{
	return verb == VERB_close_xrcd || verb == VERB_free_dm ||
	       (verb >= VERB_dealloc_mw && verb <= VERB_detach_mcast);
}

/* Returns the errno with which this call of @verb is to fail, or 0. */
int fail_call(enum tcroce_verb verb)
{
	uint64_t nth;
	int err = 0;

	if (!plan.failure_count && !plan.learns)
		return 0;
	check_lock();
	nth = ++calls[verb];
	/* How often a CQ is polled depends on timing, so a number would not name the same call again. */
	if (plan.learns && verb != VERB_poll_cq)
		tell_point(&(struct failure){ FAIL_CALL, verb, ENOMEM, 0, nth }, stack_here());
	for (const struct failure *rule = plan.failures; rule < plan.failures + plan.failure_count; rule++)
		if (!err && rule->kind == FAIL_CALL && rule->verb == verb && hits(rule, nth))
			err = rule->value;
	/* On a dead device, what was posted is flushed, and objects can still be destroyed. */
	if (!err && device_is_dead && !removes(verb) && verb != VERB_poll_cq && verb != VERB_req_notify_cq)
		err = EIO;
	check_unlock();
	return err;
}

/* Raises the events that are due at this request. Returns the status that it is to end with, or 0. */
int fail_request(struct ibv_qp *qp, struct stack *posted)
{
	bool reliable = qp->qp_type == IBV_QPT_RC || qp->qp_type == IBV_QPT_XRC_SEND;
	uint64_t nth = ++request_count;
	int status = 0;

	tell_point(&(struct failure){ FAIL_COMPLETION, 0,
				      reliable ? IBV_WC_RETRY_EXC_ERR : IBV_WC_LOC_PROT_ERR, 0, nth }, posted);
	for (const struct failure *rule = plan.failures; rule < plan.failures + plan.failure_count; rule++) {
		if (rule->kind == FAIL_CALL || !hits(rule, nth))
			continue;
		if (rule->kind == FAIL_EVENT)
			event_raise(qp, rule->value);
		else
			status = rule->value;
	}
	return status ?: (port_is_down && reliable ? IBV_WC_RETRY_EXC_ERR : 0);
}
