// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the tcroce command cannot have of the maps: a view for any user, and errors on demand. */
#include <linux/seq_file.h>

#include "private.h"

static void show_device(struct seq_file *file, struct tcroce_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;

	seq_printf(file, "device %u %*phN %*phN %llu %llu %llu\n", dev->id, (int)sizeof(*dev->entry),
		   dev->entry, (int)sizeof(*dev->config), dev->config, SUM(device.trials),
		   SUM(device.trials_passed), SUM(device.full_packets));
	for (int index = 0; index < TCROCE_GIDS; index++) {
		const struct tcroce_gid_key *key = &dev->addresses[index].key;

		if (key->dev)
			seq_printf(file, "gid %d %u %16phN\n", index, key->vlan, &key->gid);
	}
}

/* For "tcroce status" without root: the devices that sysfs shows too, with their map entries. */
int show_devices(struct seq_file *file, void *unused)
{
	struct tcroce_dev *dev;
	int bucket;

	guard(mutex)(&devices_lock);
	hash_for_each(tcroce_devices, bucket, dev, by_netdev)
		if (rdma_dev_access_netns(&dev->ibdev, current->nsproxy->net_ns))
			show_device(file, dev);
	return 0;
}

static int fail_qp(struct tcroce_dev *dev, u32 qpn)
{
	struct tcroce_qp *qp;

	guard(rcu)();
	qp = tcroce_table_find(KIND_QP, qpn, struct tcroce_qp, client.slot);
	if (!qp || qp->client.dev != dev || qp->type == IB_QPT_GSI || !tcroce_run_begin(qp))
		return -ENOENT;
	if (qp->attr.qp_state != IB_QPS_RESET && qp->attr.qp_state != IB_QPS_ERR)
		tcroce_qp_fatal(qp, tcroce_fault(&qp->client, forced_error));
	tcroce_run_end_and_send(qp);
	return 0;
}

static struct tcroce_dev *get_device_by_serial(u32 serial)
{
	struct tcroce_dev *dev;
	int bucket;

	guard(mutex)(&devices_lock);
	hash_for_each(tcroce_devices, bucket, dev, by_netdev)
		if (dev->serial == serial && ib_device_try_get(&dev->ibdev))
			return dev;
	return NULL;
}

static int set_fail(const char *value, const struct kernel_param *param)
{
	struct tcroce_dev *dev;
	u32 serial, qpn;
	int err = 0;

	if (sscanf(value, "%u %u", &serial, &qpn) != 2)
		return -EINVAL;
	dev = get_device_by_serial(serial);
	if (!dev)
		return -ENODEV;
	if (qpn)
		err = fail_qp(dev, qpn);
	else
		ib_dispatch_event(&(struct ib_event){ &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL });
	ib_device_put(&dev->ibdev);
	return err;
}

static const struct kernel_param_ops fail_ops = { .set = set_fail };
module_param_cb(fail, &fail_ops, NULL, 0200);
MODULE_PARM_DESC(fail, "For \"tcroce fault\": a device's serial, and a QP to fail or 0 for a fatal event");
