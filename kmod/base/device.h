/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A device: one port on one Ethernet interface; and its hold on the maps. */

#define TCROCE_PORT		1
#define TCROCE_GIDS		256
#define TCROCE_MAX_WR		65535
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
	struct socket *listener;	/* see net/offload.c */
};

struct tcroce_dev {
	struct ib_device ibdev;
	struct net_device *ndev;
	netdevice_tracker ndev_tracker;
	struct hlist_node by_netdev;
	u32 id;
	u32 serial;
	u32 loop_mark;			/* on frames for the hairpin, which never leave the host */
	bool attached;			/* both programs are in place */

	/* In the array maps, which stay bound while any device exists. */
	struct tcroce_dev_entry *entry;
	const struct tcroce_config_entry *config;

	DECLARE_HASHTABLE(groups, 6);	/* changed under RTNL, read under RCU */
	unsigned int group_count;

	struct mutex address_lock;	/* the data path reads without it */
	bool listens;			/* the addresses may have sockets, */
	int gro_vrf;			/* which are bound to this VRF, or 0 */
	struct tcroce_address addresses[TCROCE_GIDS];

	spinlock_t port_lock;		/* port_state, and the order of its events */
	enum ib_port_state port_state;
	atomic_t port_cap_flags;

	struct delayed_work probe_work;
	u64 tcx_revision;		/* when the helper last tried to get ahead of others */
	bool reattach;			/* the interface has lost its filters to a move */

	atomic_t used[QUOTAS];
	atomic_t held_bytes;

	struct sk_buff_head delayed;	/* see net/delay.c; its lock covers the timer too */
	struct hrtimer delay_timer;
};

/* tun and WireGuard carry bare IP packets. */
static inline bool tcroce_is_tunnel(const struct net_device *ndev)
{
	return ndev->type == ARPHRD_NONE;
}

static inline struct tcroce_dev *to_tcroce_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct tcroce_dev, ibdev);
}

/* Changed by the verbs layer, under a lock of its own; read under RCU. */
extern struct hlist_head tcroce_devices[64];
extern const int tcroce_quotas[QUOTAS];

struct tcroce_dev *tcroce_device_find(const struct net_device *ndev);
const struct tcroce_address *tcroce_address_find(const struct tcroce_dev *dev,
						 const union ib_gid *gid, u16 vlan, u16 vlan_stack,
						 u8 hint);
int tcroce_quota_take(struct ib_device *ibdev, enum tcroce_quota quota, int count);
void tcroce_quota_return(struct ib_device *ibdev, enum tcroce_quota quota, int count);

static inline enum ib_mtu tcroce_port_mtu(const struct tcroce_dev *dev)
{
	return iboe_get_mtu(READ_ONCE(dev->ndev->mtu)) ?: IB_MTU_256;
}

static inline u32 tcroce_tick(void)
{
	return div_u64(get_jiffies_64() * TCROCE_TICKS_PER_SEC, HZ);
}

static inline void tcroce_probe_soon(struct tcroce_dev *dev)
{
	mod_delayed_work(system_dfl_wq, &dev->probe_work, 0);
}

/*
 * Root can rewrite any map, so the module publishes its state there but keeps
 * its own copy of whatever memory safety rests on.
 */
extern struct bpf_map *tcroce_maps[TCROCE_MAP_ROLES];

int tcroce_maps_bind(struct bpf_map *map, u32 role, u32 layout);
bool tcroce_maps_get(void);
void tcroce_maps_put(void);
void tcroce_maps_exit(void);

/* These need tcroce_maps_get(), which every device holds. The first may sleep. */
int tcroce_map_store(enum tcroce_map_role role, void *key, void *value);
struct tcroce_stats_entry *tcroce_stats_on(struct tcroce_dev *dev, int cpu);

/* An array's element lasts as long as the map; a hash's, for the RCU section. */
static inline void *tcroce_map_find(enum tcroce_map_role role, u32 key)
{
	return tcroce_maps[role]->ops->map_lookup_elem(tcroce_maps[role], &key);
}

static inline struct tcroce_stats_entry *tcroce_stats(struct tcroce_dev *dev)
{
	tcroce_cpu_assert_locked();
	return tcroce_map_find(TCROCE_MAP_STATS, dev->id);
}

#define tcroce_device_count(dev, name, n)			\
	do {							\
		tcroce_cpu_lock_bh();				\
		tcroce_stats(dev)->device.name += (n);		\
		tcroce_cpu_unlock_bh();				\
	} while (0)
