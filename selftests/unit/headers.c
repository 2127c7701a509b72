// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The opcode table, the parser and the builder. */
#include <string.h>

#include "build.h"
#include "parse.h"
#include "unit.h"

/* RC's header lengths by opcode, BTH included, from IBTA table 38 and annex A19; 0: reserved. */
static const __u8 rc_header_len[32] = {
	12, 12, 12, 16, 12, 16, 28, 12, 12, 16, 28, 32, 28, 16, 12, 16,
	16, 16, 24, 40, 40, 0, 16, 16, 0, 0, 0, 0, 32, 28, 0, 0,
};

static __u32 specified_header_len(__u8 opcode)
{
	__u32 row = opcode % 32, len = rc_header_len[row];

	switch (opcode - row) {
	case 0x00:
		return len;
	case 0x20:
		return row <= 0x0b ? len : 0;
	case 0x60:
		return row == 4 || row == 5 ? len + 8 : 0;
	case 0xa0:
		return len && (row < 0x0d || row > 0x12) ? len + 4 : len;
	default:
		return opcode == 0x81 || (opcode >= 0xc0 && opcode <= 0xc3) ? 12 : 0;
	}
}

TEST(every_opcode_has_the_specified_headers)
{
	for (int opcode = 0; opcode < 256; opcode++) {
		struct roce_row row = roce_describe(opcode);

		CHECK_EQ(row.op ? roce_headers_len(row.headers) : 0, specified_header_len(opcode));
	}
}

TEST(fields_are_read_from_their_specified_places)
{
	__be32 word[ROCE_MAX_HEADER_WORDS] = {
		0xb3807fff, 0x00010203, 0x80040506,			/* BTH */
		0x00070809,						/* XRCETH */
		0x10111213, 0x14151617, 0x18191a1b,			/* AtomicETH */
		0x20212223, 0x24252627, 0x30313233, 0x34353637,
	};
	struct roce_packet pkt;

	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = to_be32(word[i]);
	CHECK_EQ(roce_parse(&pkt, word, sizeof(word)), TCROCE_KEEP);
	CHECK_EQ(pkt.op, OP_COMPARE_SWAP);
	CHECK(pkt.solicited && pkt.ack_req && !pkt.length);
	CHECK_EQ(pkt.pkey, 0x7fff);
	CHECK_EQ(pkt.qpn, 0x010203);
	CHECK_EQ(pkt.psn, 0x040506);
	CHECK_EQ(pkt.srqn, 0x070809);
	CHECK_EQ(pkt.va, 0x1011121314151617);
	CHECK_EQ(pkt.rkey, 0x18191a1b);
	CHECK_EQ(pkt.data, 0x2021222324252627);
	CHECK_EQ(pkt.compare, 0x3031323334353637);
}

TEST(what_is_built_parses_and_builds_the_same)
{
	for (int round = 0; round < ROUNDS; round++) {
		__be32 first[ROCE_MAX_HEADER_WORDS] = {}, second[ROCE_MAX_HEADER_WORDS] = {};
		struct roce_packet built, parsed = {};

		for (size_t i = 0; i < sizeof(built); i++)
			((__u8 *)&built)[i] = random32();
		built.format &= FORMAT_WIDE;
		built.skew &= built.format ? 0xffc : 0;
		built.fill &= built.format ? 0xfc : 0;
		roce_set_opcode(&built, built.opcode);
		roce_build(first, &built);
		for (int i = built.header_len / 4; i < ROCE_MAX_HEADER_WORDS; i++)
			CHECK_EQ(first[i], 0);

		CHECK_EQ(roce_parse(&parsed, first, roce_wire_len(&built)), TCROCE_KEEP);
		CHECK_EQ(parsed.length, built.length);
		roce_build(second, &parsed);
		CHECK(!memcmp(first, second, sizeof(first)));
	}
}

TEST(a_packet_too_short_for_its_headers_and_pad_is_refused)
{
	for (__u32 opcode = 0; opcode < 256; opcode++) {
		for (__u32 pad = 0; pad < 4; pad++) {
			__be32 word[ROCE_MAX_HEADER_WORDS] = { to_be32(opcode << 24 | pad << 20) };
			__u32 least = (specified_header_len(opcode) ?: 12) + pad + 4;
			struct roce_packet pkt;

			for (__u32 len = 0; len < 64; len++)
				CHECK_EQ(roce_parse(&pkt, word, len),
					 len < least || len % 4 ? TCROCE_DROP_bad_length : 0);
		}
	}
}

TEST(rnr_timer_codes_have_the_specified_times)
{
	static const __u32 us[32] = {
		655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920,
		2560, 3840, 5120, 7680, 10240, 15360, 20480, 30720, 40960, 61440, 81920, 122880,
		163840, 245760, 327680, 491520,
	};

	for (int code = 0; code < 32; code++)
		CHECK_EQ(roce_rnr_us(AETH_RNR | code), us[code]);
}
