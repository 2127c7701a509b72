// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The device's counters, as "rdma statistic", hw_counters and the standard port counters show them. */
#include <rdma/ib_pma.h>

#include "private.h"

#define COUNTER(field, help) { .name = #field },
#define DROP(field, help) { .name = "drop_" #field },
#define COUNT (sizeof(struct tcroce_stats_entry) / sizeof(u64))

static struct rdma_stat_desc descs[] = {
	TCROCE_COUNTERS(COUNTER)
	TCROCE_DROPS(DROP)
	TCROCE_DEVICE_COUNTERS(COUNTER)
	{ .name = "sent_bytes" },	/* Soft-RoCE's names for tx_bytes and rx_bytes */
	{ .name = "rcvd_bytes" },
};

static_assert(ARRAY_SIZE(descs) == COUNT + 2);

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
	return rdma_alloc_hw_stats_struct(descs, ARRAY_SIZE(descs), 0);
}

u64 sum_of(struct ib_device *ibdev, int index)
{
	u64 sum = 0, value;
	int cpu;

	for_each_possible_cpu(cpu) {
		const u64 *counter = (const u64 *)tcroce_stats_on(to_tcroce_dev(ibdev), cpu) + index;

		/* A 32-bit CPU may be caught between the two halves. */
		do {
			value = READ_ONCE(*counter);
		} while (BITS_PER_LONG < 64 && value != READ_ONCE(*counter));
		sum += value;
	}
	return sum;
}

static int tcroce_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			       int index)
{
	for (int i = 0; i < COUNT; i++)
		stats->value[i] = sum_of(ibdev, i);
	stats->value[COUNT] = stats->value[INDEX(counters.tx_bytes)];
	stats->value[COUNT + 1] = stats->value[INDEX(counters.rx_bytes)];
	return ARRAY_SIZE(descs);
}

/* These are narrow, and stop when they are full (IBA 16.1.3.5). */
static void report_errors(struct ib_device *ibdev, struct ib_pma_portcounters *out)
{
	u64 damaged = SUM(drops.bad_length) + SUM(drops.bad_header) + SUM(drops.bad_icrc);
	u64 unwanted = SUM(drops.bad_pkey) + SUM(drops.not_allowed);

	out->link_downed_counter = min_t(u64, SUM(device.link_downs), U8_MAX);
	out->port_rcv_errors = cpu_to_be16(min_t(u64, damaged, U16_MAX));
	out->port_xmit_discards = cpu_to_be16(min_t(u64, SUM(counters.local_drops), U16_MAX));
	out->port_rcv_constraint_errors = min_t(u64, unwanted, U8_MAX);
}

static void report_traffic(struct ib_device *ibdev, struct ib_pma_portcounters_ext *out)
{
	out->port_xmit_data = cpu_to_be64(SUM(counters.tx_bytes) / 4);
	out->port_rcv_data = cpu_to_be64(SUM(counters.rx_bytes) / 4);
	out->port_xmit_packets = cpu_to_be64(SUM(counters.tx_packets));
	out->port_rcv_packets = cpu_to_be64(SUM(counters.rx_packets));
}

/* Answers sysfs, which asks as a performance manager would. MADs from the network pass by. */
static int tcroce_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
			      const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			      size_t *out_size, u16 *pkey_index)
{
	void *data = ((struct ib_pma_mad *)out)->data;

	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_SUCCESS;
	if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		report_errors(ibdev, data);
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
		report_traffic(ibdev, data);
	else if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)data)->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	else
		return IB_MAD_RESULT_FAILURE;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops tcroce_stats_ops = {
	.alloc_hw_port_stats = tcroce_alloc_hw_stats,
	.get_hw_stats = tcroce_get_hw_stats,
	.process_mad = tcroce_process_mad,
};
