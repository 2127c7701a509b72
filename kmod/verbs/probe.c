// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The port is active while the link is up and both programs get their frames.
 *
 * Nothing tells a module that its programs have been removed, or hidden behind
 * others. So once a second each program is handed a probe, which it has to claim.
 */
#include <net/tcx.h>

#include "private.h"

#define PROBE_PERIOD	HZ

void tcroce_port_update(struct tcroce_dev *dev)
{
	struct ib_event event = { .device = &dev->ibdev, .element.port_num = TCROCE_PORT };
	enum ib_port_state state;

	guard(spinlock)(&dev->port_lock);
	state = netif_running(dev->ndev) && netif_carrier_ok(dev->ndev) &&
		READ_ONCE(dev->attached) && !READ_ONCE(dev->config->port_down) ?
		IB_PORT_ACTIVE : IB_PORT_DOWN;
	if (state == dev->port_state)
		return;
	WRITE_ONCE(dev->port_state, state);
	if (state == IB_PORT_DOWN)
		tcroce_device_count(dev, link_downs, 1);
	event.event = state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR;
	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

/* Under RCU. Changes whenever a hook's tcx programs do; 0 if it has none. */
static u64 hook_revision(struct bpf_mprog_entry *hook)
{
	return hook && bpf_mprog_total(hook) ? bpf_mprog_revision(hook) : 0;
}

static u64 tcx_revision(const struct net_device *ndev)
{
	guard(rcu)();
	return hook_revision(rcu_dereference(ndev->tcx_ingress)) +
	       hook_revision(rcu_dereference(ndev->tcx_egress));
}

/* Under RCU. Does the hook have filters at more than one priority? */
static bool hook_is_shared(struct bpf_mprog_entry *hook)
{
	struct mini_Qdisc *clsact = hook ? rcu_dereference(tcx_entry(hook)->miniq) : NULL;
	struct tcf_proto *first = clsact ? READ_ONCE(clsact->filter_list) : NULL;

	return first && rcu_access_pointer(first->next);
}

static bool has_company(const struct net_device *ndev)
{
	guard(rcu)();
	return tcx_revision(ndev) || hook_is_shared(rcu_dereference(ndev->tcx_ingress)) ||
	       hook_is_shared(rcu_dereference(ndev->tcx_egress));
}

/* Returns 0 if both programs saw a probe, -ENOEXEC if egress did not, and -ENOENT if ingress. */
static int probe_both(struct tcroce_dev *dev, const struct in6_addr *address)
{
	static const u32 no_keys[TCROCE_WAKE_KEYS];

	return tcroce_self_frame(dev, DIR_TX, no_keys, address) ?:
	       tcroce_self_frame(dev, DIR_RX, no_keys, address);
}

/* Probes with the first address of an IP version, if there is one that is not link-local. */
static int probe_as_roce(struct tcroce_dev *dev, bool ipv4)
{
	struct in6_addr address;

	for (int i = 0; i < TCROCE_GIDS; i++) {
		memcpy(&address, &dev->addresses[i].key.gid, sizeof(address));
		if (!ipv6_addr_any(&address) && ipv6_addr_v4mapped(&address) == ipv4 &&
		    !rdma_link_local_addr(&address))
			return probe_both(dev, &address);
	}
	return 0;
}

/* Finds out whether both programs get their frames, and has the port follow. */
bool tcroce_probe(struct tcroce_dev *dev)
{
	int err = probe_both(dev, NULL);

	/* Others may go by the headers. Without others, such probes would only clutter captures. */
	if (!err && has_company(dev->ndev))
		err = probe_as_roce(dev, true) ?: probe_as_roce(dev, false);

	if (err != -ENOMEM) {
		dev->entry->egress_ok = err != -ENOEXEC;
		dev->entry->ingress_ok = !err;
		WRITE_ONCE(dev->attached, !err);
		tcroce_port_update(dev);
	}
	return dev->attached;
}

/* Has a tcx program come or moved since the helper last put ours in front? */
static bool overtaken(struct tcroce_dev *dev)
{
	u64 revision = tcx_revision(dev->ndev);

	swap(revision, dev->tcx_revision);
	return dev->tcx_revision && dev->tcx_revision != revision;
}

void tcroce_probe_work(struct work_struct *work)
{
	struct tcroce_dev *dev = container_of(work, struct tcroce_dev, probe_work.work);

	if (READ_ONCE(dev->reattach) || (!tcroce_probe(dev) && overtaken(dev))) {
		WRITE_ONCE(dev->reattach, false);
		tcroce_helper_attach(dev->ndev);
		tcroce_probe(dev);
	}
	queue_delayed_work(system_dfl_wq, &dev->probe_work, PROBE_PERIOD);
}
