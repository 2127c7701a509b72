// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registering with the RDMA core and the network stack. */
#include <linux/proc_fs.h>
#include <rdma/rdma_netlink.h>

#include "private.h"

#define PUBLIC_FILE "driver/" KBUILD_MODNAME

static int native_newlink(const char *name, struct net_device *ndev)
{
	return tcroce_device_create(name, ndev, false);
}

static struct rdma_link_ops native_link = { .type = "tcroce", .newlink = native_newlink };
static struct notifier_block netdev_notifier = { .notifier_call = tcroce_netdev_event };
static struct pernet_operations namespace_ops = { .exit = outlast_removals };

int tcroce_verbs_init(void)
{
	int err = register_pernet_subsys(&namespace_ops);

	if (err)
		return err;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_unregister_pernet;
	err = tcroce_soft_roce_init();
	if (err)
		goto err_unregister_notifier;
	proc_create_single(PUBLIC_FILE, 0444, NULL, show_devices);
	rdma_link_register(&native_link);
	return 0;

err_unregister_notifier:
	unregister_netdevice_notifier(&netdev_notifier);
err_unregister_pernet:
	unregister_pernet_subsys(&namespace_ops);
	return err;
}

void tcroce_verbs_exit(void)
{
	rdma_link_unregister(&native_link);
	remove_proc_entry(PUBLIC_FILE, NULL);
	ib_unregister_driver((enum rdma_driver_id)TCROCE_DRIVER_ID);
	tcroce_soft_roce_exit();
	unregister_netdevice_notifier(&netdev_notifier);
	unregister_pernet_subsys(&namespace_ops);
}
