// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce doctor: the reasons that were recorded of late, and what is found to be wrong now. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "commands.h"
#include "diagnose.h"
#include "findings.h"
#include "firewall.h"
#include "json.h"
#include "module.h"
#include "netns.h"
#include "text.h"
#include "why.h"

#define WATCH_NS	REASON_PENDING_NS	/* longer than any RNR timer */
#define RECENT_NS	(120 * NSEC_PER_SEC)
#define MAX_SINCE_US	(1000 * 3600000000ull)
#define LOW_MEMLOCK	(1 << 20)

struct visit {
	struct snapshot before, now;
	struct cqs cqs_before, cqs;
	__u64 since_ns;		/* what happened earlier is left out */
	struct tcroce_record *records;
	size_t record_count;
	unsigned int problems;
	bool json;
};

/* Root is exempt from the limit, but sudo passes on that of the user who ran it. */
static void check_shell(struct findings *findings)
{
	struct finding words;
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= LOW_MEMLOCK)
		return;
	cause(&words, "\"ulimit -l\" is low at %llu KiB", (__u64)limit.rlim_cur / 1024);
	remedy(&words, "%s", why_remedy(&WHY(memlock, 0, 0)));
	findings_add_words(findings, &words);
}

static void check_host(struct findings *findings, const struct device *dev)
{
	struct finding words;
	struct tcroce_why why;

	if (device_problem(dev, &words))
		findings_add_words(findings, &words);
	if (dev->rdma_netns == netns_home() && provider_problem(dev, &words))
		findings_add_words(findings, &words);
	if (other_engine(dev, &why))
		findings_add_seen(findings, NULL, &why);
	if (ignores_own_arp(dev, &why))
		findings_add_seen(findings, NULL, &why);
}

static bool is_recorded(const struct visit *visit, __u32 qpn, enum tcroce_reason reason)
{
	for_each(record, visit->records, visit->record_count)
		if (record->why.qpn == qpn && record->why.reason == reason && record->last_ns > visit->before.time_ns &&
		    record_is_problem(record, visit->now.time_ns))
			return true;
	return false;
}

static void check_cqs(struct findings *findings, const struct visit *visit, const struct device *dev)
{
	struct tcroce_why why;

	for_each(cq, visit->cqs.all, visit->cqs.count)
		if (cq->dev_serial == dev->entry.serial && cq_is_forgotten(cq, &visit->cqs, &visit->cqs_before, &why))
			findings_add_for_process(findings, cq->pid, &why);
}

static void check_qps(struct findings *findings, const struct visit *visit, const struct device *dev)
{
	const struct snapshot *now = &visit->now;
	struct tcroce_why why;

	for_each(qp, now->qps, now->qp_count) {
		const struct tcroce_qp_entry *before = snapshot_qp(&visit->before, qp);
		bool stuck;

		if (qp->dev != dev->id || !before || qp->state == QPS_ERR)
			continue;
		stuck = qp_is_stuck(qp, before, &why);
		if (qp_misfits(dev, qp, stuck, &why) || stuck ||
		    qp_is_slow(qp, before, now->time_ns - visit->before.time_ns, &why))
			findings_add_seen(findings, qp, &why);
		if (qp_lacks_receives(qp, before, &why) && !is_recorded(visit, qp->qpn, why.reason))
			findings_add_seen(findings, qp, &why);
	}
	for_each(error, now->errors, now->error_count)
		if (error->dev_serial == dev->entry.serial && error->time_ns >= visit->since_ns &&
		    (error->reason == REASON_never_answered || error->reason == REASON_fell_silent) &&
		    qp_misfits(dev, &error->qp, true, &why))
			findings_add_seen(findings, &error->qp, &why);
}

static const struct tcroce_qp_entry *qp_of(const struct snapshot *snapshot, const struct device *dev,
					   const struct tcroce_record *record)
{
	return snapshot_qp(snapshot, &(struct tcroce_qp_entry){ .qpn = record->why.qpn, .dev = dev->id });
}

/* The peer was expected to send again once the QP had reached RTR. */
static bool was_ready_too_late(const struct visit *visit, const struct device *dev,
			       const struct tcroce_record *record)
{
	const struct tcroce_qp_entry *qp = qp_of(&visit->now, dev, record), *before = qp_of(&visit->before, dev, record);

	return record->why.reason == REASON_not_ready && record->settled && qp && before &&
	       qp_is_connected(before) && qp_is_connected(qp) && !qp->responder.progressed &&
	       gid_equal(&qp->peer_gid, &record->why.peer);
}

static bool is_problem(const struct visit *visit, const struct device *dev, const struct tcroce_record *record)
{
	if (record->why.reason == REASON_misdirected)
		return answered_arp_for_another(dev, &record->why);
	/* Many programs tear down in the wrong order as they exit, which does no harm. */
	if (record->why.reason == REASON_in_use && kill(record->pid, 0))
		return false;
	return record_is_problem(record, visit->now.time_ns);
}

/* Two reasons are recorded only once, and hold for as long as the QP waits. */
static void add_records(struct findings *findings, const struct visit *visit,
			const struct device *dev)
{
	for_each(record, visit->records, visit->record_count) {
		struct entry entry = { *record };

		if (record->dev_serial != dev->entry.serial)
			continue;
		if (was_ready_too_late(visit, dev, record)) {
			entry.record.why.reason = REASON_ready_too_late;
			entry.problem = true;
		} else if (record->last_ns >= visit->since_ns ||
			   (record->why.reason == REASON_psn_mismatch && !record->settled &&
			    qp_of(&visit->now, dev, record))) {
			entry.problem = is_problem(visit, dev, record);
		} else {
			continue;
		}
		*append(findings->all, findings->count) = entry;
	}
}

static void report(struct visit *visit, struct findings *findings, const char *subject)
{
	visit->problems += findings_problems(findings);
	if (visit->json)
		findings_json(findings, visit->now.time_ns);
	else
		findings_print(findings, subject, visit->now.time_ns);
	findings_free(findings);
}

static void check_device(struct visit *visit, const struct device *dev)
{
	unsigned int before = visit->problems;
	struct findings findings = {};
	char name[SCRATCH_SIZE];

	check_host(&findings, dev);
	add_records(&findings, visit, dev);
	check_qps(&findings, visit, dev);
	check_cqs(&findings, visit, dev);
	findings_drop_symptoms(&findings);
	for_each(entry, findings.all, findings.count)
		entry->commands = firewall_opening(dev, &entry->record.why);

	snprintf(name, sizeof(name), "%s", quoted(dev->name));
	if (visit->json) {
		json_open(NULL, '{');
		json_string("name", dev->name);
		json_bool("faults", dev->config.faults);
		report(visit, &findings, name);
		json_close('}');
		return;
	}
	report(visit, &findings, name);
	if (visit->problems == before)
		printf("%s: all is well.\n", name);
	if (dev->config.faults)
		printf("%s: note that faults are being injected; see \"tcroce fault list\".\n", name);
}

static void check_all(struct visit *visit)
{
	struct findings shell = {};

	if (visit->json) {
		json_open(NULL, '{');
		json_open("devices", '[');
	}
	for_each_device(dev, &visit->now.devices)
		check_device(visit, dev);
	if (visit->json)
		json_close(']');
	check_shell(&shell);
	report(visit, &shell, "this shell");
	if (visit->json) {
		json_bool("well", !visit->problems);
		json_close('}');
	} else if (visit->problems) {
		printf("%u problem%s found.\n", visit->problems, visit->problems == 1 ? "" : "s");
	}
}

/* A time ago, such as 10s; or seconds since 1970, as "date +@%s.%N" prints them. */
static int parse_since(const char *arg, __u64 *since_ns)
{
	__u64 now = now_ns(), ago_us = RECENT_NS / 1000;
	struct timespec wall;
	double moment, ago;
	char *end;

	clock_gettime(CLOCK_REALTIME, &wall);
	moment = strtod(arg ? arg + (*arg == '@') : "", &end);
	ago = wall.tv_sec + wall.tv_nsec / 1e9 - moment;
	if (arg && !*end && moment >= 1e9 && ago >= 0)
		ago_us = ago * 1e6;
	else if (arg && (*arg == '@' || (!*end && moment >= 1e9)))
		return fail(EUSAGE, "--since needs a moment in the past, as \"date +@%%s.%%N\" prints it, not %s.",
			    quoted(arg));
	else if (arg && parse_time(arg, MAX_SINCE_US, &ago_us))
		return -EUSAGE;
	*since_ns = ago_us * 1000 < now ? now - ago_us * 1000 : 0;
	return 0;
}

int cmd_doctor(const struct args *args)
{
	struct visit visit = { .json = args->option[OPT_JSON] };
	int err;

	err = parse_since(args->option[OPT_SINCE], &visit.since_ns);
	err = err ?: require_module();
	err = err ?: snapshot_take(&visit.before, args->word[0], 0);
	err = err ?: require_devices(&visit.before.devices);
	if (err)
		return err;
	cqs_read(&visit.before.devices, &visit.cqs_before);
	sleep_ns(WATCH_NS);
	cqs_read(&visit.before.devices, &visit.cqs);
	err = snapshot_take(&visit.now, args->word[0], 0);
	err = err ?: records_read(&visit.records, &visit.record_count);
	for_each_device(dev, &visit.now.devices)
		err = err ?: device_inspect(dev);
	if (!err)
		check_all(&visit);
	snapshot_free(&visit.before);
	snapshot_free(&visit.now);
	free(visit.cqs_before.all);
	free(visit.cqs.all);
	free(visit.records);
	return err ?: visit.problems ? -EIO : 0;
}
