// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "ah.h"

#define RESOLVE_MS	1000

static bool is_ipv6(const union ib_gid *gid)
{
	return !ipv6_addr_v4mapped((const struct in6_addr *)gid);
}

struct resolution {
	struct completion done;
	int status;
};

static void resolved(int status, struct sockaddr *source, struct rdma_dev_addr *addr, void *context)
{
	struct resolution *resolution = context;

	resolution->status = status;
	complete(&resolution->done);
}

/* The core does this for processes only, and SMC-R expects it too. */
static int resolve_mac(struct tcroce_av *av, const struct ib_gid_attr *sgid_attr)
{
	struct rdma_dev_addr addr = { .net = &init_net, .sgid_attr = sgid_attr };
	struct sockaddr_storage source, destination;
	struct resolution resolution;
	int err;

	init_completion(&resolution.done);
	rdma_gid2ip((struct sockaddr *)&source, &av->sgid);
	rdma_gid2ip((struct sockaddr *)&destination, &av->dgid);
	err = rdma_resolve_ip((struct sockaddr *)&source, (struct sockaddr *)&destination, &addr,
			      RESOLVE_MS, resolved, true, &resolution);
	if (err)
		return err;
	wait_for_completion(&resolution.done);
	memcpy(av->dmac, addr.dst_dev_addr, ETH_ALEN);
	return resolution.status;
}

int tcroce_av_from_attr(struct tcroce_dev *dev, struct tcroce_av *av,
			const struct rdma_ah_attr *attr, bool may_sleep)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct in6_addr *dgid = (struct in6_addr *)&av->dgid;
	const struct tcroce_address *own;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;
	if (is_ipv6(&grh->sgid_attr->gid) != is_ipv6(&grh->dgid)) {
		ibdev_dbg(&dev->ibdev, "GID %u is not of the destination's IP version\n",
			  grh->sgid_index);
		return -EINVAL;
	}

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
	if (!tcroce_av_find(dev, av, &av->sgid)) {
		ibdev_dbg(&dev->ibdev, "GID %u has gone, or needs over two VLAN tags\n",
			  grh->sgid_index);
		return -ENODEV;
	}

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
	} else if (!memchr_inv(av->dmac, 0, ETH_ALEN)) {
		return may_sleep ? resolve_mac(av, grh->sgid_attr) : -EINVAL;
	}
	return 0;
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

int tcroce_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC;
	struct tcroce_destination *destination;
	struct tcroce_ah_resp response = {};
	int err;

	err = tcroce_quota_take(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
	if (err)
		return err;
	destination = kmalloc(sizeof(*destination), gfp);
	if (!destination) {
		err = -ENOMEM;
		goto err_return_quota;
	}

	destination->pd = tcroce_pd_serial(ibah->pd);
	err = tcroce_av_from_attr(to_tcroce_dev(ibah->device), &destination->av, init->ah_attr,
				  gfpflags_allow_blocking(gfp)) ?:
	      tcroce_table_add(&tcroce_ah_table, &destination->slot, gfp);
	if (err)
		goto err_free;

	to_tcroce_ah(ibah)->destination = destination;
	response.ah_num = destination->slot.id;
	err = tcroce_respond_to_user(udata, &response, sizeof(response));
	if (err)
		tcroce_destroy_ah(ibah, 0);
	return err;

err_free:
	kfree(destination);
err_return_quota:
	tcroce_quota_return(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
	return err;
}

int tcroce_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	tcroce_av_to_attr(&to_tcroce_ah(ibah)->destination->av, attr);
	return 0;
}

int tcroce_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct tcroce_destination *destination = to_tcroce_ah(ibah)->destination;

	tcroce_table_remove(&tcroce_ah_table, &destination->slot);
	kfree_rcu(destination, rcu);
	tcroce_quota_return(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
	return 0;
}
