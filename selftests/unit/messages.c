// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cutting messages into packets, and the order and lengths that a responder accepts. */
#include "policy/order.h"
#include "unit.h"

static struct roce_packet packet_of(__u8 opcode, __u32 length)
{
	struct roce_row row = roce_describe(opcode);
	struct roce_packet pkt = { .op = row.op, .position = row.position, .length = length };

	roce_set_opcode(&pkt, opcode);
	return pkt;
}

TEST(the_shortest_and_the_longest_message_are_counted_right)
{
	CHECK_EQ(roce_packet_count(0, 256), 1);
	CHECK_EQ(roce_payload_len(0, 256, 0), 0);
	CHECK_EQ(roce_packet_count(256, 256), 1);
	CHECK_EQ(roce_packet_count(257, 256), 2);
	CHECK_EQ(roce_packet_count(ROCE_MAX_MESSAGE, 256), PSN_HALF);
	CHECK_EQ(roce_payload_len(ROCE_MAX_MESSAGE, 256, PSN_HALF - 1), 256);
	CHECK_EQ(roce_packet_count(0xffffffff, 4096), 0x100000);
}

TEST(a_message_once_cut_is_accepted_and_adds_up)
{
	static const struct {
		enum roce_op op;
		__u32 trailer;
	} kinds[] = {
		{ OP_SEND }, { OP_SEND, HDR_IMMDT }, { OP_SEND, HDR_IETH },
		{ OP_WRITE }, { OP_WRITE, HDR_IMMDT }, { OP_READ_RESPONSE },
	};

	for (int round = 0; round < ROUNDS; round++) {
		__u32 mtu = 256 << random_below(5), kind = random_below(ARRAY_SIZE(kinds));
		__u32 length = random_below(6) * mtu + random_below(random_below(2) ? mtu : 2);
		__u32 count = roce_packet_count(length, mtu), total = 0;
		enum roce_op op = kinds[kind].op, open = OP_NONE;

		for (__u32 i = 0; i < count; i++) {
			__u8 row = roce_data_row(op, roce_position(i, count), kinds[kind].trailer);
			struct roce_packet pkt = packet_of(row, roce_payload_len(length, mtu, i));
			bool last = i == count - 1;

			CHECK_EQ(pkt.op, op);
			CHECK_EQ(pkt.headers & (HDR_IMMDT | HDR_IETH), last * kinds[kind].trailer);
			CHECK_EQ(roce_wire_len(&pkt) % 4, 0);
			CHECK(request_in_order(&pkt, open) && request_length_ok(&pkt, mtu));
			open = request_leaves_open(&pkt);
			CHECK_EQ(open, last ? OP_NONE : op);
			total += pkt.length;
		}
		CHECK_EQ(total, length);
	}
}

/* A bit for each RC opcode that may come next (IBTA table 39). */
TEST(only_the_specified_opcodes_may_follow)
{
	static const __u32 allowed[] = {
		[OP_NONE] = 0x30981c71, [OP_SEND] = 0x0040000e, [OP_WRITE] = 0x00000380,
	};

	for (__u32 open = 0; open < ARRAY_SIZE(allowed); open++) {
		for (int opcode = 0; opcode < 32; opcode++) {
			struct roce_packet pkt = packet_of(opcode, 0);

			if (roce_is_request(pkt.op))
				CHECK_EQ(request_in_order(&pkt, open), allowed[open] >> opcode & 1);
		}
	}
}

TEST(payload_lengths_are_held_to_the_path_mtu)
{
	static const struct {
		__u8 opcode;
		__u32 least, most;
	} limits[] = {
		{ ROCE_SEND_FIRST, 256, 256 }, { ROCE_WRITE_MIDDLE, 256, 256 },
		{ ROCE_SEND_LAST, 1, 256 }, { ROCE_WRITE_ONLY, 0, 256 },
		{ ROCE_READ_REQUEST, 0, 0 }, { ROCE_FETCH_ADD, 0, 0 }, { ROCE_FLUSH, 0, 0 },
		{ ROCE_ATOMIC_WRITE, 8, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		for (__u32 length = 0; length < 300; length++) {
			struct roce_packet pkt = packet_of(limits[i].opcode, length);

			pkt.dma_len = length;
			CHECK_EQ(request_length_ok(&pkt, 256),
				 length >= limits[i].least && length <= limits[i].most);
		}
	}
}
