// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The port's addresses: the RDMA core chooses them, and ingress finds them in tcroce_gids. */
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "private.h"

static int announce(struct tcroce_dev *dev, struct tcroce_address *address)
{
	struct tcroce_gid_entry entry = { address - dev->addresses, !!address->stacked };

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
	tcroce_map_store(TCROCE_MAP_GIDS, key, NULL);
}

/*
 * Goes down from the address's interface to the device's, where frames are sent.
 * The core tells of one VLAN id only, and also of one that lies further down.
 * Returns false if there are too many tags.
 */
static bool find_tags(const struct tcroce_dev *dev, struct tcroce_address *address)
{
	struct tcroce_gid_key *key = &address->key;
	struct net_device *ndev = address->ndev;

	guard(rcu)();
	while (ndev && ndev != dev->ndev) {
		struct list_head *lowers = &ndev->adj_list.lower;

		if (is_vlan_dev(ndev)) {
			if (address->tag_count == TCROCE_MAX_TAGS)
				return false;
			address->tags[address->tag_count++] = (struct tcroce_tag){
				vlan_dev_vlan_proto(ndev), vlan_dev_vlan_id(ndev)
			};
		} else {
			address->stacked = ndev;
		}
		ndev = netdev_next_lower_dev_rcu(ndev, &lowers);
	}

	key->vlan = TCROCE_NO_VLAN;
	for (int i = address->tag_count - 1; i >= 0; i--)
		tcroce_vlan_nest(&key->vlan, &key->vlan_stack, address->tags[i].id,
				 address->tags[i].protocol == htons(ETH_P_8021AD));
	return true;
}

/* An address that cannot be served is left unusable: the core would log a refusal. */
static int tcroce_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct tcroce_dev *dev = to_tcroce_dev(attr->device);
	struct tcroce_address *address = &dev->addresses[attr->index];
	struct tcroce_address new = { .key.dev = dev->id, .ndev = rcu_dereference_raw(attr->ndev) };
	int err;

	memcpy(&new.key.gid, &attr->gid, sizeof(new.key.gid));
	guard(mutex)(&dev->address_lock);
	err = rdma_read_gid_l2_fields(attr, &new.core_vlan, new.key.mac);
	if (err || !find_tags(dev, &new))
		return err;
	*address = new;
	err = announce(dev, address);
	if (err)
		*address = (struct tcroce_address){};
	tcroce_offloads_update(dev);
	return err;
}

static int tcroce_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct tcroce_dev *dev = to_tcroce_dev(attr->device);
	struct tcroce_address *address = &dev->addresses[attr->index];
	struct tcroce_gid_key key;

	guard(mutex)(&dev->address_lock);
	key = address->key;
	address->key.dev = 0;
	tcroce_offloads_update(dev);
	*address = (struct tcroce_address){};
	if (key.dev)
		withdraw(dev, &key);
	return 0;
}

/* The core keeps a GID as it is when its interface gets another MAC. False if @ndev has no GID. */
bool tcroce_gids_follow_mac(struct tcroce_dev *dev, const struct net_device *ndev)
{
	bool found = false;

	guard(mutex)(&dev->address_lock);
	for (int i = 0; i < TCROCE_GIDS; i++) {
		struct tcroce_address *address = &dev->addresses[i];
		struct tcroce_gid_key old = address->key;

		if (address->ndev != ndev)
			continue;
		memcpy(address->key.mac, ndev->dev_addr, ETH_ALEN);
		announce(dev, address);
		withdraw(dev, &old);
		found = true;
	}
	return found;
}

const struct ib_device_ops tcroce_gid_ops = {
	.add_gid = tcroce_add_gid,
	.del_gid = tcroce_del_gid,
};
