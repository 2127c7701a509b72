// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The driver: a qdisc and a ring on the way out; NAPI, a page pool and GRO on the way in. */
#include <net/page_pool/helpers.h>

#include "nic.h"

#define OFFLOADS (NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_RXCSUM | NETIF_F_TSO | NETIF_F_TSO6 | \
		  NETIF_F_GSO_UDP_L4)

static uint rx_buffer = 2048;
module_param(rx_buffer, uint, 0444);
MODULE_PARM_DESC(rx_buffer, "Bytes in a receive buffer, from 512 to 16384 (2048)");

static struct port *ports[2];

static void post_buffers(struct port *port)
{
	while (port->rx_posted - port->rx_taken < RING) {
		struct rx_descriptor *rx = &port->rx[port->rx_posted % RING];

		*rx = (struct rx_descriptor){ .size = rx_buffer };
		rx->page = page_pool_dev_alloc_frag(port->pool, &rx->offset, rx->size);
		if (!rx->page)
			return;
		port->rx_posted++;
	}
}

/* The headers are copied, and the payload stays in the buffers as fragments. */
static void receive(struct port *port)
{
	struct rx_descriptor *rx = &port->rx[port->rx_taken++ % RING];
	struct sk_buff *skb = napi_alloc_skb(&port->napi, COPY_BREAK);
	u32 copied = rx->len <= COPY_BREAK ? rx->len : rx->header_len;

	if (skb) {
		skb_mark_for_recycle(skb);
		__skb_put_data(skb, page_address(rx->page) + rx->offset, copied);
		skb_set_hash(skb, rx->hash, PKT_HASH_TYPE_L4);
	}
	for (;; rx = &port->rx[port->rx_taken++ % RING], copied = 0) {
		if (skb && copied < rx->len)
			skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, rx->page,
					rx->offset + copied, rx->len - copied, rx->size);
		else
			page_pool_put_full_page(port->pool, rx->page, true);
		if (rx->ends_frame)
			break;
	}
	if (!skb)
		return;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	skb->protocol = eth_type_trans(skb, port->ndev);
	napi_gro_receive(&port->napi, skb);
}

static void free_sent(struct port *port, int budget)
{
	u32 freed = port->tx_freed;

	while (freed != port->tx_sent)
		napi_consume_skb(port->tx[freed++ % RING], budget);
	smp_store_mb(port->tx_freed, freed);	/* pairs with the barrier in nic_xmit() */
	if (netif_queue_stopped(port->ndev) && READ_ONCE(port->tx_posted) - freed < RING / 2)
		netif_wake_queue(port->ndev);
}

static int nic_poll(struct napi_struct *napi, int budget)
{
	struct port *port = container_of(napi, struct port, napi), *peer = port->peer;
	int done;

	nic_hardware_run(port);
	free_sent(peer, budget);
	for (done = 0; done < budget && port->rx_taken != port->rx_filled; done++)
		receive(port);
	post_buffers(port);
	if (done < budget && napi_complete_done(napi, done) &&
	    peer->tx_sent != READ_ONCE(peer->tx_posted))
		napi_schedule(napi);
	return done;
}

static netdev_tx_t nic_xmit(struct sk_buff *skb, struct net_device *ndev)
{
	struct port *port = netdev_priv(ndev);

	port->tx[port->tx_posted % RING] = skb;
	smp_store_release(&port->tx_posted, port->tx_posted + 1);	/* for nic_hardware_run() */
	if (port->tx_posted - READ_ONCE(port->tx_freed) == RING) {
		netif_stop_queue(ndev);
		smp_mb__after_atomic();	/* pairs with the barrier in free_sent() */
	}
	if (!netdev_xmit_more() || netif_queue_stopped(ndev))
		napi_schedule(&port->peer->napi);
	return NETDEV_TX_OK;
}

static const struct net_device_ops operations = { .ndo_start_xmit = nic_xmit };

static struct port *create_port(const char *name)
{
	struct net_device *ndev = alloc_netdev(sizeof(struct port), name, NET_NAME_PREDICTABLE,
					       ether_setup);
	struct page_pool_params pool = { .order = 2, .pool_size = RING, .nid = NUMA_NO_NODE };
	struct port *port;

	if (!ndev)
		return NULL;
	eth_hw_addr_random(ndev);
	ndev->netdev_ops = &operations;
	ndev->max_mtu = 9000;
	ndev->hw_features = OFFLOADS;
	ndev->features = OFFLOADS | NETIF_F_HIGHDMA;

	port = netdev_priv(ndev);
	port->ndev = ndev;
	netif_napi_add(ndev, &port->napi, nic_poll);
	pool.napi = &port->napi;
	port->pool = page_pool_create(&pool);
	if (IS_ERR(port->pool)) {
		free_netdev(ndev);
		return NULL;
	}
	post_buffers(port);
	napi_enable(&port->napi);
	return port;
}

/* Each port's NAPI touches the other port, so both stop before either goes. */
static void destroy_ports(void)
{
	int count = !!ports[0] + !!ports[1];

	for (int i = 0; i < count; i++)
		if (ports[i]->ndev->reg_state == NETREG_REGISTERED)
			unregister_netdev(ports[i]->ndev);
	for (int i = 0; i < count; i++)
		napi_disable(&ports[i]->napi);

	for (int i = 0; i < count; i++) {
		struct port *port = ports[i];

		while (port->tx_freed != port->tx_posted)
			kfree_skb(port->tx[port->tx_freed++ % RING]);
		while (port->rx_taken != port->rx_posted)
			page_pool_put_full_page(port->pool, port->rx[port->rx_taken++ % RING].page,
						false);
		page_pool_destroy(port->pool);
		free_netdev(port->ndev);
	}
}

static int __init nic_init(void)
{
	int err = -ENOMEM;

	if (rx_buffer < 2 * COPY_BREAK || rx_buffer > 4 * SZ_4K)
		return -EINVAL;
	ports[0] = create_port("nic0");
	ports[1] = ports[0] ? create_port("nic1") : NULL;
	if (ports[1]) {
		ports[0]->peer = ports[1];
		ports[1]->peer = ports[0];
		err = register_netdev(ports[0]->ndev) ?: register_netdev(ports[1]->ndev);
	}
	if (err)
		destroy_ports();
	return err;
}

module_init(nic_init);
module_exit(destroy_ports);
MODULE_DESCRIPTION("A model of two NICs and a cable, for throwaway guests");
MODULE_LICENSE("Dual BSD/GPL");
