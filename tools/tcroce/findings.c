// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What tcroce doctor has found on one device, and how it shows that. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "findings.h"
#include "json.h"
#include "snapshot.h"
#include "why.h"

#define SHOWN_PER_REASON 8

void findings_add_words(struct findings *findings, const struct finding *words)
{
	struct entry *entry = append(findings->all, findings->count);

	entry->words = memcpy(resize(NULL, 1, sizeof(*words)), words, sizeof(*words));
	entry->problem = true;
}

/* @qp may be NULL. */
void findings_add_seen(struct findings *findings, const struct tcroce_qp_entry *qp,
		       const struct tcroce_why *why)
{
	struct entry *entry = append(findings->all, findings->count);

	entry->problem = true;
	entry->record.count = 1;
	entry->record.why = *why;
	if (!qp)
		return;
	entry->record.why.qpn = qp->qpn;
	entry->record.pid = qp->pid;
	memcpy(entry->record.owner, qp->owner, sizeof(qp->owner));
}

void findings_add_for_process(struct findings *findings, __u32 pid, const struct tcroce_why *why)
{
	struct tcroce_qp_entry owner = { .pid = pid };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/comm", pid);
	read_line(path, owner.owner, sizeof(owner.owner));
	findings_add_seen(findings, &owner, why);
}

static bool is_silence(__u32 reason)
{
	return reason == REASON_never_answered || reason == REASON_fell_silent ||
	       reason == REASON_cm_calling || reason == REASON_unresolved;
}

static bool explains(const struct tcroce_why *cause, const struct tcroce_why *silence)
{
	switch (cause->reason) {
	case REASON_gid_not_held:
	case REASON_link_mtu:
		return cause->qpn == silence->qpn;
	case REASON_port_closed:
	case REASON_prohibited:
	case REASON_unreachable:
	case REASON_path_mtu:
	case REASON_no_accept_local:
	case REASON_firewall_in:
	case REASON_firewall_out:
	case REASON_ipsec:
	case REASON_no_route:
		return gid_equal(&cause->peer, &silence->peer);
	default:
		return false;
	}
}

/* A silence whose cause is known becomes a note. */
void findings_drop_symptoms(struct findings *findings)
{
	struct tcroce_why *causes = NULL;
	size_t count = 0;

	/* There can be thousands of stuck QPs, but a cause for one of those takes its place. */
	for_each(entry, findings->all, findings->count)
		if (entry->problem && explains(&entry->record.why, &entry->record.why) &&
		    count < TCROCE_MAX_RECORDS)
			*append(causes, count) = entry->record.why;
	for_each(entry, findings->all, findings->count)
		for_each(cause, causes, is_silence(entry->record.why.reason) ? count : 0)
			entry->problem &= !explains(cause, &entry->record.why);
	free(causes);
}

unsigned int findings_problems(const struct findings *findings)
{
	unsigned int problems = 0;

	for_each(entry, findings->all, findings->count)
		problems += entry->problem;
	return problems;
}

static __u64 age_ms(const struct tcroce_record *record, __u64 now_ns)
{
	return record->last_ns && record->last_ns < now_ns ?
	       (now_ns - record->last_ns) / NSEC_PER_MSEC : 0;
}

static const char *cause_of(const struct entry *entry)
{
	return entry->words ? entry->words->cause : why_cause(&entry->record.why);
}

static const char *remedy_of(const struct entry *entry)
{
	return entry->words ? entry->words->remedy : why_remedy(&entry->record.why);
}

static void print_entry(const struct entry *entry, const char *subject, __u64 now_ns)
{
	const struct tcroce_record *record = &entry->record;

	fputs(subject, stdout);
	if (record->why.qpn)
		printf(" QP %u", record->why.qpn);
	if (*record->owner)
		printf("%s %s", record->why.qpn ? " of" : ",", owner_text(record->owner, record->pid));
	if (record->count > 1)
		printf(", %llu times", record->count);
	if (record->last_ns)
		printf(", %s%llu s ago", record->count > 1 ? "last " : "", age_ms(record, now_ns) / 1000);
	printf(": %s.\n  %s\n", cause_of(entry), remedy_of(entry));
	if (entry->commands)
		printf("  Run: %s\n", entry->commands);
}

void findings_print(const struct findings *findings, const char *subject, __u64 now_ns)
{
	unsigned int shown[REASONS] = {}, hidden = 0;

	for_each(entry, findings->all, findings->count) {
		if (!entry->problem)
			continue;
		if (shown[entry->record.why.reason % REASONS]++ < SHOWN_PER_REASON)
			print_entry(entry, subject, now_ns);
		else
			hidden++;
	}
	if (hidden)
		printf("%s: %u more QPs have such problems; see --json.\n", subject, hidden);
}

static void json_entry(const struct entry *entry, __u64 now_ns)
{
	const struct tcroce_record *record = &entry->record;

	json_open(NULL, '{');
	if (entry->words)
		json_string("reason", NULL);
	else
		json_why(&record->why);
	json_string("cause", cause_of(entry));
	json_string("remedy", remedy_of(entry));
	json_string("commands", entry->commands);
	json_number("qpn", record->why.qpn);
	json_number("pid", record->pid);
	json_string("owner", *record->owner ? record->owner : NULL);
	json_number("count", record->count);
	json_number("age_ms", age_ms(record, now_ns));
	json_close('}');
}

/* The members "problems" and "notes". */
void findings_json(const struct findings *findings, __u64 now_ns)
{
	for (int notes = 0; notes < 2; notes++) {
		json_open(notes ? "notes" : "problems", '[');
		for_each(entry, findings->all, findings->count)
			if (entry->problem != notes)
				json_entry(entry, now_ns);
		json_close(']');
	}
}

void findings_free(struct findings *findings)
{
	for_each(entry, findings->all, findings->count) {
		free(entry->words);
		free(entry->commands);
	}
	free(findings->all);
}
