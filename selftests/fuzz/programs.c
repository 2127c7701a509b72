// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The libFuzzer target. An input chooses a QP and then a history for it: frames, work requests,
 * time, timeouts, and what the module makes of each packet. The oracles are the sanitizers and
 * the model of the module in selftests/unit/.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "mutate.h"
#include "parse.h"
#include "report.h"

#define MAX_STEPS 64

static struct frame frame;

/* The input itself as a packet, in a buffer that ends where it does. */
static void parse_raw(const uint8_t *data, size_t size)
{
	__be32 *words = malloc(size);
	struct roce_packet pkt;

	if (size)
		memcpy(words, data, size);
	if (roce_parse(&pkt, words, size) == TCROCE_KEEP)
		assert((size_t)pkt.header_len + pkt.length + ROCE_ICRC_LEN <= size);
	free(words);
}

static struct target set_up(struct dice *dice)
{
	static const __u8 kinds[][2] = {
		{ QPT_RC, ROCE_RC }, { QPT_RC, ROCE_RC }, { QPT_UC, ROCE_UC }, { QPT_UD, ROCE_UD },
		{ QPT_XRC_SEND, ROCE_XRC }, { QPT_XRC_RECV, ROCE_XRC },
	};
	const __u8 *kind = kinds[roll(dice, 1) % 6];
	unsigned int flags = roll(dice, 1);
	struct target target = {
		.ipv6 = flags & 1,
		.transport = kind[1],
		.token = report_token(HOST_PEER_QPN, HOST_QPN),
		.introduce = flags & 2,
		.qpn = HOST_QPN,
		.mtu = HOST_MTU,
		.qkey = HOST_QKEY,
	};

	host_reset(kind[0], target.ipv6, mutate(dice, PSN_MASK - 4) & PSN_MASK);
	host.entry->peer_is_tcroce = (flags & 66) == 66;
	host.config->no_recovery = !!(flags & 4);
	host.config->no_congestion = !!(flags & 8);
	host.stop = rarely(dice, 32) ? STOP_INPUT : STOP_NONE;
	host.config->trace = !!(flags & 16);
	host.entry->access = mutate(dice, host.entry->access);
	host.entry->state = mutate(dice, QPS_RTS) % (QPS_ERR + 1);
	if (flags & 32)
		host.hold_limit = flags >> 6;
	return target;
}

/* Damage outside the packets, where no ICRC is made to fit: any bit, or the frame's lengths. */
static void damage(struct dice *dice, __u32 unpadded_len)
{
	switch (roll(dice, 1) % 4) {
	case 0:
		frame.data[roll(dice, 1) % frame.start] ^= roll(dice, 1);
		break;
	case 1:
		frame.len = FRAME_ETH_LEN + roll(dice, 2) % (frame.len - FRAME_ETH_LEN);
		/* Without some of its padding, the packet is still whole. */
		host.forged = frame.len < unpadded_len;
		break;
	case 2:
		frame.stride = roll(dice, 2);
		frame.packets = 2;
		break;
	default:
		/* The source address: a connected QP must refuse even a fitting ICRC. */
		frame.data[frame.start - (frame.start == 42 ? 13 : 25)] ^= 4;
		frame_seal(&frame);
		host.forged = host.entry->type != QPT_UD;
	}
}

static void receive_frame(struct dice *dice, struct target *target)
{
	__u32 unpadded_len;

	if (!rarely(dice, 4)) {
		target->epsn = host.entry->responder.epsn;
		target->unacked_psn = host.entry->requester.unacked_psn;
	}
	mutate_frame(&frame, dice, target);
	unpadded_len = frame.len;
	if (frame.len < 60 && rarely(dice, 2))
		frame.len = 60;
	if (rarely(dice, 16))
		damage(dice, unpadded_len);
	host_ingress(&frame);
	host.forged = false;
}

static void step(struct dice *dice, struct target *target)
{
	struct tcroce_requester *req = &host.entry->requester;
	unsigned int choice = roll(dice, 1), argument = choice / 8;

	switch (choice % 8) {
	case 0:
		if (host.entry->state == QPS_RTS)
			model_post(1 + argument / 2 % 8, argument % 2);
		break;
	case 1:
		host_wait(1ull << argument, false);
		break;
	case 2:
		host.verdict = argument % (VERDICT_LOCAL_ERROR + 1);
		break;
	case 3:
		host.qp_status = argument % (2 * QP_UNSENT);
		if (argument == 1) {
			req->refused = REFUSED_FRAME | REFUSED_REQUEST;
			req->refused_psn = psn_add(req->unacked_psn, roll(dice, 1) % 8);
		}
		if (argument == 3 && frame.len)
			host_egress(&frame);
		host_wait(0, true);
		break;
	default:
		receive_frame(dice, target);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dice dice = { data, size };
	struct target target = set_up(&dice);

	parse_raw(data, size);
	frame.len = 0;
	for (int steps = 0; dice.left && steps < MAX_STEPS; steps++)
		step(&dice, &target);
	return 0;
}
