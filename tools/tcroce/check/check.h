/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of "tcroce check" share. provider/check/plan.h describes the other side. */
#ifndef TCROCE_CMD_CHECK_H
#define TCROCE_CMD_CHECK_H

#include <stdio.h>

#include "../../../provider/check/plan.h"
#include "../text.h"
#include "../util.h"

#define EXIT_FOUND	121
#define EXIT_TIMED_OUT	124

#define say(format, ...)	fprintf(stderr, "tcroce check: " format "\n", ##__VA_ARGS__)

/* A message from a checked process, and the frames that followed it. */
struct heard {
	struct check_message message;
	size_t size;
	char frames[];
};

/* backtrace.c */

struct frame {
	const char *object;
	__u64 offset;
	const char *function, *file;	/* NULL if unknown */
	int line;
};

struct backtrace {
	struct frame *frames;
	size_t count;
};

/* The caller frees its frames, which point into @heard. */
struct backtrace backtrace_of(const struct heard *heard, enum frame_role role);
void backtraces_print(const struct heard *heard);
void backtraces_json(const struct heard *heard);

/* devinfo.c */

#define DEVINFO_MAX_SIZE	(1 << 20)

/* Changes @text, which has room for one more byte. @hca may be NULL. Reports its errors. */
int devinfo_parse(char *text, size_t size, const char *hca, struct nic *nic);
int devinfo_read(const char *path, const char *hca, struct nic *nic);

/* failures.c */

int failure_parse(const char *arg, struct failure *failure);
const char *failure_text(const struct failure *failure);

/* nics.c */

#define NIC_NAMES	"connectx-6, thor, thor2, e810, ionic, erdma and portable"

bool nic_builtin(const char *name, struct nic *nic);

/* results.c */

struct result {
	struct heard *heard;	/* the first time */
	__u64 count;
	bool error, suppressed;
};

struct results {
	void *tree;
	struct result **all;
	size_t count;
	unsigned int errors, warnings, suppressed;
};

struct heard *heard_copy(const struct heard *heard);
/* Returns the result if it is new, and is to be shown. */
const struct result *results_add(struct results *results, const struct heard *heard);
bool results_have(const struct results *results, const struct heard *heard);
void result_print(const struct result *result);
void results_print_repeats(const struct results *results);
void results_json(const struct results *results);

/* run.c */

struct run {
	char **command;
	struct check_plan plan;
	__u64 limit_ns;		/* 0 for none */
	bool captive;		/* it gets no input, and all its processes end with it */
	bool silent;		/* its output is discarded */
	void (*hear)(const struct heard *heard, void *arg);
	void *arg;

	int status;		/* as a shell would give it */
	int signal;		/* that ended the command itself, or 0 */
	bool hung;
	bool interrupted;	/* we were told to stop */
	__u64 took_ns;
};

int run_command(struct run *run);

/* suppress.c */

int suppressions_read(const char *path);
bool is_suppressed(const struct heard *heard);

/* sweep.c */

void sweep_add_point(const struct heard *heard);
/* After the run that learnt the points, with its results. Returns the number of bad runs. */
int sweep_run(const struct run *learnt, const struct results *known);
void sweep_json(void);

#endif /* TCROCE_CMD_CHECK_H */
