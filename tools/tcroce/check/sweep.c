// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* --sweep: run the command once for each point at which something can fail. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../json.h"
#include "check.h"

/* Without --timeout, a run may take so much longer than the first one. */
#define LIMIT_FACTOR	5
#define LIMIT_EXTRA_NS	(5 * NSEC_PER_SEC)

static struct point {
	struct failure failure;
	const struct results *known;
	struct heard *failed;	/* where the failure happened; NULL if the run never came there */
	struct heard **deaths;	/* where each process was when a signal ended it */
	size_t death_count;
	struct results results;
	const char *outcome;	/* NULL if the program coped */
	int signal;
} *points;
static size_t point_count, unreached;

/* Several processes may tell of the same point, since each counts for itself. */
void sweep_add_point(const struct heard *heard)
{
	for_each(point, points, point_count)
		if (!memcmp(&point->failure, &heard->message.failure, sizeof(point->failure)))
			return;
	append(points, point_count)->failure = heard->message.failure;
}

static void hear(const struct heard *heard, void *arg)
{
	struct point *point = arg;

	if (heard->message.kind == MESSAGE_FAILED && !point->failed)
		point->failed = heard_copy(heard);
	else if (heard->message.kind == MESSAGE_SIGNAL)
		*append(point->deaths, point->death_count) = heard_copy(heard);
	else if (heard->message.kind == MESSAGE_FINDING && !results_have(point->known, heard))
		results_add(&point->results, heard);
}

/* A process with a signal handler of its own tells us nothing, but its shell passes the signal on. */
static int crash_signal(const struct point *point, const struct run *run)
{
	int signal = point->death_count ? (int)point->deaths[0]->message.count : run->status - 128;

	return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
	       signal == SIGILL ? signal : 0;
}

static void report(const struct point *point, const struct run *run)
{
	fprintf(stderr, "%stcroce check: with --fail %s, the command ", isatty(STDERR_FILENO) ? "\r\033[K" : "",
		failure_text(&point->failure));
	if (run->hung)
		fprintf(stderr, "hung: it had not ended after %.1f s.\n", run->limit_ns / 1e9);
	else if (point->signal)
		fprintf(stderr, "crashed with SIG%s.\n", sigabbrev_np(point->signal));
	else
		fputs("made a mistake.\n", stderr);
	if (point->failed)
		backtraces_print(point->failed);
	for_each(death, point->deaths, point->death_count)
		backtraces_print(*death);
	for_each(result, point->results.all, point->results.count)
		if ((*result)->error && !(*result)->suppressed)
			result_print(*result);
}

static void show_progress(const struct point *point)
{
	bool terminal = isatty(STDERR_FILENO);

	fprintf(stderr, "tcroce check: run %td of %zu: --fail %s%s", point - points + 1, point_count,
		failure_text(&point->failure), terminal ? "\033[K\r" : "\n");
}

int sweep_run(const struct run *learnt, const struct results *known)
{
	int bad = 0;

	for_each(point, points, point_count) {
		struct run run = {
			.command = learnt->command, .plan = learnt->plan, .captive = true, .silent = true,
			.limit_ns = learnt->limit_ns ?: LIMIT_FACTOR * learnt->took_ns + LIMIT_EXTRA_NS,
			.hear = hear, .arg = point,
		};
		int err;

		run.plan.learns = false;
		run.plan.failure_count = 1;
		run.plan.failures[0] = point->failure;
		point->known = known;
		show_progress(point);
		err = run_command(&run);
		if (err || run.interrupted)
			return err ?: fail(EINTR, "the sweep was stopped after %td runs.", point - points);

		unreached += !point->failed;
		point->signal = run.hung ? 0 : crash_signal(point, &run);
		point->outcome = run.hung ? "hung" : point->signal ? "crashed" :
				 point->results.errors ? "error" : NULL;
		if (point->outcome)
			report(point, &run);
		bad += !!point->outcome;
	}
	say("%zu failures were tried, and the command mishandled %d.", point_count - unreached, bad);
	if (unreached)
		say("%zu more did not happen, because the command's calls vary from run to run.", unreached);
	return bad;
}

/* The member "sweep". */
void sweep_json(void)
{
	json_open("sweep", '{');
	json_number("points", point_count);
	json_number("unreached", unreached);
	json_open("mishandled", '[');
	for_each(point, points, point_count) {
		if (!point->outcome)
			continue;
		json_open(NULL, '{');
		json_string("fail", failure_text(&point->failure));
		json_string("outcome", point->outcome);
		json_number("signal", point->signal);
		backtraces_json(point->failed);
		json_open("ended", '[');
		for_each(death, point->deaths, point->death_count) {
			json_open(NULL, '{');
			json_number("pid", (*death)->message.pid);
			backtraces_json(*death);
			json_close('}');
		}
		json_close(']');
		results_json(&point->results);
		json_close('}');
	}
	json_close(']');
	json_close('}');
}
