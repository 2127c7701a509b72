/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A device: one port on one Ethernet interface. */
#ifndef TCROCE_KMOD_DEVICE_H
#define TCROCE_KMOD_DEVICE_H

#include <linux/hashtable.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "abi.h"
#include "bpf/kfuncs.h"

#define TCROCE_PORT		1
#define TCROCE_GIDS		256
#define TCROCE_MAX_WR		65535
#define TCROCE_MAX_CQE		((1 << 21) - 1)
#define TCROCE_MAX_RD_ATOMIC	128
#define TCROCE_MAX_FAST_PAGES	4096
#define TCROCE_MAX_GROUPS	1024
#define TCROCE_MAX_MEMBERS	64

/* What user space may have only so much of, per device. */
enum tcroce_quota {
	QUOTA_PD,
	QUOTA_AH,
	QUOTA_MR,
	QUOTA_MW,
	QUOTA_CQ,
	QUOTA_QP,
	QUOTA_SRQ,
	QUOTA_DM_PAGES,
	QUOTAS
};

#define TCROCE_MAX_TAGS		2

struct tcroce_tag {
	__be16 protocol;
	u16 id;
};

/* An entry of the port's GID table. */
struct tcroce_address {
	struct tcroce_gid_key key;	/* key.dev is 0 while the entry is empty */
	struct tcroce_tag tags[TCROCE_MAX_TAGS];	/* that its frames need, innermost first */
	u8 tag_count;
	u16 core_vlan;			/* what the RDMA core takes for its VLAN */
	struct net_device *ndev;	/* that has it; only compared, except under address_lock */
	const struct net_device *stacked;	/* a macvlan or the like on the way there */
};

struct tcroce_probe {
	struct mutex lock;		/* one probe at a time */
	struct delayed_work work;
	struct completion returned;
	u64 nonce;
	u64 tcx_revision;		/* when the helper last tried to get ahead of others */
	bool intercepted;		/* it came back through the ingress program */
	bool reattach;			/* the interface has lost its filters to a move */
};

struct tcroce_dev {
	struct ib_device ibdev;
	struct net_device *ndev;
	netdevice_tracker ndev_tracker;
	struct hlist_node by_netdev;
	u32 id;
	u32 serial;
	u64 wake_cookie;
	u32 loop_mark;			/* on frames for the hairpin, which never leave the host */
	bool is_veth;
	bool attached;			/* both programs are in place */

	/* In the array maps, which stay bound while any device exists. */
	struct tcroce_dev_entry *entry;
	const struct tcroce_config_entry *config;

	DECLARE_HASHTABLE(groups, 6);	/* changed under RTNL, read under RCU */
	unsigned int group_count;

	struct mutex address_lock;	/* the data path reads without it */
	struct tcroce_address addresses[TCROCE_GIDS];

	spinlock_t port_lock;		/* port_state, and the order of its events */
	enum ib_port_state port_state;
	atomic_t port_cap_flags;
	struct tcroce_probe probe;

	atomic_t used[QUOTAS];
	atomic_t held_bytes;
};

static inline struct tcroce_dev *to_tcroce_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct tcroce_dev, ibdev);
}

/* main.c */
extern bool tcroce_odp_enabled;

/* device.c */
int tcroce_device_create(const char *name, struct net_device *ndev, bool drop_in);
void tcroce_device_release(struct ib_device *ibdev);
struct tcroce_dev *tcroce_device_find(const struct net_device *ndev);
int tcroce_netdev_event(struct notifier_block *block, unsigned long event, void *info);

/* drop_in.c */
int tcroce_drop_in_init(void);
void tcroce_drop_in_exit(void);

/* verbs.c */
void tcroce_verbs_init(struct tcroce_dev *dev, bool drop_in);
int tcroce_quota_take(struct ib_device *ibdev, enum tcroce_quota quota, int count);
void tcroce_quota_return(struct ib_device *ibdev, enum tcroce_quota quota, int count);

/* port.c */
void tcroce_port_update(struct tcroce_dev *dev);
void tcroce_report_port_event(struct ib_device *ibdev, struct net_device *ndev, unsigned long event);
enum ib_mtu tcroce_port_mtu(const struct tcroce_dev *dev);
int tcroce_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int tcroce_modify_port(struct ib_device *ibdev, u32 port, int mask, struct ib_port_modify *change);
int tcroce_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable);
int tcroce_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
enum rdma_link_layer tcroce_link_layer(struct ib_device *ibdev, u32 port);

/* probe.c */
void tcroce_probe_init(struct tcroce_dev *dev);
bool tcroce_probe(struct tcroce_dev *dev);
void tcroce_probe_soon(struct tcroce_dev *dev);

/* signal.c */
extern struct packet_type tcroce_signal_type;
struct sk_buff *tcroce_signal_probe(struct tcroce_dev *dev, const struct in6_addr *address);
void tcroce_signal_wake(struct tcroce_dev *dev, u32 qp_key);
int tcroce_signal_accept(struct tcroce_dev *dev, struct sk_buff *skb, bool intercepted);

/* helper.c */
int tcroce_helper_attach(struct net_device *ndev);

/* gid.c */
int tcroce_add_gid(const struct ib_gid_attr *attr, void **context);
int tcroce_del_gid(const struct ib_gid_attr *attr, void **context);
void tcroce_gids_follow_mac(struct tcroce_dev *dev, const struct net_device *ndev);
const struct tcroce_address *tcroce_address_find(const struct tcroce_dev *dev,
						 const union ib_gid *gid, u16 vlan, u16 vlan_stack,
						 u8 hint);

/* mcast.c */
int tcroce_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int tcroce_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
u32 tcroce_group_member(struct tcroce_dev *dev, const struct tcroce_gid_key *key, u32 index);
void tcroce_groups_rejoin(struct tcroce_dev *dev);
void tcroce_groups_forget(struct tcroce_dev *dev, const struct net_device *ndev);
void tcroce_groups_release(struct tcroce_dev *dev);

/* stats.c */
struct rdma_hw_stats *tcroce_alloc_hw_stats(struct ib_device *ibdev, u32 port);
int tcroce_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);

#endif /* TCROCE_KMOD_DEVICE_H */
