/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Without tcx, a hook is only the clsact qdisc's list of filters, and has no programs of its own. */
#include <net/sch_generic.h>

#define tcx_ingress			miniq_ingress
#define tcx_egress			miniq_egress
#define bpf_mprog_entry			mini_Qdisc
#define bpf_mprog_total(hook)		0
#define bpf_mprog_revision(hook)	0
#define tcx_entry(hook)			(&(struct compat_hook){ RCU_INITIALIZER(hook) })

struct compat_hook {
	struct mini_Qdisc __rcu *miniq;
};
