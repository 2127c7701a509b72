/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Host tests. Each TEST() registers itself, and ends at the first check that fails. */
#ifndef UNIT_H
#define UNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* How many random cases a property is tried on. */
#define ROUNDS 20000

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);
_Noreturn void test_skip(const char *reason);
void test_equal(uint64_t got, uint64_t wanted, const char *text, const char *file, int line);

/* Every test starts from the same seed, which TCROCE_SEED can change. */
uint32_t random32(void);

static inline uint32_t random_below(uint32_t limit)
{
	return random32() % limit;
}

#define TEST(name)								\
	static void name(void);							\
	static struct test name##_test = { #name, name };			\
	static __attribute__((constructor)) void name##_register(void)		\
	{									\
		test_register(&name##_test);					\
	}									\
	static void name(void)

#define CHECK_EQ(got, wanted)	test_equal(got, wanted, #got, __FILE__, __LINE__)
#define CHECK(condition)	test_equal(!!(condition), true, #condition, __FILE__, __LINE__)

#endif /* UNIT_H */
