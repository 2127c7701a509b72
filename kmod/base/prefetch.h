/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */

/*
 * A NIC puts each packet in a buffer of its own, so the CPU cannot guess which bytes the CRC will
 * need next. This asks for every cache line, where the kernel's prefetch_range() asks for one in
 * four. It may ask for a few lines too many. "make bench-crc" measures the gain.
 */
static inline void prefetch_packet(const void *bytes, unsigned int len)
{
	for (const void *end = bytes + len; bytes < end; bytes += 256)
#pragma GCC unroll 4
		for (int offset = 0; offset < 256; offset += 64)
			__builtin_prefetch(bytes + offset);
}
