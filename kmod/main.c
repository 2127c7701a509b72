// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Loading and unloading, and the link type that "rdma link add" knows us by. */

#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "binding.h"
#include "builtin_env.h"
#include "bytes.h"
#include "frame.h"
#include "key.h"
#include "qp.h"

#define CREATE_TRACE_POINTS
#include "tracepoints.h"

#ifndef CONFIG_INFINIBAND_VIRT_DMA
#error "tcroce needs CONFIG_INFINIBAND_VIRT_DMA, which the kernel offers only without HIGHMEM"
#endif

static bool rxe;
module_param(rxe, bool, 0444);
MODULE_PARM_DESC(rxe, "Stand in for Soft-RoCE: also offer the link type rxe (default: no)");

bool tcroce_odp_enabled = IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING);
module_param_named(odp, tcroce_odp_enabled, bool, 0444);
MODULE_PARM_DESC(odp, "Offer on-demand paging (default: yes, if the kernel has it)");

static int native_newlink(const char *name, struct net_device *ndev)
{
	return tcroce_device_create(name, ndev, false);
}

static struct rdma_link_ops native_link = { .type = "tcroce", .newlink = native_newlink };
static struct notifier_block netdev_notifier = { .notifier_call = tcroce_netdev_event };

static int __init tcroce_init(void)
{
	int err;

	tcroce_odp_enabled &= IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING);
	tcroce_bytes_init();
	tcroce_keys_init();

	err = tcroce_tables_init();
	if (err)
		return err;
	err = tcroce_payload_init();
	if (err)
		goto err_free_tables;
	err = tcroce_odp_init();
	if (err)
		goto err_free_payload;
	err = tcroce_kfuncs_register();
	if (err)
		goto err_stop_odp;
	err = tcroce_filter_register();
	if (err)
		goto err_stop_odp;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_unregister_filter;

	dev_add_pack(&tcroce_signal_type);
	err = rxe ? tcroce_drop_in_init() : 0;
	if (err)
		goto err_stop_listening;
	rdma_link_register(&native_link);
	return 0;

err_stop_listening:
	dev_remove_pack(&tcroce_signal_type);
	unregister_netdevice_notifier(&netdev_notifier);
err_unregister_filter:
	tcroce_filter_unregister();
err_stop_odp:
	tcroce_odp_exit();
err_free_payload:
	tcroce_payload_exit();
err_free_tables:
	tcroce_tables_exit();
	return err;
}

static void __exit tcroce_exit(void)
{
	rdma_link_unregister(&native_link);
	ib_unregister_driver((enum rdma_driver_id)TCROCE_DRIVER_ID);
	if (rxe)
		tcroce_drop_in_exit();
	dev_remove_pack(&tcroce_signal_type);
	unregister_netdevice_notifier(&netdev_notifier);
	tcroce_filter_unregister();
	tcroce_odp_exit();
	tcroce_payload_exit();
	tcroce_tables_exit();
	tcroce_frames_exit();
	tcroce_maps_exit();
}

module_init(tcroce_init);
module_exit(tcroce_exit);

MODULE_DESCRIPTION("Software RoCEv2 device with its transport in TC BPF programs");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("tcroce");
