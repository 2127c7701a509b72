// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Runs the tests whose names match a glob, each in a process of its own, and prints TAP. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define EXIT_SKIPPED 77

static struct test *tests, **tests_end = &tests;
static const struct test *current;
static unsigned int number;

void test_register(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
}

void test_skip(const char *reason)
{
	printf("ok %u - %s # SKIP %s\n", number, current->name, reason);
	exit(EXIT_SKIPPED);
}

void test_equal(uint64_t got, uint64_t wanted, const char *text, const char *file, int line)
{
	if (got == wanted)
		return;
	printf("# %s:%d: %s is %#" PRIx64 ", not %#" PRIx64 "\n", file, line, text, got, wanted);
	exit(EXIT_FAILURE);
}

uint32_t random32(void)
{
	return mrand48();
}

static bool run(void)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		current->run();
		exit(EXIT_SUCCESS);
	}
	if (wait(&status) < 0) {
		perror("wait");
		exit(EXIT_FAILURE);
	}
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
		return true;
	if (WIFSIGNALED(status))
		printf("# killed by signal %d\n", WTERMSIG(status));
	printf("%s %u - %s\n", status ? "not ok" : "ok", number, current->name);
	return !status;
}

int main(int argc, char **argv)
{
	bool passed = true;

	srand48(atol(getenv("TCROCE_SEED") ?: "1"));
	for (current = tests; current; current = current->next) {
		if (argc > 1 && fnmatch(argv[1], current->name, 0))
			continue;
		number++;
		passed &= run();
	}
	printf("1..%u\n", number);
	return !passed || !number;
}
