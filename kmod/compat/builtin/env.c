// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Maps and helpers for the compiled-in programs. The maps are real BPF maps. */
#include <linux/filter.h>

#include "kfuncs/kfuncs.h"

/* The module's parameter lock guards these; the last is also read without it. */
static struct bpf_map **offered;
static struct bpf_prog *tracer;
bool tcroce_builtin_ready;

static char *why_builtin = TCROCE_BUILTIN;
module_param(why_builtin, charp, 0444);
MODULE_PARM_DESC(why_builtin, "Why the programs are built into the module (read-only)");

int tcroce_builtin_bind(struct bpf_map *map, __u32 role, __u32 layout)
{
	struct tcroce_builtin_map *programs_map = (void *)map;

	programs_map->shared = offered[role];
	return tcroce_maps_bind(offered[role], role, layout);
}

/*
 * A module can neither take a map by its descriptor nor write to a ring buffer. A socket filter does
 * both for us: it carries the maps, and copies any frame that it is run on to the trace's ring.
 */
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

	bpf_prog_inc(carrier);
	tracer = carrier;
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

	carrier = bpf_prog_get_type(fd, BPF_PROG_TYPE_SOCKET_FILTER);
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
	struct sk_buff *skb = alloc_skb(size, GFP_ATOMIC | __GFP_NOWARN);
	int err;

	if (!skb)
		return -ENOMEM;
	skb_put_data(skb, data, size);
	err = bpf_prog_run_clear_cb(tracer, skb);
	consume_skb(skb);
	return err;
}

void tcroce_builtin_exit(void)
{
	if (tracer)
		bpf_prog_put(tracer);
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
