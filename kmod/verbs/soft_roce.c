// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Living beside Soft-RoCE, or standing in for it. rdma_rxe takes every device with its
 * driver id for its own, so a stand-in is never loaded with it: whichever comes second fails.
 */

#define SOFT_ROCE "rdma_rxe"

static bool rxe;
module_param(rxe, bool, 0444);
MODULE_PARM_DESC(rxe, "Stand in for Soft-RoCE: also offer the link type rxe (default: no)");

static int drop_in_newlink(const char *name, struct net_device *ndev)
{
	return tcroce_device_create(name, ndev, true);
}

static struct rdma_link_ops drop_in_link = { .type = "rxe", .newlink = drop_in_newlink };

static int module_event(struct notifier_block *block, unsigned long state, void *module)
{
	if (strcmp(((struct module *)module)->name, SOFT_ROCE))
		return NOTIFY_DONE;
	if (!rxe)
		follow_soft_roce(state != MODULE_STATE_GOING);
	if (!rxe || state != MODULE_STATE_COMING)
		return NOTIFY_DONE;
	pr_err("standing in for Soft-RoCE, so " SOFT_ROCE " cannot load: run \"tcroce unload\" first\n");
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block module_notifier = { .notifier_call = module_event };

/* Looks beside our own directory in /sys/module. */
static bool soft_roce_is_loaded(void)
{
	struct kobject *found = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, SOFT_ROCE);

	kobject_put(found);
	return found || IS_BUILTIN(CONFIG_RDMA_RXE);
}

static int tcroce_soft_roce_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	follow_soft_roce(soft_roce_is_loaded());
	if (!rxe)
		return 0;
	if (soft_roce_loaded) {
		pr_err("rxe=1 excludes Soft-RoCE, which is loaded: run \"rmmod " SOFT_ROCE "\" first\n");
		unregister_module_notifier(&module_notifier);
		return -EBUSY;
	}
	rdma_link_register(&drop_in_link);
	return 0;
}

static void tcroce_soft_roce_exit(void)
{
	if (rxe) {
		rdma_link_unregister(&drop_in_link);
		ib_unregister_driver(RDMA_DRIVER_RXE);
	}
	unregister_module_notifier(&module_notifier);
}
