// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "mutate.h"

#define UC		0x20
#define UD		0x60
#define XRC		0xa0
#define CNP		0x81
#define REPORT		0xc0
#define PROOF		0xc1
#define TRIAL		0xc2
#define OFFER		0xc3
#define TRIAL_WIDE	66	/* as a PSN; its answer has the next */
#define VERSION_WIDE	8
#define REPORT_LEN	128
#define MAX_PAYLOAD	1100
#define ROCE_SOURCE_PORT 0xc000

enum row {
	SEND_FIRST = 0x00, SEND_MIDDLE, SEND_LAST, SEND_LAST_IMM, SEND_ONLY, SEND_ONLY_IMM,
	WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_LAST_IMM, WRITE_ONLY, WRITE_ONLY_IMM,
	READ, RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST, RESPONSE_ONLY, ACK, ATOMIC_ACK,
	COMPARE_SWAP, FETCH_ADD,
	SEND_LAST_INV = 0x16, SEND_ONLY_INV,
	FLUSH = 0x1c, ATOMIC_WRITE,
};

uint64_t roll(struct dice *dice, int bytes)
{
	uint64_t value = 0;

	for (; bytes && dice->left; bytes--, dice->left--)
		value = value << 8 | *dice->next++;
	return value;
}

bool rarely(struct dice *dice, unsigned int n)
{
	return roll(dice, 1) >= 256 - 256 / n;
}

uint64_t mutate(struct dice *dice, uint64_t right)
{
	if (!rarely(dice, 32))
		return right;
	switch (roll(dice, 1) % 4) {
	case 0:
		return right + (int8_t)roll(dice, 1) / 16;
	case 1:
		return right ^ 1ull << roll(dice, 1) % 64;
	case 2:
		return (1ull << roll(dice, 1) % 64) - roll(dice, 1) % 3;
	default:
		return roll(dice, 8);
	}
}

static uint8_t pick_opcode(struct dice *dice, const struct target *target)
{
	static const uint8_t openers[] = {
		SEND_ONLY, SEND_ONLY_IMM, SEND_FIRST, WRITE_FIRST, WRITE_ONLY, WRITE_ONLY_IMM,
		READ, COMPARE_SWAP, FETCH_ADD, FLUSH, ATOMIC_WRITE, SEND_ONLY_INV, ACK, ACK,
		ATOMIC_ACK, RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST, RESPONSE_ONLY,
	};
	size_t choices = target->transport == UD ? 2 :
			 target->transport == UC ? 6 : sizeof(openers);
	unsigned int choice = roll(dice, 1);

	if (choice >= 250)
		return roll(dice, 1);
	if (choice >= 236)
		return choice >= 240 ? REPORT : CNP;
	if (!target->next_row || choice >= 224)
		return target->transport | openers[choice % choices];
	if (target->next_row == SEND_MIDDLE)
		return target->transport | (SEND_MIDDLE + choice % 3);
	return target->transport | (WRITE_MIDDLE + (target->write_left <= target->mtu) *
						   (1 + choice % 2));
}

static bool is_response(uint8_t opcode)
{
	return opcode == REPORT || (opcode % 32 >= RESPONSE_FIRST && opcode % 32 <= ATOMIC_ACK);
}

/* Mostly the PSN that is due, with gaps and duplicates close to it. */
static uint32_t pick_psn(struct dice *dice, uint32_t *due)
{
	return rarely(dice, 5) ? *due + (int8_t)roll(dice, 1) / 16 : mutate(dice, (*due)++);
}

static uint32_t pick_length(struct dice *dice, const struct target *target, uint8_t opcode)
{
	switch (opcode == CNP || opcode == REPORT ? opcode : opcode % 32) {
	case SEND_FIRST: case SEND_MIDDLE: case WRITE_FIRST: case WRITE_MIDDLE:
	case RESPONSE_FIRST: case RESPONSE_MIDDLE:
		return target->mtu;
	case WRITE_LAST: case WRITE_LAST_IMM:
		return target->write_left;
	case RESPONSE_LAST: case RESPONSE_ONLY:
		return target->awaited ? (target->awaited - 1) % target->mtu + 1 : 0;
	case READ: case ACK: case ATOMIC_ACK: case COMPARE_SWAP: case FETCH_ADD: case FLUSH:
		return 0;
	case ATOMIC_WRITE:
		return 8;
	case CNP:
		return 16;
	case REPORT:
		return REPORT_LEN;
	default:
		return roll(dice, 1);
	}
}

/* An address and a key. Often the @len bytes just fit the region, or just do not. */
static uint8_t *put_remote(uint8_t *at, struct dice *dice, const struct target *target,
			   uint32_t len)
{
	const struct region *region = &target->regions[rarely(dice, 16) ? roll(dice, 1) % 3 : 0];
	uint64_t va = region->va;

	if (rarely(dice, 8))
		va += (rarely(dice, 2) ? region->length - len : 0) + (int8_t)roll(dice, 1) / 16;
	else
		va = (va + 8 + roll(dice, 3) % (region->length - region->length / 8 + 1)) & ~7ull;
	return put_be(put_be(at, mutate(dice, va), 8), mutate(dice, region->rkey), 4);
}

static uint8_t *put_reth(uint8_t *at, struct dice *dice, const struct target *target, uint32_t len)
{
	return put_be(put_remote(at, dice, target, len), mutate(dice, len), 4);
}

static uint8_t *put_aeth(uint8_t *at, struct dice *dice)
{
	static const uint8_t naks[] = { 0x60, 0x60, 0x60, 0x21, 0x21, 0x61, 0x62, 0x63 };

	at = put_be(at, mutate(dice, rarely(dice, 4) ? naks[roll(dice, 1) % 8] : 0x1f), 1);
	return put_be(at, 0, 3);
}

/* The headers that depend on the operation. */
static uint8_t *put_extended(uint8_t *at, struct dice *dice, struct target *target, uint8_t row,
			     uint32_t len)
{
	uint32_t whole;

	switch (row) {
	case WRITE_FIRST:
		target->write_left = len + 1 + roll(dice, 1) * 3;
		return put_reth(at, dice, target, target->write_left);
	case WRITE_ONLY: case ATOMIC_WRITE:
		return put_reth(at, dice, target, len);
	case WRITE_ONLY_IMM:
		return put_be(put_reth(at, dice, target, len), 1, 4);
	case READ:
		whole = roll(dice, 1) * 5;
		target->epsn += whole ? (whole - 1) / target->mtu : 0;
		return put_reth(at, dice, target, whole);
	case FLUSH:
		at = put_be(at, mutate(dice, 1), 4);
		return put_reth(at, dice, target, roll(dice, 1));
	case COMPARE_SWAP: case FETCH_ADD:
		at = put_remote(at, dice, target, 8);
		return put_be(put_be(at, roll(dice, 1), 8), 0, 8);
	case SEND_LAST_IMM: case SEND_ONLY_IMM: case WRITE_LAST_IMM:
		return put_be(at, 1, 4);
	case SEND_LAST_INV: case SEND_ONLY_INV:
		return put_be(at, mutate(dice, target->regions[0].rkey), 4);
	case RESPONSE_FIRST: case RESPONSE_LAST: case RESPONSE_ONLY: case ACK:
		return put_aeth(at, dice);
	case ATOMIC_ACK:
		return put_be(put_aeth(at, dice), 1, 8);
	default:
		return at;
	}
}

/* The newest PSN, the counts, and two ranges of lost packets. */
static void put_report(uint8_t *at, struct dice *dice, uint32_t psn)
{
	memset(at, 0, REPORT_LEN);
	at = put_be(at, mutate(dice, psn + 1 + roll(dice, 1) % 8), 4);
	for (int i = 0; i < 6; i++)
		at = put_be(at, mutate(dice, roll(dice, 1) % 4), 2);
}

static void follow_message(struct target *target, uint8_t row, uint32_t len)
{
	if (row == SEND_FIRST || row == WRITE_FIRST)
		target->next_row = row + 1;
	else if (row != SEND_MIDDLE && row != WRITE_MIDDLE)
		target->next_row = 0;
	target->write_left -= len;
}

static bool ends_message(uint8_t row)
{
	return row != SEND_FIRST && row != SEND_MIDDLE && row != WRITE_FIRST && row != WRITE_MIDDLE &&
	       row != RESPONSE_FIRST && row != RESPONSE_MIDDLE;
}

/* Moves the skew and the PSN that is @due past a wide packet, and returns the skew that it has. */
static uint32_t follow_wide(struct target *target, uint8_t opcode, uint32_t len, uint32_t *due)
{
	uint32_t *next = &target->skews[is_response(opcode)], skew = *next, end = skew + len;
	bool last = ends_message(opcode % 32);

	*due += (end + (last ? target->mtu - 1 : 0)) / target->mtu - 1;
	*next = last ? 0 : end % target->mtu;
	return skew;
}

static uint32_t mutate_packet(uint8_t *packet, struct dice *dice, struct target *target)
{
	uint8_t opcode = pick_opcode(dice, target), *at = packet;
	uint32_t len = pick_length(dice, target, opcode), psn, pad, fill = 0, format = 0xffff;
	uint32_t *due = is_response(opcode) ? &target->unacked_psn : &target->epsn;
	bool wide = target->wide && len && opcode < REPORT && opcode != CNP;

	if (wide && !ends_message(opcode % 32))
		len += roll(dice, 1) % 64 * 4;
	len = mutate(dice, len) % MAX_PAYLOAD;
	psn = pick_psn(dice, due);
	pad = -len % 4;
	if (wide) {
		fill = rarely(dice, 8) ? roll(dice, 1) % 64 : 0;
		format = VERSION_WIDE << 16 | fill |
			 mutate(dice, follow_wide(target, opcode, len, due)) / 4 % 1024 << 6;
	} else {
		target->skews[is_response(opcode)] = 0;
	}

	at = put_be(at, opcode, 1);
	at = put_be(at, pad << 20 | format, 3);
	pad += fill * 4;
	at = put_be(at, target->qpn, 4);
	at = put_be(at, roll(dice, 1) & 0x80, 1);
	at = put_be(at, psn, 3);
	if (opcode / 32 == UD / 32)
		at = put_be(put_be(at, mutate(dice, target->qkey), 4), 1, 4);
	if (opcode / 32 == XRC / 32 && !is_response(opcode))
		at = put_be(at, mutate(dice, target->srqn), 4);
	at = put_extended(at, dice, target, opcode % 32, len);
	memset(at, psn & 0x7f, len + pad);
	if (opcode == REPORT)
		put_report(at, dice, psn);
	if (!is_response(opcode))
		follow_message(target, opcode % 32, len);

	len += at - packet + pad;
	if (rarely(dice, 16))
		packet[roll(dice, 1) % (at - packet)] ^= 1 << roll(dice, 1) % 8;
	return rarely(dice, 64) ? 1 + roll(dice, 1) % len : len;
}

/* An offer or a proof, by which the peer passes for tcroce. */
static uint32_t introduction(uint8_t *packet, struct dice *dice, struct target *target)
{
	uint32_t token = mutate(dice, target->token);
	bool offer = rarely(dice, 2);
	uint8_t *at = put_be(put_be(packet, offer ? OFFER : PROOF, 1), 0xffff, 3);

	target->introduce = false;
	if (offer)
		at = put_be(put_be(at, 0, 4), mutate(dice, target->qpn), 4);
	else
		at = put_be(at, target->qpn, 4);
	return put_be(at, token, 4) - packet;
}

/* A wide trial, or its answer, which lets the device send full frames or stops it. */
static uint32_t wide_trial(uint8_t *packet, struct dice *dice, const struct target *target)
{
	bool answer = rarely(dice, 2);
	uint8_t *at = put_be(put_be(packet, TRIAL, 1), answer ? 0xffff : VERSION_WIDE << 16, 3);

	at = put_be(put_be(at, target->qpn, 4), TRIAL_WIDE + answer, 4);
	return put_be(at, mutate(dice, answer ? roll(dice, 1) * 8 : target->mtu), 4) - packet;
}

/* As in the bulk of a message, where only the PSN changes, and the skew if the packet is wide. */
static void repeat_packet(uint8_t *packet, uint32_t len, struct dice *dice, uint32_t mtu)
{
	uint32_t psns = 1;

	if (packet[1] & VERSION_WIDE) {
		uint32_t end = get_be(packet + 2, 2) / 64 * 4 + len - 12;

		put_be(packet + 2, mutate(dice, end % mtu / 4 << 6), 2);
		psns = end / mtu;
	}
	put_be(packet + 9, mutate(dice, get_be(packet + 9, 3) + psns), 3);
}

void mutate_frame(struct frame *frame, struct dice *dice, struct target *target)
{
	int packets = rarely(dice, 8) && !target->no_trains ? 1 + roll(dice, 1) % FRAME_MAX_PACKETS : 1;
	bool alike = packets > 1 && rarely(dice, 2);
	uint8_t packet[64 + MAX_PAYLOAD + 256];
	uint32_t len = 0;

	frame_begin(frame, target->ipv6, ROCE_SOURCE_PORT, rarely(dice, 16) ? 3 : 2);
	if (rarely(dice, target->wide ? 8 : 32))
		target->wide = !target->wide;
	while (packets--) {
		if (alike && len && !rarely(dice, 8))
			repeat_packet(packet, len, dice, target->mtu);
		else if (target->introduce)
			len = introduction(packet, dice, target);
		else if (target->wide && rarely(dice, 16))
			len = wide_trial(packet, dice, target);
		else
			len = mutate_packet(packet, dice, target);
		frame_add(frame, packet, len, !packets);
	}
	if (target->wide && frame->packets > 1 && rarely(dice, 2))
		frame_bundle(frame, 2 + roll(dice, 1) % 3);
	else
		frame_seal(frame);
}
