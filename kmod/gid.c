// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The port's addresses: the RDMA core chooses them, and ingress finds them in tcroce_gids. */
#include <linux/etherdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "binding.h"

static bool address_is(const struct tcroce_address *address, const union ib_gid *gid, u16 vlan)
{
	return READ_ONCE(address->key.dev) && address->key.vlan == vlan &&
	       ipv6_addr_equal((const struct in6_addr *)&address->key.gid,
			       (const struct in6_addr *)gid);
}

/* Takes no lock: at worst a frame goes out with an address that is just changing. */
const struct tcroce_address *tcroce_address_find(const struct tcroce_dev *dev,
						 const union ib_gid *gid, u16 vlan, u8 hint)
{
	BUILD_BUG_ON(ARRAY_SIZE(dev->addresses) != U8_MAX + 1);

	for (int i = 0; i < TCROCE_GIDS; i++, hint++)
		if (address_is(&dev->addresses[hint], gid, vlan))
			return &dev->addresses[hint];
	return NULL;
}

static int announce(struct tcroce_dev *dev, struct tcroce_address *address)
{
	struct tcroce_gid_entry entry = { .index = address - dev->addresses };

	return tcroce_map_store(TCROCE_MAP_GIDS, &address->key, &entry);
}

/* The default GID and the link-local address can be two entries with one key. */
static void withdraw(struct tcroce_dev *dev, struct tcroce_gid_key *key)
{
	for (int i = 0; i < TCROCE_GIDS; i++) {
		if (!memcmp(&dev->addresses[i].key, key, sizeof(*key))) {
			announce(dev, &dev->addresses[i]);
			return;
		}
	}
	tcroce_map_delete(TCROCE_MAP_GIDS, key);
}

int tcroce_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct tcroce_dev *dev = to_tcroce_dev(attr->device);
	struct tcroce_address *address = &dev->addresses[attr->index];
	struct tcroce_gid_key key = { .dev = dev->id };
	int err;

	memcpy(&key.gid, &attr->gid, sizeof(key.gid));
	mutex_lock(&dev->address_lock);
	err = rdma_read_gid_l2_fields(attr, &key.vlan, key.mac);
	if (!err) {
		address->key = key;
		address->ndev = rcu_access_pointer(attr->ndev);
		err = announce(dev, address);
	}
	if (err)
		*address = (struct tcroce_address){};
	mutex_unlock(&dev->address_lock);
	return err;
}

int tcroce_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct tcroce_dev *dev = to_tcroce_dev(attr->device);
	struct tcroce_address *address = &dev->addresses[attr->index];
	struct tcroce_gid_key key;

	mutex_lock(&dev->address_lock);
	key = address->key;
	*address = (struct tcroce_address){};
	if (key.dev)
		withdraw(dev, &key);
	mutex_unlock(&dev->address_lock);
	return 0;
}

/* The core keeps a GID as it is when its interface gets another MAC. */
void tcroce_gids_follow_mac(struct tcroce_dev *dev, const struct net_device *ndev)
{
	mutex_lock(&dev->address_lock);
	for (int i = 0; i < TCROCE_GIDS; i++) {
		struct tcroce_address *address = &dev->addresses[i];
		struct tcroce_gid_key old = address->key;

		if (address->ndev != ndev)
			continue;
		memcpy(address->key.mac, ndev->dev_addr, ETH_ALEN);
		announce(dev, address);
		withdraw(dev, &old);
	}
	mutex_unlock(&dev->address_lock);
}
