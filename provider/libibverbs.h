/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The part of libibverbs' private interface that this provider uses.
 *
 * Distributions ship no header for it, so the layouts and calls are declared
 * here and nowhere else. They are those of the newest release of rdma-core,
 * whichever public header the compiler finds; release.c fits them to the one
 * that is running.
 */
#ifndef TCROCE_LIBIBVERBS_H
#define TCROCE_LIBIBVERBS_H

#include <stdbool.h>
#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

/* Public, but not in the older headers. */

#define VERBS_QP_WITH_FLUSH		(1 << 11)
#define VERBS_QP_WITH_ATOMIC_WRITE	(1 << 12)

#define VERBS_MR_IOVA		(1 << 0)
#define VERBS_MR_ADDR		(1 << 1)
#define VERBS_MR_FD		(1 << 2)
#define VERBS_MR_FD_OFFSET	(1 << 3)
#define VERBS_MR_DMAH		(1 << 4)

struct verbs_mr_attr {
	size_t length;
	int access;
	uint64_t valid;		/* VERBS_MR_ bits */
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

/* Objects: the public struct, then what the library keeps behind it. */

struct verbs_device {
	struct ibv_device pub;
	const void *driver;
	int references;
	void *list[2];
	void *sysfs;
	uint64_t core_support;
};

struct verbs_mr {
	struct ibv_mr pub;
	int kind;
	int access;
};

struct verbs_dm {
	struct ibv_dm pub;
	uint32_t handle;
};

struct verbs_xrcd {
	struct ibv_xrcd pub;
	uint32_t valid;
	uint32_t handle;
};

union verbs_cq {
	struct ibv_cq pub;
	struct ibv_cq_ex ex;
};

struct verbs_srq {
	struct ibv_srq pub;
	enum ibv_srq_type type;
	struct verbs_xrcd *xrcd;
	struct ibv_cq *cq;
	uint32_t number;
};

#define VERBS_QP_IS_EXTENDED	2	/* in @valid: ibv_qp_to_qp_ex() succeeds */

struct verbs_qp_tail {
	uint32_t valid;
	struct verbs_xrcd *xrcd;
};

struct verbs_qp {
	union {
		struct ibv_qp pub;
		struct ibv_qp_ex ex;
		struct {
			char up_to_wr_abort[offsetof(struct ibv_qp_ex, wr_abort) + sizeof(void *)];
			/* A release that lacks these has its tail in their place. */
			void (*wr_atomic_write)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr,
						const void *value);
			void (*wr_flush)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr,
					 size_t length, uint8_t type, uint8_t level);
			struct verbs_qp_tail newest_tail;
		};
	};
};

/* Registration. */

#define VERBS_MATCH_BY_DRIVER_ID	3

/* A table of these ends with one of all zeros. */
struct verbs_match {
	void *data;
	uint64_t driver_id;
	uint16_t pci_ids[2];
	uint8_t by;
};

struct verbs_driver {
	const char *name;
	uint32_t oldest_abi;
	uint32_t newest_abi;
	const struct verbs_match *matches;
	void *unused[2];
	void *(*open)(struct ibv_device *device, int fd, void *data);
	void *(*import)(struct ibv_device *device, int fd);
	struct verbs_device *(*add_device)(void *sysfs);
	void (*remove_device)(struct verbs_device *device);
};

/*
 * The verbs. The library orders them by name, so a new one moves its successors.
 * Those that we lack are plain pointers, and NULL keeps the library's default.
 */
struct verbs_ops {
	int (*advise_mr)(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
			 struct ibv_sge *sge, uint32_t num_sge);
	void *alloc_buf;
	struct ibv_dm *(*alloc_dm)(struct ibv_context *ctx, struct ibv_alloc_dm_attr *attr);
	void *alloc_dmah;
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *pd, enum ibv_mw_type type);
	void *alloc_null_mr;
	struct ibv_pd *(*alloc_parent_domain)(struct ibv_context *ctx,
					      struct ibv_parent_domain_init_attr *attr);
	struct ibv_pd *(*alloc_pd)(struct ibv_context *ctx);
	struct ibv_td *(*alloc_td)(struct ibv_context *ctx, struct ibv_td_init_attr *attr);
	void (*async_event)(struct ibv_context *ctx, struct ibv_async_event *event);
	void *attach_counters_point_flow;
	int (*attach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);
	int (*bind_mw)(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind);
	int (*close_xrcd)(struct ibv_xrcd *xrcd);
	void *cq_event;
	struct ibv_ah *(*create_ah)(struct ibv_pd *pd, struct ibv_ah_attr *attr);
	void *create_comp_cntr;
	void *create_counters;
	struct ibv_cq *(*create_cq)(struct ibv_context *ctx, int cqe,
				    struct ibv_comp_channel *channel, int vector);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *ctx,
					  struct ibv_cq_init_attr_ex *attr);
	void *create_flow, *create_flow_action_esp;
	struct ibv_qp *(*create_qp)(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *ctx, struct ibv_qp_init_attr_ex *attr);
	void *create_rwq_ind_table;
	struct ibv_srq *(*create_srq)(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
	struct ibv_srq *(*create_srq_ex)(struct ibv_context *ctx,
					 struct ibv_srq_init_attr_ex *attr);
	void *create_wq;
	void *dealloc_dmah;
	int (*dealloc_mw)(struct ibv_mw *mw);
	int (*dealloc_pd)(struct ibv_pd *pd);
	int (*dealloc_td)(struct ibv_td *td);
	int (*dereg_mr)(struct verbs_mr *mr);
	int (*destroy_ah)(struct ibv_ah *ah);
	void *destroy_comp_cntr;
	void *destroy_counters;
	int (*destroy_cq)(struct ibv_cq *cq);
	void *destroy_flow, *destroy_flow_action;
	int (*destroy_qp)(struct ibv_qp *qp);
	void *destroy_rwq_ind_table;
	int (*destroy_srq)(struct ibv_srq *srq);
	void *destroy_wq;
	int (*detach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);
	void *dm_export_dmabuf_fd;
	void *free_buf;
	void (*free_context)(struct ibv_context *ctx);
	int (*free_dm)(struct ibv_dm *dm);
	int (*get_srq_num)(struct ibv_srq *srq, uint32_t *number);
	struct ibv_dm *(*import_dm)(struct ibv_context *ctx, uint32_t handle);
	struct ibv_mr *(*import_mr)(struct ibv_pd *pd, uint32_t handle);
	struct ibv_pd *(*import_pd)(struct ibv_context *ctx, uint32_t handle);
	void *inc_comp_cntr, *inc_err_comp_cntr;
	int (*modify_cq)(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr);
	void *modify_flow_action_esp;
	int (*modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
	void *modify_qp_rate_limit;
	int (*modify_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
	void *modify_wq;
	struct ibv_qp *(*open_qp)(struct ibv_context *ctx, struct ibv_qp_open_attr *attr);
	struct ibv_xrcd *(*open_xrcd)(struct ibv_context *ctx, struct ibv_xrcd_init_attr *attr);
	int (*poll_cq)(struct ibv_cq *cq, int max, struct ibv_wc *wc);
	int (*post_recv)(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
	int (*post_send)(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
	void *post_srq_ops;
	int (*post_srq_recv)(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
	void *qp_attach_comp_cntr, *query_comp_cntr_caps;
	int (*query_device_ex)(struct ibv_context *ctx, const struct ibv_query_device_ex_input *in,
			       struct ibv_device_attr_ex *attr, size_t size);
	void *query_ece;
	int (*query_port)(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr);
	int (*query_port_speed)(struct ibv_context *ctx, uint32_t port, uint64_t *speed);
	int (*query_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init);
	void *query_qp_data_in_order;
	int (*query_rt_values)(struct ibv_context *ctx, struct ibv_values_ex *values);
	int (*query_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr);
	void *read_comp_cntr;
	void *read_counters;
	void *read_err_comp_cntr;
	struct ibv_mr *(*reg_dm_mr)(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				    size_t length, unsigned int access);
	struct ibv_mr *(*reg_dmabuf_mr)(struct ibv_pd *pd, uint64_t offset, size_t length,
					uint64_t iova, int fd, int access);
	struct ibv_mr *(*reg_mr)(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				 int access);
	struct ibv_mr *(*reg_mr_ex)(struct ibv_pd *pd, struct verbs_mr_attr *attr);
	int (*req_notify_cq)(struct ibv_cq *cq, int solicited_only);
	int (*rereg_mr)(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr,
			size_t length, int access);
	int (*resize_cq)(struct ibv_cq *cq, int cqe);
	void *set_comp_cntr;
	void *set_ece;
	void *set_err_comp_cntr;
	void (*unimport_dm)(struct ibv_dm *dm);
	void (*unimport_mr)(struct ibv_mr *mr);
	void (*unimport_pd)(struct ibv_pd *pd);
};

_Static_assert(sizeof(struct verbs_ops) / sizeof(void *) == 93, "number of verbs");

/* Allocates @size zeroed bytes with its verbs_context @offset bytes in. Closes @fd on failure. */
void *_verbs_init_and_alloc_context(struct ibv_device *device, int fd, size_t size,
				    uintptr_t offset, uint32_t driver_id);
void verbs_set_ops(void *verbs_context, const void *ops);
void verbs_uninit_context(void *verbs_context);

/*
 * Commands. Each returns 0 or an errno. The caller lends room for the request,
 * which starts with a header, and for the response. Whatever follows the core's
 * struct in either is the driver's payload. Where the kernel takes the command
 * as an ioctl, a request without a payload may be NULL.
 */
#define VERBS_REQUEST(name) \
	struct name##_req { struct ib_uverbs_cmd_hdr header; struct ib_uverbs_##name core; }

VERBS_REQUEST(alloc_mw);
VERBS_REQUEST(alloc_pd);
VERBS_REQUEST(get_context);
VERBS_REQUEST(modify_qp);
VERBS_REQUEST(modify_srq);
VERBS_REQUEST(open_qp);
VERBS_REQUEST(open_xrcd);
VERBS_REQUEST(post_send);
VERBS_REQUEST(query_port);
VERBS_REQUEST(query_qp);
VERBS_REQUEST(query_srq);
VERBS_REQUEST(reg_mr);
VERBS_REQUEST(rereg_mr);
VERBS_REQUEST(resize_cq);

int ibv_cmd_query_context(struct ibv_context *ctx, void *more);
int ibv_cmd_query_device_any(struct ibv_context *ctx, const struct ibv_query_device_ex_input *in,
			     struct ibv_device_attr_ex *attr, size_t size, void *resp,
			     size_t *resp_size);
int ibv_cmd_query_port(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr, void *req,
		       size_t req_size);

int ibv_cmd_alloc_pd(struct ibv_context *ctx, struct ibv_pd *pd, void *req, size_t req_size,
		     void *resp, size_t resp_size);
int ibv_cmd_dealloc_pd(struct ibv_pd *pd);
int ibv_cmd_open_xrcd(struct ibv_context *ctx, struct verbs_xrcd *xrcd, int size,
		      struct ibv_xrcd_init_attr *attr, void *req, size_t req_size, void *resp,
		      size_t resp_size);
int ibv_cmd_close_xrcd(struct verbs_xrcd *xrcd);
int ibv_cmd_create_ah(struct ibv_pd *pd, struct ibv_ah *ah, struct ibv_ah_attr *attr, void *resp,
		      size_t resp_size);
int ibv_cmd_destroy_ah(struct ibv_ah *ah);

int ibv_cmd_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access,
		   struct verbs_mr *mr, void *req, size_t req_size, void *resp, size_t resp_size);
int ibv_cmd_rereg_mr(struct verbs_mr *mr, uint32_t flags, void *addr, size_t length, uint64_t iova,
		     int access, struct ibv_pd *pd, void *req, size_t req_size, void *resp,
		     size_t resp_size);
int ibv_cmd_reg_dm_mr(struct ibv_pd *pd, struct verbs_dm *dm, uint64_t offset, size_t length,
		      unsigned int access, struct verbs_mr *mr, void *more);
int ibv_cmd_query_mr(struct ibv_pd *pd, struct verbs_mr *mr, uint32_t handle);
int ibv_cmd_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		      struct ibv_sge *sge, uint32_t num_sge);
int ibv_cmd_dereg_mr(struct verbs_mr *mr);
int ibv_cmd_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type, struct ibv_mw *mw, void *req,
		     size_t req_size, void *resp, size_t resp_size);
int ibv_cmd_dealloc_mw(struct ibv_mw *mw);
int ibv_cmd_alloc_dm(struct ibv_context *ctx, const struct ibv_alloc_dm_attr *attr,
		     struct verbs_dm *dm, void *more);
int ibv_cmd_free_dm(struct verbs_dm *dm);

int ibv_cmd_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr, void *req,
		      size_t req_size);
int ibv_cmd_resize_cq(struct ibv_cq *cq, int cqe, void *req, size_t req_size, void *resp,
		      size_t resp_size);
int ibv_cmd_destroy_cq(struct ibv_cq *cq);

int ibv_cmd_create_srq_ex(struct ibv_context *ctx, struct verbs_srq *srq,
			  struct ibv_srq_init_attr_ex *attr, void *req, size_t req_size, void *resp,
			  size_t resp_size);
int ibv_cmd_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask, void *req,
		       size_t req_size);
int ibv_cmd_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, void *req, size_t req_size);
int ibv_cmd_destroy_srq(struct ibv_srq *srq);

int ibv_cmd_open_qp(struct ibv_context *ctx, struct verbs_qp *qp, int size,
		    struct ibv_qp_open_attr *attr, void *req, size_t req_size, void *resp,
		    size_t resp_size);
int ibv_cmd_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, void *req,
		      size_t req_size);
int ibv_cmd_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		     struct ibv_qp_init_attr *init, void *req, size_t req_size);
int ibv_cmd_destroy_qp(struct ibv_qp *qp);
int ibv_cmd_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int ibv_cmd_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);
int ibv_cmd_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);

/* Older releases lack the last argument, and take no notice of it. */
int ibv_cmd_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
			  int access, struct verbs_mr *mr, void *more);
int ibv_cmd_create_qp_ex2(struct ibv_context *ctx, struct verbs_qp *qp,
			  struct ibv_qp_init_attr_ex *attr, void *req, size_t req_size, void *resp,
			  size_t resp_size, void *more);

/* These two gained an argument in the middle. */
int get_context_before_57(void *verbs_context, void *req, size_t req_size, void *resp,
			  size_t resp_size) __asm__("ibv_cmd_get_context");
int ibv_cmd_get_context(void *verbs_context, void *req, size_t req_size, void *fds, void *resp,
			size_t resp_size);
int create_cq_before_59(struct ibv_context *ctx, const struct ibv_cq_init_attr_ex *attr,
			union verbs_cq *cq, void *req, size_t req_size, void *resp,
			size_t resp_size, uint32_t flags) __asm__("ibv_cmd_create_cq_ex");
int ibv_cmd_create_cq_ex(struct ibv_context *ctx, const struct ibv_cq_init_attr_ex *attr,
			 void *memory, union verbs_cq *cq, void *req, size_t req_size, void *resp,
			 size_t resp_size, uint32_t flags);

#endif /* TCROCE_LIBIBVERBS_H */
