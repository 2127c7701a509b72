// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The NICs that --like knows by name.
 *
 * Each figure is from the NIC's driver, under drivers/infiniband/hw in Linux 7.3. A limit that only
 * the firmware knows is left out. A feature counts as lacking if the driver does not offer it.
 */
#include <ctype.h>
#include <string.h>

#include "check.h"

#define GIB	(1ull << 30)

/* bnxt_re/main.c has no windows for programs, and ib_verbs.c creates only RC and UD QPs. */
#define THOR_LACKS										\
	(NIC_LACKS(uc) | NIC_LACKS(xrc) | NIC_LACKS(odp) | NIC_LACKS(windows) | NIC_LACKS(multicast))
#define THOR_LIMITS										\
	[LIMIT_READS_OUT] = 126, [LIMIT_READS_IN] = 126,  /* qplib_sp.h, BNXT_QPLIB_MAX_OUT_RD_ATOM */	\
	[LIMIT_SRQ_SGE] = 6, [LIMIT_PDS] = 65536,	/* qplib_sp.c, bnxt_qplib_get_dev_attr() */	\
	[LIMIT_MR_SIZE] = 512 * GIB,			/* bnxt_re.h, BNXT_RE_MAX_MR_SIZE */		\
	[LIMIT_MESSAGE] = GIB				/* ib_verbs.c, bnxt_re_query_port() */

#define SGES(count) \
	[LIMIT_SEND_SGE] = count, [LIMIT_RECV_SGE] = count, [LIMIT_READ_SGE] = count
#define REQUESTS(count) \
	[LIMIT_SEND_WR] = count, [LIMIT_RECV_WR] = count

static const struct profile {
	const char *name;	/* in lower case, with letters and digits only */
	struct nic nic;
} profiles[] = {
	/* mlx5/main.c and qp.c, with the capabilities that ibv_devinfo shows for this model. */
	{ "connectx6", { "a ConnectX-6", {
		REQUESTS(8192),				/* mlx5_ib_calc_max_qp_wr() */
		SGES(30), [LIMIT_SRQ_SGE] = 31,		/* mlx5_ib_query_device() */
		[LIMIT_INLINE] = 828,			/* calc_send_wqe() */
		[LIMIT_SEND_QUEUE_BYTES] = 32768 * 64,	/* calc_sq_size() */
		[LIMIT_READS_OUT] = 16, [LIMIT_READS_IN] = 16, [LIMIT_SRQ_WR] = 32767,
		[LIMIT_MESSAGE] = GIB,
	}, .vendor_id = 0x02c9 } },

	{ "thor", { "a Thor", {
		THOR_LIMITS,
		SGES(6),				/* bnxt_re/qplib_sp.h, BNXT_STATIC_MAX_SGE */
		[LIMIT_INLINE] = 96,			/* qplib_fp.h, BNXT_QPLIB_SWQE_MAX_INLINE_LENGTH */
		[LIMIT_CQE] = 0xfffff,			/* BNXT_QPLIB_MAX_CQ_WQES */
	}, THOR_LACKS, 0x14e4 } },

	{ "thor2", { "a Thor 2", {
		THOR_LIMITS,
		REQUESTS(4351),				/* bnxt_re/qplib_sp.h, BNXT_VAR_MAX_WQE */
		SGES(13), [LIMIT_INLINE] = 13 * 16,	/* BNXT_VAR_MAX_SGE */
	}, THOR_LACKS, 0x14e4 } },

	{ "e810", { "an E810", {
		REQUESTS(4063),				/* irdma/defs.h, IRDMA_QP_SW_MAX_WQ_QUANTA */
		SGES(13), [LIMIT_INLINE] = 101,		/* user.h, enum irdma_device_caps_const */
		[LIMIT_MESSAGE] = 2 * GIB - 1, [LIMIT_PDS] = 262144, [LIMIT_CQE] = 1048574,
		[LIMIT_MR_SIZE] = 32768 * GIB,		/* user.h, IRDMA_MAX_MR_SIZE */
		[LIMIT_READS_OUT] = 255, [LIMIT_READS_IN] = 127,	/* icrdma_hw.h */
	}, NIC_LACKS(srq) | NIC_LACKS(uc) | NIC_LACKS(xrc) | NIC_LACKS(odp) | NIC_LACKS(atomics) |
	   NIC_LACKS(windows), 0x8086 } },

	{ "ionic", { "a Pensando NIC", {
		REQUESTS(65535), [LIMIT_CQE] = 65435,	/* ionic/ionic_queue.h, less IONIC_CQ_GRACE */
		SGES(8), [LIMIT_PDS] = 1024,		/* ionic_ibdev.h, IONIC_SPEC_HIGH, IONIC_MAX_PD */
		[LIMIT_READS_OUT] = 16, [LIMIT_READS_IN] = 16,		/* IONIC_MAX_RD_ATOM */
	}, NIC_LACKS(srq) | NIC_LACKS(xrc) | NIC_LACKS(odp) | NIC_LACKS(multicast), 0x1dd8 } },

	/* erdma/erdma_verbs.h, the ERDMA_MAX_ constants. */
	{ "erdma", { "an eRDMA device", {
		[LIMIT_SEND_WR] = 8192, [LIMIT_INLINE] = 96, [LIMIT_PDS] = 131072,
		[LIMIT_SEND_SGE] = 6, [LIMIT_RECV_SGE] = 1, [LIMIT_READ_SGE] = 1,
		[LIMIT_READS_OUT] = 128, [LIMIT_READS_IN] = 128,
	}, NIC_LACKS(srq) | NIC_LACKS(uc) | NIC_LACKS(xrc) | NIC_LACKS(odp) | NIC_LACKS(windows) |
	   NIC_LACKS(dmabuf) | NIC_LACKS(multicast), 0x1ded } },
};

static struct nic what_all_allow(void)
{
	struct nic all = { "the portable NIC" };

	for_each(profile, profiles, ARRAY_SIZE(profiles)) {
		all.lacks |= profile->nic.lacks;
		for (int i = 0; i < LIMITS; i++)
			if (profile->nic.limit[i] && (!all.limit[i] || profile->nic.limit[i] < all.limit[i]))
				all.limit[i] = profile->nic.limit[i];
	}
	return all;
}

static bool is_named(const char *typed, const char *name)
{
	for (; *typed; typed++)
		if (!strchr("-_ ", *typed) && tolower((unsigned char)*typed) != *name++)
			return false;
	return !*name;
}

bool nic_builtin(const char *name, struct nic *nic)
{
	for_each(profile, profiles, ARRAY_SIZE(profiles)) {
		if (is_named(name, profile->name)) {
			*nic = profile->nic;
			return true;
		}
	}
	if (is_named(name, "portable"))
		*nic = what_all_allow();
	return is_named(name, "portable");
}
