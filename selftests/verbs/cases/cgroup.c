// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Who pays. system/cgroups.sh runs these in "owner", on a device that was added in "first". */
#include "cases.h"

static long charged_kib(const char *cgroup)
{
	char text[64];
	FILE *file;

	snprintf(text, sizeof(text), "/sys/fs/cgroup/%s/memory.current", cgroup);
	file = MADE(fopen(text, "r"));
	EXPECT(fgets(text, sizeof(text), file));
	fclose(file);
	return atoll(text) / KIB;
}

CASE(qps_cost_only_their_owner)
{
	long first = charged_kib("first"), owner = charged_kib("owner");

	open_pair(SETUP(.depth = 1));
	for (int i = 0; i < 1500; i++)
		side_add_qp(&a);
	EXPECT(charged_kib("owner") - owner > 1500 * 4);
	EXPECT(charged_kib("first") - first < 600);
}

/* A mirror takes eight bytes for each page. The first round also pays for the page tables. */
CASE(the_mirror_of_on_demand_pages_is_charged)
{
	const size_t size = 1024 * MIB;
	const long mirror_kib = size / getpagesize() * sizeof(void *) / KIB;
	uint8_t *memory = map_memory(size);

	open_pair(SETUP());
	madvise(memory, size, MADV_HUGEPAGE);
	for (int round = 0; round < 3; round++) {
		long before = charged_kib("owner");
		struct ibv_sge sge;

		use_memory(&a, memory, size, IBV_ACCESS_ON_DEMAND);
		sge = sge_at(&a, 0, size);
		OK(ibv_advise_mr(a.pd, IBV_ADVISE_MR_ADVICE_PREFETCH,
				 round < 2 ? IBV_ADVISE_MR_FLAG_FLUSH : 0, &sge, 1));
		WAIT_UNTIL(charged_kib("owner") - before > mirror_kib / 2);
	}
}

/* Each WRITE meets a missing page, and so waits in its QP's hold. That takes over 4 KiB. */
CASE(an_empty_hold_is_given_back)
{
	enum { QPS = 500 };
	static struct side senders[QPS];
	const size_t size = QPS * getpagesize();
	uint8_t *memory = map_memory(size);
	long before;

	open_pair(SETUP(.depth = 1));
	memset(memory, 0, size);
	use_memory(&b, memory, size, ALL_RIGHTS | IBV_ACCESS_ON_DEMAND);
	for (int i = 0; i < QPS; i++) {
		struct side receiver = another_qp(&b);

		senders[i] = another_qp(&a);
		join(&senders[i], &receiver);
	}

	before = charged_kib("owner");
	for (int i = 0; i < QPS; i++) {
		struct ibv_send_wr *wr = request(&senders[i], &b, IBV_WR_RDMA_WRITE, mtu_bytes(&a));

		aim(wr, (uintptr_t)memory + i * getpagesize(), b.mr->rkey);
		perform(&senders[i], wr, IBV_WC_SUCCESS);
	}
	WAIT_UNTIL(charged_kib("owner") - before < QPS * 2);
}
