// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the interface does for a device: cutting trains, and merging frames into them.
 *
 * GRO merges UDP only for a socket that asks for it, so a namespace with a device has
 * one on RoCE's port for each IP version. Ingress takes the frames before they reach it.
 */
#include <net/udp_tunnel.h>

/* Not bound to an interface: GRO runs on a bond's slave or a bridge's port. */
struct tcroce_listener {
	struct socket *sockets[2];
	unsigned int users;
};

static bool takes_trains(const struct net_device *ndev)
{
	return ndev->features & NETIF_F_GSO_UDP_L4 && READ_ONCE(ndev->gso_max_segs) > 1;
}

static int discard(struct sock *sk, struct sk_buff *skb)
{
	kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
	return 0;
}

static struct socket *open_socket(struct net *net, int family)
{
	struct udp_port_cfg port = {
		.family = family,
		.local_udp_port = htons(ROCE_UDP_PORT),
		.ipv6_v6only = true,
	};
	struct udp_tunnel_sock_cfg tunnel = { .encap_type = 1, .encap_rcv = discard };
	struct socket *socket;
	int on = 1;

	if (udp_sock_create(net, &port, &socket))
		return NULL;
	setup_udp_tunnel_sock(net, socket->sk, &tunnel);
	socket->ops->setsockopt(socket, SOL_UDP, UDP_GRO, KERNEL_SOCKPTR(&on), sizeof(on));
	return socket;
}

static void put_listener(struct tcroce_listener *listener)
{
	if (!listener || --listener->users)
		return;
	for (int i = 0; i < ARRAY_SIZE(listener->sockets); i++)
		if (listener->sockets[i])
			sock_release(listener->sockets[i]);
	kfree(listener);
}

static struct tcroce_listener *get_listener(struct net *net)
{
	struct tcroce_listener *listener;
	struct tcroce_dev *other;
	int bucket;

	hash_for_each(tcroce_devices, bucket, other, by_netdev) {
		if (other->listener && net_eq(sock_net(other->listener->sockets[0]->sk), net)) {
			other->listener->users++;
			return other->listener;
		}
	}

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return NULL;
	listener->users = 1;
	listener->sockets[0] = open_socket(net, AF_INET);
	if (!listener->sockets[0]) {
		put_listener(listener);
		return NULL;
	}
	listener->sockets[1] = ipv6_mod_enabled() ? open_socket(net, AF_INET6) : NULL;
	return listener;
}

/* Under the lock of tcroce_devices. */
void tcroce_offloads_update(struct tcroce_dev *dev, bool allowed)
{
	if (!allowed) {
		put_listener(dev->listener);
		dev->listener = NULL;
	} else if (!dev->listener) {
		dev->listener = get_listener(dev_net(dev->ndev));
	}

	dev->entry->takes_trains = takes_trains(dev->ndev);
	if (!(dev->ndev->features & NETIF_F_GRO))
		dev->entry->gro = GRO_OFF;
	else if (!allowed)
		dev->entry->gro = GRO_SOFT_ROCE;
	else
		dev->entry->gro = dev->listener ? GRO_MERGES : GRO_NO_SOCKET;
}
