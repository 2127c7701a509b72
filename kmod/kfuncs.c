// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The module as the programs see it.
 *
 * BPF decides and the module checks: root can load any program, and rewrite the
 * map that a packet's description lies in. So each call copies its arguments,
 * and checks keys, rights and ranges itself. A wrong program can break a
 * connection, but cannot reach outside an MR.
 */
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <net/sch_generic.h>
#include <net/tcx.h>

#include "bpf/psn.h"
#include "builtin_env.h"
#include "bytes.h"
#include "frame.h"

#define MAX_REPLY	256

/*
 * Proof that a program has a QP's lock. There is one for each CPU, since the
 * verifier would let a program take a second lock. Its member is a pointer, as a
 * program can forge a struct of scalars, and untyped, so that it leads nowhere.
 */
struct tcroce_lock {
	void *qp;
};

static DEFINE_PER_CPU(struct tcroce_lock, qp_proof);

/* The same for the CPU lock. */
struct tcroce_cpu_lock {
	void *unused;
};

static struct sk_buff *skb_of(struct __sk_buff *ctx)
{
#ifdef TCROCE_BUILTIN
	return tcroce_builtin_skb(ctx);
#else
	return (struct sk_buff *)ctx;
#endif
}

/* Returns the payload, or NULL if the program's idea of it is wrong. */
static const void *take_packet(struct tcroce_qp *qp, struct tcroce_packet *copy,
			       const struct tcroce_packet *packet)
{
	*copy = *packet;
	barrier();
	if (copy->followers > STRETCH_MAX_FOLLOWERS || (copy->followers && copy->held))
		copy->followers = 0;
	return copy->roce.length <= qp->mtu ? tcroce_packet_payload(qp, copy) : NULL;
}

static bool is_requester(const struct tcroce_qp *qp)
{
	return tcroce_qp_reliable(qp) && tcroce_qp_sends(qp);
}

__bpf_kfunc_start_defs();

/* Gives the module one of the maps. -EBUSY while a device uses another; -EPROTO if unfit. */
__bpf_kfunc int bpf_tcroce_bind(void *role__map, u32 role, u32 layout)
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

/* The id of the device on the frame's interface, with the TCROCE_DEVICE_ flags; or 0. */
__bpf_kfunc u32 bpf_tcroce_device(struct __sk_buff *ctx)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);
	struct bpf_mprog_entry *tcx;

	if (!dev)
		return 0;
	tcx = rcu_dereference_bh(dev->ndev->tcx_ingress);
	return dev->id | (READ_ONCE(dev->attached) ? 0 : TCROCE_DEVICE_DOWN) |
	       (skb_of(ctx)->mark == dev->loop_mark ? TCROCE_DEVICE_LOOPED : 0) |
	       (tcx && bpf_mprog_total(tcx) ? TCROCE_DEVICE_TCX : 0);
}

/* For a wake-up, the key of the QP to run; for a probe, 0; and else -ENOENT. */
__bpf_kfunc int bpf_tcroce_signal(struct __sk_buff *ctx)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);

	return dev ? tcroce_signal_accept(dev, skb_of(ctx), true) : -ENOENT;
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
	qp = tcroce_table_find(&tcroce_qp_table, qpn, struct tcroce_qp);
	return !qp || qp->dev != dev;
}

/* The key of a group's member number @index; 0 after the last. Some keys name no QP. */
__bpf_kfunc u32 bpf_tcroce_member(struct __sk_buff *ctx, const struct tcroce_gid_key *group,
				  u32 index)
{
	struct tcroce_dev *dev = tcroce_device_find(skb_of(ctx)->dev);

	return dev ? tcroce_group_member(dev, group, index) : 0;
}

/* Like bpf_skb_load_bytes(), at a third of its cost for a header in a fragment. */
__bpf_kfunc int bpf_tcroce_read(struct __sk_buff *ctx, u32 offset, void *words, u32 words__sz)
{
	const void *from = tcroce_skb_direct(skb_of(ctx), offset, words__sz);
	size_t done;

	if (!from || words__sz % 4)
		return offset <= INT_MAX ? skb_copy_bits(skb_of(ctx), offset, words, words__sz) :
					   -EFAULT;
	for (done = 0; done + 8 <= words__sz; done += 8)
		memcpy(words + done, from + done, 8);
	if (done < words__sz)
		memcpy(words + done, from + done, 4);
	return 0;
}

/* Fills @bths with the 12 bytes at @offset and at each @stride after. Returns how many times. */
__bpf_kfunc u32 bpf_tcroce_gather(struct __sk_buff *ctx, u32 offset, u32 stride, void *bths,
				  u32 bths__sz)
{
	return tcroce_skb_gather(skb_of(ctx), offset, stride, bths, bths__sz / ROCE_BTH_LEN);
}

/* The CRC-32 register, from all ones, after @prefix and a range of the frame; or -ERANGE. */
__bpf_kfunc s64 bpf_tcroce_crc(struct __sk_buff *ctx, const void *prefix, u32 prefix__sz,
			       u32 offset, u32 len)
{
	const void *bytes;

	if (!tcroce_cpu_is_locked())
		return -ERANGE;
	bytes = tcroce_skb_read(skb_of(ctx), offset, len);
	if (!bytes)
		return -ERANGE;
	return tcroce_crc(~0, prefix, prefix__sz, bytes, len);
}

/* Succeeds once, for the frame that the module is sending on this CPU; else -ENOENT. */
__bpf_kfunc int bpf_tcroce_claim(struct __sk_buff *ctx, struct tcroce_note *note)
{
	int err = tcroce_frame_claim(skb_of(ctx), note);

	/* One FPU section for the train, which the last stamp ends, or else the sender. */
	if (!err && skb_is_gso(skb_of(ctx)))
		tcroce_bytes_begin(true);
	return err;
}

/* Writes an ICRC into a claimed frame, in place: a helper would copy the whole train. */
__bpf_kfunc int bpf_tcroce_stamp(struct __sk_buff *ctx, u32 offset, __le32 icrc)
{
	void *field = tcroce_skb_direct(skb_of(ctx), offset, sizeof(icrc));

	if (!field || !tcroce_frame_is_claimed(skb_of(ctx)))
		return -EPERM;
	memcpy(field, &icrc, sizeof(icrc));
	if (offset + sizeof(icrc) == skb_of(ctx)->len)
		tcroce_bytes_end();
	return 0;
}

/*
 * Locks a QP of the device that the frame has arrived on. Look its entry up only
 * afterwards. Needs the CPU lock. Ingress only: elsewhere a qdisc's lock may be held,
 * and unlocking sends.
 */
__bpf_kfunc struct tcroce_lock *bpf_tcroce_qp_lock(struct __sk_buff *ctx, u32 key)
{
	struct sk_buff *skb = skb_of(ctx);
	struct tcroce_lock *lock;
	struct tcroce_qp *qp;

	if (!tcroce_cpu_is_locked() || !skb_at_tc_ingress(skb))
		return NULL;
	lock = this_cpu_ptr(&qp_proof);
	qp = tcroce_table_find(&tcroce_qp_table, key, struct tcroce_qp);
	if (lock->qp || !qp || !tcroce_qp_lock(qp))
		return NULL;
	if (qp->dev->ndev != skb->dev) {
		tcroce_qp_unlock(qp);
		return NULL;
	}
	qp->rx_skb = skb;
	lock->qp = qp;
	return lock;
}

/* Also sends all that the calls since the lock have made ready. */
__bpf_kfunc void bpf_tcroce_qp_unlock(struct tcroce_lock *lock)
{
	struct tcroce_qp *qp = lock->qp;

	if (qp->rx_held)
		tcroce_hold_release(qp);
	qp->rx_skb = NULL;
	/* The proof is this CPU's, and a program may have dropped that lock already. */
	tcroce_cpu_lock();
	tcroce_qp_unlock(qp);
	lock->qp = NULL;
	tcroce_cpu_unlock();
}

/* Has the ingress program run for this QP at @when_ns, in place of any earlier wish; 0: never. */
__bpf_kfunc void bpf_tcroce_wake(struct tcroce_lock *lock, u64 when_ns)
{
	struct tcroce_qp *qp = lock->qp;

	/* A time long past would have the timer run in its own wake. */
	qp->wake_ns = when_ns ? clamp_t(u64, when_ns, ktime_get_ns() + 1, KTIME_MAX) : 0;
}

/* Places a SEND or WRITE packet, and completes the receive if it is the last. */
__bpf_kfunc int bpf_tcroce_receive(struct tcroce_lock *lock, const struct tcroce_packet *packet)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_packet copy;
	const void *payload = take_packet(qp, &copy, packet);

	if (!tcroce_qp_receives(qp))
		return VERDICT_IGNORED;
	return payload ? tcroce_receive(qp, &copy, payload) : VERDICT_INVALID;
}

/* Executes a READ, atomic or FLUSH request, or answers its duplicate, with @msn in the AETH. */
__bpf_kfunc int bpf_tcroce_respond(struct tcroce_lock *lock, const struct tcroce_packet *packet,
				   u32 msn, u32 mode)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_packet copy;
	const void *payload = take_packet(qp, &copy, packet);

	if (!tcroce_qp_reliable(qp) || !tcroce_qp_receives(qp))
		return VERDICT_IGNORED;
	return payload ? tcroce_respond(qp, &copy.roce, payload, msn, mode) : VERDICT_INVALID;
}

/*
 * Sends the peer a packet, from its BTH on. @mode is an enum tcroce_reply_mode.
 * Returns 1 if it takes the place of an ACK that was still waiting.
 */
__bpf_kfunc int bpf_tcroce_reply(struct tcroce_lock *lock, const void *packet, u32 packet__sz,
				 u32 mode)
{
	struct tcroce_qp *qp = lock->qp;

	if (packet__sz < ROCE_BTH_LEN || packet__sz > MAX_REPLY || packet__sz % 4 ||
	    !tcroce_qp_reliable(qp) || qp->attr.qp_state < IB_QPS_RTR ||
	    qp->attr.qp_state == IB_QPS_ERR)
		return -EINVAL;
	return tcroce_reply(qp, packet, packet__sz, mode);
}

/* Puts the QP in the error state over the request with @psn. Send the NAK first. */
__bpf_kfunc void bpf_tcroce_refuse(struct tcroce_lock *lock, u32 verdict, u32 psn)
{
	if (tcroce_qp_receives(lock->qp))
		tcroce_refuse(lock->qp, verdict, psn);
}

/* All before @end_psn is acknowledged. -ERANGE if that is unsent, or needs a response. */
__bpf_kfunc int bpf_tcroce_acked(struct tcroce_lock *lock, u32 end_psn)
{
	return is_requester(lock->qp) ? tcroce_acked(lock->qp, end_psn & PSN_MASK) : -EINVAL;
}

/* Places the response that has the oldest unacknowledged PSN. One that is unfit fails the QP. */
__bpf_kfunc int bpf_tcroce_answered(struct tcroce_lock *lock, const struct tcroce_packet *packet)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_packet copy;
	const void *payload = take_packet(qp, &copy, packet);

	if (!is_requester(qp) || (!payload && copy.roce.length <= qp->mtu))
		return VERDICT_IGNORED;
	return tcroce_answered(qp, &copy, payload);
}

/* The oldest unacknowledged PSN has drawn a NAK: waits, goes back, or fails the request. */
__bpf_kfunc void bpf_tcroce_rejected(struct tcroce_lock *lock, u32 syndrome)
{
	if (is_requester(lock->qp))
		tcroce_rejected(lock->qp, syndrome);
}

/* Sends again, at no cost in retries. PSNs that are not outstanding are passed over. */
__bpf_kfunc void bpf_tcroce_resend(struct tcroce_lock *lock, u32 mode, u32 psn, u32 count)
{
	if (is_requester(lock->qp))
		tcroce_sender_resend(lock->qp, mode, psn & PSN_MASK, count);
}

/* Keeps a copy of the packet under @slot, covering @span slots. Fails if full, or covered. */
__bpf_kfunc int bpf_tcroce_hold(struct tcroce_lock *lock, u32 side,
				const struct tcroce_packet *packet, u32 slot, u32 span)
{
	struct tcroce_qp *qp = lock->qp;
	struct tcroce_packet copy;

	if (side >= SIDES || !take_packet(qp, &copy, packet) ||
	    !(side == SIDE_REQUESTS ? tcroce_qp_receives(qp) : is_requester(qp)))
		return -EINVAL;
	return tcroce_hold(qp, side, &copy, slot, span);
}

/* Takes back the packet under @slot, which the other calls then accept; or -ENOENT. */
__bpf_kfunc int bpf_tcroce_unhold(struct tcroce_lock *lock, u32 side, struct tcroce_packet *packet,
				  u32 slot)
{
	return side < SIDES ? tcroce_unhold(lock->qp, side, packet, slot) : -EINVAL;
}

/* The first run of uncovered slots among @count: its distance from @slot << 16 | its length. */
__bpf_kfunc u32 bpf_tcroce_hole(struct tcroce_lock *lock, u32 side, u32 slot, u32 count)
{
	return side < SIDES ? tcroce_hold_hole(lock->qp, side, slot, count) : 0;
}

/* Drops all the packets that a side holds. */
__bpf_kfunc void bpf_tcroce_discard(struct tcroce_lock *lock, u32 side)
{
	if (side < SIDES)
		tcroce_hold_discard(lock->qp, side);
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(tcroce_kfuncs)
BTF_ID_FLAGS(func, bpf_tcroce_bind)
BTF_ID_FLAGS(func, bpf_tcroce_cpu_lock, KF_ACQUIRE | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_tcroce_cpu_unlock, KF_RELEASE)
BTF_ID_FLAGS(func, bpf_tcroce_device)
BTF_ID_FLAGS(func, bpf_tcroce_signal)
BTF_ID_FLAGS(func, bpf_tcroce_own_mac)
BTF_ID_FLAGS(func, bpf_tcroce_yields)
BTF_ID_FLAGS(func, bpf_tcroce_member)
BTF_ID_FLAGS(func, bpf_tcroce_read)
BTF_ID_FLAGS(func, bpf_tcroce_gather)
BTF_ID_FLAGS(func, bpf_tcroce_crc)
BTF_ID_FLAGS(func, bpf_tcroce_claim)
BTF_ID_FLAGS(func, bpf_tcroce_stamp)
BTF_ID_FLAGS(func, bpf_tcroce_qp_lock, KF_ACQUIRE | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_tcroce_qp_unlock, KF_RELEASE)
BTF_ID_FLAGS(func, bpf_tcroce_wake)
BTF_ID_FLAGS(func, bpf_tcroce_receive)
BTF_ID_FLAGS(func, bpf_tcroce_respond)
BTF_ID_FLAGS(func, bpf_tcroce_reply)
BTF_ID_FLAGS(func, bpf_tcroce_refuse)
BTF_ID_FLAGS(func, bpf_tcroce_acked)
BTF_ID_FLAGS(func, bpf_tcroce_answered)
BTF_ID_FLAGS(func, bpf_tcroce_rejected)
BTF_ID_FLAGS(func, bpf_tcroce_resend)
BTF_ID_FLAGS(func, bpf_tcroce_hold)
BTF_ID_FLAGS(func, bpf_tcroce_unhold)
BTF_ID_FLAGS(func, bpf_tcroce_hole)
BTF_ID_FLAGS(func, bpf_tcroce_discard)
BTF_KFUNCS_END(tcroce_kfuncs)

static const struct btf_kfunc_id_set kfunc_set = { .owner = THIS_MODULE, .set = &tcroce_kfuncs };

int tcroce_kfuncs_register(void)
{
	/* Built-in programs call these with a context that a loaded program does not have. */
	if (__is_defined(TCROCE_BUILTIN))
		return 0;
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &kfunc_set);
}
