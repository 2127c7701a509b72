// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What root could load in place of our programs. The module has to survive it. */
#include "rogue.h"
#include "shared.h"

/* Longer than any control packet or prefix that the module should take. */
#define NOISE_LEN 512

struct scratch {
	struct rogue_orders orders;
	struct tcroce_note note;
	struct tcroce_summing summing;
	struct tcroce_why why;
	struct tcroce_flow flow;
	__u8 noise[NOISE_LEN];
};

TCROCE_MAP(scratch, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct scratch, 2, 0);
TCROCE_MAP(tallies, BPF_MAP_TYPE_ARRAY, __u32, struct rogue_tally, ROGUE_ACT_END, 0);

struct rogue {
	struct __sk_buff *skb;
	struct scratch *scratch;
	struct tcroce_lock *qp;
	bool egress;
};

static __always_inline __u64 below(__u64 value, __u64 limit)
{
	value %= limit;
	barrier_var(value);
	return value < limit ? value : 0;
}

static __always_inline struct tcroce_summing *summing(struct scratch *own,
						      const struct rogue_call *call)
{
	struct tcroce_summing *how = &own->summing;

	how->offset = own->orders.packet.offset;
	how->count = call->small;
	how->len = call->count * 4;
	how->stride = how->len + (call->psn & 0xf) - 2;
	how->start = call->psn >> 4 & 0x1f;
	how->rising = call->psn >> 9 & 0x1f;
	return how;
}

static __always_inline __u64 summing_end(const struct tcroce_summing *how)
{
	return how->offset + (how->count - 1ull) * how->stride + how->len;
}

/* A flow between the addresses of a real QP, so that the hooks are reached. */
static __always_inline int judge(struct rogue *rogue, const struct rogue_call *call)
{
	struct scratch *own = rogue->scratch;
	const struct tcroce_qp_entry *entry = bpf_map_lookup_elem(&tcroce_qps, &own->orders.key);
	struct tcroce_cpu_lock *cpu;
	int stop;

	if (entry) {
		own->flow.local.gid = entry->local_gid;
		own->flow.remote = entry->peer_gid;
	}
	own->flow.local.vlan = TCROCE_NO_VLAN;
	own->flow.gid_index = call->psn;
	own->flow.flags = call->small;
	cpu = bpf_tcroce_cpu_lock(rogue->skb);
	stop = bpf_tcroce_judge(rogue->skb, &own->flow, call->count, 16 + (call->psn & 0x3f));
	if (cpu)
		bpf_tcroce_cpu_unlock(cpu);
	return stop;
}

/* Returns whether the module let something pass that it must refuse. */
static __always_inline bool call_on_frame(struct rogue *rogue, const struct rogue_call *call)
{
	struct scratch *own = rogue->scratch;
	struct __sk_buff *skb = rogue->skb;
	struct tcroce_cpu_lock *cpu;
	struct tcroce_lock *second;

	switch (call->act) {
	case ACT_BIND:
		/* Maps of the wrong shape, and one of the right shape while a device exists. */
		return !bpf_tcroce_bind((void *)&scratch, call->small, TCROCE_LAYOUT) ||
		       !bpf_tcroce_bind((void *)&tallies, call->small, call->count) ||
		       !bpf_tcroce_bind((void *)&tcroce_config, TCROCE_MAP_CONFIG, TCROCE_LAYOUT);
	case ACT_CPU_LOCK:
		cpu = bpf_tcroce_cpu_lock(skb);
		if (!cpu)
			return false;
		bpf_tcroce_cpu_unlock(cpu);
		return rogue->egress;
	case ACT_DEVICE:
		bpf_tcroce_device(skb);
		bpf_tcroce_own_mac(skb, (void *)own->noise);
		bpf_tcroce_link_len(skb);
		return bpf_tcroce_yields(skb, call->count, call->psn);
	case ACT_MEMBER:
		return bpf_tcroce_member(skb, (void *)&own->orders.packet, call->count);
	case ACT_READ:
		return !bpf_tcroce_read(skb, call->count, own->noise, 16) &&
		       call->count + 16ull > skb->len;
	case ACT_SUM:
		return !bpf_tcroce_sum(skb, summing(own, call), own->noise, NOISE_LEN) &&
		       summing_end(&own->summing) > skb->len;
	case ACT_CLAIM:
		return !bpf_tcroce_claim(skb, &own->note) && !rogue->egress;
	case ACT_STAMP:
		return !bpf_tcroce_stamp(skb, summing(own, call), own->noise, NOISE_LEN) &&
		       (!rogue->egress || summing_end(&own->summing) + 4 > skb->len);
	case ACT_DELAY:
		return !bpf_tcroce_delay(skb, call->count) && rogue->egress;
	case ACT_JUDGE:
		return judge(rogue, call) != STOP_UNJUDGED && call->count + 16ull > skb->len;
	case ACT_EXPLAIN:
		own->why.reason = call->psn & 0xff;
		own->why.qpn = call->small % 2 ? own->orders.key : call->count;
		own->why.flags = call->small;
		bpf_tcroce_explain(skb, &own->why);
		own->why.reason = call->count;
		return !bpf_tcroce_settle(skb, &own->why) && own->why.reason >= REASONS;
	case ACT_QP_LOCK:
		second = bpf_tcroce_run_begin(skb, own->orders.key);
		if (!second)
			return false;
		bpf_tcroce_run_end_and_send(second);
		return rogue->qp;
	default:
		return false;
	}
}

static __always_inline void scribble(__u32 key, const struct rogue_call *call)
{
	__u32 *entry = bpf_map_lookup_elem(&tcroce_qps, &key);
	__u32 words = __builtin_offsetof(struct tcroce_qp_entry, counters) / sizeof(*entry);
	__u32 value = call->small % 2 ? call->psn : call->count;

	if (bpf_get_prandom_u32() % 64 == 0)
		bpf_map_delete_elem(&tcroce_qps, &key);
	else if (entry)
		entry[below(bpf_get_prandom_u32(), words)] = value;
}

static __always_inline void scribble_on_peer(struct tcroce_lock *qp, const struct rogue_call *call)
{
	__u32 *state = (void *)bpf_tcroce_peer(qp, sizeof(struct tcroce_peer_state));
	__u32 words = sizeof(struct tcroce_peer_state) / sizeof(*state);

	if (state)
		state[below(bpf_get_prandom_u32(), words)] = call->small % 2 ? call->psn : call->count;
}

static __always_inline void call_on_qp(struct tcroce_lock *qp, struct scratch *own,
				       const struct rogue_call *call)
{
	struct tcroce_packet *packet = &own->orders.packet;

	switch (call->act) {
	case ACT_WAKE:
		bpf_tcroce_wake(qp, (__u64)call->psn << call->count % 64);
		break;
	case ACT_RECEIVE:
		bpf_tcroce_receive(qp, packet);
		break;
	case ACT_RESPOND:
		bpf_tcroce_respond(qp, packet, call->count, call->small);
		break;
	case ACT_CANCEL:
		bpf_tcroce_cancel(qp, call->psn, call->count);
		break;
	case ACT_CONTROL:
		bpf_tcroce_control(qp, own->noise, below(call->count * 4 + call->small / 4, NOISE_LEN),
				   call->small % CONTROL_NEW_TRIAL);
		break;
	case ACT_REFUSE:
		bpf_tcroce_refuse(qp, call->count, call->psn, call->psn & 0xff);
		break;
	case ACT_ACKED:
		bpf_tcroce_acked(qp, call->psn);
		break;
	case ACT_TAKE_RESPONSE:
		bpf_tcroce_take_response(qp, packet);
		break;
	case ACT_FAIL:
		bpf_tcroce_fail(qp, call->count, call->psn & 0xff);
		break;
	case ACT_PEER:
		scribble_on_peer(qp, call);
		break;
	case ACT_STATUS:
		bpf_tcroce_status(qp);
		break;
	case ACT_TRACE_NAK:
		bpf_tcroce_trace_nak(qp, call->psn, call->count);
		break;
	case ACT_RESEND:
		bpf_tcroce_resend(qp, call->small, call->psn, call->count);
		break;
	case ACT_HOLD:
		bpf_tcroce_hold(qp, call->small, packet, call->psn, call->count);
		break;
	case ACT_UNHOLD:
		bpf_tcroce_unhold(qp, call->small, packet, call->psn);
		break;
	case ACT_HOLE:
		bpf_tcroce_hole(qp, call->small, call->psn, call->count);
		break;
	case ACT_DISCARD:
		bpf_tcroce_discard(qp, call->small);
		break;
	case ACT_SCRIBBLE:
		scribble(own->orders.key, call);
		break;
	}
}

static long make_call(__u64 index, void *context)
{
	struct rogue *rogue = context;
	const struct rogue_call *call = &rogue->scratch->orders.calls[below(index, ROGUE_CALLS)];
	struct rogue_tally *tally = bpf_map_lookup_elem(&tallies, &call->act);

	if (!tally)
		return 0;
	if (call->act < ACT_WAKE)
		shared_add(&tally->breaches, call_on_frame(rogue, call));
	else if (rogue->qp)
		call_on_qp(rogue->qp, rogue->scratch, call);
	else
		return 0;
	shared_add(&tally->calls, 1);
	return 0;
}

static __always_inline void obey(struct __sk_buff *skb, struct scratch *own, bool egress)
{
	struct tcroce_cpu_lock *cpu = bpf_tcroce_cpu_lock(skb);
	struct tcroce_lock *qp = bpf_tcroce_run_begin(skb, own->orders.key);
	struct rogue rogue = { skb, own, NULL, egress };

	/* Out of order: the QP's lock has to be enough. */
	if (cpu)
		bpf_tcroce_cpu_unlock(cpu);

	/* Linux 6.12 cannot verify a callback that is the first to test its caller's reference. */
	if (qp) {
		rogue.qp = qp;
		bpf_loop(ROGUE_CALLS, make_call, &rogue, 0);
		bpf_tcroce_run_end_and_send(qp);
	} else {
		bpf_loop(ROGUE_CALLS, make_call, &rogue, 0);
	}
}

SEC("tc")
int rogue_ingress(struct __sk_buff *skb)
{
	struct scratch *own = bpf_map_lookup_elem(&scratch, &(__u32){ 0 });

	if (!own || from_be16(skb->protocol) != ROGUE_ETHERTYPE)
		return TC_ACT_UNSPEC;
	if (!bpf_skb_load_bytes(skb, skb->len - sizeof(own->orders), &own->orders,
				sizeof(own->orders)))
		obey(skb, own, false);
	return TC_ACT_SHOT;
}

/* Repeats the last orders on some of the module's own frames, in the midst of sending them. */
SEC("tc")
int rogue_egress(struct __sk_buff *skb)
{
	struct scratch *last = bpf_map_lookup_elem(&scratch, &(__u32){ 0 });
	struct scratch *own = bpf_map_lookup_elem(&scratch, &(__u32){ 1 });

	if (own && last && from_be16(skb->protocol) != TCROCE_ETH_P_SELF &&
	    bpf_get_prandom_u32() % 8 == 0) {
		own->orders = last->orders;
		obey(skb, own, true);
	}
	return TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
