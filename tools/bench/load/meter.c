// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Rates and latencies. */
#include <inttypes.h>
#include <time.h>

#include "load.h"

#define MAX_ROUND_TRIPS 200000

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void meter_start(struct meter *meter, const struct side *side, const struct plan *plan)
{
	*meter = (struct meter){
		.plan = plan,
		.spent = side->spent,
		.due_ns = now_ns() + plan->warmup_ms * NS_PER_MS,
	};
}

static uint64_t read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	uint64_t number;

	if (!file || fscanf(file, "%" SCNu64, &number) != 1)
		err(1, "cannot read a number from %s", path);
	fclose(file);
	return number;
}

/*
 * Counts delivered bytes, and returns false after the last interval. Intervals
 * begin and end at a delivery, so none holds part of a message.
 */
bool meter_count(struct meter *meter, uint64_t bytes)
{
	uint64_t now = now_ns();

	meter->bytes += bytes;
	if (now >= meter->due_ns) {
		meter->mark[meter->marks].ns = now;
		meter->mark[meter->marks].spent_ns = meter->spent ? read_number(meter->spent) : 0;
		meter->mark[meter->marks++].bytes = meter->bytes;
		meter->due_ns = now + meter->plan->interval_ms * NS_PER_MS;
	}
	return meter->marks <= meter->plan->intervals;
}

void meter_print(const struct meter *meter)
{
	for (unsigned int i = 1; i < meter->marks; i++)
		printf("{\"start_ns\": %" PRIu64 ", \"end_ns\": %" PRIu64 ", \"bytes\": %" PRIu64
		       ", \"spent_ns\": %" PRIu64 "}\n", meter->mark[i - 1].ns, meter->mark[i].ns,
		       meter->mark[i].bytes - meter->mark[i - 1].bytes,
		       meter->mark[i].spent_ns - meter->mark[i - 1].spent_ns);
}

/* For poll(). */
int ms_until(uint64_t end_ns)
{
	uint64_t now = now_ns();

	if (end_ns == UINT64_MAX)
		return -1;
	return now < end_ns ? (end_ns - now) / NS_PER_MS + 1 : 0;
}

void print_herd(const struct plan *plan, const struct herd_result *result)
{
	printf("{\"lost\": %u, \"reason\": %d, \"worst_ns\": %" PRIu64 ", \"shares\": [", result->lost,
	       result->reason, result->worst_ns);
	for (uint32_t i = 0; i < plan->qps; i++)
		printf("%s%" PRIu64, i ? ", " : "", result->shares[i]);
	puts("]}");
}

/* Returns how much longer than @ns it took to get the CPU back. */
static uint64_t oversleep(uint64_t ns)
{
	struct timespec pause = { ns / NS_PER_S, ns % NS_PER_S };
	uint64_t due = now_ns() + ns;

	nanosleep(&pause, NULL);
	return now_ns() - due;
}

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

void time_round_trips(const struct plan *plan, void (*round_trip)(void *), void *arg)
{
	uint64_t *took = allocate(MAX_ROUND_TRIPS, sizeof(*took));
	uint64_t due = now_ns() + plan->warmup_ms * NS_PER_MS;
	uint64_t worst_wakeup = 0;
	size_t n = 0;

	while (now_ns() < due)
		round_trip(arg);

	due = now_ns() + plan->interval_ms * NS_PER_MS;
	do {
		uint64_t late = plan->pause_us ? oversleep(plan->pause_us * NS_PER_US) : 0;
		uint64_t start = now_ns();

		round_trip(arg);
		took[n++] = now_ns() - start;
		if (late > worst_wakeup)
			worst_wakeup = late;
	} while (n < MAX_ROUND_TRIPS && now_ns() < due);

	qsort(took, n, sizeof(*took), ascending);
	printf("{\"median_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64 ", \"worst_wakeup_ns\": %" PRIu64
	       "}\n", took[n / 2], took[n * 99 / 100], worst_wakeup);
}
