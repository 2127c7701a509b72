/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of verbs/ share. */
#ifndef TCROCE_KMOD_VERBS_PRIVATE_H
#define TCROCE_KMOD_VERBS_PRIVATE_H

#include "verbs.h"

struct tcroce_ah {
	struct ib_ah ibah;
	struct tcroce_destination *destination;
};

struct tcroce_ibqp {
	struct ib_qp ibqp;
	struct tcroce_qp *qp;
	struct tcroce_area *areas[2];
};

static inline struct tcroce_ah *to_tcroce_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct tcroce_ah, ibah);
}

static inline struct tcroce_ibqp *to_tcroce_ibqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct tcroce_ibqp, ibqp);
}

static inline struct tcroce_qp *to_tcroce_qp(struct ib_qp *ibqp)
{
	return to_tcroce_ibqp(ibqp)->qp;
}

static inline struct tcroce_srq *to_tcroce_srq(struct ib_srq *ibsrq)
{
	return ibsrq ? container_of(ibsrq, struct tcroce_srq, ibsrq) : NULL;
}

#define INDEX(member) (offsetof(struct tcroce_stats_entry, member) / sizeof(u64))
#define SUM(member) sum_of(ibdev, INDEX(member))

extern const struct ib_device_ops tcroce_ah_ops, tcroce_cq_ops, tcroce_gid_ops, tcroce_modify_ops,
				  tcroce_port_ops, tcroce_post_ops, tcroce_qp_ops, tcroce_srq_ops,
				  tcroce_stats_ops;
extern const struct uapi_definition tcroce_uapi[];
extern struct mutex devices_lock;
extern bool soft_roce_loaded;

/* command.c */
int show_devices(struct seq_file *file, void *unused);

/* cq.c */
void tcroce_cq_wait_for_handler(struct tcroce_cq *cq);

/* device.c */
void follow_soft_roce(bool loaded);
int tcroce_device_create(const char *name, struct net_device *ndev, bool drop_in);
void outlast_removals(struct net *net);
int tcroce_netdev_event(struct notifier_block *block, unsigned long event, void *info);

/* gid.c */
bool tcroce_gids_follow_mac(struct tcroce_dev *dev, const struct net_device *ndev);

/* helper.c */
int tcroce_helper_attach(struct net_device *ndev);

/* ops.c */
void describe_device(struct tcroce_dev *dev, bool drop_in);

/* probe.c */
void tcroce_port_update(struct tcroce_dev *dev);
bool tcroce_probe(struct tcroce_dev *dev);
void tcroce_probe_work(struct work_struct *work);

/* rq.c */
size_t tcroce_rq_plan(struct tcroce_rq *rq, u32 max_wr, u32 max_sge, bool strict);
int tcroce_rq_post(struct ib_device *ibdev, u32 qpn, struct tcroce_rq *rq,
		   const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);

/* soft_roce.c */
int tcroce_soft_roce_init(void);
void tcroce_soft_roce_exit(void);

/* stats.c */
u64 sum_of(struct ib_device *ibdev, int index);

#endif /* TCROCE_KMOD_VERBS_PRIVATE_H */
