/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A model of two NICs and the cable between them, for throwaway guests.
 *
 * driver.c is what a host's CPU does for any NIC. hardware.c is what the NICs
 * and the cable would do; a benchmark takes its time off the count.
 *
 * A port's NAPI also runs the hardware for frames towards that port, and completes
 * them for the sender. So only a ring's @posted has a writer outside that NAPI.
 */
#ifndef NIC_H
#define NIC_H

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/ip.h>
#include <net/ipv6.h>

#ifndef __uninitialized
#define __uninitialized
#endif

#define RING		1024
#define MAX_QUEUES	4
#define COPY_BREAK	256	/* a frame this short is copied out of its buffer */

struct rx_descriptor {
	struct page *page;
	u32 offset;
	u32 size;
	/* Written by the hardware; the last two in a frame's first buffer only. */
	u32 len;
	bool ends_frame;
	u32 header_len;
	u32 hash;
};

/* Here and in a port, the counters run freely, and each stays behind the one before it. */
struct tx_ring {
	struct sk_buff *skbs[RING];
	u32 posted, sent, freed;
};

struct port {
	struct napi_struct napi;
	struct net_device *ndev;
	struct port *peer;
	struct page_pool *pool;
	struct tx_ring tx[MAX_QUEUES];
	struct rx_descriptor rx[RING];
	u32 rx_posted, rx_filled, rx_taken;
	u32 random;
};

/* A frame on the cable: these headers, and then a range of the sender's skb. */
struct frame {
	u8 headers[COPY_BREAK];
	u32 header_len;
	u32 network;		/* offsets of those two headers; the second is 0 unless TCP or UDP */
	u32 transport;
	u8 protocol;
	bool ipv6;
	const struct sk_buff *skb;
	u32 offset;
	u32 len;
};

void nic_hardware_run(struct port *to, struct tx_ring *from);
void nic_hardware_witness(const struct frame *frame);

#endif /* NIC_H */
