// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The module's CRC routines, against the definition. */
#include "unit.h"

#ifdef __x86_64__
#include "../../kmod/base/crc_fold.h"
#include "../../kmod/base/crc_shift.h"

#define MAX_HEAD	80
#define MAX_DATA	4224

static __u32 crc_bitwise(__u32 crc, const __u8 *data, __u32 len)
{
	for (__u32 bit = 0; bit < 8 * len; bit++)
		crc = crc >> 1 ^ ((crc ^ data[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
	return crc;
}

/* At odd alignments, with every length of head and of data that a packet can give it. */
static void compare(__u32 (*fold)(__u32, const __u8 *, __u32, const __u8 *, __u32))
{
	static __u8 bytes[MAX_DATA + 128];

	CHECK_EQ(~crc_bitwise(~0, (const __u8 *)"123456789", 9), 0xcbf43926);
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = random32();

	for (const __u8 *data = bytes; data < bytes + 64; data += 7) {
		for (__u32 head_len = 0; head_len <= MAX_HEAD; head_len += 4) {
			const __u8 *head = bytes + random_below(MAX_DATA);
			__u32 seed = random32(), crc = crc_bitwise(seed, head, head_len);

			for (__u32 len = 0; len <= MAX_DATA; len += 4) {
				CHECK_EQ(fold(seed, head, head_len, data, len), crc);
				crc = crc_bitwise(crc, data + len, 4);
			}
		}
	}
}

TEST(the_crc_by_shifts_is_crc_32)
{
	static __u8 bytes[MAX_DATA + 1];
	__u64 rest[CRC_SHIFT_WORDS];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = random32();
	for (__u32 words = CRC_SHIFT_WORDS; words <= MAX_DATA / 8; words++) {
		__u32 seed = random32();

		crc_shift(seed, bytes + 1, words, rest);
		CHECK_EQ(crc_bitwise(0, (__u8 *)rest, sizeof(rest)),
			 crc_bitwise(seed, bytes + 1, words * 8));
	}
}

TEST(the_avx_crc_is_crc_32)
{
	if (!__builtin_cpu_supports("avx") || !__builtin_cpu_supports("pclmul"))
		test_skip("this CPU lacks AVX or PCLMULQDQ");
	compare(crc_fold_avx);
}

TEST(the_vpclmul_crc_is_crc_32)
{
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("vpclmulqdq"))
		test_skip("this CPU lacks AVX2 or VPCLMULQDQ");
	compare(crc_fold_vpclmul);
}

TEST(the_avx512_crc_is_crc_32)
{
	if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("vpclmulqdq"))
		test_skip("this CPU lacks AVX-512 or VPCLMULQDQ");
	compare(crc_fold_avx512);
}
#endif
