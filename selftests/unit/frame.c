// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>
#include <zlib.h>

#include "frame.h"

#define UDP_LEN		8
#define ICRC_LEN	4
#define LRH_LEN		8

const uint8_t frame_device_mac[6] = { 2, 0, 0, 0, 0, 1 };
const uint8_t frame_device_gid[2][16] = {
	{ [10] = 0xff, 0xff, 192, 0, 2, 1 }, { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 },
};

const uint8_t frame_peer_gid[2][16] = {
	{ [10] = 0xff, 0xff, 192, 0, 2, 2 }, { 0x20, 0x01, 0x0d, 0xb8, [15] = 2 },
};

uint8_t *put_be(uint8_t *at, uint64_t value, int len)
{
	while (len--)
		*at++ = value >> 8 * len;
	return at;
}

uint64_t get_be(const uint8_t *at, int len)
{
	uint64_t value = 0;

	while (len--)
		value = value << 8 | *at++;
	return value;
}

void frame_begin(struct frame *frame, bool ipv6, uint16_t source_port, uint8_t ecn)
{
	uint8_t *at = mempcpy(frame->data, frame_device_mac, 6);

	at = put_be(at, 0x020000000002, 6);
	if (ipv6) {
		at = put_be(at, 0x86dd, 2);
		at = put_be(at, 0x6000000000001140 | (uint64_t)ecn << 52, 8);
		at = mempcpy(at, frame_peer_gid[1], 16);
		at = mempcpy(at, frame_device_gid[1], 16);
	} else {
		at = put_be(at, 0x0800, 2);
		at = put_be(at, 0x45000000fffe4000 | (uint64_t)ecn << 48, 8);
		at = put_be(at, 0x40110000, 4);
		at = mempcpy(at, frame_peer_gid[0] + 12, 4);
		at = mempcpy(at, frame_device_gid[0] + 12, 4);
	}
	at = put_be(at, source_port, 2);
	at = put_be(at, 4791ull << 32, 6);
	frame->start = at - frame->data;
	frame->len = frame->start;
	frame->packets = 0;
}

void frame_add(struct frame *frame, const uint8_t *packet, uint32_t len, bool last)
{
	uint32_t room = len + ICRC_LEN;

	if (!frame->packets++)
		frame->stride = room;
	if (!last || room > frame->stride)
		room = frame->stride;
	memset(frame->data + frame->len, 0, room);
	memcpy(frame->data + frame->len, packet, len < room ? len : room);
	frame->len += room;
}

static void set_lengths(uint8_t *ip, uint32_t ip_len, uint32_t payload)
{
	put_be(ip + ip_len + 4, UDP_LEN + payload, 2);
	if (ip_len == 40)
		put_be(ip + 4, UDP_LEN + payload, 2);
	else
		put_be(ip + 2, ip_len + UDP_LEN + payload, 2);
}

static void stamp(const struct frame *frame, uint8_t *packet, uint32_t len, uint32_t index)
{
	uint32_t ip_len = frame->start - FRAME_ETH_LEN - UDP_LEN, crc;
	uint8_t pseudo[LRH_LEN + 40 + UDP_LEN], *ip = pseudo + LRH_LEN;
	bool bundled = packet[1] & 4 && (packet[8] & 0x7f) * 4u == len;
	uint8_t variant = packet[4];

	memset(pseudo, 0xff, LRH_LEN);
	memcpy(ip, frame->data + FRAME_ETH_LEN, ip_len + UDP_LEN);
	set_lengths(ip, ip_len, len);
	if (ip_len == 40) {
		put_be(ip, get_be(ip, 4) | 0x0fffffff, 4);
		ip[7] = 0xff;
	} else {
		put_be(ip + 4, bundled ? 0 : get_be(ip + 4, 2) + index, 2);
		ip[1] = 0xff;
		ip[8] = 0xff;
		put_be(ip + 10, 0xffff, 2);
	}
	put_be(ip + ip_len + 6, 0xffff, 2);

	packet[4] = 0xff;
	crc = crc32(crc32(0, pseudo, LRH_LEN + ip_len + UDP_LEN), packet, len - ICRC_LEN);
	packet[4] = variant;
	put_be(packet + len - ICRC_LEN, __builtin_bswap32(crc), ICRC_LEN);
}

void frame_bundle(struct frame *frame, uint32_t packets)
{
	for (uint32_t at = frame->start; at + 12 + ICRC_LEN <= frame->len; at += frame->stride) {
		frame->data[at + 1] |= 4;
		frame->data[at + 8] |= (frame->len - at < frame->stride ? frame->len - at :
									  frame->stride) / 4 & 0x7f;
	}
	frame_seal(frame);
	frame->stride *= packets;
	frame->packets = (frame->packets + packets - 1) / packets;
}

void frame_seal(struct frame *frame)
{
	uint32_t ip_len = frame->start - FRAME_ETH_LEN - UDP_LEN, sum = 0;
	uint8_t *ip = frame->data + FRAME_ETH_LEN;

	set_lengths(ip, ip_len, frame->len - frame->start);
	if (ip_len == 20) {
		for (int i = 0; i < 20; i += 2)
			sum += i == 10 ? 0 : get_be(ip + i, 2);
		put_be(ip + 10, 0xffff - sum % 0xffff, 2);
	}
	for (uint32_t i = 0; i < frame->packets; i++) {
		uint32_t at = frame->start + i * frame->stride;

		stamp(frame, frame->data + at,
		      i + 1 < frame->packets ? frame->stride : frame->len - at, i);
	}
}
