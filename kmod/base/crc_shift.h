/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * CRC-32 by shifts, for a 64-bit CPU that cannot multiply without carries.
 * Emulated CPUs often lack it. Compiles on the host too.
 *
 * x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the CRC's polynomial. So a bit
 * can be taken out of the message and XORed in 145, 183, 211 and 300 bits later,
 * and the CRC stays the same. Done a word at a time, that leaves only the last
 * five words, and loads one word where tables would load nine.
 */

#define CRC_SHIFT_WORDS	5

typedef __u64 crc_long __attribute__((aligned(1), may_alias));

/* Reduces @words of @data, which follow the register @crc, to @rest, which follows 0. */
static inline void crc_shift(__u32 crc, const void *data, __u32 words, __u64 *rest)
{
	const crc_long *next = data, *last = next + words - CRC_SHIFT_WORDS;
	__u64 a = crc, b = 0, c = 0, d = 0, e = 0;

#pragma GCC unroll 4
	for (; next != last; next++) {
		__u64 word = *next ^ a;

		a = b;
		b = c ^ word << 17 ^ word << 55;
		c = d ^ word >> 47 ^ word >> 9 ^ word << 19;
		d = e ^ word >> 45 ^ word << 44;
		e = word >> 20;
	}
	rest[0] = last[0] ^ a;
	rest[1] = last[1] ^ b;
	rest[2] = last[2] ^ c;
	rest[3] = last[3] ^ d;
	rest[4] = last[4] ^ e;
}
