// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the interface does for a device: cutting trains, and merging frames into them.
 *
 * GRO merges UDP only for a socket that asks for it, so each address has one on RoCE's
 * port. Ingress takes the frames before they reach it. One socket for all addresses would
 * also merge what the host forwards, which the next NIC might cut with other IPv4 IDs.
 */
#include "private.h"

static int discard(struct sock *sk, struct sk_buff *skb)
{
	kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
	return 0;
}

/* The VRF in which GRO looks for a socket. It runs on a bond's slaves, and those are in none. */
static int gro_vrf(struct net_device *ndev)
{
	return !COMPAT_GRO_KNOWS_VRFS || netif_is_bond_master(ndev) || netif_is_bridge_master(ndev) ? 0 :
	       l3mdev_master_ifindex(ndev);
}

static struct socket *listen_on(struct net_device *ndev, const struct in6_addr *address)
{
	struct sockaddr_in6 ipv6 = { AF_INET6, htons(ROCE_UDP_PORT), 0, *address, ndev->ifindex };
	struct sockaddr_in ipv4 = { AF_INET, htons(ROCE_UDP_PORT), { address->s6_addr32[3] } };
	bool is_ipv4 = ipv6_addr_v4mapped(address);
	struct socket *socket;
	int on = 1, err;

	if (sock_create_kern(dev_net(ndev), is_ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM, 0, &socket))
		return NULL;
	/* The address may be on two VLANs, or be a macvlan's in another namespace. */
	socket->sk->sk_reuse = SK_CAN_REUSE;
	socket->sk->sk_bound_dev_if = gro_vrf(ndev);
	inet_set_bit(FREEBIND, socket->sk);
	udp_sk(socket->sk)->encap_type = 1;
	udp_sk(socket->sk)->encap_rcv = discard;
	err = is_ipv4 ? kernel_bind(socket, (void *)&ipv4, sizeof(ipv4)) :
			kernel_bind(socket, (void *)&ipv6, sizeof(ipv6));
	if (!err &&
	    !socket->ops->setsockopt(socket, SOL_UDP, UDP_GRO, KERNEL_SOCKPTR(&on), sizeof(on)))
		return socket;
	sock_release(socket);
	return NULL;
}

/* Returns false if it lacks a socket that it should have. */
static bool follow_address(struct tcroce_dev *dev, struct tcroce_address *own)
{
	const struct in6_addr *address = (const struct in6_addr *)&own->key.gid;
	bool wanted = dev->listens && own->key.dev &&
		      (ipv6_addr_v4mapped(address) || ipv6_mod_enabled());

	if (own->listener && (!wanted || dev->gro_vrf != gro_vrf(dev->ndev) ||
			      !net_eq(sock_net(own->listener->sk), dev_net(dev->ndev)))) {
		sock_release(own->listener);
		own->listener = NULL;
	}
	if (wanted && !own->listener)
		own->listener = listen_on(dev->ndev, address);
	return !wanted || own->listener;
}

void tcroce_offloads_update(struct tcroce_dev *dev)
{
	bool bound = true;

	lockdep_assert_held(&dev->address_lock);
	for (int i = 0; i < TCROCE_GIDS; i++)
		bound &= follow_address(dev, &dev->addresses[i]);
	dev->gro_vrf = gro_vrf(dev->ndev);

	dev->entry->takes_trains = takes_trains(dev->ndev);
	if (!(dev->ndev->features & NETIF_F_GRO))
		dev->entry->gro = GRO_OFF;
	else if (!dev->listens)
		dev->entry->gro = GRO_SOFT_ROCE;
	else
		dev->entry->gro = bound ? GRO_MERGES : GRO_NO_SOCKET;
}
