/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The network stack. */
#include <linux/netdevice.h>
#include <net/inet_sock.h>

/* Such a kernel has no fragments in a device's memory. */
#ifdef LACKS_UNREADABLE_FRAGMENTS
#define skb_frags_readable(skb)		true
#endif

#ifdef LACKS_GSO_IPV4_MAX_SIZE
#define gso_ipv4_max_size		gso_max_size
#endif

#ifdef LACKS_INET_FLAGS
#define inet_set_bit(flag, sk)		compat_set_##flag(inet_sk(sk))
#define compat_set_FREEBIND(inet)	((inet)->freebind = 1)
#endif

/* Does GRO look for a UDP socket in the VRF of the interface? */
#ifdef LACKS_GRO_IN_VRF
#define COMPAT_GRO_KNOWS_VRFS		false
#else
#define COMPAT_GRO_KNOWS_VRFS		true
#endif

/* The kernel has no stand-in for this. */
#if !IS_ENABLED(CONFIG_BRIDGE_NETFILTER)
#define nf_bridge_info_exists(skb)	false
#endif
