// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * When to use the vector unit. x86's crc32_le() goes by tables or, on newer kernels,
 * takes the FPU twice for each packet, which the benchmark's "write" rows show.
 * Without fast short REP MOVSB its memcpy() moves eight bytes at a time.
 */
#include <linux/jump_label.h>
#include <linux/percpu.h>
#include <asm/fpu/api.h>

#include "bytes.h"
#include "crc_shift.h"

/* Below this, saving the user's registers costs more than it gains. */
#define VECTOR_MIN	256
#define SHIFT_MIN	128

enum fpu_use {
	FPU_PER_CALL,
	FPU_KEEP,		/* whoever takes the FPU next keeps it */
	FPU_WANTED,		/* and there is enough to do for any call to take it */
	FPU_KEPT,
};

static DEFINE_STATIC_KEY_FALSE(use_avx);
static DEFINE_STATIC_KEY_FALSE(use_vpclmul);
static DEFINE_PER_CPU(enum fpu_use, fpu_use);

void tcroce_bytes_init(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ) || !boot_cpu_has(X86_FEATURE_AVX) ||
	    !cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		return;
	static_branch_enable(&use_avx);
	if (boot_cpu_has(X86_FEATURE_VPCLMULQDQ) && boot_cpu_has(X86_FEATURE_AVX2))
		static_branch_enable(&use_vpclmul);
}

/* From here to the first tcroce_bytes_end(), all calls share one FPU section. */
void tcroce_bytes_begin(bool many_calls)
{
	/* With PREEMPT_RT, the spinlocks in between may sleep. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && __this_cpu_read(fpu_use) == FPU_PER_CALL)
		__this_cpu_write(fpu_use, many_calls ? FPU_WANTED : FPU_KEEP);
}

void tcroce_bytes_end(void)
{
	if (__this_cpu_read(fpu_use) == FPU_KEPT)
		kernel_fpu_end();
	__this_cpu_write(fpu_use, FPU_PER_CALL);
}

static noinline bool take_fpu(u32 len)
{
	bool registers_saved = test_thread_flag(TIF_NEED_FPU_LOAD) || current->flags & PF_KTHREAD;
	enum fpu_use use = __this_cpu_read(fpu_use);

	if ((len < VECTOR_MIN && !registers_saved && use != FPU_WANTED) || !irq_fpu_usable())
		return false;
	kernel_fpu_begin_mask(0);
	if (use != FPU_PER_CALL)
		__this_cpu_write(fpu_use, FPU_KEPT);
	return true;
}

static __always_inline bool vector_get(u32 len)
{
	return static_branch_likely(&use_avx) &&
	       (__this_cpu_read(fpu_use) == FPU_KEPT || take_fpu(len));
}

static __always_inline void vector_put(void)
{
	if (__this_cpu_read(fpu_use) != FPU_KEPT)
		kernel_fpu_end();
}

static noinline u32 crc_by_scalar(u32 crc, const void *head, u32 head_len, const void *data,
				  u32 len)
{
	u64 rest[CRC_SHIFT_WORDS];

	crc = crc32_le(crc, head, head_len);
	if (len < SHIFT_MIN)
		return crc32_le(crc, data, len);
	crc_shift(crc, data, len / 8, rest);
	return crc32_le(crc32_le(0, (u8 *)rest, sizeof(rest)), data + (len & ~7), len % 8);
}

static __always_inline u32 crc_by_vector(u32 crc, const void *head, u32 head_len, const void *data,
					 u32 len)
{
	if (static_branch_likely(&use_vpclmul))
		return tcroce_crc_vpclmul(crc, head, head_len, data, len);
	return tcroce_crc_avx(crc, head, head_len, data, len);
}

static noinline u32 crc_without_fpu(u32 crc, const void *head, u32 head_len, const void *data,
				    u32 len)
{
	if (!vector_get(len))
		return crc_by_scalar(crc, head, head_len, data, len);
	crc = crc_by_vector(crc, head, head_len, data, len);
	vector_put();
	return crc;
}

/* The CRC register after @head and then @data. */
__always_inline u32 tcroce_crc(u32 crc, const void *head, u32 head_len, const void *data, u32 len)
{
	if ((head_len | len) % 4)
		return crc_by_scalar(crc, head, head_len, data, len);
	if (__this_cpu_read(fpu_use) == FPU_KEPT)
		return crc_by_vector(crc, head, head_len, data, len);
	return crc_without_fpu(crc, head, head_len, data, len);
}

__always_inline void tcroce_copy(void *to, const void *from, u32 len)
{
	/* KASAN does not see what the vector copy touches. */
	if (IS_ENABLED(CONFIG_KASAN) || cpu_feature_enabled(X86_FEATURE_FSRM) ||
	    len < VECTOR_MIN || !vector_get(len)) {
		memcpy(to, from, len);
		return;
	}
	tcroce_copy_avx(to, from, len);
	vector_put();
}
