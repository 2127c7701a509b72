// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A thread that keeps discarding and remapping the pages that a node is not using. */
#include <sys/mman.h>

#include "mix.h"

#define MAX_PAGES	64

static void discard(struct bank *bank, uint64_t *random)
{
	size_t page = getpagesize(), pages = sizeof(*bank) / page;
	size_t first = random_below(random, pages);
	size_t count = 1 + random_below(random, MIN(pages - first, MAX_PAGES));
	void *start = (uint8_t *)bank + first * page;

	if (random_below(random, 2))
		OK(madvise(start, count * page, MADV_DONTNEED));
	else
		EXPECT(mmap(start, count * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start);
}

static void *run(void *arg)
{
	struct churn *churn = arg;
	uint64_t random = 0;

	for (;;) {
		pthread_mutex_lock(&churn->lock);
		if (!churn->idle)
			break;
		discard(churn->idle, &random);
		churn->discards++;
		pthread_mutex_unlock(&churn->lock);
		usleep(2000);
	}
	pthread_mutex_unlock(&churn->lock);
	return NULL;
}

void churn_start(struct churn *churn, struct bank *idle)
{
	*churn = (struct churn){ .lock = PTHREAD_MUTEX_INITIALIZER, .idle = idle };
	OK(pthread_create(&churn->thread, NULL, run, churn));
}

/* On return, the bank that was idle is left alone. */
void churn_switch(struct churn *churn, struct bank *idle)
{
	pthread_mutex_lock(&churn->lock);
	churn->idle = idle;
	pthread_mutex_unlock(&churn->lock);
}

void churn_stop(struct churn *churn)
{
	churn_switch(churn, NULL);
	OK(pthread_join(churn->thread, NULL));
}
