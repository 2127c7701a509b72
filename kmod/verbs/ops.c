// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a device tells the RDMA core: its verbs, capabilities and limits. */
#include <linux/pci.h>
#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "private.h"

static void describe_odp(struct ib_device_attr *attr)
{
	const u32 datagram = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;
	const u32 reliable = datagram | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
			     IB_ODP_SUPPORT_ATOMIC | IB_ODP_SUPPORT_FLUSH | IB_ODP_SUPPORT_ATOMIC_WRITE;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.ud_odp_caps = datagram;
	attr->odp_caps.per_transport_caps.uc_odp_caps = datagram | IB_ODP_SUPPORT_WRITE;
	attr->odp_caps.per_transport_caps.rc_odp_caps = reliable;
	attr->odp_caps.per_transport_caps.xrc_odp_caps = reliable;
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.fw_ver = (u64)TCROCE_NATIVE_ABI << 32,
		.sys_image_guid = ibdev->node_guid,
		.max_mr_size = U64_MAX,
		.page_size_cap = GENMASK(30, 12),
		.vendor_id = 0xffffff,		/* no IEEE assignment */
		.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_MGT_EXTENSIONS |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE |
				    IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_qp = tcroce_quotas[QUOTA_QP],
		.max_qp_wr = TCROCE_MAX_WR,
		.max_send_sge = TCROCE_MAX_SGE,
		.max_recv_sge = TCROCE_MAX_SGE,
		.max_sge_rd = TCROCE_MAX_SGE,
		.max_cq = tcroce_quotas[QUOTA_CQ],
		.max_cqe = TCROCE_MAX_CQE,
		.max_mr = tcroce_quotas[QUOTA_MR],
		.max_pd = tcroce_quotas[QUOTA_PD],
		.max_qp_rd_atom = TCROCE_MAX_RD_ATOMIC,
		.max_res_rd_atom = TCROCE_MAX_RD_ATOMIC * tcroce_quotas[QUOTA_QP],
		.max_qp_init_rd_atom = TCROCE_MAX_RD_ATOMIC,
		.atomic_cap = IB_ATOMIC_HCA,	/* they are global too, but UCX takes only this */
		.max_mw = tcroce_quotas[QUOTA_MW],
		.max_mcast_grp = TCROCE_MAX_GROUPS,
		.max_mcast_qp_attach = TCROCE_MAX_MEMBERS,
		.max_total_mcast_qp_attach = TCROCE_MAX_GROUPS * TCROCE_MAX_MEMBERS,
		.max_ah = tcroce_quotas[QUOTA_AH],
		.max_srq = tcroce_quotas[QUOTA_SRQ],
		.max_srq_wr = TCROCE_MAX_WR,
		.max_srq_sge = TCROCE_MAX_SGE,
		.max_fast_reg_page_list_len = TCROCE_MAX_FAST_PAGES,
		.max_pkeys = 1,
		.local_ca_ack_delay = 15,
	};
	if (IS_ENABLED(CONFIG_ARCH_HAS_PMEM_API))
		attr->device_cap_flags |= IB_DEVICE_FLUSH_PERSISTENT;
	if (tcroce_odp_enabled)
		describe_odp(attr);

	/* What the stock provider cannot drive, a drop-in device does not advertise. */
	if (ibdev->ops.driver_id == RDMA_DRIVER_RXE) {
		attr->odp_caps.per_transport_caps.xrc_odp_caps = 0;
		return 0;
	}
	attr->device_cap_flags |= IB_DEVICE_XRC;
	attr->cq_caps = (struct ib_cq_caps){ U16_MAX, U16_MAX };
	attr->timestamp_mask = U64_MAX;
	attr->hca_core_clock = NSEC_PER_MSEC;	/* in kHz */
	attr->max_dm_size = tcroce_quotas[QUOTA_DM_PAGES] * PAGE_SIZE;
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

/* The PCI function behind the interface, or NULL. A virtio NIC has another device in between. */
static struct device *pci_function(struct net_device *ndev)
{
	struct device *device = ndev->dev.parent;

	if (device && !dev_is_pci(device))
		device = device->parent;
	return device && dev_is_pci(device) ? device : NULL;
}

/* "device" is only a link, because a parent would have to stay in sysfs for as long as we do. */
static int show_nic_link(struct ib_device *ibdev, bool shown)
{
	struct device *nic = pci_function(to_tcroce_dev(ibdev)->ndev);

	sysfs_remove_link(&ibdev->dev.kobj, "device");
	return shown && ibdev->ops.uverbs_abi_ver == TCROCE_UVERBS_ABI_ON_PCI ?
	       sysfs_create_link_nowarn(&ibdev->dev.kobj, &nic->kobj, "device") : 0;
}

/* The last step of registration, at which the device cannot yet be removed. */
static int enable_driver(struct ib_device *ibdev)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibdev);

	dev->entry->ib_index = ibdev->index;
	tcroce_probe_soon(dev);
	return show_nic_link(ibdev, true);
}

/* For the udev rules in tools/packaging, which hide the link from rdma-core's rule for names. */
static ssize_t device_link_store(struct device *device, struct device_attribute *attr,
				 const char *text, size_t size)
{
	bool shown;

	return kstrtobool(text, &shown) ?: show_nic_link(rdma_device_to_ibdev(device), shown) ?: size;
}

/* Scripts written for Soft-RoCE read the interface's name here. */
static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buffer)
{
	return sysfs_emit(buffer, "%s\n", to_tcroce_dev(rdma_device_to_ibdev(device))->ndev->name);
}

static DEVICE_ATTR_RO(parent);
static DEVICE_ATTR_WO(device_link);
/* Without these two, older releases of the node exporter pass the device over. */
static DEVICE_STRING_ATTR_RO(board_id, 0444, KBUILD_MODNAME);
static DEVICE_STRING_ATTR_RO(hca_type, 0444, KBUILD_MODNAME);

static struct attribute *device_attributes[] = {
	&dev_attr_parent.attr, &dev_attr_board_id.attr.attr, &dev_attr_hca_type.attr.attr,
	&dev_attr_device_link.attr, NULL
};

static const struct attribute_group device_group = { .attrs = device_attributes };

static const struct ib_device_ops tcroce_ops = {
	.owner = THIS_MODULE,
	.uverbs_abi_ver = TCROCE_UVERBS_ABI,
	.device_group = &device_group,

	.attach_mcast = tcroce_attach_mcast,
	.detach_mcast = tcroce_detach_mcast,
	.enable_driver = enable_driver,
	.modify_device = modify_device,
	.query_device = query_device,
};

static const struct ib_device_ops *const all_ops[] = {
	&tcroce_ops, &tcroce_ah_ops, &tcroce_context_ops, &tcroce_cq_ops, &tcroce_dm_ops,
	&tcroce_dmabuf_ops, &tcroce_fastreg_ops, &tcroce_gid_ops, &tcroce_modify_ops, &tcroce_mr_ops,
	&tcroce_mw_ops, &tcroce_port_ops, &tcroce_post_ops, &tcroce_qp_ops, &tcroce_srq_ops,
	&tcroce_stats_ops,
};

void describe_device(struct tcroce_dev *dev, bool drop_in)
{
	struct ib_device *ibdev = &dev->ibdev;
	bool has_mac = dev->ndev->addr_len == ETH_ALEN && is_valid_ether_addr(dev->ndev->dev_addr);
	u8 made_up[ETH_ALEN];

	eth_random_addr(made_up);
	strscpy(ibdev->node_desc, KBUILD_MODNAME);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = nr_cpu_ids;
	addrconf_addr_eui48((u8 *)&ibdev->node_guid,
			    has_mac ? dev->ndev->dev_addr : made_up);
	atomic_set(&dev->port_cap_flags, IB_PORT_CM_SUP);

	/* Receives are posted and completions polled only through the rings. */
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ibdev->driver_def = tcroce_uapi;
	for (int i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(ibdev, all_ops[i]);
	if (TCROCE_HAS_ODP)
		ib_set_device_ops(ibdev, &tcroce_paging_ops);
	ibdev->ops.driver_id = drop_in ? RDMA_DRIVER_RXE : (enum rdma_driver_id)TCROCE_DRIVER_ID;
	if (!drop_in && pci_function(dev->ndev))
		ibdev->ops.uverbs_abi_ver = TCROCE_UVERBS_ABI_ON_PCI;
}
