// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * tcroce doctor. Counters never fall, so a problem is what goes wrong now or
 * went wrong just before: once its remedy is applied, it stops being reported.
 */
#include <stdio.h>
#include <sys/resource.h>

#include "commands.h"
#include "diagnose.h"
#include "module.h"
#include "names.h"
#include "netns.h"
#include "text.h"

#define WATCH_NS	NSEC_PER_SEC		/* longer than any RNR timer */
#define RECENT_NS	(120 * NSEC_PER_SEC)
#define QPS_SHOWN	8			/* per device */
#define LOW_MEMLOCK	(1 << 20)

#define DROP(name)	(TCROCE_DROP_##name - 1)

struct visit {
	struct snapshot before, now;
	unsigned int problems;
};

static void report(struct visit *visit, const char *subject, const struct finding *finding)
{
	printf("%s: %s.\n  %s\n", subject, finding->cause, finding->remedy);
	visit->problems++;
}

/* Root is exempt from the limit, but sudo passes on that of the user who ran it. */
static bool low_memlock(const struct visit *visit, struct finding *finding)
{
	struct rlimit limit;
	__u64 refused = 0;

	for_each(stats, visit->now.stats, visit->now.devices.count)
		refused += stats->device.memlock_failures;
	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY ||
	    (!refused && limit.rlim_cur >= LOW_MEMLOCK))
		return false;
	cause(finding, "\"ulimit -l\" is low at %llu KiB; registrations refused so far: %llu",
	      (__u64)limit.rlim_cur / 1024, refused);
	return remedy(finding,
		      "Put \"* - memlock unlimited\" in /etc/security/limits.conf and log in again; for a service, set LimitMEMLOCK=infinity.");
}

/* Errors count while they rise, or are more than a thousandth of the traffic. */
static bool icrc_errors(const struct tcroce_stats_entry *now,
			const struct tcroce_stats_entry *before, struct finding *finding)
{
	__u64 errors = now->drops.bad_icrc;

	if (errors == before->drops.bad_icrc && errors <= now->counters.rx_packets / 1000)
		return false;
	cause(finding, "ICRC errors in %llu of %llu packets received", errors,
	      errors + now->counters.rx_packets);
	return remedy(finding,
		      "Something changes packets on the way. Remove any NAT, check the cable, and on the sender run: tcroce set DEV segmentation kernel");
}

static void check_drops(struct visit *visit, const struct device *dev,
			const struct tcroce_drops *now, const struct tcroce_drops *before)
{
	static const char *const remedies[TCROCE_DROP_END] = {
		[DROP(bad_length)] = "Look at the frames with: tcpdump udp port 4791",
		[DROP(bad_header)] = "Make the path MTU fit every link, so that nothing fragments.",
		[DROP(bad_opcode)] = "Connect QPs of the same transport.",
		[DROP(unknown_qp)] = "Give the peer this side's QP number, or stop what still sends.",
		[DROP(qp_state)] = "Move the QP to RTR before the peer sends.",
		[DROP(wrong_peer)] = "Make each side's GID index the address that the other sends to.",
		[DROP(bad_pkey)] = "Use the default P_Key, 0xffff.",
		[DROP(bad_qkey)] = "Send with the Q_Key of the receiving QP.",
		[DROP(not_allowed)] = "If the sender is welcome, name it in: tcroce allow",
		[DROP(too_long)] = "Post longer receives; UD needs 40 bytes more for the GRH.",
	};
	struct finding finding;

	for_each_counter(drop, &drops_set) {
		const char *advice = remedies[drop - drops_set.all];

		if (!advice ||
		    counter_value(&drops_set, drop, now) == counter_value(&drops_set, drop, before))
			continue;
		cause(&finding, "dropping packets as %s. %s", drop->name, drop->help);
		remedy(&finding, "%s", advice);
		report(visit, quoted(dev->name), &finding);
	}
}

static void check_qp(struct visit *visit, const struct patient *patient, unsigned int *found)
{
	char subject[SCRATCH_SIZE], when[32] = "";
	struct finding finding;

	if (!qp_problem(patient, &finding))
		return;
	if (++*found > QPS_SHOWN) {
		visit->problems++;
		return;
	}
	if (patient->error)
		snprintf(when, sizeof(when), ", %llu s ago",
			 (visit->now.time_ns - patient->error->time_ns) / NSEC_PER_SEC);
	snprintf(subject, sizeof(subject), "%s QP %u of %s%s", quoted(patient->dev->name),
		 patient->qp->qpn, qp_owner(patient->qp), when);
	report(visit, subject, &finding);
}

static void check_qps(struct visit *visit, const struct device *dev)
{
	const struct snapshot *now = &visit->now;
	unsigned int found = 0;

	for_each(qp, now->qps, now->qp_count) {
		struct patient patient = { dev, qp, snapshot_qp(&visit->before, qp) };

		if (qp->dev == dev->id && patient.before && qp->state != QPS_ERR)
			check_qp(visit, &patient, &found);
	}
	for_each(error, now->errors, now->error_count)
		if (error->dev_serial == dev->entry.serial &&
		    now->time_ns - error->time_ns < RECENT_NS)
			check_qp(visit, &(struct patient) { dev, &error->qp, NULL, error }, &found);
	if (found > QPS_SHOWN)
		printf("%s: %u more QPs have problems; see \"tcroce stats\".\n", quoted(dev->name),
		       found - QPS_SHOWN);
}

static void check_device(struct visit *visit, const struct device *dev)
{
	const struct tcroce_stats_entry *now = snapshot_stats(&visit->now, dev);
	const struct tcroce_stats_entry *before = snapshot_stats(&visit->before, dev) ?: now;
	unsigned int problems = visit->problems;
	struct finding finding;

	if (device_problem(dev, &finding))
		report(visit, quoted(dev->name), &finding);
	if (dev->rdma_netns == netns_home() && provider_problem(dev, &finding))
		report(visit, quoted(dev->name), &finding);
	if (icrc_errors(now, before, &finding))
		report(visit, quoted(dev->name), &finding);
	check_drops(visit, dev, &now->drops, &before->drops);
	check_qps(visit, dev);
	if (problems == visit->problems)
		printf("%s: all is well.\n", quoted(dev->name));
	if (dev->config.faults)
		printf("%s: note that faults are being injected; see \"tcroce fault list\".\n",
		       quoted(dev->name));
}

int cmd_doctor(const struct args *args)
{
	struct visit visit = {};
	struct finding finding;
	int err;

	err = require_kernel();
	err = err ?: require_module();
	err = err ?: snapshot_take(&visit.before, args->word[0], 0);
	err = err ?: require_devices(&visit.before.devices);
	if (err)
		return err;
	sleep_ns(WATCH_NS);
	err = snapshot_take(&visit.now, args->word[0], 0);
	for_each_device(dev, &visit.now.devices) {
		err = err ?: device_inspect(dev);
		if (!err)
			check_device(&visit, dev);
	}
	if (!err && low_memlock(&visit, &finding))
		report(&visit, "this shell", &finding);
	snapshot_free(&visit.before);
	snapshot_free(&visit.now);
	if (err || !visit.problems)
		return err;
	printf("%u problem%s found.\n", visit.problems, visit.problems == 1 ? "" : "s");
	return -EIO;
}
