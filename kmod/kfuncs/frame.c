// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls that need no QP: for maps, the device, the bytes of a frame, and reasons. */
#include <net/tcx.h>

#include "kfuncs.h"

/* Proof that a program has the CPU lock. A pointer, as a program can forge a struct of scalars. */
struct tcroce_cpu_lock {
	void *unused;
};

/*
 * Gives the module one of the maps. -EBUSY while a device uses another; -EPROTO if unfit.
 * Verifiers know a map by the parameter's suffix from Linux 6.9 on, and before that by its type.
 */
__bpf_kfunc int bpf_tcroce_bind(struct bpf_map *role__map, u32 role, u32 layout)
{
	return tcroce_maps_bind(role__map, role, layout);
}

/* Makes this CPU's elements of the per-CPU maps the program's own. Ingress only, as for a QP. */
__bpf_kfunc struct tcroce_cpu_lock *bpf_tcroce_cpu_lock(struct __sk_buff *ctx)
{
	static struct tcroce_cpu_lock proof;

	if (!softirq_count() || !skb_at_tc_ingress(skb_of(ctx)))
		return NULL;
	tcroce_cpu_lock();
	return &proof;
}

__bpf_kfunc void bpf_tcroce_cpu_unlock(struct tcroce_cpu_lock *lock)
{
	tcroce_cpu_unlock();
}

/* The id of the device on the frame's interface, with the TCROCE_DEVICE_ flags and the tick; or 0. */
__bpf_kfunc u64 bpf_tcroce_device(struct __sk_buff *ctx)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);
	struct bpf_mprog_entry *tcx;

	if (!dev)
		return 0;
	tcx = skb_at_tc_ingress(skb_of(ctx)) ? rcu_dereference_bh(dev->ndev->tcx_ingress) :
					       rcu_dereference_bh(dev->ndev->tcx_egress);
	return (u64)tcroce_tick() << 32 | dev->id |
	       (READ_ONCE(dev->attached) ? 0 : TCROCE_DEVICE_DOWN) |
	       (skb_of(ctx)->mark == dev->loop_mark ? TCROCE_DEVICE_LOOPED : 0) |
	       (tcx && bpf_mprog_total(tcx) ? TCROCE_DEVICE_TCX : 0);
}

/* Fills in the MAC address that goes with an IP address and VLAN, if the device has those. */
__bpf_kfunc void bpf_tcroce_own_mac(struct __sk_buff *ctx, struct tcroce_gid_key *key)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);
	const struct tcroce_address *own;

	if (!dev)
		return;
	own = tcroce_address_find(dev, (union ib_gid *)&key->gid, key->vlan, key->vlan_stack, 0);
	if (own)
		memcpy(key->mac, own->key.mac, sizeof(key->mac));
}

/*
 * The core gives a macvlan's addresses to its parent's device too. If the macvlan has
 * a device of its own, is a packet for @qpn better left to that one? For QP1 this
 * follows rdma_cm, which binds an address to the oldest device that its namespace sees.
 */
__bpf_kfunc int bpf_tcroce_yields(struct __sk_buff *ctx, u32 gid_index, u32 qpn)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev), *upper;
	struct tcroce_qp *qp;

	if (!dev || gid_index >= TCROCE_GIDS)
		return false;
	upper = tcroce_device_find(READ_ONCE(dev->addresses[gid_index].stacked));
	if (!upper)
		return false;
	if (qpn == 1)
		return upper->serial < dev->serial ||
		       !rdma_dev_access_netns(&dev->ibdev, dev_net(upper->ndev));
	qp = tcroce_table_find(KIND_QP, qpn, struct tcroce_qp, client.slot);
	return !qp || qp->client.dev != dev;
}

/* The key of a group's member number @index; 0 after the last. Some keys name no QP. */
__bpf_kfunc u32 bpf_tcroce_member(struct __sk_buff *ctx, const struct tcroce_gid_key *group,
				  u32 index)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);

	return dev ? tcroce_group_member(dev, group, index) : 0;
}

/* Where a frame's IP header, or its inner VLAN tag, begins. */
__bpf_kfunc u32 bpf_tcroce_link_len(struct __sk_buff *ctx)
{
	return tcroce_is_tunnel(skb_of(ctx)->dev) ? 0 : ETH_HLEN;
}

/* Like bpf_skb_load_bytes(), at a third of its cost for a header in a fragment. */
__bpf_kfunc int bpf_tcroce_read(struct __sk_buff *ctx, u32 offset, void *words, u32 words__sz)
{
	const struct sk_buff *skb = skb_of(ctx);
	struct tcroce_walk walk __uninitialized;
	const void *from = skb->data + offset;
	size_t done;

	if ((u64)offset + words__sz > skb_headlen(skb) || words__sz % 4) {
		if (!words__sz || !tcroce_skb_has(skb, offset, words__sz))
			return -EFAULT;
		tcroce_walk_begin(&walk, skb);
		from = tcroce_walk_to(&walk, offset);
		if (offset + words__sz > walk.end || words__sz % 4) {
			tcroce_walk_copy(&walk, offset, words, words__sz);
			return 0;
		}
	}
	for (done = 0; done + 8 <= words__sz; done += 8)
		memcpy(words + done, from + done, 8);
	if (done < words__sz)
		memcpy(words + done, from + done, 4);
	return 0;
}

/* Fills @sums, an array of struct tcroce_sum; or -ERANGE. Needs the CPU lock. */
__bpf_kfunc int bpf_tcroce_sum(struct __sk_buff *ctx, const struct tcroce_summing *how, void *sums,
			       u32 sums__sz)
{
	if (!tcroce_cpu_is_locked())
		return -EPERM;
	return tcroce_sum(skb_of(ctx), how, sums, sums__sz / sizeof(struct tcroce_sum));
}

/* Succeeds once, for the frame that the module is handing over on this CPU; else -ENOENT. */
__bpf_kfunc int bpf_tcroce_claim(struct __sk_buff *ctx, struct tcroce_note *note)
{
	return tcroce_frame_claim(skb_of(ctx), note);
}

/* Writes ICRCs into a claimed frame, in place: a helper would copy the whole train. */
__bpf_kfunc int bpf_tcroce_stamp(struct __sk_buff *ctx, const struct tcroce_summing *how,
				 const void *sums, u32 sums__sz)
{
	if (!tcroce_frame_sender(skb_of(ctx)))
		return -EPERM;
	return tcroce_stamp(skb_of(ctx), how, sums, sums__sz / sizeof(struct tcroce_sum));
}

/*
 * Has a copy of the frame come through ingress again, up to a second later. Fails for one that
 * has waited already; with @us of 0 it only finds that out.
 */
__bpf_kfunc int bpf_tcroce_delay(struct __sk_buff *ctx, u32 us)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);

	if (!dev || !softirq_count() || !skb_at_tc_ingress(skb_of(ctx)))
		return -EINVAL;
	return tcroce_delay(dev, skb_of(ctx), us);
}

/*
 * Asks the host's rules about @flow, with the frame's packet of @len bytes at @offset. Returns an
 * enum tcroce_stop. A claimed frame of a connection also gets its next hop's current MAC address.
 */
__bpf_kfunc int bpf_tcroce_judge(struct __sk_buff *ctx, const struct tcroce_flow *flow, u32 offset,
				 u32 len)
{
	struct sk_buff *skb = skb_of(ctx);
	struct tcroce_dev *dev = tcroce_device_find(skb->dev);
	struct tcroce_flow copy = *flow;

	barrier();
	if (!dev || (copy.flags & FLOW_OUT ? !tcroce_frame_sender(skb) :
					     !tcroce_cpu_is_locked() || !skb_at_tc_ingress(skb)))
		return STOP_UNJUDGED;
	return tcroce_judge(dev, skb, &copy, offset, len);
}

/* Records a reason, or with none given the module's draft, which needs the CPU lock. Returns it. */
__bpf_kfunc u32 bpf_tcroce_explain(struct __sk_buff *ctx, const struct tcroce_why *why)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);
	struct tcroce_why copy = *why;
	struct tcroce_qp *qp;

	barrier();
	if (!dev)
		return copy.reason;
	if (!copy.reason && tcroce_cpu_is_locked())
		tcroce_take_draft(&copy);
	if (copy.reason == REASON_unknown_qp && tcroce_has_gone(copy.value[WHY_AT(unknown_qp, number)]))
		copy.reason = REASON_qp_gone;
	qp = tcroce_table_find(KIND_QP, tcroce_qp_key(dev->id, copy.qpn), struct tcroce_qp,
			       client.slot);
	tcroce_record(dev, qp && qp->client.dev == dev ? &qp->client : NULL, &copy);
	return copy.reason;
}

/* What was recorded under this reason and id has come right. Fills in the rest; or -ENOENT. */
__bpf_kfunc int bpf_tcroce_settle(struct __sk_buff *ctx, struct tcroce_why *why)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);

	return dev ? tcroce_settle(dev, why) : -ENOENT;
}
