// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdio.h>

#include "json.h"
#include "module.h"
#include "offload.h"
#include "snapshot.h"
#include "util.h"

struct state {
	const char *name;	/* in JSON */
	const char *text;
};

static const struct state gro_states[] = {
	[GRO_MERGES] = { "on", "merges frames" },
	[GRO_OFF] = { "off", "is off on the interface" },
	[GRO_SOFT_ROCE] = { "soft_roce", "merges nothing while rdma_rxe is loaded" },
	[GRO_NO_SOCKET] = { "port_taken", "merges nothing: another socket has UDP port 4791" },
};

static struct state gro(const struct device *dev)
{
	return gro_states[dev->entry.gro % ARRAY_SIZE(gro_states)];
}

static struct tcroce_device_counters counts_of(const struct device *dev)
{
	struct tcroce_stats_entry stats = {};

	if (!is_root())
		return dev->public_counts;
	device_read_stats(dev, &stats);
	return stats.device;
}

static struct state cutter(const struct device *dev, const struct tcroce_device_counters *counts)
{
	enum tcroce_segmentation setting = dev->config.segmentation;

	if (setting == SEGMENT_NONE)
		return (struct state){ "none", "are not made" };
	if (!dev->entry.takes_trains)
		return (struct state){ "kernel", "are cut by the kernel: tx-udp-segmentation is off" };
	if (setting == SEGMENT_KERNEL)
		return (struct state){ "kernel", "are cut by the kernel" };
	if (setting == SEGMENT_DEVICE || counts->trials_passed)
		return (struct state){ "interface", "go to the interface whole" };
	if (counts->trials)
		return (struct state){ "ipv6_only", "go to the interface whole with IPv6 only" };
	return (struct state){ "untried", "go to the interface whole where that is safe" };
}

static struct state framing(const struct device *dev, const struct tcroce_device_counters *counts)
{
	const struct tcroce_config_entry *config = &dev->config;

	if (config->no_full_frames)
		return (struct state){ "off", "are off" };
	if (config->no_recovery)
		return (struct state){ "off", "are off, because recovery is off" };
	if (config->strict)
		return (struct state){ "off", "are off in strict mode" };
	if (config->trace || config->faults)
		return (struct state){ "off", "are off during a trace, and while there are fault rules" };
	if (counts->full_packets)
		return (struct state){ "in_use", "are in use with tcroce peers" };
	return (struct state){ "unused", "have not been used yet" };
}

static const char *crc_routine(void)
{
	static char name[32];

	read_line(MODULE_DIR "/parameters/crc", name, sizeof(name));
	return name;
}

void print_offloads(const struct device *dev)
{
	struct tcroce_device_counters counts = counts_of(dev);

	printf("  offloads    CRC by %s; GRO %s\n", crc_routine(), gro(dev).text);
	printf("  trains      %s", cutter(dev, &counts).text);
	if (counts.trials)
		printf("; IPv4 passed %llu of %llu trials", counts.trials_passed, counts.trials);
	printf("\n  full frames %s\n", framing(dev, &counts).text);
}

void json_offloads(const struct device *dev)
{
	struct tcroce_device_counters counts = counts_of(dev);

	json_open("offloads", '{');
	json_string("crc", crc_routine());
	json_string("gro", gro(dev).name);
	json_string("segmentation", cutter(dev, &counts).name);
	json_string("full_frames", framing(dev, &counts).name);
	json_close('}');
}
