// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the core may ask about the one port. */
#include <linux/ethtool.h>
#include <rdma/ib_mad.h>

#include "private.h"

/* Keeps the core from reporting the link's state as the port's. Our notifier sees bonds too. */
static void __maybe_unused tcroce_report_port_event(struct ib_device *ibdev,
						    struct net_device *ndev, unsigned long event)
{
}

static bool tells_speed(struct net_device *ndev)
{
	struct ethtool_link_ksettings settings;
	int err;

	rtnl_lock();
	err = __ethtool_get_link_ksettings(ndev, &settings);
	rtnl_unlock();
	return !err;
}

static int tcroce_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibdev);

	/* Whoever has just repaired the device, or raised the link, need not wait. */
	if (!READ_ONCE(dev->attached))
		tcroce_probe(dev);
	else
		tcroce_port_update(dev);

	attr->state = READ_ONCE(dev->port_state);
	attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	if (attr->state == IB_PORT_ACTIVE)
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	else if (netif_running(dev->ndev))
		attr->phys_state = IB_PORT_PHYS_STATE_POLLING;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = tcroce_port_mtu(dev);
	attr->phys_mtu = READ_ONCE(dev->ndev->mtu);
	attr->gid_tbl_len = TCROCE_GIDS;
	attr->ip_gids = true;
	attr->port_cap_flags = atomic_read(&dev->port_cap_flags);
	attr->max_msg_sz = TCROCE_MAX_MESSAGE;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->bad_pkey_cntr = SUM(drops.bad_pkey);
	attr->qkey_viol_cntr = SUM(drops.bad_qkey);

	/* The core complains in the log about an interface that has no speed to tell. */
	attr->active_speed = dev->config->active_speed ?: IB_SPEED_SDR;
	attr->active_width = dev->config->active_width ?: IB_WIDTH_1X;
	if (!dev->config->active_speed && tells_speed(dev->ndev))
		ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
	return 0;
}

static int tcroce_modify_port(struct ib_device *ibdev, u32 port, int mask,
			      struct ib_port_modify *change)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibdev);

	if (mask)
		return -EOPNOTSUPP;
	atomic_or(change->set_port_cap_mask, &dev->port_cap_flags);
	atomic_andnot(change->clr_port_cap_mask, &dev->port_cap_flags);
	return 0;
}

static int tcroce_port_immutable(struct ib_device *ibdev, u32 port,
				 struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = TCROCE_GIDS;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int tcroce_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = ROCE_DEFAULT_PKEY;
	return 0;
}

static enum rdma_link_layer tcroce_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

const struct ib_device_ops tcroce_port_ops = {
	.get_link_layer = tcroce_link_layer,
	.get_port_immutable = tcroce_port_immutable,
	.modify_port = tcroce_modify_port,
	.query_pkey = tcroce_query_pkey,
	.query_port = tcroce_query_port,
	INIT_REPORT_PORT_EVENT(tcroce_report_port_event)
};
