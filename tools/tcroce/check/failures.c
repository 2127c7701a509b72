// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The argument of --fail, read and written. */
#include <infiniband/verbs.h>
#include <string.h>

#include "../names.h"
#include "check.h"

#define MAX_ERRNO	133

#define VERB_NAME(name)	#name,
static const char *const verbs[VERBS] = { TCROCE_VERBS(VERB_NAME) };

/* Calls that are counted, and fail, as one of those. */
static const struct {
	const char *name;
	enum tcroce_verb verb;
} other_names[] = {
	{ "create_qp_ex", VERB_create_qp }, { "create_cq_ex", VERB_create_cq },
	{ "create_srq_ex", VERB_create_srq }, { "query_device_ex", VERB_query_device },
	{ "reg_mr_ex", VERB_reg_mr }, { "reg_mr_iova", VERB_reg_mr }, { "reg_mr_iova2", VERB_reg_mr },
	{ "wr_complete", VERB_post_send }, { "start_poll", VERB_poll_cq },
};

static const char *verb_name(__u32 verb)
{
	return verb >= VERBS || verb == VERB_get_srq_num || verb == VERB_import_dm || verb == VERB_import_mr ?
	       NULL : verbs[verb];
}

static const char *errno_name(__u32 error)
{
	return error ? strerrorname_np(error) : NULL;
}

static const char *status_name(__u32 status)
{
	return (status && status <= IBV_WC_RNR_RETRY_EXC_ERR) ||
	       (status >= IBV_WC_FATAL_ERR && status <= IBV_WC_GENERAL_ERR) ? wc_status_name(status) : NULL;
}

static const char *event_name(__u32 type)
{
	static const char *const names[] = {
		[IBV_EVENT_QP_FATAL] = "QP_FATAL", [IBV_EVENT_DEVICE_FATAL] = "DEVICE_FATAL",
		[IBV_EVENT_PORT_ACTIVE] = "PORT_ACTIVE", [IBV_EVENT_PORT_ERR] = "PORT_ERR",
		[IBV_EVENT_GID_CHANGE] = "GID_CHANGE",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

/* Of the third part, by enum failure_kind. */
static const struct outcomes {
	const char *(*name)(__u32 value);
	const char *prefix, *what;
	__u32 usual;
} outcomes[] = {
	[FAIL_CALL] = { errno_name, "", "errno", ENOMEM },
	[FAIL_COMPLETION] = { status_name, "IBV_WC_", "status", IBV_WC_RETRY_EXC_ERR },
	[FAIL_EVENT] = { event_name, "IBV_EVENT_", "event", IBV_EVENT_PORT_ERR },
};

static const char *without(const char *prefix, const char *word)
{
	return strncasecmp(word, prefix, strlen(prefix)) ? word : word + strlen(prefix);
}

static bool look_up(const char *(*name)(__u32), const char *word, __u32 *value)
{
	for (*value = 0; *value <= MAX_ERRNO; ++*value)
		if (name(*value) && !strcasecmp(word, name(*value)))
			return true;
	return false;
}

static const char *choices(const char *(*name)(__u32), const char *prefix)
{
	char *text = scratch();
	int used = 0;

	for (__u32 value = 0; value <= MAX_ERRNO && used < SCRATCH_SIZE; value++)
		if (name(value))
			used += snprintf(text + used, SCRATCH_SIZE - used, "%s%s%s", used ? ", " : "", prefix,
					 name(value));
	return text;
}

static int parse_subject(const char *word, struct failure *failure)
{
	const char *name = without("ibv_", word);

	failure->kind = !strcasecmp(word, "completion") ? FAIL_COMPLETION :
			!strcasecmp(word, "event") ? FAIL_EVENT : FAIL_CALL;
	if (failure->kind != FAIL_CALL || look_up(verb_name, name, &failure->verb))
		return 0;
	for_each(other, other_names, ARRAY_SIZE(other_names)) {
		failure->verb = other->verb;
		if (!strcasecmp(name, other->name))
			return 0;
	}
	return fail(EUSAGE, "--fail cannot make %s fail.\nChoose from: completion, event, %s.", quoted(word),
		    choices(verb_name, "ibv_"));
}

static int parse_outcome(const char *word, struct failure *failure)
{
	const struct outcomes *kind = &outcomes[failure->kind];

	failure->value = kind->usual;
	if (failure->kind == FAIL_CALL && word && !strcasecmp(word, "ENOTSUP"))
		word = "EOPNOTSUPP";
	if (word ? look_up(kind->name, without(kind->prefix, word), &failure->value) : failure->kind != FAIL_EVENT)
		return 0;
	return fail(EUSAGE, "--fail has no %s %s.\nChoose from: %s.", kind->what, quoted(word ?: ""),
		    failure->kind == FAIL_CALL ? "ENOMEM, EINVAL and the other names in errno(3)" :
						 choices(kind->name, ""));
}

/* Reports its errors. */
int failure_parse(const char *arg, struct failure *failure)
{
	char copy[128], *subject, *when, *outcome;
	int err;

	*failure = (struct failure){};
	snprintf(copy, sizeof(copy), "%s", arg);
	subject = strtok(copy, ": \t()");
	when = strtok(NULL, ": \t()");
	outcome = strtok(NULL, ": \t\r");
	if (!when || strtok(NULL, ": \t\r") || strlen(arg) >= sizeof(copy))
		return fail(EUSAGE, "--fail needs what is to fail, and when, and %s does not say that.\n"
				    "Examples: ibv_reg_mr:3, ibv_post_send:1%%, completion:5:REM_ACCESS_ERR", quoted(arg));
	err = parse_subject(subject, failure);
	if (!err && strchr(when, '%'))
		err = parse_probability(when, &failure->ppm);
	else if (!err)
		err = parse_number("the call or request that is to fail", when, 1, UINT32_MAX, &failure->nth);
	return err ?: parse_outcome(outcome, failure);
}

/* As --fail takes it. @failure may come from a checked process. Returns what scratch() does. */
const char *failure_text(const struct failure *failure)
{
	const struct outcomes *kind = &outcomes[failure->kind % ARRAY_SIZE(outcomes)];
	char *text = scratch(), *end = text;

	if (failure->kind == FAIL_CALL)
		end += sprintf(end, "ibv_%s", verb_name(failure->verb) ?: "?");
	else
		end = stpcpy(end, failure->kind == FAIL_EVENT ? "event" : "completion");
	if (failure->nth)
		end += sprintf(end, ":%llu", failure->nth);
	else
		end += sprintf(end, ":%g%%", failure->ppm * 100.0 / CHECK_PPM);
	if (failure->kind != FAIL_CALL || failure->value != kind->usual)
		sprintf(end, ":%s", kind->name(failure->value) ?: "?");
	return text;
}
