// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cutting messages into packets, and the order and lengths that a responder accepts. */
#include "parse.h"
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

/* Sends the packet that begins at @offset through its wire format. */
static struct roce_packet wide_packet_at(const struct wide_cut *cut, __u32 offset, __u32 mtu)
{
	struct roce_packet sent = { .psn = offset / mtu, .skew = offset % mtu }, received;
	__be32 words[ROCE_MAX_HEADER_WORDS];

	wide_cut(&sent, cut, offset);
	roce_build(words, &sent);
	CHECK(roce_wire_len(&sent) <= cut->stride);
	CHECK_EQ(roce_parse(&received, words, roce_wire_len(&sent)), TCROCE_KEEP);
	CHECK(received.length == sent.length && received.skew == sent.skew);
	return received;
}

TEST(wide_packets_are_sound_and_complete_the_standard_psns)
{
	for (int round = 0; round < ROUNDS; round++) {
		__u32 mtu = 256 << random_below(5), length = mtu + 1 + random_below(20 * mtu);
		__u32 count = roce_packet_count(length, mtu), psn = random_below(count - 1);
		__u32 end_psn = random_below(2) ? count : psn + 2 + random_below(count - psn - 1);
		struct wide_cut cut = {
			length, min32(end_psn * mtu, length),
			wide_stride(length, mtu, mtu + 40 + random_below(2 * mtu)),
			random_below(2) * HDR_IMMDT, random_below(2) * ROCE_XRC,
			random_below(2) ? OP_SEND : OP_WRITE,
		};

		for (__u32 offset = psn * mtu; offset < cut.end;) {
			struct roce_packet pkt = wide_packet_at(&cut, offset, mtu);

			CHECK(pkt.psn == psn && wide_is_sound(&pkt, mtu));
			CHECK_EQ(pkt.position, (offset ? 0 : POS_FIRST) |
					       (offset + pkt.length == length ? POS_LAST : 0));
			psn += roce_psns(&pkt, 0, mtu);
			offset += pkt.length;
		}
		CHECK_EQ(psn, end_psn);
	}
}

TEST(the_wide_packets_of_common_writes_are_few_and_equal)
{
	static const __u32 cases[][4] = {	/* length, path MTU, room, packets */
		{ 2048, 1024, 1472, 2 }, { 4096, 1024, 1472, 3 }, { 65536, 1024, 1472, 46 },
		{ 65536, 1024, 1452, 46 }, { 65536, 4096, 8972, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__u32 length = cases[i][0], mtu = cases[i][1], packets = 0;
		struct wide_cut cut = { length, length, wide_stride(length, mtu, cases[i][2]),
					.op = OP_WRITE };

		for (__u32 offset = 0; offset < length; packets++) {
			struct roce_packet pkt = wide_packet_at(&cut, offset, mtu);

			CHECK_EQ(roce_wire_len(&pkt), cut.stride);
			offset += pkt.length;
		}
		CHECK_EQ(packets, cases[i][3]);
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
