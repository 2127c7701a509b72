/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two passes over a payload: CRC-32 and copying. On x86-64 both can use the
 * vector unit; see bytes_x86.c. All of these need the CPU lock.
 */

#ifdef CONFIG_X86_64
#include <linux/static_call.h>
#include <asm/fpu/api.h>

/* Below this, saving the user's registers costs more than it gains. */
#define VECTOR_MIN	256

enum fpu_use {
	FPU_PER_CALL,
	FPU_KEEP,		/* whoever takes the FPU next keeps it */
	FPU_WANTED,		/* and there is enough to do for any call to take it */
	FPU_KEPT,
};

DECLARE_PER_CPU(enum fpu_use, tcroce_fpu_use);

/* From here to tcroce_bytes_end(), all calls share one FPU section. False if inside another. */
static inline bool tcroce_bytes_begin(bool many_calls)
{
	enum fpu_use use = __this_cpu_read(tcroce_fpu_use);

	/* With PREEMPT_RT, the spinlocks in between may sleep. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && use <= FPU_KEEP)
		__this_cpu_write(tcroce_fpu_use, many_calls ? FPU_WANTED : FPU_KEEP);
	return use == FPU_PER_CALL;
}

static inline void tcroce_bytes_end(void)
{
	if (__this_cpu_read(tcroce_fpu_use) == FPU_KEPT)
		kernel_fpu_end();
	__this_cpu_write(tcroce_fpu_use, FPU_PER_CALL);
}

/* vector_x86.c, for which the caller has the FPU. */
u32 tcroce_crc_avx(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
u32 tcroce_crc_vpclmul(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
u32 tcroce_crc_avx512(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
void tcroce_copy_avx(void *to, const void *from, u32 len);

char *tcroce_bytes_init(void);
DECLARE_STATIC_CALL(tcroce_crc_by_vector, tcroce_crc_avx);
u32 tcroce_crc_slowly(u32 crc, const void *head, u32 head_len, const void *data, u32 len);
void tcroce_copy_slowly(void *to, const void *from, u32 len);

/* The CRC register after @head and then @data, which are whole words. */
static __always_inline u32 tcroce_crc(u32 crc, const void *head, u32 head_len, const void *data,
				      u32 len)
{
	if (__this_cpu_read(tcroce_fpu_use) == FPU_KEPT)
		return static_call(tcroce_crc_by_vector)(crc, head, head_len, data, len);
	return tcroce_crc_slowly(crc, head, head_len, data, len);
}

static __always_inline void tcroce_copy(void *to, const void *from, u32 len)
{
	/* KASAN does not see what the vector copy touches. */
	if (IS_ENABLED(CONFIG_KASAN) || cpu_feature_enabled(X86_FEATURE_FSRM) || len < VECTOR_MIN)
		memcpy(to, from, len);
	else if (__this_cpu_read(tcroce_fpu_use) == FPU_KEPT)
		tcroce_copy_avx(to, from, len);
	else
		tcroce_copy_slowly(to, from, len);
}
#else
#define tcroce_bytes_init()		"kernel"
#define tcroce_bytes_end()		do { } while (0)
#define tcroce_copy			memcpy

static inline bool tcroce_bytes_begin(bool many_calls)
{
	return false;
}

/* Here crc32_le() already uses the CPU's instructions, if it has any. */
static inline u32 tcroce_crc(u32 crc, const void *head, u32 head_len, const void *data, u32 len)
{
	return crc32_le(crc32_le(crc, head, head_len), data, len);
}
#endif
