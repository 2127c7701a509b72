/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The RDMA core. */
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#ifdef LACKS_DEVICE_WITH_NET
static inline struct ib_device *compat_place_device(struct ib_device *ibdev, struct net *net)
{
	if (ibdev && !rdma_dev_access_netns(ibdev, net))
		write_pnet(&ibdev->coredev.rdma_net, net);
	return ibdev;
}

#define ib_alloc_device_with_net(type, member, net)					\
	container_of(compat_place_device((void *)ib_alloc_device(type, member), net),	\
		     struct type, member)
#endif

/* A member that is missing cannot be named, so this one goes into ib_device_ops by a macro. */
#ifdef LACKS_REPORT_PORT_EVENT
#define INIT_REPORT_PORT_EVENT(function)
#else
#define INIT_REPORT_PORT_EVENT(function)	.report_port_event = function,
#endif

#ifdef LACKS_RESIZE_USER_CQ
#define resize_user_cq			resize_cq
#endif

#ifdef LACKS_REGISTERED_EVENT_HANDLER
#define registered_event_handler	event_handler
#endif

#ifdef LACKS_UMEM_GET_VA
#define ib_umem_get_va			ib_umem_get
#endif

#ifdef LACKS_VIRT_DMA_TO_PTR
#define ib_virt_dma_to_ptr(address)	((void *)(uintptr_t)(address))
#endif

/*
 * Such a core refuses to register an MR with the right to FLUSH, so the device does not advertise
 * the operation. The numbers are those of the user ABI and the wire.
 */
#ifdef LACKS_FLUSH
#define IB_DEVICE_FLUSH_GLOBAL		0
#define IB_DEVICE_FLUSH_PERSISTENT	0
#define IB_ACCESS_FLUSH_GLOBAL		BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT	BIT(9)
#define IB_FLUSH_MR			1
#define IB_WR_FLUSH			14
#define IB_WC_FLUSH			8
#endif

#ifdef LACKS_ATOMIC_WRITE
#define IB_DEVICE_ATOMIC_WRITE		0
#define IB_WR_ATOMIC_WRITE		15
#define IB_WC_ATOMIC_WRITE		9
#endif

#ifdef LACKS_ODP_FLUSH
#define IB_ODP_SUPPORT_FLUSH		(IB_DEVICE_FLUSH_GLOBAL ? BIT(6) : 0)
#define IB_ODP_SUPPORT_ATOMIC_WRITE	(IB_DEVICE_ATOMIC_WRITE ? BIT(7) : 0)
#endif

/* These rewrite our own functions' parameters, wherever they are declared, defined or called. */
#ifdef LACKS_DMA_HANDLES
#define tcroce_reg_user_mr(pd, start, length, iova, access, dmah, udata) \
	tcroce_reg_user_mr(pd, start, length, iova, access, udata)
#endif

#if defined(LACKS_DMABUF_ATTRIBUTES)
#define tcroce_reg_dmabuf_mr(pd, offset, length, iova, fd, access, dmah, attrs) \
	tcroce_reg_dmabuf_mr(pd, offset, length, iova, fd, access, struct ib_udata *udata)
#elif defined(LACKS_DMA_HANDLES)
#define tcroce_reg_dmabuf_mr(pd, offset, length, iova, fd, access, dmah, attrs) \
	tcroce_reg_dmabuf_mr(pd, offset, length, iova, fd, access, attrs)
#endif

#ifdef LACKS_UNSIGNED_CQE
#define tcroce_resize_cq(cq, unsigned_cqe, udata)	tcroce_resize_cq(cq, int cqe, udata)
#endif

#ifdef LACKS_CQ_ATTRIBUTES
#define tcroce_create_cq(cq, attr, attrs)	tcroce_create_cq(cq, attr, struct ib_udata *old_udata)
#define compat_cq_udata(attrs)			old_udata
#else
#define compat_cq_udata(attrs)			((attrs) ? &(attrs)->driver_udata : NULL)
#endif
