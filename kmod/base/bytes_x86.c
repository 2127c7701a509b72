// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * When to use the vector unit. x86's crc32_le() goes by tables or, on newer kernels,
 * takes the FPU twice for each packet. Without fast short REP MOVSB its memcpy() moves
 * eight bytes at a time.
 */
#include "base.h"
#include "crc_shift.h"

#define SHIFT_MIN	128

static DEFINE_STATIC_KEY_FALSE(use_avx);
DEFINE_STATIC_CALL(tcroce_crc_by_vector, tcroce_crc_avx);
DEFINE_PER_CPU(enum fpu_use, tcroce_fpu_use);

/* Returns the name of the CRC routine. */
char *tcroce_bytes_init(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ) || !boot_cpu_has(X86_FEATURE_AVX) ||
	    !cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		return "shifts";
	static_branch_enable(&use_avx);
	if (!boot_cpu_has(X86_FEATURE_VPCLMULQDQ) || !boot_cpu_has(X86_FEATURE_AVX2))
		return "avx";

	if (boot_cpu_has(X86_FEATURE_AVX512F) && cpu_has_xfeatures(XFEATURE_MASK_AVX512, NULL)) {
		static_call_update(tcroce_crc_by_vector, tcroce_crc_avx512);
		return "avx512";
	}
	static_call_update(tcroce_crc_by_vector, tcroce_crc_vpclmul);
	return "vpclmulqdq";
}

static noinline bool take_fpu(u32 len)
{
	bool registers_saved = test_thread_flag(TIF_NEED_FPU_LOAD) || current->flags & PF_KTHREAD;
	enum fpu_use use = __this_cpu_read(tcroce_fpu_use);

	if ((len < VECTOR_MIN && !registers_saved && use != FPU_WANTED) || !irq_fpu_usable())
		return false;
	kernel_fpu_begin_mask(0);
	if (use != FPU_PER_CALL)
		__this_cpu_write(tcroce_fpu_use, FPU_KEPT);
	return true;
}

static __always_inline bool vector_get(u32 len)
{
	return static_branch_likely(&use_avx) &&
	       (__this_cpu_read(tcroce_fpu_use) == FPU_KEPT || take_fpu(len));
}

static __always_inline void vector_put(void)
{
	if (__this_cpu_read(tcroce_fpu_use) != FPU_KEPT)
		kernel_fpu_end();
}

u32 tcroce_crc_slowly(u32 crc, const void *head, u32 head_len, const void *data, u32 len)
{
	u64 rest[CRC_SHIFT_WORDS];

	if (vector_get(len)) {
		crc = static_call(tcroce_crc_by_vector)(crc, head, head_len, data, len);
		vector_put();
		return crc;
	}
	crc = crc32_le(crc, head, head_len);
	if (len < SHIFT_MIN)
		return crc32_le(crc, data, len);
	crc_shift(crc, data, len / 8, rest);
	return crc32_le(crc32_le(0, (u8 *)rest, sizeof(rest)), data + (len & ~7), len % 8);
}

void tcroce_copy_slowly(void *to, const void *from, u32 len)
{
	if (!vector_get(len)) {
		memcpy(to, from, len);
		return;
	}
	tcroce_copy_avx(to, from, len);
	vector_put();
}
