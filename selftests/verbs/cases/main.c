// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Runs the chosen cases and prints TAP. $CASE, if set, narrows the choice. */
#include <fnmatch.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cases.h"

#define MAX_CASES	256
#define MAX_REASON	200

struct endpoint endpoints[2];

static struct {
	char name[80];
	void (*run)(void);
} cases[MAX_CASES];
static int case_count;
static char *skip_reason;	/* shared with the case's process */

void case_add(const char *file, const char *name, void (*run)(void))
{
	const char *base = basename(file);

	EXPECT(case_count < MAX_CASES);
	snprintf(cases[case_count].name, sizeof(cases->name), "%.*s/%s", (int)strcspn(base, "."),
		 base, name);
	cases[case_count++].run = run;
}

void skip(const char *reason)
{
	snprintf(skip_reason, MAX_REASON, "%s", reason);
	_exit(EXIT_SKIP);
}

/* fork(), for a child that does not outlive us. */
pid_t start_child(void)
{
	pid_t child = fork();

	EXPECT(child >= 0);
	if (!child)
		OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return child;
}

static int wait_status(pid_t child)
{
	int status;

	EXPECT_EQ(waitpid(child, &status, 0), child);
	return status;
}

void expect_exit(pid_t child)
{
	EXPECT_EQ(wait_status(child), 0);
}

static bool run_case(int index, int number)
{
	const char *name = cases[index].name;
	uint64_t start_ns = now_ns();
	pid_t child = start_child();
	int status;

	if (!child) {
		cases[index].run();
		_exit(0);
	}

	status = wait_status(child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP) {
		printf("ok %d %s # SKIP %s\n", number, name, skip_reason);
		return true;
	}
	if (WIFSIGNALED(status))
		printf("# %s\n", strsignal(WTERMSIG(status)));
	printf("%sok %d %s # %" PRIu64 " ms\n", status ? "not " : "", number, name,
	       (now_ns() - start_ns) / 1000000);
	return !status;
}

/* The last pattern that fits decides; one that begins with '!' excludes. */
static bool matches(const char *name, char **globs)
{
	bool chosen = false;

	for (; *globs; globs++)
		if (!fnmatch(*globs + (**globs == '!'), name, 0))
			chosen = **globs != '!';
	return chosen;
}

int main(int argc, char **argv)
{
	const char *only = getenv("CASE");
	int known = 0, ran = 0, failed = 0;

	if (argc < 4) {
		fputs("usage: cases DEVICE:GID DEVICE:GID GLOB...\n", stderr);
		for (int i = 0; i < case_count; i++)
			fprintf(stderr, "  %s\n", cases[i].name);
		return 2;
	}

	setlinebuf(stdout);
	endpoints[0] = endpoint_parse(argv[1]);
	endpoints[1] = endpoint_parse(argv[2]);
	skip_reason = mmap(NULL, MAX_REASON, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
			   0);
	EXPECT(skip_reason != MAP_FAILED);
	/* Load the providers once, and not in every case. */
	ibv_free_device_list(MADE(ibv_get_device_list(NULL)));

	for (int i = 0; i < case_count; i++) {
		if (!matches(cases[i].name, argv + 3))
			continue;
		known++;
		if (!only || !*only || !fnmatch(only, cases[i].name, 0))
			failed += !run_case(i, ++ran);
	}
	if (!known)
		FAIL("no case matches %s", argv[3]);
	printf("1..%d\n", ran);
	return !!failed;
}
