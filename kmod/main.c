// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Loading and unloading: the layers come up from the bottom, and go from the top. */
#include "kfuncs/kfuncs.h"
#include "verbs/verbs.h"

static const struct {
	int (*init)(void);
	void (*exit)(void);
} layers[] = {
	{ compat_bh_work_init, compat_bh_work_exit },
	{ tcroce_base_init, tcroce_base_exit },
	{ tcroce_mem_init, tcroce_mem_exit },
	{ NULL, tcroce_net_exit },
	{ tcroce_sched_init, tcroce_sched_exit },
	{ tcroce_kfuncs_init, tcroce_kfuncs_exit },
	{ tcroce_verbs_init, tcroce_verbs_exit },
};

static void exit_layers(int count)
{
	while (count--)
		layers[count].exit();
}

static int __init tcroce_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(layers); i++) {
		int err = layers[i].init ? layers[i].init() : 0;

		if (err) {
			exit_layers(i);
			return err;
		}
	}
	return 0;
}

static void __exit tcroce_exit(void)
{
	exit_layers(ARRAY_SIZE(layers));
}

module_init(tcroce_init);
module_exit(tcroce_exit);

MODULE_DESCRIPTION("Software RoCEv2 device with its transport in TC BPF programs");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("tcroce");
