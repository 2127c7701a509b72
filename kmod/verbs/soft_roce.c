// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Living beside Soft-RoCE, or standing in for it. rdma_rxe takes every device with its
 * driver id for its own, so a stand-in is never loaded with it: whichever comes second fails.
 */
#include <rdma/rdma_netlink.h>

#include "private.h"

#define SOFT_ROCE "rdma_rxe"

/* For these two and for changes to soft_roce_loaded. RTNL nests inside it. */
static DEFINE_MUTEX(stand_in_lock);
static bool rxe, may_stand_in;

static int drop_in_newlink(const char *name, struct net_device *ndev)
{
	return tcroce_device_create(name, ndev, true);
}

static struct rdma_link_ops drop_in_link = { .type = "rxe", .newlink = drop_in_newlink };

static int stand_in(void)
{
	lockdep_assert_held(&stand_in_lock);
	if (soft_roce_loaded) {
		pr_err("rxe=1 excludes Soft-RoCE, which is loaded: run \"rmmod " SOFT_ROCE "\" first\n");
		return -EBUSY;
	}
	rdma_link_register(&drop_in_link);
	return 0;
}

/* It cannot be turned off, as there may be devices. */
static int change_rxe(bool wanted)
{
	int err = 0;

	guard(mutex)(&stand_in_lock);
	if (may_stand_in && wanted != rxe)
		err = wanted ? stand_in() : -EBUSY;
	if (!err)
		rxe = wanted;
	return err;
}

static int set_rxe(const char *value, const struct kernel_param *param)
{
	bool wanted;
	int err = kstrtobool(value ?: "1", &wanted);

	if (err)
		return err;
	/* Registering waits for any "rdma link add", whose helper reads our parameters. */
	kernel_param_unlock(THIS_MODULE);
	err = change_rxe(wanted);
	kernel_param_lock(THIS_MODULE);
	return err;
}

static const struct kernel_param_ops rxe_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_rxe,
	.get = param_get_bool,
};

module_param_cb(rxe, &rxe_ops, &rxe, 0644);
__MODULE_PARM_TYPE(rxe, "bool");
MODULE_PARM_DESC(rxe, "Stand in for Soft-RoCE: also offer the link type rxe (default: no)");

static int module_event(struct notifier_block *block, unsigned long state, void *module)
{
	if (strcmp(((struct module *)module)->name, SOFT_ROCE))
		return NOTIFY_DONE;

	guard(mutex)(&stand_in_lock);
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

int tcroce_soft_roce_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	mutex_lock(&stand_in_lock);
	follow_soft_roce(soft_roce_is_loaded());
	err = rxe ? stand_in() : 0;
	may_stand_in = !err;
	mutex_unlock(&stand_in_lock);
	if (err)
		unregister_module_notifier(&module_notifier);
	return err;
}

void tcroce_soft_roce_exit(void)
{
	bool stood_in;

	mutex_lock(&stand_in_lock);
	may_stand_in = false;
	stood_in = rxe;
	mutex_unlock(&stand_in_lock);
	if (stood_in) {
		rdma_link_unregister(&drop_in_link);
		ib_unregister_driver(RDMA_DRIVER_RXE);
	}
	unregister_module_notifier(&module_notifier);
}
