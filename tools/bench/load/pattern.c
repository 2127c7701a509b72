// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The data. Messages are overlapping windows onto one text, so a sender has
 * nothing to fill in, yet a stale, misplaced or repeated message compares wrong.
 */
#include <sys/mman.h>

#include "load.h"

#define WINDOWS	1021	/* prime, so no buffer gets the same window twice running */
#define STEP	8

/* Page-aligned zeros, kept until the process ends. */
void *allocate(size_t count, size_t size)
{
	void *memory = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "no memory for %zu times %zu bytes", count, size);
	return memory;
}

size_t pattern_length(const struct plan *plan)
{
	return (size_t)plan->size + WINDOWS * STEP;
}

uint8_t *pattern_make(const struct plan *plan)
{
	size_t length = pattern_length(plan);
	uint8_t *text = allocate(length, 1);
	uint32_t state = 1;

	for (size_t i = 0; i < length; i++) {
		state = state * 1664525 + 1013904223;
		text[i] = state >> 24;
	}
	return text;
}

size_t pattern_offset(const struct plan *plan, uint64_t message)
{
	return plan->verify ? message % WINDOWS * STEP : 0;
}
