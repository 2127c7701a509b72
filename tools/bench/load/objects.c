// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What QPs and MRs cost to make, and what QPs cost to keep. */
#include <unistd.h>

#include "load.h"

static FILE *open_proc(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	return file;
}

/* Unlike MemFree, this includes the free pages that each CPU keeps to hand. */
static double free_bytes(void)
{
	FILE *file = open_proc("/proc/zoneinfo");
	unsigned long pages, sum = 0;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " pages free %lu", &pages) == 1 ||
		    sscanf(line, " count: %lu", &pages) == 1)
			sum += pages;
	fclose(file);
	return (double)sum * sysconf(_SC_PAGESIZE);
}

static double idle_seconds(void)
{
	FILE *file = open_proc("/proc/uptime");
	double idle;

	if (fscanf(file, "%*f %lf", &idle) != 1)
		errx(1, "cannot understand /proc/uptime");
	fclose(file);
	return idle;
}

/* How many CPUs' worth of work the whole machine does while this process sleeps. */
static double busy_cpus(unsigned int ms)
{
	double idle = idle_seconds();
	uint64_t start = now_ns();

	usleep(ms * 1000);
	return sysconf(_SC_NPROCESSORS_ONLN) -
	       (idle_seconds() - idle) * NS_PER_S / (now_ns() - start);
}

void cost_of_objects(const struct side *side, const struct plan *plan)
{
	void *page = allocate(1, getpagesize());
	double before, qp_ns, qp_bytes, busy;
	struct device dev;
	uint64_t start;

	device_open(&dev, device_find(side), side, plan->depth);

	before = free_bytes();
	start = now_ns();
	for (uint32_t i = 0; i < plan->qps; i++) {
		struct ibv_qp *qp = device_create_qp(&dev, plan->depth, plan->depth);

		device_connect_qp(&dev, qp, dev.gid, qp->qp_num, plan->timeout);
	}
	qp_ns = now_ns() - start;

	sleep(1);	/* for what is freed only after a grace period */
	busy = busy_cpus(plan->interval_ms);
	qp_bytes = before - free_bytes();

	start = now_ns();
	for (uint32_t i = 0; i < plan->mrs; i++)
		device_register(&dev, page, getpagesize(), false);

	printf("{\"mr_ns\": %f, \"qp_ns\": %f, \"qp_bytes\": %f, \"busy_cpus\": %f}\n",
	       (double)(now_ns() - start) / plan->mrs, qp_ns / plan->qps, qp_bytes / plan->qps,
	       busy);
}
