/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two passes over a payload: CRC-32 and copying. On x86-64 both can use the
 * vector unit. All of these need the CPU lock.
 */
#ifndef TCROCE_KMOD_BYTES_H
#define TCROCE_KMOD_BYTES_H

#include <linux/crc32.h>
#include <linux/string.h>

#ifdef CONFIG_X86_64
void tcroce_bytes_init(void);
void tcroce_bytes_begin(bool many_calls);
void tcroce_bytes_end(void);
u32 tcroce_crc(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
void tcroce_copy(void *to, const void *from, u32 len);

/* vector_x86.c, for which the caller has the FPU. */
u32 tcroce_crc_avx(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
u32 tcroce_crc_vpclmul(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
void tcroce_copy_avx(void *to, const void *from, u32 len);
#else
static inline void tcroce_bytes_init(void)
{
}

static inline void tcroce_bytes_begin(bool many_calls)
{
}

static inline void tcroce_bytes_end(void)
{
}

/* Here crc32_le() already uses the CPU's instructions, if it has any. */
static inline u32 tcroce_crc(u32 crc, const void *head, u32 head_len, const void *data, u32 len)
{
	return crc32_le(crc32_le(crc, head, head_len), data, len);
}

static inline void tcroce_copy(void *to, const void *from, u32 len)
{
	memcpy(to, from, len);
}
#endif

#endif /* TCROCE_KMOD_BYTES_H */
