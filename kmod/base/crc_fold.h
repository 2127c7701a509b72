/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * CRC-32 by carry-less multiplication, for x86-64. Compiles on the host too.
 *
 * A 16-byte block that lies n bits before another can be folded onto it: multiply
 * its halves by x^(n+32) and x^(n-32) modulo the CRC's polynomial, and XOR. The
 * CRC stays the same. Eight blocks travel abreast, to hide the multiplier's
 * latency; then they fold into one, and Barrett's reduction makes that 32 bits.
 * The constants are bit-reflected, as the CRC is, and shifted left by one.
 *
 * The message is a head and then data; both lengths are multiples of 4.
 */
#ifndef TCROCE_KMOD_CRC_FOLD_H
#define TCROCE_KMOD_CRC_FOLD_H

#include <linux/types.h>

#define CRC_FOLD_STRIDE	128
#define CRC_WIDE_STRIDE	256

typedef __u64 crc_v128 __attribute__((vector_size(16), aligned(1), may_alias));
typedef __u64 crc_v256 __attribute__((vector_size(32), aligned(1), may_alias));
typedef __u64 crc_v512 __attribute__((vector_size(64), aligned(1), may_alias));
typedef __u32 crc_word __attribute__((aligned(1), may_alias));
typedef __u32 crc_words __attribute__((vector_size(16)));

#define CRC_BY_2048	0x11542778a, 0x1322d1430
#define CRC_BY_1024	0x1e88ef372, 0x14a7fe880
#define CRC_BY_512	0x154442bd4, 0x1c6e41596
#define CRC_BY_256	0x0f1da05aa, 0x15a546366
#define CRC_BY_128	0x1751997d0, 0x0ccaa009e
#define CRC_X64		0x163cd6124
#define CRC_POLY	0x1db710641
#define CRC_QUOTIENT	0x1f7011641	/* of x^64 by the polynomial */

#define CRC_AVX		__attribute__((target("avx,pclmul")))
#define CRC_VPCLMUL	__attribute__((target("avx2,pclmul,vpclmulqdq")))
#define CRC_AVX512	__attribute__((target("avx512f,pclmul,vpclmulqdq")))

/* @halves picks one of each operand: 0x00 both low, 0x11 both high, 0x10 a's low by b's high. */
#define crc_multiply(a, b, halves) ({							\
	__typeof__(a) product_;								\
	__asm__("vpclmulqdq %3, %2, %1, %0" : "=x"(product_) : "x"(a), "x"(b), "i"(halves));	\
	product_;									\
})

#define crc_drop_bytes(block, n) ({						\
	crc_v128 rest_;								\
	__asm__("vpsrldq %2, %1, %0" : "=x"(rest_) : "x"(block), "i"(n));	\
	rest_;									\
})

#define crc_fold(block, by) (crc_multiply(block, by, 0x00) ^ crc_multiply(block, by, 0x11))

CRC_AVX static inline crc_v128 crc_widen(__u32 word)
{
	crc_words words = { word };

	return (crc_v128)words;
}

/* Barrett's reduction, of 64 bits to the register. */
CRC_AVX static inline __u32 crc_reduce(crc_v128 sum)
{
	const crc_v128 barrett = { CRC_POLY, CRC_QUOTIENT }, low = { 0xffffffff, 0 };
	crc_v128 part = sum & low;

	part = crc_multiply(part, barrett, 0x10) & low;
	return ((crc_words)(sum ^ crc_multiply(part, barrett, 0x00)))[1];
}

/* What is less than a block goes a word at a time. */
CRC_AVX static inline __u32 crc_fold_words(__u32 crc, const __u8 *data, const __u8 *end)
{
	for (; data < end; data += 4)
		crc = crc_reduce(crc_widen(crc ^ *(const crc_word *)data));
	return crc;
}

/* What the register and the head add to the data's first block. */
CRC_AVX static inline crc_v128 crc_fold_head(__u32 crc, const __u8 *head, __u32 head_len)
{
	const __u8 *blocks = head + head_len % 16, *end = head + head_len;
	const crc_v128 by_block = { CRC_BY_128 };
	crc_v128 sum = crc_widen(crc_fold_words(crc, head, blocks));

	for (; blocks < end; blocks += 16) {
		sum ^= *(const crc_v128 *)blocks;
		sum = crc_fold(sum, by_block);
	}
	return sum;
}

/* Folds @sum, the last block so far, over what is left of the data, and reduces it. */
CRC_AVX static inline __u32 crc_fold_finish(crc_v128 sum, const __u8 *data, const __u8 *end)
{
	const crc_v128 by_block = { CRC_BY_128 }, x64 = { CRC_X64, 0 }, low = { 0xffffffff, 0 };
	crc_v128 part;

	for (; end - data >= 16; data += 16)
		sum = crc_fold(sum, by_block) ^ *(const crc_v128 *)data;

	sum = crc_multiply(sum, by_block, 0x10) ^ crc_drop_bytes(sum, 8);
	part = sum & low;
	sum = crc_multiply(part, x64, 0x00) ^ crc_drop_bytes(sum, 4);
	return crc_fold_words(crc_reduce(sum), data, end);
}

/* Less data than a stride: an ACK, say, which is nearly all head. */
CRC_AVX static inline __u32 crc_fold_short(__u32 crc, const __u8 *head, __u32 head_len,
					   const __u8 *data, __u32 len)
{
	crc_v128 sum;

	if (len >= 16) {
		sum = crc_fold_head(crc, head, head_len) ^ *(const crc_v128 *)data;
		return crc_fold_finish(sum, data + 16, data + len);
	}
	if (head_len < 16)
		return crc_fold_words(crc_fold_words(crc, head, head + head_len), data, data + len);
	sum = crc_fold_head(crc, head, head_len - 16) ^ *(const crc_v128 *)(head + head_len - 16);
	return crc_fold_finish(sum, data, data + len);
}

CRC_AVX static inline __u32 crc_fold_by_8(__u32 crc, const __u8 *head, __u32 head_len,
					  const __u8 *data, __u32 len)
{
	const crc_v128 by_stride = { CRC_BY_1024 }, by_block = { CRC_BY_128 };
	const crc_v128 *next = (const crc_v128 *)data;
	const crc_v128 *last = next + len / CRC_FOLD_STRIDE * 8;
	crc_v128 a = next[0] ^ crc_fold_head(crc, head, head_len);
	crc_v128 b = next[1], c = next[2], d = next[3];
	crc_v128 e = next[4], f = next[5], g = next[6], h = next[7];

#pragma GCC unroll 4
	for (next += 8; next != last; next += 8) {
		a = crc_fold(a, by_stride) ^ next[0];
		b = crc_fold(b, by_stride) ^ next[1];
		c = crc_fold(c, by_stride) ^ next[2];
		d = crc_fold(d, by_stride) ^ next[3];
		e = crc_fold(e, by_stride) ^ next[4];
		f = crc_fold(f, by_stride) ^ next[5];
		g = crc_fold(g, by_stride) ^ next[6];
		h = crc_fold(h, by_stride) ^ next[7];
	}

	b ^= crc_fold(a, by_block);
	c ^= crc_fold(b, by_block);
	d ^= crc_fold(c, by_block);
	e ^= crc_fold(d, by_block);
	f ^= crc_fold(e, by_block);
	g ^= crc_fold(f, by_block);
	h ^= crc_fold(g, by_block);
	return crc_fold_finish(h, (const __u8 *)last, data + len);
}

/* The same, with two blocks in each register. */
CRC_VPCLMUL static inline __u32 crc_fold_by_4x2(__u32 crc, const __u8 *head, __u32 head_len,
						const __u8 *data, __u32 len)
{
	const crc_v256 by_stride = { CRC_BY_1024, CRC_BY_1024 };
	const crc_v256 by_pair = { CRC_BY_256, CRC_BY_256 };
	const crc_v128 by_block = { CRC_BY_128 };
	const crc_v256 *next = (const crc_v256 *)data;
	const crc_v256 *last = next + len / CRC_FOLD_STRIDE * 4;
	crc_v128 first = crc_fold_head(crc, head, head_len), second;
	crc_v256 a = next[0] ^ (crc_v256){ first[0], first[1], 0, 0 };
	crc_v256 b = next[1], c = next[2], d = next[3];

	for (next += 4; next != last; next += 4) {
		a = crc_fold(a, by_stride) ^ next[0];
		b = crc_fold(b, by_stride) ^ next[1];
		c = crc_fold(c, by_stride) ^ next[2];
		d = crc_fold(d, by_stride) ^ next[3];
	}

	b ^= crc_fold(a, by_pair);
	c ^= crc_fold(b, by_pair);
	d ^= crc_fold(c, by_pair);
	first = (crc_v128){ d[0], d[1] };
	second = (crc_v128){ d[2], d[3] };
	return crc_fold_finish(crc_fold(first, by_block) ^ second, (const __u8 *)last, data + len);
}

/* With four in each register, and so twice the stride. */
CRC_AVX512 static inline __u32 crc_fold_by_4x4(__u32 crc, const __u8 *head, __u32 head_len,
					       const __u8 *data, __u32 len)
{
	const crc_v512 by_stride = { CRC_BY_2048, CRC_BY_2048, CRC_BY_2048, CRC_BY_2048 };
	const crc_v512 by_half = { CRC_BY_1024, CRC_BY_1024, CRC_BY_1024, CRC_BY_1024 };
	const crc_v512 by_four = { CRC_BY_512, CRC_BY_512, CRC_BY_512, CRC_BY_512 };
	const crc_v256 by_pair = { CRC_BY_256, CRC_BY_256 };
	const crc_v128 by_block = { CRC_BY_128 };
	const crc_v512 *next = (const crc_v512 *)data;
	const crc_v512 *last = next + len / CRC_WIDE_STRIDE * 4;
	crc_v128 first = crc_fold_head(crc, head, head_len), second;
	crc_v512 a = next[0] ^ (crc_v512){ first[0], first[1] };
	crc_v512 b = next[1], c = next[2], d = next[3];
	crc_v256 pair;

	for (next += 4; next != last; next += 4) {
		a = crc_fold(a, by_stride) ^ next[0];
		b = crc_fold(b, by_stride) ^ next[1];
		c = crc_fold(c, by_stride) ^ next[2];
		d = crc_fold(d, by_stride) ^ next[3];
	}

	c ^= crc_fold(a, by_half);
	d ^= crc_fold(b, by_half);
	d ^= crc_fold(c, by_four);
	pair = (crc_v256){ d[0], d[1], d[2], d[3] };
	pair = crc_fold(pair, by_pair) ^ (crc_v256){ d[4], d[5], d[6], d[7] };
	first = (crc_v128){ pair[0], pair[1] };
	second = (crc_v128){ pair[2], pair[3] };
	return crc_fold_finish(crc_fold(first, by_block) ^ second, (const __u8 *)last, data + len);
}

CRC_AVX static inline __u32 crc_fold_avx(__u32 crc, const __u8 *head, __u32 head_len,
					 const __u8 *data, __u32 len)
{
	return len < CRC_FOLD_STRIDE ? crc_fold_short(crc, head, head_len, data, len) :
				       crc_fold_by_8(crc, head, head_len, data, len);
}

CRC_VPCLMUL static inline __u32 crc_fold_vpclmul(__u32 crc, const __u8 *head, __u32 head_len,
						 const __u8 *data, __u32 len)
{
	return len < CRC_FOLD_STRIDE ? crc_fold_short(crc, head, head_len, data, len) :
				       crc_fold_by_4x2(crc, head, head_len, data, len);
}

CRC_AVX512 static inline __u32 crc_fold_avx512(__u32 crc, const __u8 *head, __u32 head_len,
					       const __u8 *data, __u32 len)
{
	return len < CRC_WIDE_STRIDE ? crc_fold_vpclmul(crc, head, head_len, data, len) :
				       crc_fold_by_4x4(crc, head, head_len, data, len);
}

#endif /* TCROCE_KMOD_CRC_FOLD_H */
