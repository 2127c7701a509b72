// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address vectors. */
#include "private.h"

static bool is_adjacent(struct net_device *ndev, const struct tcroce_av *av)
{
	const struct tcroce_dev *peer;

	if (!ndev->netdev_ops->ndo_get_peer_dev)
		return false;
	guard(rcu)();
	peer = tcroce_device_find(ndev->netdev_ops->ndo_get_peer_dev(ndev));
	return peer && tcroce_av_find(peer, av, &av->dgid);
}

int tcroce_av_from_attr(struct tcroce_dev *dev, struct tcroce_av *av,
			const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct in6_addr *dgid = (struct in6_addr *)&av->dgid;
	const struct tcroce_address *own;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;
	if (is_ipv6(&grh->sgid_attr->gid) != is_ipv6(&grh->dgid))
		return -EINVAL;

	*av = (struct tcroce_av){
		.sgid = grh->sgid_attr->gid,
		.dgid = grh->dgid,
		.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK,
		.sgid_index = grh->sgid_attr->index,
		.sl = rdma_ah_get_sl(attr),
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit,
		.ipv6 = is_ipv6(&grh->dgid),
	};
	own = &dev->addresses[av->sgid_index];
	av->vlan = own->key.vlan;
	av->vlan_stack = own->key.vlan_stack;
	if (!tcroce_av_find(dev, av, &av->sgid))
		return -ENODEV;		/* it has gone, or needs over two VLAN tags */

	av->adjacent = is_adjacent(dev->ndev, av);
	own = tcroce_av_find(dev, av, &av->dgid);
	memcpy(av->dmac, own ? own->key.mac : attr->roce.dmac, ETH_ALEN);
	if (own) {
		av->note_flags = NOTE_LOCAL;
	} else if (rdma_is_multicast_addr(dgid)) {
		av->note_flags = NOTE_MULTICAST;
		if (av->ipv6)
			rdma_get_mcast_mac(dgid, av->dmac);
		else
			ip_eth_mc_map(dgid->s6_addr32[3], av->dmac);
	}
	/* The core resolves nothing without ARP. judge.c then finds what the IP stack would use. */
	return own || dev->ndev->flags & IFF_NOARP || !is_zero_ether_addr(av->dmac) ? 0 : -EDESTADDRREQ;
}

void tcroce_av_to_attr(const struct tcroce_av *av, struct rdma_ah_attr *attr)
{
	union ib_gid dgid = av->dgid;

	*attr = (struct rdma_ah_attr){ .type = RDMA_AH_ATTR_TYPE_ROCE };
	rdma_ah_set_grh(attr, &dgid, av->flow_label, av->sgid_index, av->hop_limit,
			av->traffic_class);
	rdma_ah_set_port_num(attr, TCROCE_PORT);
	rdma_ah_set_sl(attr, av->sl);
	memcpy(attr->roce.dmac, av->dmac, ETH_ALEN);
}
