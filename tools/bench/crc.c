// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Times the module's CRC routines on this CPU. First beside ISA-L's, on one packet that is in the
 * cache. Then on a train in a NIC's receive buffers, with and without the module's prefetching.
 */
#include <err.h>
#include <isa-l/crc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../kmod/base/crc_fold.h"
#include "../../kmod/base/prefetch.h"

#define HEAD		48	/* the masked headers of IPv4, which lie apart from the payload */
#define MAX_PAYLOAD	4096
#define CALLS		100000
#define REPEATS		15
#define BUFFER		2048
#define FRAME_HEADERS	54
#define TRAIN		45	/* packets */
#define TRAIN_PAYLOAD	1440
#define TRAINS		1001
#define POOL		(1ul << 30)	/* more than any cache holds */
#define COUNT(array)	(sizeof(array) / sizeof(*(array)))

typedef __u32 crc_function(__u32 crc, const __u8 *head, __u32 head_len, const __u8 *data,
			   __u32 len);

static __u8 head[HEAD], payload[MAX_PAYLOAD];

static __u32 by_isal(__u32 crc, const __u8 *head, __u32 head_len, const __u8 *data, __u32 len)
{
	return ~crc32_gzip_refl(crc32_gzip_refl(~crc, head, head_len), data, len);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The best of the repeats. Each call starts from the last one's result, which is left in *@crc. */
static double ns_per_call(crc_function *function, __u32 len, __u32 *crc)
{
	double best = 0;

	*crc = ~0;
	for (int repeat = 0; repeat < REPEATS; repeat++) {
		double took = -now_ns();

		for (int call = 0; call < CALLS; call++)
			*crc = function(*crc, head, HEAD, payload, len);
		took += now_ns();
		if (!best || took < best)
			best = took;
	}
	return best / CALLS;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median. Each train's buffers lie @step bytes after those of the train before it. */
static double ns_per_train(crc_function *function, const __u8 *pool, size_t step, bool prefetching)
{
	static volatile __u32 sink;
	static size_t offset;
	double took[TRAINS];

	for (int train = 0; train < TRAINS; train++) {
		const __u8 *packet;

		offset = (offset + step) % (POOL - TRAIN * BUFFER);
		packet = pool + offset + FRAME_HEADERS;
		took[train] = -now_ns();
		for (int left = TRAIN; left; left--, packet += BUFFER) {
			if (prefetching && left > 2)
				prefetch_packet(packet + 2 * BUFFER, TRAIN_PAYLOAD);
			sink ^= function(~0, head, HEAD, packet, TRAIN_PAYLOAD);
		}
		took[train] += now_ns();
	}
	qsort(took, TRAINS, sizeof(*took), by_value);
	return took[TRAINS / 2];
}

static void time_trains(const char *name, crc_function *function, const __u8 *pool)
{
	for (int cold = 0; cold < 2; cold++) {
		size_t step = cold * 2 * TRAIN * BUFFER;
		double plain_ns = ns_per_train(function, pool, step, false);
		double ns = ns_per_train(function, pool, step, true);

		printf("%-20s %8s %8.0f %12.0f %12.2f\n", name, cold ? "memory" : "cache", plain_ns,
		       ns, plain_ns / ns);
	}
}

int main(void)
{
	static const __u32 lengths[] = { 64, 1024, MAX_PAYLOAD };
	const struct {
		const char *name;
		crc_function *function;
		bool runs;
	} routines[] = {
		{ "tcroce, AVX", crc_fold_avx,
		  __builtin_cpu_supports("avx") && __builtin_cpu_supports("pclmul") },
		{ "tcroce, VPCLMULQDQ", crc_fold_vpclmul,
		  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq") },
		{ "tcroce, AVX-512", crc_fold_avx512,
		  __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("vpclmulqdq") },
	};
	__u8 *pool = aligned_alloc(BUFFER, POOL);

	if (!pool)
		err(1, "the test of cold memory needs 1 GiB");
	memset(pool, 0x5a, POOL);
	for (size_t i = 0; i < sizeof(payload); i++)
		payload[i] = random();
	memcpy(head, payload + 1, HEAD);

	printf("%-20s %8s %8s %12s\n", "routine", "payload", "ns", "times ISA-L");
	for (const __u32 *len = lengths; len < lengths + COUNT(lengths); len++) {
		__u32 expected, crc;
		double peer_ns = ns_per_call(by_isal, *len, &expected), ns;

		printf("%-20s %8u %8.1f\n", "ISA-L", *len, peer_ns);
		for (size_t i = 0; i < COUNT(routines); i++) {
			if (!routines[i].runs)
				continue;
			ns = ns_per_call(routines[i].function, *len, &crc);
			if (crc != expected) {
				fprintf(stderr, "%s disagrees with ISA-L. Run: selftests/run unit\n",
					routines[i].name);
				return 1;
			}
			printf("%-20s %8u %8.1f %12.2f\n", routines[i].name, *len, ns, peer_ns / ns);
		}
	}

	printf("\n%-20s %8s %8s %12s %12s\n", "a train", "from", "ns", "prefetching", "speed-up");
	for (size_t i = 0; i < COUNT(routines); i++)
		if (routines[i].runs)
			time_trains(routines[i].name, routines[i].function, pool);
	return 0;
}
