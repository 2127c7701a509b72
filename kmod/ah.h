/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where frames go: address vectors, and the handles that UD work requests name them by. */
#ifndef TCROCE_KMOD_AH_H
#define TCROCE_KMOD_AH_H

#include "context.h"
#include "table.h"

struct tcroce_av {
	union ib_gid sgid;
	union ib_gid dgid;
	u32 flow_label;
	u16 vlan;
	u16 vlan_stack;
	u8 dmac[ETH_ALEN];
	u8 sgid_index;
	u8 sl;
	u8 traffic_class;
	u8 hop_limit;
	u8 note_flags;		/* NOTE_LOCAL or NOTE_MULTICAST */
	bool ipv6;
};

/* Apart from the ib_ah, which the core frees without waiting for RCU. */
struct tcroce_destination {
	struct tcroce_slot slot;
	u64 pd;
	struct tcroce_av av;
	struct rcu_head rcu;
};

struct tcroce_ah {
	struct ib_ah ibah;
	struct tcroce_destination *destination;
};

static inline struct tcroce_ah *to_tcroce_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct tcroce_ah, ibah);
}

/* The device's own address @gid on the VLAN of @av, or NULL. */
static inline const struct tcroce_address *tcroce_av_find(const struct tcroce_dev *dev,
							  const struct tcroce_av *av,
							  const union ib_gid *gid)
{
	return tcroce_address_find(dev, gid, av->vlan, av->vlan_stack, av->sgid_index);
}

int tcroce_av_from_attr(struct tcroce_dev *dev, struct tcroce_av *av,
			const struct rdma_ah_attr *attr, bool may_sleep);
void tcroce_av_to_attr(const struct tcroce_av *av, struct rdma_ah_attr *attr);

int tcroce_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int tcroce_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int tcroce_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif /* TCROCE_KMOD_AH_H */
