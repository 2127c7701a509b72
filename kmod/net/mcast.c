// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Multicast groups: who is attached, and the IGMP or MLD membership behind them.
 * A group is joined on one interface, and heard from that one's VLAN alone.
 */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/jhash.h>
#include <net/addrconf.h>

#include "private.h"

/* What tcroce_group_member() gives for a place that a member has left. */
#define VACANT	ROCE_MULTICAST_QPN

#define for_each_group_of(dev, group, gid)							\
	hash_for_each_possible_rcu((dev)->groups, group, node, group_hash(gid),		\
				   lockdep_rtnl_is_held())

static u32 group_hash(const void *gid)
{
	return jhash(gid, sizeof(struct tcroce_gid), 0);
}

struct tcroce_group *find_group(struct tcroce_dev *dev, const struct tcroce_gid_key *key)
{
	struct tcroce_group *group;

	for_each_group_of(dev, group, &key->gid)
		if (!memcmp(&group->key, key, sizeof(*key)))
			return group;
	return NULL;
}

u32 tcroce_group_member(struct tcroce_dev *dev, const struct tcroce_gid_key *key, u32 index)
{
	struct tcroce_group *group = find_group(dev, key);

	return group && index < TCROCE_MAX_MEMBERS ? READ_ONCE(group->qpn[index]) : 0;
}

/* How many hold a membership of the group on the interface. */
static int count_joins(struct net_device *ndev, const struct in6_addr *address)
{
	struct inet6_dev *idev;
	struct in_device *in_dev;

	guard(rcu)();
	in_dev = __in_dev_get_rcu(ndev);
	idev = __in6_dev_get(ndev);
	if (in_dev && ipv6_addr_v4mapped(address))
		for (struct ip_mc_list *mc = rcu_dereference(in_dev->mc_list); mc;
		     mc = rcu_dereference(mc->next_rcu))
			if (mc->multiaddr == address->s6_addr32[3])
				return mc->users;
	if (idev)
		for (struct ifmcaddr6 *mc = rcu_dereference(idev->mc_list); mc;
		     mc = rcu_dereference(mc->next))
			if (ipv6_addr_equal(&mc->mca_addr, address))
				return mc->mca_users;
	return 0;
}

/* How likely it is that a new member means the interface of @own. @key has its VLAN. */
static int rank(struct tcroce_dev *dev, const struct tcroce_address *own,
		const struct tcroce_gid_key *key)
{
	const struct in6_addr *unicast = (const struct in6_addr *)&own->key.gid;
	const struct in6_addr *address = (const struct in6_addr *)&key->gid;
	const struct tcroce_group *group = find_group(dev, key);
	const bool reasons[] = {
		net_eq(dev_net(own->ndev), current->nsproxy->net_ns),
		/* rdma_cm joins on the interface that it is bound to, and then attaches. */
		count_joins(own->ndev, address) > (group ? group->joined + group->members : 0),
		group,
		ipv6_addr_v4mapped(unicast) == ipv6_addr_v4mapped(address) &&
		!rdma_link_local_addr((struct in6_addr *)unicast),
		own->ndev == dev->ndev,
	};
	int sum = 0;

	for (int i = 0; i < ARRAY_SIZE(reasons); i++)
		sum = 2 * sum + reasons[i];
	return sum;
}

/* The verb names no interface. Returns the likeliest, and sets the VLAN in @key. */
static struct net_device *choose_interface(struct tcroce_dev *dev, struct tcroce_gid_key *key)
{
	struct tcroce_gid_key candidate = *key;
	struct net_device *ndev = dev->ndev;
	int best = 0, value;

	guard(mutex)(&dev->address_lock);
	for (int i = 0; i < TCROCE_GIDS; i++) {
		const struct tcroce_address *own = &dev->addresses[i];

		if (!own->key.dev || own->ndev->reg_state != NETREG_REGISTERED)
			continue;
		candidate.vlan = own->key.vlan;
		candidate.vlan_stack = own->key.vlan_stack;
		value = rank(dev, own, &candidate);
		if (value > best) {
			best = value;
			ndev = own->ndev;
			*key = candidate;
		}
	}
	return ndev;
}

/* The IP stack reports the membership, and programs the interface's filter. */
static int set_membership(struct tcroce_group *group, bool join)
{
	const struct in6_addr *address = (const struct in6_addr *)&group->key.gid;
	struct in_device *in_dev = __in_dev_get_rtnl(group->ndev);

	if (!ipv6_addr_v4mapped(address)) {
#if IS_REACHABLE(CONFIG_IPV6)
		return join ? ipv6_dev_mc_inc(group->ndev, address) :
			      ipv6_dev_mc_dec(group->ndev, address);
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
	tcroce_map_store(TCROCE_MAP_GIDS, &group->key, NULL);
	if (group->joined)
		set_membership(group, false);
	hash_del_rcu(&group->node);
	dev->group_count--;
	kfree_rcu(group, rcu);
}

static struct tcroce_group *create_group(struct tcroce_dev *dev, const struct tcroce_gid_key *key,
					 struct net_device *ndev)
{
	struct tcroce_gid_entry entry = {};
	struct tcroce_group *group;
	int err;

	if (dev->group_count == TCROCE_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);

	group->key = *key;
	group->ndev = ndev;
	hash_add_rcu(dev->groups, &group->node, group_hash(&key->gid));
	dev->group_count++;

	err = set_membership(group, true);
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
	struct tcroce_gid_key key = { .vlan = TCROCE_NO_VLAN, .dev = dev->id };
	struct tcroce_group *group;
	struct net_device *ndev;
	int err;

	memcpy(&key.gid, gid, sizeof(key.gid));
	rtnl_lock();
	ndev = choose_interface(dev, &key);
	group = find_group(dev, &key) ?: create_group(dev, &key, ndev);
	err = IS_ERR(group) ? PTR_ERR(group) : add_member(group, ibqp->qp_num);
	rtnl_unlock();
	return err;
}

int tcroce_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibqp->device);
	struct tcroce_group *group;
	u32 *place = NULL;

	rtnl_lock();
	for_each_group_of(dev, group, gid) {
		if (!memcmp(&group->key.gid, gid, sizeof(*gid)))
			place = find_place(group, ibqp->qp_num);
		if (place)
			break;
	}
	if (place) {
		WRITE_ONCE(*place, VACANT);
		if (!--group->members)
			destroy_group(dev, group);
	}
	rtnl_unlock();
	return place ? 0 : -EINVAL;
}

/* An interface leaves its memberships behind as it goes, or changes namespace. Ours rejoins. */
void tcroce_groups_follow(struct tcroce_dev *dev, const struct net_device *ndev, bool arrived)
{
	struct tcroce_group *group;
	int bucket;

	ASSERT_RTNL();
	hash_for_each(dev->groups, bucket, group, node) {
		if (group->ndev != ndev)
			continue;
		group->joined = arrived && !set_membership(group, true);
		if (ndev != dev->ndev)
			group->ndev = NULL;
	}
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
