// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Holds up the next removal of an RDMA device from any namespace's sysfs, before its uevent. */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static bool holding;
module_param(holding, bool, 0444);
MODULE_PARM_DESC(holding, "A removal has been held up (read-only)");

static void hold_up(struct device *device)
{
	if (holding)
		return;
	holding = true;
	ssleep(3);
}

/* Linux 6.1 passes a second argument. */
static struct class_interface interface = { .remove_dev = (void *)hold_up };

/* The RDMA core does not export its class, so it is taken from a device. */
static int note_class(struct ib_device *ibdev)
{
	interface.class = ibdev->dev.class;
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = note_class };

static int __init slow_removal_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	ib_unregister_client(&client);
	return class_interface_register(&interface);
}

static void __exit slow_removal_exit(void)
{
	class_interface_unregister(&interface);
}

module_init(slow_removal_init);
module_exit(slow_removal_exit);

MODULE_DESCRIPTION("Widens the race between removing an RDMA device and a namespace");
MODULE_LICENSE("Dual BSD/GPL");
