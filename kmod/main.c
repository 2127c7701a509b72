// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Loading and unloading, and the link types that "rdma link add" knows us by. */

#include <linux/module.h>
#include <net/sock.h>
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

static int drop_in_newlink(const char *name, struct net_device *ndev)
{
	return tcroce_device_create(name, ndev, true);
}

static struct rdma_link_ops native_link = { .type = "tcroce", .newlink = native_newlink };
static struct rdma_link_ops drop_in_link = { .type = "rxe", .newlink = drop_in_newlink };
static struct notifier_block netdev_notifier = { .notifier_call = tcroce_netdev_event };

/*
 * rdma_rxe takes every device with its driver id for its own, so it must not be
 * loaded beside a drop-in device. It cannot load without RoCE's UDP port, and
 * holds that port while loaded: taking it settles the matter in either order.
 */
static struct socket *port_claim;

static int claim_port(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(ROCE_UDP_PORT) };
	int err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, 0, &port_claim);

	if (err)
		return err;
	sock_set_rcvbuf(port_claim->sk, 0);
	err = kernel_bind(port_claim, (struct sockaddr *)&any, sizeof(any));
	if (err) {
		pr_err("rxe=1 needs UDP port %d, which is in use: run \"rmmod rdma_rxe\" first\n",
		       ROCE_UDP_PORT);
		sock_release(port_claim);
	}
	return err;
}

static int __init tcroce_init(void)
{
	int err;

	tcroce_odp_enabled &= IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING);
	tcroce_bytes_init();
	tcroce_keys_init();

	if (rxe) {
		err = claim_port();
		if (err)
			return err;
	}
	err = tcroce_tables_init();
	if (err)
		goto err_release_port;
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
	rdma_link_register(&native_link);
	if (rxe)
		rdma_link_register(&drop_in_link);
	return 0;

err_unregister_filter:
	tcroce_filter_unregister();
err_stop_odp:
	tcroce_odp_exit();
err_free_payload:
	tcroce_payload_exit();
err_free_tables:
	tcroce_tables_exit();
err_release_port:
	if (rxe)
		sock_release(port_claim);
	return err;
}

static void __exit tcroce_exit(void)
{
	rdma_link_unregister(&native_link);
	ib_unregister_driver((enum rdma_driver_id)TCROCE_DRIVER_ID);
	if (rxe) {
		rdma_link_unregister(&drop_in_link);
		ib_unregister_driver(RDMA_DRIVER_RXE);
		sock_release(port_claim);
	}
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
