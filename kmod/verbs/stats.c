// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The device's counters, as "rdma statistic" and hw_counters show them. */

#define COUNTER(field, help) { .name = #field },
#define DROP(field, help) { .name = "drop_" #field },
#define INDEX(member) (offsetof(struct tcroce_stats_entry, member) / sizeof(u64))
#define COUNT (sizeof(struct tcroce_stats_entry) / sizeof(u64))

static struct rdma_stat_desc descs[] = {
	TCROCE_COUNTERS(COUNTER)
	TCROCE_DROPS(DROP)
	TCROCE_DEVICE_COUNTERS(COUNTER)
};

static_assert(ARRAY_SIZE(descs) == COUNT);

/* Where Soft-RoCE counts the same thing, monitoring expects its name. */
static const char *const familiar_names[COUNT] = {
	[INDEX(counters.tx_packets)] = "sent_pkts",
	[INDEX(counters.rx_packets)] = "rcvd_pkts",
	[INDEX(counters.duplicates)] = "duplicate_request",
	[INDEX(counters.out_of_sequence)] = "out_of_seq_request",
	[INDEX(counters.rnr_naks_received)] = "rcvd_rnr_err",
	[INDEX(counters.rnr_naks_sent)] = "send_rnr_err",
	[INDEX(counters.seq_naks_received)] = "rcvd_seq_err",
	[INDEX(counters.retry_exceeded)] = "retry_exceeded_err",
	[INDEX(counters.rnr_retry_exceeded)] = "retry_rnr_exceeded_err",
	[INDEX(counters.local_drops)] = "send_err",
	[INDEX(device.link_downs)] = "link_downed",
};

static struct rdma_hw_stats *tcroce_alloc_hw_stats(struct ib_device *ibdev, u32 port)
{
	for (int i = 0; i < COUNT; i++)
		if (familiar_names[i])
			WRITE_ONCE(descs[i].name, familiar_names[i]);
	return rdma_alloc_hw_stats_struct(descs, COUNT, 0);
}

static int tcroce_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			       int index)
{
	int cpu;

	memset(stats->value, 0, COUNT * sizeof(u64));
	for_each_possible_cpu(cpu) {
		const u64 *counter = (const u64 *)tcroce_stats_on(to_tcroce_dev(ibdev), cpu);

		for (int i = 0; i < COUNT; i++) {
			u64 value;

			/* A 32-bit CPU may be caught between the two halves. */
			do {
				value = READ_ONCE(counter[i]);
			} while (BITS_PER_LONG < 64 && value != READ_ONCE(counter[i]));
			stats->value[i] += value;
		}
	}
	return COUNT;
}
