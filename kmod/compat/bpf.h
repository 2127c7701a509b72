/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Maps and kfuncs. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/filter.h>

/* Do the map's values have locks, timers or kernel pointers in them? */
static inline bool compat_map_has_special_fields(struct bpf_map *map)
{
#ifdef LACKS_MAP_RECORD
	return map_value_has_spin_lock(map) || map_value_has_timer(map) || map_value_has_kptrs(map);
#else
	return !IS_ERR_OR_NULL(map->record);
#endif
}

#ifdef LACKS_KFUNC_ATTRIBUTE
#define __bpf_kfunc		__used noinline
#endif

#ifdef LACKS_KFUNC_SETS
#define BTF_KFUNCS_START	BTF_SET8_START
#define BTF_KFUNCS_END		BTF_SET8_END
#endif

/* The flag went when it became the rule. Without it, a program could pass any pointer. */
#if defined(KF_TRUSTED_ARGS) && defined(CONFIG_DEBUG_INFO_BTF)
#undef BTF_ID_FLAGS
#define BTF_ID_FLAGS(set, name, ...)	TRUSTED(set, name, ##__VA_ARGS__, 0)
#define TRUSTED(set, name, flags, ...)	__BTF_ID_FLAGS(set, name, KF_TRUSTED_ARGS | (flags))
#endif

#ifdef LACKS_BPF_NET_CONTEXT
#define bpf_net_ctx_get_ri()	this_cpu_ptr(&bpf_redirect_info)
#endif
