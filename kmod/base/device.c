// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finding a device and its addresses, and counting what users have of it. */
#include <net/ipv6.h>

#include "base.h"

DEFINE_HASHTABLE(tcroce_devices, 6);

const int tcroce_quotas[QUOTAS] = {
	[QUOTA_PD] = 1 << 20,
	[QUOTA_AH] = 1 << 20,
	[QUOTA_MR] = 1 << 20,
	[QUOTA_MW] = 1 << 20,
	[QUOTA_CQ] = 1 << 17,
	[QUOTA_QP] = 1 << 16,
	[QUOTA_SRQ] = 1 << 16,
	[QUOTA_DM_PAGES] = SZ_16M / PAGE_SIZE,
};

/* Under RCU. An ifindex would not do, as each namespace has its own. */
struct tcroce_dev *tcroce_device_find(const struct net_device *ndev)
{
	struct tcroce_dev *dev;

	hash_for_each_possible_rcu(tcroce_devices, dev, by_netdev, (unsigned long)ndev)
		if (dev->ndev == ndev)
			return dev;
	return NULL;
}

/* Takes no lock: at worst a frame goes out with an address that is just changing. */
const struct tcroce_address *tcroce_address_find(const struct tcroce_dev *dev,
						 const union ib_gid *gid, u16 vlan, u16 vlan_stack,
						 u8 hint)
{
	BUILD_BUG_ON(ARRAY_SIZE(dev->addresses) != U8_MAX + 1);

	for (int i = 0; i < TCROCE_GIDS; i++, hint++) {
		const struct tcroce_gid_key *key = &dev->addresses[hint].key;

		if (READ_ONCE(key->dev) && key->vlan == vlan && key->vlan_stack == vlan_stack &&
		    ipv6_addr_equal((const void *)&key->gid, (const void *)gid))
			return &dev->addresses[hint];
	}
	return NULL;
}

static_assert(FIELD_max_pd + QUOTA_DM_PAGES == FIELD_max_dm_size);

/* Kernel consumers take none, so that a user can have all that was advertised. */
int tcroce_quota_take(struct ib_device *ibdev, enum tcroce_quota quota, int count)
{
	atomic_t *used = &to_tcroce_dev(ibdev)->used[quota];

	if (atomic_add_return(count, used) <= tcroce_quotas[quota])
		return 0;
	atomic_sub(count, used);
	return tcroce_refused(ibdev, 0, -ENOMEM,
			      WHY(quota, FIELD_max_pd + quota,
				  tcroce_quotas[quota] * (quota == QUOTA_DM_PAGES ? PAGE_SIZE : 1)));
}

void tcroce_quota_return(struct ib_device *ibdev, enum tcroce_quota quota, int count)
{
	atomic_sub(count, &to_tcroce_dev(ibdev)->used[quota]);
}
