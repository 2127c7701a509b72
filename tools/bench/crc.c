// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Times the module's CRC routines on this CPU, beside ISA-L's, on packets that are in the cache. */
#include <isa-l/crc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../kmod/base/crc_fold.h"

#define HEAD		48	/* the masked headers of IPv4, which lie apart from the payload */
#define MAX_PAYLOAD	4096
#define CALLS		100000
#define REPEATS		15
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
	return 0;
}
