// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a device tells the RDMA core: its verbs, capabilities and limits. */
#include <net/addrconf.h>

#include "ah.h"
#include "cq.h"
#include "key.h"
#include "qp.h"

#define DM_BYTES	SZ_16M

static const int quotas[QUOTAS] = {
	[QUOTA_PD] = 1 << 20,
	[QUOTA_AH] = 1 << 20,
	[QUOTA_MR] = 1 << 20,
	[QUOTA_MW] = 1 << 20,
	[QUOTA_CQ] = 1 << 17,
	[QUOTA_QP] = 1 << 16,
	[QUOTA_SRQ] = 1 << 16,
	[QUOTA_DM_PAGES] = DM_BYTES / PAGE_SIZE,
};

/* Kernel consumers take none, so that a user can have all that was advertised. */
int tcroce_quota_take(struct ib_device *ibdev, enum tcroce_quota quota, int count)
{
	atomic_t *used = &to_tcroce_dev(ibdev)->used[quota];

	if (atomic_add_return(count, used) <= quotas[quota])
		return 0;
	atomic_sub(count, used);
	ibdev_dbg(ibdev, "limit %d of %d reached\n", quota, quotas[quota]);
	return -ENOMEM;
}

void tcroce_quota_return(struct ib_device *ibdev, enum tcroce_quota quota, int count)
{
	atomic_sub(count, &to_tcroce_dev(ibdev)->used[quota]);
}

static void describe_odp(struct ib_device_attr *attr)
{
	const u32 datagram = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;
	const u32 reliable = datagram | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
			     IB_ODP_SUPPORT_ATOMIC;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.ud_odp_caps = datagram;
	attr->odp_caps.per_transport_caps.uc_odp_caps = datagram | IB_ODP_SUPPORT_WRITE;
	attr->odp_caps.per_transport_caps.rc_odp_caps = reliable;
	attr->odp_caps.per_transport_caps.xrc_odp_caps = reliable;
}

/* What the stock provider cannot drive, a drop-in device does not advertise. */
static void describe_native(struct ib_device_attr *attr)
{
	attr->device_cap_flags |= IB_DEVICE_XRC;
	attr->timestamp_mask = U64_MAX;
	attr->hca_core_clock = NSEC_PER_MSEC;	/* in kHz */
	attr->max_dm_size = DM_BYTES;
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
				    IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_qp = quotas[QUOTA_QP],
		.max_qp_wr = TCROCE_MAX_WR,
		.max_send_sge = TCROCE_MAX_SGE,
		.max_recv_sge = TCROCE_MAX_SGE,
		.max_sge_rd = TCROCE_MAX_SGE,
		.max_cq = quotas[QUOTA_CQ],
		.max_cqe = TCROCE_MAX_CQE,
		.max_mr = quotas[QUOTA_MR],
		.max_pd = quotas[QUOTA_PD],
		.max_qp_rd_atom = TCROCE_MAX_RD_ATOMIC,
		.max_res_rd_atom = TCROCE_MAX_RD_ATOMIC * quotas[QUOTA_QP],
		.max_qp_init_rd_atom = TCROCE_MAX_RD_ATOMIC,
		.atomic_cap = IB_ATOMIC_HCA,	/* they are global too, but UCX takes only this */
		.max_mw = quotas[QUOTA_MW],
		.max_mcast_grp = TCROCE_MAX_GROUPS,
		.max_mcast_qp_attach = TCROCE_MAX_MEMBERS,
		.max_total_mcast_qp_attach = TCROCE_MAX_GROUPS * TCROCE_MAX_MEMBERS,
		.max_ah = quotas[QUOTA_AH],
		.max_srq = quotas[QUOTA_SRQ],
		.max_srq_wr = TCROCE_MAX_WR,
		.max_srq_sge = TCROCE_MAX_SGE,
		.max_fast_reg_page_list_len = TCROCE_MAX_FAST_PAGES,
		.max_pkeys = 1,
		.local_ca_ack_delay = 15,
	};
	if (tcroce_odp_enabled)
		describe_odp(attr);
	if (ibdev->ops.driver_id != RDMA_DRIVER_RXE)
		describe_native(attr);
	else
		attr->odp_caps.per_transport_caps.xrc_odp_caps = 0;
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

/* The last step of registration, at which the device cannot yet be removed. */
static int enable_driver(struct ib_device *ibdev)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibdev);

	dev->entry->ib_index = ibdev->index;
	tcroce_probe_soon(dev);
	return 0;
}

/* Scripts written for Soft-RoCE read the interface's name here. */
static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buffer)
{
	return sysfs_emit(buffer, "%s\n", to_tcroce_dev(rdma_device_to_ibdev(device))->ndev->name);
}

static DEVICE_ATTR_RO(parent);
static struct attribute *device_attributes[] = { &dev_attr_parent.attr, NULL };
static const struct attribute_group device_group = { .attrs = device_attributes };

static const struct ib_device_ops tcroce_ops = {
	.owner = THIS_MODULE,
	.uverbs_abi_ver = TCROCE_UVERBS_ABI,
	.device_group = &device_group,

	.advise_mr = tcroce_advise_mr,
	.alloc_dm = tcroce_alloc_dm,
	.alloc_hw_port_stats = tcroce_alloc_hw_stats,
	.alloc_mr = tcroce_alloc_mr,
	.alloc_mw = tcroce_alloc_mw,
	.alloc_pd = tcroce_alloc_pd,
	.alloc_ucontext = tcroce_alloc_ucontext,
	.alloc_xrcd = tcroce_alloc_xrcd,
	.add_gid = tcroce_add_gid,
	.attach_mcast = tcroce_attach_mcast,
	.create_ah = tcroce_create_ah,
	.create_cq = tcroce_create_cq,
	.create_qp = tcroce_create_qp,
	.create_srq = tcroce_create_srq,
	.create_user_ah = tcroce_create_ah,
	.dealloc_dm = tcroce_dealloc_dm,
	.dealloc_driver = tcroce_device_release,
	.dealloc_mw = tcroce_dealloc_mw,
	.dealloc_pd = tcroce_dealloc_pd,
	.dealloc_ucontext = tcroce_dealloc_ucontext,
	.dealloc_xrcd = tcroce_dealloc_xrcd,
	.del_gid = tcroce_del_gid,
	.dereg_mr = tcroce_dereg_mr,
	.destroy_ah = tcroce_destroy_ah,
	.destroy_cq = tcroce_destroy_cq,
	.destroy_qp = tcroce_destroy_qp,
	.destroy_srq = tcroce_destroy_srq,
	.detach_mcast = tcroce_detach_mcast,
	.disassociate_ucontext = tcroce_disassociate_ucontext,
	.enable_driver = enable_driver,
	.get_dma_mr = tcroce_get_dma_mr,
	.get_hw_stats = tcroce_get_hw_stats,
	.get_link_layer = tcroce_link_layer,
	.get_port_immutable = tcroce_port_immutable,
	.map_mr_sg = tcroce_map_mr_sg,
	.mmap = tcroce_mmap,
	.modify_device = modify_device,
	.modify_port = tcroce_modify_port,
	.modify_qp = tcroce_modify_qp,
	.modify_srq = tcroce_modify_srq,
	.poll_cq = tcroce_poll_cq,
	.post_recv = tcroce_post_recv,
	.post_send = tcroce_post_send,
	.post_srq_recv = tcroce_post_srq_recv,
	.query_ah = tcroce_query_ah,
	.query_device = query_device,
	.query_pkey = tcroce_query_pkey,
	.query_port = tcroce_query_port,
	.query_qp = tcroce_query_qp,
	.query_srq = tcroce_query_srq,
	.query_ucontext = tcroce_query_ucontext,
	.reg_dm_mr = tcroce_reg_dm_mr,
	.reg_user_mr = tcroce_reg_user_mr,
	.reg_user_mr_dmabuf = tcroce_reg_dmabuf_mr,
	.req_notify_cq = tcroce_req_notify_cq,
	.rereg_user_mr = tcroce_rereg_user_mr,
	.resize_user_cq = tcroce_resize_cq,

	INIT_REPORT_PORT_EVENT(tcroce_report_port_event)
	INIT_RDMA_OBJ_SIZE(ib_ah, tcroce_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, tcroce_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_mw, tcroce_mw, ibmw),
	INIT_RDMA_OBJ_SIZE(ib_pd, tcroce_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, tcroce_ibqp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_srq, tcroce_srq, ibsrq),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, tcroce_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, tcroce_xrcd, ibxrcd),
};

void tcroce_verbs_init(struct tcroce_dev *dev, bool drop_in)
{
	struct ib_device *ibdev = &dev->ibdev;

	strscpy(ibdev->node_desc, KBUILD_MODNAME);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = nr_cpu_ids;
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, dev->ndev->dev_addr);
	atomic_set(&dev->port_cap_flags, IB_PORT_CM_SUP);

	/* Receives are posted and completions polled only through the rings. */
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(ibdev, &tcroce_ops);
	ibdev->ops.driver_id = drop_in ? RDMA_DRIVER_RXE : (enum rdma_driver_id)TCROCE_DRIVER_ID;
}
