// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Multicast groups: who is attached, and the IGMP or MLD membership behind them. */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/jhash.h>
#include <net/addrconf.h>
#include <net/ipv6.h>

#include "binding.h"

/* What tcroce_group_member() gives for a place that a member has left. */
#define VACANT	ROCE_MULTICAST_QPN

struct tcroce_group {
	struct hlist_node node;
	struct rcu_head rcu;
	struct tcroce_gid_key key;
	bool joined;
	u32 members;
	/* Members keep their place, so that a delivery under way skips none. 0 ends the list. */
	u32 qpn[TCROCE_MAX_MEMBERS];
};

static u32 group_hash(const void *gid)
{
	return jhash(gid, sizeof(struct tcroce_gid), 0);
}

static struct tcroce_group *find_group(struct tcroce_dev *dev, const void *gid)
{
	struct tcroce_group *group;

	hash_for_each_possible_rcu(dev->groups, group, node, group_hash(gid),
				   lockdep_rtnl_is_held())
		if (!memcmp(&group->key.gid, gid, sizeof(group->key.gid)))
			return group;
	return NULL;
}

u32 tcroce_group_member(struct tcroce_dev *dev, const struct tcroce_gid *gid, u32 index)
{
	struct tcroce_group *group = find_group(dev, gid);

	return group && index < TCROCE_MAX_MEMBERS ? READ_ONCE(group->qpn[index]) : 0;
}

/* The IP stack reports the membership, and programs the interface's filter. */
static int set_membership(struct tcroce_dev *dev, struct tcroce_group *group, bool join)
{
	const struct in6_addr *address = (const struct in6_addr *)&group->key.gid;
	struct in_device *in_dev = __in_dev_get_rtnl(dev->ndev);

	if (!ipv6_addr_v4mapped(address)) {
#if IS_REACHABLE(CONFIG_IPV6)
		return join ? ipv6_dev_mc_inc(dev->ndev, address) :
			      ipv6_dev_mc_dec(dev->ndev, address);
#else
		return -EAFNOSUPPORT;
#endif
	}

	if (!in_dev)
		return -ENODEV;
	if (join)
		ip_mc_inc_group(in_dev, address->s6_addr32[3]);
	else
		ip_mc_dec_group(in_dev, address->s6_addr32[3]);
	return 0;
}

static void destroy_group(struct tcroce_dev *dev, struct tcroce_group *group)
{
	tcroce_map_delete(TCROCE_MAP_GIDS, &group->key);
	if (group->joined)
		set_membership(dev, group, false);
	hash_del_rcu(&group->node);
	dev->group_count--;
	kfree_rcu(group, rcu);
}

static struct tcroce_group *create_group(struct tcroce_dev *dev, const union ib_gid *gid)
{
	struct tcroce_gid_entry entry = {};
	struct tcroce_group *group;
	int err;

	if (dev->group_count == TCROCE_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);

	memcpy(&group->key.gid, gid, sizeof(*gid));
	group->key.vlan = TCROCE_NO_VLAN;
	group->key.dev = dev->id;
	hash_add_rcu(dev->groups, &group->node, group_hash(gid));
	dev->group_count++;

	err = set_membership(dev, group, true);
	group->joined = !err;
	err = err ?: tcroce_map_store(TCROCE_MAP_GIDS, &group->key, &entry);
	if (!err)
		return group;
	destroy_group(dev, group);
	return ERR_PTR(err);
}

static u32 *find_place(struct tcroce_group *group, u32 qpn)
{
	for (int i = 0; i < TCROCE_MAX_MEMBERS; i++)
		if (group->qpn[i] == qpn)
			return &group->qpn[i];
	return NULL;
}

static int add_member(struct tcroce_group *group, u32 qpn)
{
	u32 *place;

	if (find_place(group, qpn))
		return 0;
	place = find_place(group, VACANT) ?: find_place(group, 0);
	if (!place)
		return -ENOMEM;
	WRITE_ONCE(*place, qpn);
	group->members++;
	return 0;
}

int tcroce_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibqp->device);
	struct tcroce_group *group;
	int err;

	rtnl_lock();
	group = find_group(dev, gid) ?: create_group(dev, gid);
	err = IS_ERR(group) ? PTR_ERR(group) : add_member(group, ibqp->qp_num);
	rtnl_unlock();
	return err;
}

int tcroce_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibqp->device);
	struct tcroce_group *group;
	u32 *place;

	rtnl_lock();
	group = find_group(dev, gid);
	place = group ? find_place(group, ibqp->qp_num) : NULL;
	if (place) {
		WRITE_ONCE(*place, VACANT);
		if (!--group->members)
			destroy_group(dev, group);
	}
	rtnl_unlock();
	return place ? 0 : -EINVAL;
}

/* An interface leaves its memberships behind when it changes namespace. */
void tcroce_groups_rejoin(struct tcroce_dev *dev)
{
	struct tcroce_group *group;
	int bucket;

	ASSERT_RTNL();
	hash_for_each(dev->groups, bucket, group, node)
		group->joined = !set_membership(dev, group, true);
}

void tcroce_groups_release(struct tcroce_dev *dev)
{
	struct tcroce_group *group;
	struct hlist_node *next;
	int bucket;

	if (!dev->group_count)
		return;
	rtnl_lock();
	hash_for_each_safe(dev->groups, bucket, next, group, node)
		destroy_group(dev, group);
	rtnl_unlock();
}
