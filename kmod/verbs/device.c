// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A device's life: from "rdma link add" to its removal, following its interface meanwhile. */
#include <linux/if_vlan.h>

#include "private.h"

/* For changes to tcroce_devices and to their offloads. It nests inside RTNL. */
DEFINE_MUTEX(devices_lock);
bool soft_roce_loaded;	/* it cannot share RoCE's port, so we leave that alone */
static DEFINE_IDA(device_ids);
static atomic_t serials;

static int check_interface(struct net_device *ndev)
{
	struct ib_device *other;

	if (ndev->type != ARPHRD_ETHER && !tcroce_is_tunnel(ndev))
		return -EINVAL;
	/* The RDMA core gives a VLAN's, a slave's or a port's addresses to another device. */
	if (is_vlan_dev(ndev) || netif_is_bond_slave(ndev) || netif_is_bridge_port(ndev))
		return -EINVAL;

	/* Ingress would take Soft-RoCE's packets away. */
	other = ib_device_get_by_netdev(ndev, RDMA_DRIVER_RXE);
	if (!other)
		return 0;
	ib_device_put(other);
	return -EEXIST;
}

static void describe_interface(struct tcroce_dev *dev)
{
	dev->entry->ifindex = dev->ndev->ifindex;
	dev->entry->netns = dev_net(dev->ndev)->ns.inum;
}

static bool start_strict;
module_param_named(strict, start_strict, bool, 0644);
MODULE_PARM_DESC(strict, "New devices begin with the setting strict on (default: no)");

static bool full_frames = true;
module_param(full_frames, bool, 0644);
MODULE_PARM_DESC(full_frames, "New devices begin with the setting full-frames on (default: yes)");

/* Takes an id, with clean entries under it. The caller has the maps. */
static int take_id(struct tcroce_dev *dev, bool drop_in)
{
	int id = ida_alloc_range(&device_ids, 1, TCROCE_MAX_DEVICES, GFP_KERNEL);
	struct tcroce_config_entry *config;
	int cpu;

	if (id < 0)
		return id;
	dev->id = id;
	dev->serial = atomic_inc_return(&serials);

	config = tcroce_map_find(TCROCE_MAP_CONFIG, id);
	*config = (struct tcroce_config_entry){
		.strict = READ_ONCE(start_strict), .no_full_frames = !READ_ONCE(full_frames)
	};
	dev->config = config;
	for_each_possible_cpu(cpu)
		memset(tcroce_stats_on(dev, cpu), 0, sizeof(struct tcroce_stats_entry));

	dev->entry = tcroce_map_find(TCROCE_MAP_DEVS, id);
	*dev->entry = (struct tcroce_dev_entry){
		.serial = dev->serial,
		.ib_index = U32_MAX,
		.drop_in = drop_in,
	};
	describe_interface(dev);
	return 0;
}

/* The sockets do not keep their namespace, so they go as soon as the interface is @leaving it. */
static void follow_offloads(struct tcroce_dev *dev, bool leaving)
{
	guard(mutex)(&dev->address_lock);
	dev->listens = !soft_roce_loaded && !leaving && dev->ndev->reg_state == NETREG_REGISTERED;
	tcroce_offloads_update(dev);
}

void follow_soft_roce(bool loaded)
{
	struct tcroce_dev *dev;
	int bucket;

	rtnl_lock();	/* so that no interface is between two namespaces */
	mutex_lock(&devices_lock);
	soft_roce_loaded = loaded;
	hash_for_each(tcroce_devices, bucket, dev, by_netdev)
		follow_offloads(dev, false);
	mutex_unlock(&devices_lock);
	rtnl_unlock();
}

static int publish(struct tcroce_dev *dev)
{
	guard(mutex)(&devices_lock);
	scoped_guard(rcu)
		if (tcroce_device_find(dev->ndev))
			return -EEXIST;
	hash_add_rcu(tcroce_devices, &dev->by_netdev, (unsigned long)dev->ndev);
	follow_offloads(dev, false);
	return 0;
}

/* Undoes as much of tcroce_device_create() as was done. */
static void tcroce_device_release(struct ib_device *ibdev)
{
	struct tcroce_dev *dev = to_tcroce_dev(ibdev);

	mutex_lock(&devices_lock);
	hash_del_rcu(&dev->by_netdev);
	mutex_unlock(&devices_lock);
	tcroce_groups_release(dev);

	/* For programs that found the device, and senders of QPs now destroyed. Both start probes. */
	synchronize_net();
	cancel_delayed_work_sync(&dev->probe_work);
	tcroce_delay_release(dev);
	if (dev->id) {
		*dev->entry = (struct tcroce_dev_entry){};
		ida_free(&device_ids, dev->id);
	}
	tcroce_maps_put();
	netdev_put(dev->ndev, &dev->ndev_tracker);
}

static struct tcroce_dev *alloc_device(struct net_device *ndev, bool drop_in)
{
	struct tcroce_dev *dev = ib_alloc_device_with_net(tcroce_dev, ibdev, dev_net(ndev));

	if (!dev)
		return NULL;
	dev->ndev = ndev;
	netdev_hold(ndev, &dev->ndev_tracker, GFP_KERNEL);
	dev->loop_mark = get_random_u32_above(0);
	dev->port_state = IB_PORT_DOWN;
	mutex_init(&dev->address_lock);
	spin_lock_init(&dev->port_lock);
	INIT_DELAYED_WORK(&dev->probe_work, tcroce_probe_work);
	tcroce_delay_init(dev);
	describe_device(dev, drop_in);
	dev->ibdev.ops.dealloc_driver = tcroce_device_release;
	return dev;
}

static int no_programs(struct net_device *ndev, int err)
{
	pr_err("%s: cannot attach the BPF programs (%pe): \"tcroce add %s\" will say why\n",
	       ndev->name, ERR_PTR(err), ndev->name);
	return err;
}

int tcroce_device_create(const char *name, struct net_device *ndev, bool drop_in)
{
	struct tcroce_dev *dev;
	int err = check_interface(ndev);

	if (err)
		return err;

	if (!tcroce_maps_get()) {
		err = tcroce_helper_attach(ndev);
		if (err || !tcroce_maps_get())
			return no_programs(ndev, err ?: -ENOENT);
	}
	dev = alloc_device(ndev, drop_in);
	if (!dev) {
		tcroce_maps_put();
		return -ENOMEM;
	}

	err = take_id(dev, drop_in) ?: publish(dev);
	if (err)
		goto err_release;

	/* Scripts use the device as soon as we return. */
	if (!tcroce_probe(dev)) {
		err = tcroce_helper_attach(ndev);
		if (err || !tcroce_probe(dev)) {
			err = no_programs(ndev, err ?: -ENOLINK);
			goto err_release;
		}
	}

	err = ib_device_set_netdev(&dev->ibdev, ndev, TCROCE_PORT) ?:
	      ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		goto err_release;
	return 0;

err_release:
	ib_dealloc_device(&dev->ibdev);
	return err;
}

/* True from when the core may begin to remove a device's entries in sysfs, until it has. */
static bool a_device_is_leaving_sysfs(void)
{
	struct tcroce_dev *dev;
	int bucket;

	guard(mutex)(&devices_lock);
	hash_for_each(tcroce_devices, bucket, dev, by_netdev)
		if (mutex_is_locked(&dev->ibdev.unregistration_lock) &&
		    !refcount_read(&dev->ibdev.refcount))
			return true;
	return false;
}

/*
 * A device has an entry in the sysfs of every namespace. The core's remove_one_compat_dev()
 * deletes one without holding its namespace, and then sends a uevent there. This runs after the
 * core has let a dying namespace go, and keeps that alive until no such deletion is under way.
 */
void outlast_removals(struct net *net)
{
	while (a_device_is_leaving_sysfs())
		fsleep(USEC_PER_MSEC);
}

static void interface_event(struct tcroce_dev *dev, unsigned long event)
{
	switch (event) {
	case NETDEV_UNREGISTER:
		follow_offloads(dev, true);
		/*
		 * An interface that only changes namespace stays registered. For one
		 * that goes, the event is repeated until we have let go of it.
		 */
		if (dev->ndev->reg_state != NETREG_REGISTERED && ib_device_try_get(&dev->ibdev)) {
			ib_unregister_device_queued(&dev->ibdev);
			ib_device_put(&dev->ibdev);
		}
		break;
	case NETDEV_REGISTER:
		describe_interface(dev);
		tcroce_groups_follow(dev, dev->ndev, true);
		WRITE_ONCE(dev->attached, false);
		WRITE_ONCE(dev->reattach, true);
		tcroce_probe_soon(dev);
		fallthrough;
	case NETDEV_FEAT_CHANGE:
	case NETDEV_CHANGEUPPER:
		follow_offloads(dev, false);
		break;
	case NETDEV_UP:
		tcroce_probe_soon(dev);
		fallthrough;
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		tcroce_port_update(dev);
		break;
	}
}

int tcroce_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct tcroce_dev *dev;
	bool new_mac = false;
	int bucket;

	mutex_lock(&devices_lock);
	hash_for_each(tcroce_devices, bucket, dev, by_netdev) {
		if (event == NETDEV_CHANGEADDR)
			new_mac |= tcroce_gids_follow_mac(dev, ndev);
		else if (dev->ndev == ndev)
			interface_event(dev, event);
		else if (event == NETDEV_UNREGISTER)
			tcroce_groups_follow(dev, ndev, false);
	}
	mutex_unlock(&devices_lock);

	/* A peer's neighbour entry would keep the old MAC for longer than its QPs keep trying. */
	if (new_mac)
		__netdev_notify_peers(ndev);
	return NOTIFY_DONE;
}
