// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "private.h"

#ifndef CONFIG_INFINIBAND_VIRT_DMA
#error "tcroce needs CONFIG_INFINIBAND_VIRT_DMA, which the kernel offers only without HIGHMEM"
#endif

bool tcroce_odp_enabled = TCROCE_HAS_ODP;
module_param_named(odp, tcroce_odp_enabled, bool, 0444);
MODULE_PARM_DESC(odp, "Offer on-demand paging (default: yes, if the kernel has it)");

struct workqueue_struct *tcroce_paging_queue;

int tcroce_mem_init(void)
{
	tcroce_odp_enabled &= TCROCE_HAS_ODP;
	tcroce_paging_queue = alloc_workqueue("tcroce_paging", WQ_UNBOUND | WQ_HIGHPRI, WQ_MAX_ACTIVE);
	return tcroce_paging_queue ? 0 : -ENOMEM;
}

void tcroce_mem_exit(void)
{
	destroy_workqueue(tcroce_paging_queue);
}
