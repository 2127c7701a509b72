// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Checks the verbs that only kernel consumers use. Each file in debugfs, under
 * kverbs/, is a case: reading it runs the case between the two devices named by
 * the module's parameters, and gives "ok" or what went wrong.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "kverbs.h"

static char *devices[2];
module_param_array(devices, charp, NULL, 0444);
MODULE_PARM_DESC(devices, "The RDMA device of each end; they may be the same");

static unsigned int gids[2];
module_param_array(gids, uint, NULL, 0444);
MODULE_PARM_DESC(gids, "The GID index of each end");

static struct ib_device *found[2];
static DEFINE_MUTEX(found_mutex);	/* held while a case runs */
static struct dentry *directory;

static int kv_add_device(struct ib_device *dev)
{
	guard(mutex)(&found_mutex);

	for (int i = 0; i < ARRAY_SIZE(found); i++)
		if (devices[i] && !strcmp(devices[i], dev_name(&dev->dev)))
			found[i] = dev;
	return 0;
}

static void kv_remove_device(struct ib_device *dev, void *data)
{
	guard(mutex)(&found_mutex);

	for (int i = 0; i < ARRAY_SIZE(found); i++)
		if (found[i] == dev)
			found[i] = NULL;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = kv_add_device,
	.remove = kv_remove_device,
};

static int kv_run(struct kv_test *t, const struct kv_case *c)
{
	int err;

	guard(mutex)(&found_mutex);

	if (!found[0] || !found[1])
		return kv_fail(t, "the parameter \"devices\" must name two RDMA devices");
	t->a.dev = found[0];
	t->a.gid_index = gids[0];
	t->b.dev = found[1];
	t->b.gid_index = gids[1];

	err = kv_connect(t, c->poll_ctx, 0) ?: c->run(t, c->arg);
	kv_disconnect(t);
	return err;
}

DEFINE_FREE(kv_vfree, void *, vfree(_T))

static int kv_case_show(struct seq_file *log, void *unused)
{
	struct kv_test *t __free(kv_vfree) = vzalloc(sizeof(*t));
	u8 *scratch __free(kv_vfree) = vmalloc(2 * KV_BUFFER_SIZE);

	if (!t || !scratch)
		return -ENOMEM;
	t->log = log;
	t->expected = scratch;
	t->found = scratch + KV_BUFFER_SIZE;
	if (!kv_run(t, log->private))
		seq_puts(log, "ok\n");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(kv_case);

static void kv_publish(const struct kv_case *c)
{
	for (; c->name; c++)
		debugfs_create_file(c->name, 0400, directory, (void *)c, &kv_case_fops);
}

static int __init kv_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	kv_publish(kv_memory_cases);
	kv_publish(kv_context_cases);
	return 0;
}
module_init(kv_init);

static void __exit kv_exit(void)
{
	debugfs_remove(directory);
	ib_unregister_client(&client);
}
module_exit(kv_exit);

MODULE_DESCRIPTION("Tests of the kernel verbs of an RDMA device");
MODULE_LICENSE("Dual BSD/GPL");
