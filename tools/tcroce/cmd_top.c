// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce top: the difference between two snapshots, again and again. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands.h"
#include "names.h"
#include "snapshot.h"
#include "text.h"
#include "util.h"

#define RATES_HEADING	"TX Mb/s  RX Mb/s  TX pkt/s  RX pkt/s  RESENT/s"
#define HEADING_LINES	4

struct rates {
	double tx_bytes, rx_bytes, tx_packets, rx_packets, retransmissions;
};

struct row {
	const struct tcroce_qp_entry *qp;
	struct rates rates;
};

/* A counter that fell belongs to a QP that was reset, and has counted from zero. */
static double rate(__u64 now, __u64 before, double seconds)
{
	return (now >= before ? now - before : now) / seconds;
}

static struct rates rates_of(const struct tcroce_counters *now,
			     const struct tcroce_counters *before, double seconds)
{
	static const struct tcroce_counters zero;

	before = before ?: &zero;
	return (struct rates) {
		rate(now->tx_bytes, before->tx_bytes, seconds),
		rate(now->rx_bytes, before->rx_bytes, seconds),
		rate(now->tx_packets, before->tx_packets, seconds),
		rate(now->rx_packets, before->rx_packets, seconds),
		rate(now->retransmissions, before->retransmissions, seconds),
	};
}

static void print_rates(const struct rates *rates)
{
	printf("%8.1f %8.1f %9.0f %9.0f %9.0f", rates->tx_bytes * 8e-6, rates->rx_bytes * 8e-6,
	       rates->tx_packets, rates->rx_packets, rates->retransmissions);
}

static int busiest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	double more = a->rates.tx_bytes + a->rates.rx_bytes - b->rates.tx_bytes - b->rates.rx_bytes;

	return (more < 0) - (more > 0) ?: (a->qp > b->qp) - (a->qp < b->qp);
}

static void print_qps(const struct snapshot *now, const struct snapshot *before, double seconds,
		      size_t limit)
{
	struct row *rows = NULL;
	size_t count = 0;

	for_each(qp, now->qps, now->qp_count) {
		const struct tcroce_qp_entry *old = snapshot_qp(before, qp);

		*append(rows, count) = (struct row) {
			qp, rates_of(&qp->counters, old ? &old->counters : NULL, seconds),
		};
	}
	if (count)
		qsort(rows, count, sizeof(*rows), busiest_first);

	printf("\n%-10s %8s  " RATES_HEADING "   RTT us  OWNER\n", "DEVICE", "QP");
	for_each(row, rows, count < limit ? count : limit) {
		printf("%-10s %8u ", quoted(device_by_id(&now->devices, row->qp->dev)->name),
		       row->qp->qpn);
		print_rates(&row->rates);
		printf(" %8u  %s\n", row->qp->congestion.rtt_us, qp_owner(row->qp));
	}
	free(rows);
}

/* On a terminal each frame replaces the last, and shows as many QPs as fit. */
static void print_frame(const struct snapshot *now, const struct snapshot *before)
{
	double seconds = (double)(now->time_ns - before->time_ns) / NSEC_PER_SEC;
	size_t limit = now->qp_count, used = now->devices.count + HEADING_LINES;
	struct winsize window = {};

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window)) {
		size_t lines = window.ws_row ?: 24;

		limit = lines > used ? lines - used : 1;
		fputs("\033[H\033[J", stdout);
	}
	printf("%-10s %8s  " RATES_HEADING "\n", "DEVICE", "QPS");
	for_each_device(dev, &now->devices) {
		const struct tcroce_stats_entry *old = snapshot_stats(before, dev);
		struct rates rates = rates_of(&snapshot_stats(now, dev)->counters,
					      old ? &old->counters : NULL, seconds);
		size_t qps = 0;

		for_each(qp, now->qps, now->qp_count)
			qps += qp->dev == dev->id;
		printf("%-10s %8zu ", quoted(dev->name), qps);
		print_rates(&rates);
		putchar('\n');
	}
	print_qps(now, before, seconds, limit);
	if (!isatty(STDOUT_FILENO))
		putchar('\n');
	fflush(stdout);
}

static int parse_interval(const char *arg, __u64 *ns)
{
	char *end;
	double seconds = strtod(arg, &end);

	if (*end || !(seconds >= 0.1 && seconds <= 3600))
		return fail(EUSAGE, "the interval must be from 0.1 to 3600 seconds, not %s.",
			    quoted(arg));
	*ns = seconds * NSEC_PER_SEC;
	return 0;
}

int cmd_top(const struct args *args)
{
	struct snapshot before = {}, now;
	__u64 interval_ns = 0;
	int err;

	err = parse_interval(args->option[OPT_INTERVAL] ?: "1", &interval_ns);
	err = err ?: snapshot_take(&before, args->word[0], 0);
	err = err ?: require_devices(&before.devices);
	for (__u64 frames = 0; !err && (!args->count || frames < args->count); frames++) {
		sleep_ns(interval_ns);
		err = snapshot_take(&now, args->word[0], 0);
		if (!err)
			print_frame(&now, &before);
		snapshot_free(&before);
		before = now;
	}
	snapshot_free(&before);
	return err;
}
