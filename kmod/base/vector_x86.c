// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The code that uses vector registers, in an object of its own with its own flags. */
#include "base.h"

#ifndef __CHECKER__	/* sparse has no vector types */
#include "crc_fold.h"

#define COPY_STRIDE	256

CRC_AVX __flatten u32 tcroce_crc_avx(u32 crc, const void *head, u32 head_len, const void *data,
				     u32 len)
{
	return crc_fold_avx(crc, head, head_len, data, len);
}

CRC_VPCLMUL __flatten u32 tcroce_crc_vpclmul(u32 crc, const void *head, u32 head_len,
					     const void *data, u32 len)
{
	return crc_fold_vpclmul(crc, head, head_len, data, len);
}

CRC_AVX512 __flatten u32 tcroce_crc_avx512(u32 crc, const void *head, u32 head_len,
					   const void *data, u32 len)
{
	return crc_fold_avx512(crc, head, head_len, data, len);
}

static __always_inline void copy_stride(void *to, const void *from, const int index)
{
	asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
		     "vmovdqu %c2 + \\n * 32(%1), %%ymm\\n\n"
		     ".endr\n"
		     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
		     "vmovdqu %%ymm\\n, %c2 + \\n * 32(%0)\n"
		     ".endr\n"
		     : : "r"(to), "r"(from), "i"(index * COPY_STRIDE)
		     : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
}

/* Of a stride or more. The last may overlap the one before it. */
void tcroce_copy_avx(void *to, const void *from, u32 len)
{
	for (; len >= 4 * COPY_STRIDE; len -= 4 * COPY_STRIDE) {
		copy_stride(to, from, 0);
		copy_stride(to, from, 1);
		copy_stride(to, from, 2);
		copy_stride(to, from, 3);
		to += 4 * COPY_STRIDE;
		from += 4 * COPY_STRIDE;
	}
	if (!len)
		return;
	for (; len > COPY_STRIDE; len -= COPY_STRIDE, to += COPY_STRIDE, from += COPY_STRIDE)
		copy_stride(to, from, 0);
	copy_stride(to + len, from + len, -1);
}
#endif
