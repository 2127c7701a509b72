// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Maps and helpers for the compiled-in programs. The maps are real BPF maps. */
#include <linux/filter.h>

#include "../kfuncs.h"

/* The module's parameter lock guards these; the last is also read without it. */
static struct bpf_map **offered;
static const struct bpf_func_proto *ringbuf_output;
bool tcroce_builtin_ready;

int tcroce_builtin_bind(void *map, __u32 role, __u32 layout)
{
	struct tcroce_builtin_map *programs_map = map;

	programs_map->shared = offered[role];
	return tcroce_maps_bind(offered[role], role, layout);
}

/* A module may take a program by its descriptor but not a map, so a program carries them. */
static int take_maps(struct bpf_prog *carrier)
{
	int err = -EPROTO;

	mutex_lock(&carrier->aux->used_maps_mutex);
	if (carrier->aux->used_map_cnt == TCROCE_MAP_ROLES) {
		offered = carrier->aux->used_maps;
		err = -tcroce_bind(NULL);
	}
	mutex_unlock(&carrier->aux->used_maps_mutex);
	if (err)
		return err;

	ringbuf_output = bpf_base_func_proto(BPF_FUNC_ringbuf_output, carrier);
	/* Pairs with the acquire in filter.c. */
	smp_store_release(&tcroce_builtin_ready, true);
	return 0;
}

static int set_bind(const char *value, const struct kernel_param *param)
{
	struct bpf_prog *carrier;
	u32 layout, fd;
	int err;

	if (sscanf(value, "%u %u", &layout, &fd) != 2)
		return -EINVAL;
	if (layout != TCROCE_LAYOUT)
		return -EPROTO;
	/* Maps that arrive during loading or unloading would never be released. */
	if (tcroce_builtin_ready || THIS_MODULE->state != MODULE_STATE_LIVE || !try_module_get(THIS_MODULE))
		return -EBUSY;

	carrier = bpf_prog_get_type(fd, BPF_PROG_TYPE_SCHED_CLS);
	err = PTR_ERR_OR_ZERO(carrier);
	if (!err) {
		err = take_maps(carrier);
		bpf_prog_put(carrier);
	}
	module_put(THIS_MODULE);
	return err;
}

static const struct kernel_param_ops bind_ops = { .set = set_bind };
module_param_cb(bind, &bind_ops, NULL, 0200);
MODULE_PARM_DESC(bind, "Takes the maps of the built-in programs from the tcroce command");

void *tcroce_builtin_lookup(const struct tcroce_builtin_map *map, const void *key)
{
	if (map->scratch)
		return this_cpu_ptr(map->scratch);
	return map->shared->ops->map_lookup_elem(map->shared, (void *)key);
}

long tcroce_builtin_output(const struct tcroce_builtin_map *map, void *data, u64 size, u64 flags)
{
	return ringbuf_output->func((unsigned long)map->shared, (unsigned long)data, size, flags,
				    0);
}

/* On 32-bit machines a hash's values are aligned to 4 bytes, too little for an atomic64_t. */
u64 tcroce_builtin_add(u64 *counter, u64 n)
{
	static DEFINE_SPINLOCK(counter_lock);
	u64 old;

	spin_lock(&counter_lock);
	old = *counter;
	*counter = old + n;
	spin_unlock(&counter_lock);
	return old;
}

long tcroce_builtin_redirect(u32 ifindex, u64 flags)
{
	struct bpf_redirect_info *redirect = bpf_net_ctx_get_ri();

	redirect->tgt_index = ifindex;
	redirect->flags = flags;
	return TC_ACT_REDIRECT;
}

/* The programs only ever turn a copy round, into the ingress of its own interface. */
long tcroce_builtin_clone_redirect(struct __sk_buff *ctx, u32 ifindex, u64 flags)
{
	struct sk_buff *skb = tcroce_builtin_skb(ctx);

	if (ifindex != skb->dev->ifindex || flags != BPF_F_INGRESS)
		return -EINVAL;
	skb = skb_clone(skb, GFP_ATOMIC);
	return skb ? dev_forward_skb(skb->dev, skb) : -ENOMEM;
}
