/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frames from the peer, built without any of the product's code. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_MAX		0x4000
#define FRAME_MAX_PACKETS	8
#define FRAME_ETH_LEN		14

struct frame {
	uint32_t len;
	uint32_t start;		/* of the first BTH */
	uint32_t stride;	/* the length of the first packet */
	uint32_t packets;
	uint8_t data[FRAME_MAX];
};

/* The addresses are those that selftests/wire/lib.sh sets up. */
extern const uint8_t frame_device_mac[6];
extern const uint8_t frame_device_gid[2][16], frame_peer_gid[2][16];	/* IPv4, IPv6 */

/* Stores the low @len bytes of @value in network order, and returns their end. */
uint8_t *put_be(uint8_t *at, uint64_t value, int len);
uint64_t get_be(const uint8_t *at, int len);

void frame_begin(struct frame *frame, bool ipv6, uint16_t source_port, uint8_t ecn);

/*
 * Appends a packet of @len bytes and room for its ICRC. In a train it is cut or filled to the
 * length of the first, unless it is the @last and shorter.
 */
void frame_add(struct frame *frame, const uint8_t *packet, uint32_t len, bool last);

/* Fills in the lengths, the IPv4 checksum and each packet's ICRC. */
void frame_seal(struct frame *frame);

/* Instead of that: marks the packets as bundled, seals them, and puts @packets in each datagram. */
void frame_bundle(struct frame *frame, uint32_t packets);

#endif /* FRAME_H */
