// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One reading of the counters, QPs and recent errors of some devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bound.h"
#include "snapshot.h"
#include "text.h"
#include "util.h"

#define STATS_WORDS (sizeof(struct tcroce_stats_entry) / sizeof(__u64))

static bool same_upper_halves(const __u64 *a, const __u64 *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i] >> 32 != b[i] >> 32)
			return false;
	return true;
}

/*
 * A 32-bit kernel copies a counter in halves, and a carry can fall between them. So @value, whose
 * counters run from @first to its end, is read again until no upper half has moved.
 */
static void untear(enum tcroce_map_role role, __u32 key, void *value, size_t size, size_t first)
{
	char *before;

	if (sizeof(long) == sizeof(__u64))
		return;
	before = resize(NULL, 1, size);
	do {
		memcpy(before, value, size);
	} while (!bpf_map_lookup_elem(map_fd(role), &key, value) &&
		 !same_upper_halves((__u64 *)(before + first), (__u64 *)((char *)value + first),
				    (size - first) / sizeof(__u64)));
	free(before);
}

int device_read_stats(const struct device *dev, struct tcroce_stats_entry *sum)
{
	int cpus = libbpf_num_possible_cpus(), err;
	struct tcroce_stats_entry *per_cpu;

	if (cpus < 0)
		return fail(-cpus, "cannot count the CPUs.\nMount /sys.");
	per_cpu = resize(NULL, cpus, sizeof(*per_cpu));
	err = map_read(TCROCE_MAP_STATS, dev->id, per_cpu);
	untear(TCROCE_MAP_STATS, dev->id, per_cpu, cpus * sizeof(*per_cpu), 0);
	*sum = (struct tcroce_stats_entry){};
	for (size_t word = 0; word < cpus * STATS_WORDS; word++)
		((__u64 *)sum)[word % STATS_WORDS] += ((__u64 *)per_cpu)[word];
	free(per_cpu);
	return err;
}

static int read_stats(struct snapshot *snapshot)
{
	size_t done = 0;
	int err = 0;

	for_each_device(dev, &snapshot->devices)
		err = err ?: device_read_stats(dev, append(snapshot->stats, done));
	return err;
}

static int by_device_and_qpn(const void *left, const void *right)
{
	const struct tcroce_qp_entry *a = left, *b = right;

	return (int)(a->dev - b->dev) ?: (int)(a->qpn - b->qpn);
}

static int read_qps(struct snapshot *snapshot, __u32 qpn)
{
	size_t total;
	void *keys;
	int err;

	err = map_read_all(TCROCE_MAP_QPS, sizeof(__u32), &keys, (void **)&snapshot->qps, &total);
	free(keys);
	for_each(qp, snapshot->qps, total) {
		untear(TCROCE_MAP_QPS, tcroce_qp_key(qp->dev, qp->qpn), qp, sizeof(*qp),
		       offsetof(struct tcroce_qp_entry, counters));
		qp->owner[sizeof(qp->owner) - 1] = 0;
		if (device_by_id(&snapshot->devices, qp->dev) && (!qpn || qp->qpn == qpn))
			snapshot->qps[snapshot->qp_count++] = *qp;
	}
	if (snapshot->qp_count)
		qsort(snapshot->qps, snapshot->qp_count, sizeof(*snapshot->qps), by_device_and_qpn);
	return err;
}

static int newest_first(const void *left, const void *right)
{
	const struct tcroce_error_entry *a = left, *b = right;

	return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

static int read_errors(struct snapshot *snapshot, __u32 qpn)
{
	size_t total;
	void *keys;
	int err;

	err = map_read_all(TCROCE_MAP_ERRORS, sizeof(__u32), &keys, (void **)&snapshot->errors,
			   &total);
	free(keys);
	for_each(error, snapshot->errors, total) {
		error->qp.owner[sizeof(error->qp.owner) - 1] = 0;
		if (error->time_ns && device_by_serial(&snapshot->devices, error->dev_serial) &&
		    (!qpn || error->qp.qpn == qpn))
			snapshot->errors[snapshot->error_count++] = *error;
	}
	if (snapshot->error_count)
		qsort(snapshot->errors, snapshot->error_count, sizeof(*snapshot->errors),
		      newest_first);
	return err;
}

static int by_time(const void *left, const void *right)
{
	const struct tcroce_record *a = left, *b = right;

	return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

/* Oldest first, as causes come before their effects. The caller frees them. */
int records_read(struct tcroce_record **records, size_t *count)
{
	size_t total;
	void *keys;
	int err;

	err = map_read_all(TCROCE_MAP_REASONS, sizeof(__u32), &keys, (void **)records, &total);
	free(keys);
	*count = 0;
	for_each(record, *records, total) {
		record->owner[sizeof(record->owner) - 1] = 0;
		if (record->last_ns)
			(*records)[(*count)++] = *record;
	}
	if (*count)
		qsort(*records, *count, sizeof(**records), by_time);
	return err;
}

static int no_such_qp(const struct devices *devices, __u32 qpn)
{
	return fail(ENOENT, "there is no QP %u%s%s.\nList them with: tcroce stats", qpn,
		    devices->count == 1 ? " on " : "",
		    devices->count == 1 ? quoted(devices->all->name) : "");
}

int snapshot_take(struct snapshot *snapshot, const char *device, __u32 qpn)
{
	int err;

	*snapshot = (struct snapshot) {};
	err = devices_get(device, &snapshot->devices);
	err = err ?: read_errors(snapshot, qpn);
	err = err ?: read_stats(snapshot);
	err = err ?: read_qps(snapshot, qpn);
	snapshot->time_ns = now_ns();
	if (!err && qpn && !snapshot->qp_count && !snapshot->error_count)
		err = no_such_qp(&snapshot->devices, qpn);
	if (err)
		snapshot_free(snapshot);
	return err;
}

void snapshot_free(struct snapshot *snapshot)
{
	devices_free(&snapshot->devices);
	free(snapshot->stats);
	free(snapshot->qps);
	free(snapshot->errors);
	*snapshot = (struct snapshot) {};
}

/* @dev and @like may be from another snapshot. Both give NULL for what this one lacks. */
const struct tcroce_stats_entry *snapshot_stats(const struct snapshot *snapshot,
						const struct device *dev)
{
	dev = device_by_serial(&snapshot->devices, dev->entry.serial);
	return dev ? &snapshot->stats[dev - snapshot->devices.all] : NULL;
}

const struct tcroce_qp_entry *snapshot_qp(const struct snapshot *snapshot,
					  const struct tcroce_qp_entry *like)
{
	if (!snapshot->qp_count)
		return NULL;
	return bsearch(like, snapshot->qps, snapshot->qp_count, sizeof(*like), by_device_and_qpn);
}

bool qp_is_connected(const struct tcroce_qp_entry *qp)
{
	return qp->type != QPT_UD && qp->type != QPT_GSI && qp->state >= QPS_RTR && qp->peer_qpn;
}

bool qp_is_reliable(const struct tcroce_qp_entry *qp)
{
	return qp_is_connected(qp) && qp->type != QPT_UC;
}

/* Packets sent and not yet acknowledged. */
__u32 qp_outstanding(const struct tcroce_qp_entry *qp)
{
	if (!qp_is_reliable(qp) || qp->state == QPS_RTR)
		return 0;
	return (qp->requester.next_psn - qp->requester.unacked_psn) & 0xffffff;
}

/* A process as name[pid], and a kernel consumer as [name], as ps shows kernel threads. */
const char *owner_text(const char *owner, __u32 pid)
{
	const char *name = quoted(owner);
	char *text = scratch();

	if (pid)
		snprintf(text, SCRATCH_SIZE, "%s[%u]", name, pid);
	else
		snprintf(text, SCRATCH_SIZE, "[%s]", name);
	return text;
}

const char *qp_owner(const struct tcroce_qp_entry *qp)
{
	return owner_text(qp->owner, qp->pid);
}

/* Reports it if none of @devices has a live QP of this number. */
int require_qp(const struct devices *devices, __u32 qpn)
{
	struct tcroce_qp_entry qp;

	for_each_device(dev, devices) {
		__u32 key = tcroce_qp_key(dev->id, qpn);

		if (!bpf_map_lookup_elem(map_fd(TCROCE_MAP_QPS), &key, &qp) && qp.dev == dev->id)
			return 0;
	}
	return no_such_qp(devices, qpn);
}
