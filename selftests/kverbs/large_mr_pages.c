// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * SRP registers memory with the smallest page size that a device advertises.
 * While loaded, this module hides the sizes below 64 KiB, so that an SRP
 * initiator loaded after it uses MR pages larger than the CPU's.
 */
#include <linux/module.h>
#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

static struct ib_client client;

static int hide_small_pages(struct ib_device *dev)
{
	unsigned long hidden = dev->attrs.page_size_cap & (SZ_64K - 1);

	dev->attrs.page_size_cap -= hidden;
	ib_set_client_data(dev, &client, (void *)hidden);
	return 0;
}

static void show_small_pages(struct ib_device *dev, void *hidden)
{
	dev->attrs.page_size_cap += (unsigned long)hidden;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = hide_small_pages,
	.remove = show_small_pages,
};
module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Makes RDMA devices advertise only large MR pages");
MODULE_LICENSE("Dual BSD/GPL");
