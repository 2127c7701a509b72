// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The kernel's part on the host: maps, helpers, and the kfuncs that work on frames. */
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "host.h"

struct host host;

void *bpf_map_lookup_elem(struct host_map *map, const void *key)
{
	size_t slot;

	if (map->type == BPF_MAP_TYPE_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_ARRAY) {
		slot = *(const __u32 *)key;
		return slot < HOST_MAP_SLOTS ? map->values + slot * map->value_size : NULL;
	}
	for (slot = 0; slot < map->used; slot++)
		if (!memcmp(map->keys + slot * map->key_size, key, map->key_size))
			return map->values + slot * map->value_size;
	return NULL;
}

static void *new_element(struct host_map *map, const void *key)
{
	assert(map->used < HOST_MAP_SLOTS);
	memcpy(map->keys + map->used++ * map->key_size, key, map->key_size);
	return memset(bpf_map_lookup_elem(map, key), 0, map->value_size);
}

static bool in_frame(__u32 offset, __u32 len)
{
	return offset <= host.frame->len && len <= host.frame->len - offset;
}

long bpf_skb_load_bytes(const struct __sk_buff *skb, __u32 offset, void *to, __u32 len)
{
	if (!in_frame(offset, len)) {
		memset(to, 0, len);
		return -EFAULT;
	}
	memcpy(to, host.frame->data + offset, len);
	return 0;
}

int bpf_tcroce_read(struct __sk_buff *ctx, __u32 offset, void *words, __u32 words__sz)
{
	return bpf_skb_load_bytes(ctx, offset, words, words__sz);
}

long bpf_loop(__u32 count, long (*step)(__u64 index, void *context), void *context, __u64 flags)
{
	for (__u32 i = 0; i < count; i++)
		if (step(i, context))
			return i + 1;
	return count;
}

long bpf_ringbuf_output(struct host_map *map, void *data, __u64 size, __u64 flags)
{
	assert(size == sizeof(struct tcroce_trace_event) || size == TCROCE_SHORT_EVENT);
	return 0;
}

long bpf_redirect(__u32 ifindex, __u64 flags)
{
	return TC_ACT_REDIRECT;
}

long bpf_clone_redirect(struct __sk_buff *skb, __u32 ifindex, __u64 flags)
{
	return 0;
}

__u64 bpf_ktime_get_ns(void)
{
	return host.now_ns;
}

int bpf_tcroce_bind(struct bpf_map *map, __u32 role, __u32 layout)
{
	return -EOPNOTSUPP;
}

struct tcroce_cpu_lock *bpf_tcroce_cpu_lock(struct __sk_buff *ctx)
{
	return (struct tcroce_cpu_lock *)&host;
}

void bpf_tcroce_cpu_unlock(struct tcroce_cpu_lock *lock)
{
}

static __u32 tick(void)
{
	return host.now_ns / HOST_TICK_NS;
}

__u64 bpf_tcroce_device(struct __sk_buff *ctx)
{
	return (__u64)tick() << 32 | HOST_DEVICE;
}

void bpf_tcroce_own_mac(struct __sk_buff *ctx, struct tcroce_gid_key *address)
{
}

__u32 bpf_tcroce_link_len(struct __sk_buff *ctx)
{
	return 14;
}

int bpf_tcroce_yields(struct __sk_buff *ctx, __u32 gid_index, __u32 qpn)
{
	return false;
}

__u32 bpf_tcroce_member(struct __sk_buff *ctx, const struct tcroce_gid_key *group, __u32 index)
{
	return 0;
}

int bpf_tcroce_sum(struct __sk_buff *ctx, const struct tcroce_summing *how, void *sums,
		   __u32 sums__sz)
{
	struct icrc_prefix prefix = how->prefix;
	struct tcroce_sum *sum = sums;

	assert(how->count && how->count <= sums__sz / sizeof(*sum));
	if (how->len < ROCE_BTH_LEN || how->len % 4)
		return -ERANGE;
	for (__u32 i = 0; i < how->count; i++, sum++) {
		const uint8_t *packet = host.frame->data + how->offset + i * how->stride;
		__be32 masked[ROCE_BTH_LEN / 4];

		assert(in_frame(packet - host.frame->data, how->len));
		memcpy(sum->bth, packet, ROCE_BTH_LEN);
		for (int word = 0; word < ROCE_BTH_LEN / 4; word++)
			masked[word] = sum->bth[word] | how->mask[word];
		sum->crc = crc32(0, (void *)&prefix.word[how->start],
				 (ICRC_PREFIX_WORDS - how->start) * 4);
		sum->crc = crc32(sum->crc, (void *)masked, sizeof(masked));
		sum->crc = crc32(sum->crc, packet + ROCE_BTH_LEN, how->len - ROCE_BTH_LEN);
		if (how->rising < ICRC_PREFIX_WORDS)
			prefix.word[how->rising] = to_be32(from_be32(prefix.word[how->rising]) +
							   (1 << 16));
	}
	return 0;
}

int bpf_tcroce_claim(struct __sk_buff *ctx, struct tcroce_note *note)
{
	*note = (struct tcroce_note){ .dev = HOST_DEVICE, .qpn = HOST_QPN, .tick = tick() };
	return host.sending || host.waking ? 0 : -ENOENT;
}

int bpf_tcroce_stamp(struct __sk_buff *ctx, const struct tcroce_summing *how, const void *sums,
		     __u32 sums__sz)
{
	for (__u32 i = 0; i < how->count; i++) {
		__u32 offset = how->offset + i * how->stride + how->len;
		__u32 crc = ((const struct tcroce_sum *)sums)[i].crc;

		assert(host.sending && in_frame(offset, ROCE_ICRC_LEN));
		put_be(host.frame->data + offset, __builtin_bswap32(crc), ROCE_ICRC_LEN);
	}
	return 0;
}

int bpf_tcroce_delay(struct __sk_buff *ctx, __u32 us)
{
	return -EALREADY;
}

int bpf_tcroce_judge(struct __sk_buff *ctx, const struct tcroce_flow *flow, __u32 offset, __u32 len)
{
	assert(in_frame(offset, len) && !!(flow->flags & FLOW_OUT) == host.sending);
	host.judged++;
	return host.stop;
}

/* Any reason will do for the module's draft. */
__u32 bpf_tcroce_explain(struct __sk_buff *ctx, const struct tcroce_why *why)
{
	assert(why->reason < REASONS);
	host.why = *why;
	host.explained++;
	return why->reason ?: REASON_bad_request;
}

int bpf_tcroce_settle(struct __sk_buff *ctx, struct tcroce_why *why)
{
	assert(reason_level(why->reason) == LEVEL_PENDING);
	return why->id % 2 ? -ENOENT : 0;
}

void host_add_address(const uint8_t *mac, const uint8_t *gid)
{
	struct tcroce_gid_key key = { .vlan = TCROCE_NO_VLAN, .dev = HOST_DEVICE };

	memcpy(key.mac, mac, sizeof(key.mac));
	memcpy(&key.gid, gid, sizeof(key.gid));
	new_element(&tcroce_gids, &key);
}

static void *cleared(struct host_map *map, __u32 index)
{
	return memset(bpf_map_lookup_elem(map, &index), 0, map->value_size);
}

void host_reset(enum tcroce_qp_type type, bool ipv6, __u32 psn)
{
	struct tcroce_qp_entry *entry;
	__u32 key = HOST_QPN;

	tcroce_qps.used = 0;
	tcroce_gids.used = 0;
	cleared(&tcroce_rx_state, 0);
	memset(tcroce_flows.values, 0, HOST_MAP_SLOTS * tcroce_flows.value_size);
	host_add_address(frame_device_mac, frame_device_gid[0]);
	host_add_address(frame_device_mac, frame_device_gid[1]);

	entry = new_element(&tcroce_qps, &key);
	*entry = (struct tcroce_qp_entry){
		.qpn = HOST_QPN,
		.dev = HOST_DEVICE,
		.type = type,
		.state = QPS_RTS,
		.peer_qpn = HOST_PEER_QPN,
		.qkey = HOST_QKEY,
		.access = ~0,
		.mtu = HOST_MTU,
		.timeout = HOST_TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.vlan = TCROCE_NO_VLAN,
		.responder = { .epsn = psn },
		.requester = { .next_psn = psn, .response_psn = psn, .unacked_psn = psn,
			       .executed_psn = psn },
	};
	memcpy(&entry->local_gid, frame_device_gid[ipv6], sizeof(entry->local_gid));
	memcpy(&entry->peer_gid, frame_peer_gid[ipv6], sizeof(entry->peer_gid));

	host = (struct host){
		.entry = entry,
		.config = cleared(&tcroce_config, HOST_DEVICE),
		.stats = cleared(&tcroce_stats, HOST_DEVICE),
		.now_ns = 1000000000,
		.wake_ns = TCROCE_NEVER,
		.hold_limit = TCROCE_MAX_WINDOW,
	};
	model_reset();
}

static __u64 drops(void)
{
	const __u64 *counter = (const __u64 *)&host.stats->drops;
	__u64 sum = 0;

	for (int drop = 1; drop < TCROCE_DROP_END; drop++)
		sum += *counter++;
	return sum;
}

static int run(int (*program)(struct __sk_buff *skb), struct frame *frame)
{
	struct __sk_buff skb = {
		.len = frame->len,
		.protocol = from_be16(get_be(frame->data + FRAME_ETH_LEN - 2, 2)),
		.gso_size = frame->packets > 1 ? frame->stride : 0,
	};
	int verdict;

	host.frame = frame;
	verdict = program(&skb);
	model_check();
	assert(host.explained >= drops());
	return verdict;
}

int host_ingress(struct frame *frame)
{
	return run(tcroce_ingress, frame);
}

void host_arrive(__u8 opcode, __u32 psn, __u8 first)
{
	uint8_t packet[20] = { opcode, 0, 0xff, 0xff, [8] = 0x80, [12] = first };
	static struct frame frame;

	frame_begin(&frame, false, 0xc000, 0);
	put_be(packet + 5, HOST_QPN, 3);
	put_be(packet + 9, psn, 3);
	frame_add(&frame, packet, sizeof(packet), false);
	frame_seal(&frame);
	host_ingress(&frame);
}

int host_egress(struct frame *frame)
{
	int verdict;

	host.sending = true;
	verdict = run(tcroce_egress, frame);
	host.sending = false;
	return verdict;
}

void host_wait(__u64 ns, bool always)
{
	static struct frame wake_up = { .len = FRAME_ETH_LEN + TCROCE_WAKE_KEYS * sizeof(__u32) };
	__u32 key = HOST_QPN;

	host.now_ns += ns;
	if (host.wake_ns <= host.now_ns)
		host.wake_ns = TCROCE_NEVER;
	else if (!always)
		return;
	put_be(wake_up.data + FRAME_ETH_LEN - 2, TCROCE_ETH_P_SELF, 2);
	memcpy(wake_up.data + FRAME_ETH_LEN, &key, sizeof(key));
	host.waking = true;
	host_ingress(&wake_up);
	host.waking = false;
}
