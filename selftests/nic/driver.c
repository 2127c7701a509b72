// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The driver: a qdisc and a ring on the way out; NAPI, a page pool and GRO on the way in. */
#ifdef HAS_PAGE_POOL_HELPERS
#include <net/page_pool/helpers.h>
#define pool_belongs_to(params, owner)	((params)->napi = (owner))
#else	/* Linux 6.1 */
#include <net/page_pool.h>
#define pool_belongs_to(params, owner)	((params)->flags |= PP_FLAG_PAGE_FRAG)
#endif

#include "nic.h"

#define OFFLOADS (NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_RXCSUM | NETIF_F_TSO | NETIF_F_TSO6 | \
		  NETIF_F_GSO_UDP_L4)

static uint rx_buffer = 2048;
module_param(rx_buffer, uint, 0444);
MODULE_PARM_DESC(rx_buffer, "Bytes in a receive buffer, from 512 to 16384 (2048)");

static uint queues = 1;
module_param(queues, uint, 0444);
MODULE_PARM_DESC(queues, "Transmit queues of a port, up to 4; they are served in a fixed order (1)");

static ulong queue_skbs[MAX_QUEUES];
module_param_array(queue_skbs, ulong, NULL, 0644);
MODULE_PARM_DESC(queue_skbs, "What nic0 has been given to send, by queue");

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

static void free_sent(struct tx_ring *ring, struct netdev_queue *queue, int budget)
{
	u32 freed = ring->freed;

	while (freed != ring->sent)
		napi_consume_skb(ring->skbs[freed++ % RING], budget);
	smp_store_mb(ring->freed, freed);	/* pairs with the barrier in nic_xmit() */
	if (netif_tx_queue_stopped(queue) && READ_ONCE(ring->posted) - freed < RING / 2)
		netif_tx_wake_queue(queue);
}

static int nic_poll(struct napi_struct *napi, int budget)
{
	struct port *port = container_of(napi, struct port, napi), *peer = port->peer;
	int done;

	for (int i = 0; i < queues; i++) {
		nic_hardware_run(port, &peer->tx[i]);
		free_sent(&peer->tx[i], netdev_get_tx_queue(peer->ndev, i), budget);
	}
	for (done = 0; done < budget && port->rx_taken != port->rx_filled; done++)
		receive(port);
	post_buffers(port);
	if (done < budget && napi_complete_done(napi, done))
		for (int i = 0; i < queues; i++)
			if (peer->tx[i].sent != READ_ONCE(peer->tx[i].posted))
				napi_schedule(napi);
	return done;
}

static netdev_tx_t nic_xmit(struct sk_buff *skb, struct net_device *ndev)
{
	struct netdev_queue *queue = skb_get_tx_queue(ndev, skb);
	struct port *port = netdev_priv(ndev);
	struct tx_ring *ring = &port->tx[skb_get_queue_mapping(skb)];

	if (port == ports[0])
		queue_skbs[skb_get_queue_mapping(skb)]++;
	ring->skbs[ring->posted % RING] = skb;
	smp_store_release(&ring->posted, ring->posted + 1);	/* for nic_hardware_run() */
	if (ring->posted - READ_ONCE(ring->freed) == RING) {
		netif_tx_stop_queue(queue);
		smp_mb__after_atomic();	/* pairs with the barrier in free_sent() */
	}
	if (!netdev_xmit_more() || netif_tx_queue_stopped(queue))
		napi_schedule(&port->peer->napi);
	return NETDEV_TX_OK;
}

static const struct net_device_ops operations = { .ndo_start_xmit = nic_xmit };

static struct port *create_port(const char *name)
{
	struct net_device *ndev = alloc_netdev_mq(sizeof(struct port), name, NET_NAME_PREDICTABLE,
						  ether_setup, queues);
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
	pool_belongs_to(&pool, &port->napi);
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

		for (struct tx_ring *ring = port->tx; ring < port->tx + queues; ring++)
			while (ring->freed != ring->posted)
				kfree_skb(ring->skbs[ring->freed++ % RING]);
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

	if (rx_buffer < 2 * COPY_BREAK || rx_buffer > 4 * SZ_4K || !queues || queues > MAX_QUEUES)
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
