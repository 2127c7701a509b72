// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce metrics: the Prometheus text format. */
#include <stdio.h>

#include "commands.h"
#include "health.h"
#include "names.h"
#include "snapshot.h"
#include "text.h"

/* Label values must be UTF-8, so other bytes are spelled out as \xNN. */
static void print_label(const char *name, const char *value)
{
	printf("%s=\"", name);
	while (*value) {
		size_t length = utf8_length(value);

		if (*value == '"' || *value == '\\')
			putchar('\\');
		if (length)
			fwrite(value, 1, length, stdout);
		else
			printf("\\\\x%02x", (unsigned char)*value);
		value += length ?: 1;
	}
	putchar('"');
}

/* Starts a family of samples, and returns its full name. */
static const char *family(const char *prefix, const char *name, bool counter, const char *help)
{
	static char full[128];

	snprintf(full, sizeof(full), "tcroce_%s%s%s", prefix, name, counter ? "_total" : "");
	printf("# HELP %s %s\n# TYPE %s %s\n", full, help, full, counter ? "counter" : "gauge");
	return full;
}

/* Leaves the labels open. */
static void start_sample(const char *name, const struct device *dev)
{
	printf("%s{", name);
	print_label("device", dev->name);
}

static void print_states(const struct snapshot *snapshot)
{
	const char *name = family("", "ready", false, "Whether the device can carry traffic");
	struct finding finding;

	for_each_device(dev, &snapshot->devices) {
		start_sample(name, dev);
		putchar(',');
		print_label("interface", dev->link.name);
		printf("} %d\n", !device_problem(dev, &finding));
	}
}

static void print_counters(const struct snapshot *snapshot, const struct counter_set *set,
			   size_t offset)
{
	for_each_counter(counter, set) {
		const char *name = family("", counter->name, true, counter->help);

		for_each_device(dev, &snapshot->devices) {
			const char *stats = (const char *)snapshot_stats(snapshot, dev);

			start_sample(name, dev);
			printf("} %llu\n", counter_value(set, counter, stats + offset));
		}
	}
}

static void print_drops(const struct snapshot *snapshot)
{
	const char *name = family("", "drops", true, "Packets dropped, by reason");

	for_each_device(dev, &snapshot->devices) {
		for_each_counter(drop, &drops_set) {
			start_sample(name, dev);
			printf(",reason=\"%s\"} %llu\n", drop->name,
			       counter_value(&drops_set, drop,
					     &snapshot_stats(snapshot, dev)->drops));
		}
	}
}

static void start_qp_sample(const char *name, const struct snapshot *snapshot,
			    const struct tcroce_qp_entry *qp)
{
	start_sample(name, device_by_id(&snapshot->devices, qp->dev));
	printf(",qp=\"%u\"", qp->qpn);
}

/* Each QP is a time series of its own, so it gets only the counters that show its load. */
static void print_qps(const struct snapshot *snapshot)
{
	static const size_t offsets[] = {
		offsetof(struct tcroce_counters, tx_bytes),
		offsetof(struct tcroce_counters, rx_bytes),
		offsetof(struct tcroce_counters, retransmissions),
	};
	const char *name = family("qp_", "info", false, "A live QP, with its owner and peer");

	for_each(qp, snapshot->qps, snapshot->qp_count) {
		start_qp_sample(name, snapshot, qp);
		printf(",transport=\"%s\",state=\"%s\",peer=\"%s\",pid=\"%u\",",
		       qp_type_name(qp->type), qp_state_name(qp->state),
		       qp_is_connected(qp) ? gid_text(&qp->peer_gid) : "", qp->pid);
		print_label("owner", qp->owner);
		puts("} 1");
	}
	for_each(offset, offsets, ARRAY_SIZE(offsets)) {
		const struct counter *counter = &counters_set.all[*offset / sizeof(__u64)];

		name = family("qp_", counter->name, true, counter->help);
		for_each(qp, snapshot->qps, snapshot->qp_count) {
			start_qp_sample(name, snapshot, qp);
			printf("} %llu\n", counter_value(&counters_set, counter, &qp->counters));
		}
	}
	name = family("qp_", "rtt_seconds", false, "Smoothed round-trip time");
	for_each(qp, snapshot->qps, snapshot->qp_count) {
		if (!qp->congestion.rtt_us)
			continue;
		start_qp_sample(name, snapshot, qp);
		printf("} %.6f\n", qp->congestion.rtt_us * 1e-6);
	}
}

int cmd_metrics(const struct args *args)
{
	struct snapshot snapshot;
	int err = snapshot_take(&snapshot, args->word[0], 0);

	for_each_device(dev, &snapshot.devices)
		err = err ?: device_inspect(dev);
	if (!err) {
		print_states(&snapshot);
		print_counters(&snapshot, &counters_set,
			       offsetof(struct tcroce_stats_entry, counters));
		print_counters(&snapshot, &device_counters_set,
			       offsetof(struct tcroce_stats_entry, device));
		print_drops(&snapshot);
		print_qps(&snapshot);
	}
	snapshot_free(&snapshot);
	return err;
}
