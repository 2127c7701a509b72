// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Frames that a device sends to itself.
 *
 * Nothing tells a module that a TC filter has gone, so a probe goes out through
 * egress, which turns it round, and in through ingress. And the programs run
 * only when a frame arrives, so a wake-up is how a timer or a resolved page fault
 * reaches them.
 */
#include <linux/etherdevice.h>

#include "frame.h"

#define PROBE_PERIOD	HZ
#define PROBE_WAIT	(HZ / 2)
#define PROBE_TRIES	3	/* a full backlog drops probes like anything else */

struct signal {
	u64 secret;		/* a probe's nonce, or the device's wake_cookie */
	u32 qp_key;		/* 0 in a probe */
} __packed;

static struct sk_buff *signal_frame(struct tcroce_dev *dev, u64 secret, u32 qp_key, gfp_t gfp)
{
	struct sk_buff *skb = __netdev_alloc_skb(dev->ndev, LL_RESERVED_SPACE(dev->ndev) + ETH_ZLEN,
						 gfp | __GFP_NOWARN);
	struct signal signal = { secret, qp_key };
	struct ethhdr *eth;

	if (!skb)
		return NULL;
	skb_reserve(skb, LL_RESERVED_SPACE(dev->ndev) - ETH_HLEN);
	eth = skb_put_zero(skb, ETH_ZLEN);
	ether_addr_copy(eth->h_dest, dev->ndev->dev_addr);
	ether_addr_copy(eth->h_source, dev->ndev->dev_addr);
	eth->h_proto = htons(TCROCE_ETH_P_SIGNAL);
	memcpy(eth + 1, &signal, sizeof(signal));
	skb->protocol = eth->h_proto;
	skb_set_network_header(skb, ETH_HLEN);
	return skb;
}

void tcroce_signal_wake(struct tcroce_dev *dev, u32 qp_key)
{
	struct sk_buff *skb = signal_frame(dev, dev->wake_cookie, qp_key, GFP_ATOMIC);

	if (!skb)
		return;
	skb->protocol = eth_type_trans(skb, dev->ndev);
	netif_rx(skb);
}

/* Returns the key of the QP to wake, 0 for a probe, and -ENOENT for a stranger. */
int tcroce_signal_accept(struct tcroce_dev *dev, struct sk_buff *skb, bool intercepted)
{
	struct signal signal;

	if (skb_copy_bits(skb, skb_network_offset(skb), &signal, sizeof(signal)))
		return -ENOENT;
	if (signal.qp_key)
		return signal.secret == dev->wake_cookie ? signal.qp_key & INT_MAX : -ENOENT;
	if (signal.secret != READ_ONCE(dev->probe.nonce))
		return -ENOENT;

	WRITE_ONCE(dev->probe.intercepted, intercepted);
	complete(&dev->probe.returned);
	return 0;
}

/* A probe that gets as far as the protocols has met no ingress program. */
static int signal_missed(struct sk_buff *skb, struct net_device *ndev, struct packet_type *type,
			 struct net_device *original)
{
	struct tcroce_dev *dev = tcroce_device_find(ndev);

	if (dev)
		tcroce_signal_accept(dev, skb, false);
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

struct packet_type tcroce_signal_type = {
	.type = cpu_to_be16(TCROCE_ETH_P_SIGNAL),
	.func = signal_missed,
};

/* Returns 0 if both programs saw the probe, and -ENOEXEC if egress did not. */
static int probe_once(struct tcroce_dev *dev)
{
	struct tcroce_note note = { .dev = dev->id, .flags = NOTE_PROBE };
	struct tcroce_probe *probe = &dev->probe;
	struct sk_buff *skb;
	bool claimed;

	WRITE_ONCE(probe->nonce, get_random_u64());
	reinit_completion(&probe->returned);
	skb = signal_frame(dev, probe->nonce, 0, GFP_KERNEL);
	if (!skb)
		return -ENOMEM;

	tcroce_cpu_lock_bh();
	tcroce_frame_transmit(skb, &note, &claimed);
	tcroce_cpu_unlock_bh();

	if (!claimed)
		return -ENOEXEC;
	/* Nothing comes in while the interface is down; NETDEV_UP probes again. */
	if (!netif_running(dev->ndev))
		return 0;
	if (!wait_for_completion_timeout(&probe->returned, PROBE_WAIT))
		return -ETIMEDOUT;
	return READ_ONCE(probe->intercepted) ? 0 : -ENOENT;
}

/* Finds out whether both programs are in place, and has the port follow. */
bool tcroce_probe(struct tcroce_dev *dev)
{
	int err, tries = PROBE_TRIES;
	bool attached;

	mutex_lock(&dev->probe.lock);
	do {
		err = dev->ndev->reg_state == NETREG_REGISTERED ? probe_once(dev) : -ENODEV;
	} while (err == -ETIMEDOUT && --tries);

	if (err != -ENOMEM) {
		dev->entry->egress_ok = err != -ENOEXEC;
		dev->entry->ingress_ok = !err;
		WRITE_ONCE(dev->attached, !err);
		tcroce_port_update(dev);
	}
	attached = dev->attached;
	mutex_unlock(&dev->probe.lock);
	return attached;
}

static void probe_work(struct work_struct *work)
{
	struct tcroce_dev *dev = container_of(work, struct tcroce_dev, probe.work.work);

	if (READ_ONCE(dev->probe.reattach)) {
		WRITE_ONCE(dev->probe.reattach, false);
		tcroce_helper_attach(dev->ndev);
	}
	tcroce_probe(dev);
	queue_delayed_work(system_dfl_wq, &dev->probe.work, PROBE_PERIOD);
}

void tcroce_probe_soon(struct tcroce_dev *dev)
{
	mod_delayed_work(system_dfl_wq, &dev->probe.work, 0);
}

void tcroce_probe_init(struct tcroce_dev *dev)
{
	mutex_init(&dev->probe.lock);
	init_completion(&dev->probe.returned);
	INIT_DELAYED_WORK(&dev->probe.work, probe_work);
}
