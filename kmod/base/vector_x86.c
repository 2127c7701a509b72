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

static __always_inline void copy_stride(void *to, const void *from)
{
	asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
		     "vmovdqu \\n * 32(%1), %%ymm\\n\n"
		     ".endr\n"
		     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
		     "vmovdqu %%ymm\\n, \\n * 32(%0)\n"
		     ".endr\n"
		     : : "r"(to), "r"(from)
		     : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
}

/* Goes upwards, for programs that watch the last byte. */
void tcroce_copy_avx(void *to, const void *from, u32 len)
{
#pragma GCC unroll 4
	for (; len >= COPY_STRIDE; len -= COPY_STRIDE, to += COPY_STRIDE, from += COPY_STRIDE)
		copy_stride(to, from);
	if (len)
		memcpy(to, from, len);
}
#endif
