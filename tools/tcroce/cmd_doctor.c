// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce doctor: the reasons that were recorded of late, and what is found to be wrong now. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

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
#define LOW_MEMLOCK	(1 << 20)

struct visit {
	struct snapshot before, now;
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
		if (qp_misfits(dev, qp, stuck, &why) || stuck)
			findings_add_seen(findings, qp, &why);
	}
	for_each(error, now->errors, now->error_count)
		if (error->dev_serial == dev->entry.serial && now->time_ns - error->time_ns < RECENT_NS &&
		    (error->reason == REASON_never_answered || error->reason == REASON_fell_silent) &&
		    qp_misfits(dev, &error->qp, true, &why))
			findings_add_seen(findings, &error->qp, &why);
}

/* A QP that still waits for its first PSN says so only once. */
static bool is_recent(const struct visit *visit, const struct device *dev,
		      const struct tcroce_record *record)
{
	const struct tcroce_qp_entry like = { .qpn = record->why.qpn, .dev = dev->id };

	return record->last_ns + RECENT_NS > visit->now.time_ns ||
	       (record->why.reason == REASON_psn_mismatch && !record->settled &&
		snapshot_qp(&visit->now, &like));
}

static void add_records(struct findings *findings, const struct visit *visit,
			const struct device *dev)
{
	for_each(record, visit->records, visit->record_count)
		if (record->dev_serial == dev->entry.serial && is_recent(visit, dev, record))
			*append(findings->all, findings->count) = (struct entry){
				*record, .problem = record_is_problem(record, visit->now.time_ns),
			};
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

int cmd_doctor(const struct args *args)
{
	struct visit visit = { .json = args->option[OPT_JSON] };
	int err;

	err = require_module();
	err = err ?: snapshot_take(&visit.before, args->word[0], 0);
	err = err ?: require_devices(&visit.before.devices);
	if (err)
		return err;
	sleep_ns(WATCH_NS);
	err = snapshot_take(&visit.now, args->word[0], 0);
	err = err ?: records_read(&visit.records, &visit.record_count);
	for_each_device(dev, &visit.now.devices)
		err = err ?: device_inspect(dev);
	if (!err)
		check_all(&visit);
	snapshot_free(&visit.before);
	snapshot_free(&visit.now);
	free(visit.records);
	return err ?: visit.problems ? -EIO : 0;
}
