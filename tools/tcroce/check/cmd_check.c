// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce check: its options, the first or only run of the command, and the verdict. */
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "../commands.h"
#include "../json.h"
#include "../snapshot.h"
#include "check.h"

#define MAX_TIMEOUT_US	(24 * 3600000000ull)
#define FAILURES_SHOWN	3	/* of one rule */

struct check {
	struct run run;
	const char *like, *hca, *vendor, *json;
	struct results results;
	__u64 hits[CHECK_MAX_FAILURES];
	bool opened;
};

enum { FAIL = 256, HCA, JSON, LIKE, SEED, SUPPRESS, SWEEP, TIMEOUT, VENDOR };

static const struct option options[] = {
	{ "fail", required_argument, NULL, FAIL },
	{ "hca", required_argument, NULL, HCA },
	{ "json", required_argument, NULL, JSON },
	{ "like", required_argument, NULL, LIKE },
	{ "seed", required_argument, NULL, SEED },
	{ "suppress", required_argument, NULL, SUPPRESS },
	{ "sweep", no_argument, NULL, SWEEP },
	{ "timeout", required_argument, NULL, TIMEOUT },
	{ "vendor", required_argument, NULL, VENDOR },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static int take_option(struct check *check, int option)
{
	struct check_plan *plan = &check->run.plan;
	__u64 seed, us = 0;
	int err = 0;

	switch (option) {
	case FAIL:
		if (plan->failure_count == CHECK_MAX_FAILURES)
			return fail(EUSAGE, "--fail can be given at most %d times.", CHECK_MAX_FAILURES);
		return failure_parse(optarg, &plan->failures[plan->failure_count++]);
	case SUPPRESS:
		return suppressions_read(optarg);
	case SEED:
		err = parse_number("the seed", optarg, 0, UINT_MAX, &seed);
		plan->seed = seed;
		break;
	case TIMEOUT:
		err = parse_time(optarg, MAX_TIMEOUT_US, &us);
		check->run.limit_ns = us * 1000;
		break;
	case SWEEP:
		plan->learns = true;
		break;
	case HCA:
		check->hca = optarg;
		break;
	case JSON:
		check->json = optarg;
		break;
	case LIKE:
		check->like = optarg;
		break;
	case VENDOR:
		check->vendor = optarg;
		break;
	}
	return err;
}

static int choose_nic(struct check *check)
{
	struct check_plan *plan = &check->run.plan;
	bool builtin = check->like && nic_builtin(check->like, &plan->nic);
	__u64 vendor = 0;
	int err = 0;

	if (check->hca && (builtin || !check->like))
		return fail(EUSAGE, "--hca chooses a device in the file of --like, and there is no such file.");
	if (check->like && !builtin)
		err = devinfo_read(check->like, check->hca, &plan->nic);
	if (err || !check->vendor)
		return err;
	if (strcasecmp(check->vendor, "like"))
		err = parse_number("the vendor id", check->vendor, 1, 0xffffff, &vendor);
	else if (!plan->nic.vendor_id)
		err = fail(EUSAGE, "\"--vendor like\" needs a --like with one vendor. Or give the id, such as 0x02c9.");
	plan->vendor_id = vendor ?: plan->nic.vendor_id;
	return err;
}

static int parse(struct check *check, int argc, char **argv)
{
	struct check_plan *plan = &check->run.plan;
	int found, err = 0;

	while (!err && (found = getopt_long(argc, argv, "+:h", options, NULL)) != -1)
		err = found < FAIL ? bad_option(argv, found) : take_option(check, found);
	if (err)
		return err;
	if (optind == argc)
		return fail(EUSAGE, "check needs a command to run.");
	if (plan->learns && plan->failure_count)
		return fail(EUSAGE, "--sweep chooses the failures itself; omit --fail.");
	check->run.command = argv + optind;
	check->run.captive = plan->learns || check->run.limit_ns;
	plan->tells_crashes = check->run.captive || plan->failure_count;
	return choose_nic(check);
}

static void hear(const struct heard *heard, void *arg)
{
	const struct check_message *message = &heard->message;
	const struct result *result;
	struct check *check = arg;

	switch (message->kind) {
	case MESSAGE_OPENED:
		check->opened = true;
		break;
	case MESSAGE_FINDING:
		result = results_add(&check->results, heard);
		if (result)
			result_print(result);
		break;
	case MESSAGE_FAILED:
		check->opened = true;
		if (check->hits[message->count % CHECK_MAX_FAILURES]++ >= FAILURES_SHOWN)
			break;
		say("--fail %s happens now in %s.", failure_text(&message->failure),
		    owner_text(message->owner, message->pid));
		backtraces_print(heard);
		break;
	case MESSAGE_POINT:
		sweep_add_point(heard);
		break;
	case MESSAGE_SIGNAL:
		if (check->run.hung)
			say("%s has hung.", owner_text(message->owner, message->pid));
		else
			say("%s has crashed with SIG%s.", owner_text(message->owner, message->pid),
			    sigabbrev_np(message->count) ?: "?");
		backtraces_print(heard);
		break;
	}
}

static void sum_up(const struct check *check)
{
	const struct check_plan *plan = &check->run.plan;
	const struct results *results = &check->results;

	if (check->run.hung)
		say("the command was killed, because it had not ended after %.1f s.", check->run.limit_ns / 1e9);
	if (!check->opened) {
		say("nothing was checked, because the command opened no device of type tcroce. See: tcroce status");
		return;
	}
	for (__u32 i = 0; i < plan->failure_count; i++)
		if (check->hits[i] != 1)
			say("--fail %s happened %llu times.", failure_text(&plan->failures[i]), check->hits[i]);
	results_print_repeats(results);
	say("%u error%s, %u warning%s, %u suppressed, with --seed %u.", results->errors,
	    results->errors == 1 ? "" : "s", results->warnings, results->warnings == 1 ? "" : "s",
	    results->suppressed, plan->seed);
}

static int write_json(const struct check *check, FILE *file, int status)
{
	json_write_to(file);
	json_open(NULL, '{');
	json_number("seed", check->run.plan.seed);
	json_number("status", status);
	json_bool("checked", check->opened);
	json_number("errors", check->results.errors);
	json_number("warnings", check->results.warnings);
	json_number("suppressed", check->results.suppressed);
	results_json(&check->results);
	if (check->run.plan.learns)
		sweep_json();
	json_close('}');
	return ferror(file) | fclose(file) ? fail(errno, "cannot write %s: %m.", quoted(check->json)) : 0;
}

/* Returns the number of bad runs. */
static int start_sweep(const struct check *check)
{
	if (check->run.status || !check->opened)
		return fail(EINVAL, "there is no sweep, because the command has to succeed on a device when nothing fails.\n"
				    "Its status was %d.", check->run.status);
	return sweep_run(&check->run, &check->results);
}

/* AddressSanitizer's reports then count as crashes. The user's own options come later, and win. */
static void make_sanitizer_abort(void)
{
	const char *given = getenv("ASAN_OPTIONS") ?: "";
	char *all = resize(NULL, strlen(given) + 64, 1);

	sprintf(all, "abort_on_error=1:detect_leaks=0:%s", given);
	setenv("ASAN_OPTIONS", all, 1);
	free(all);
}

/* Its words are its whole command line. Returns the exit status, or a negative errno. */
int cmd_check(const struct args *args)
{
	static struct check check = { .run = { .plan.version = CHECK_VERSION, .hear = hear, .arg = &check } };
	int err, status;
	FILE *json;

	/* Each finding is one write, so that the command's own output cannot cut into it. */
	setvbuf(stderr, NULL, _IOFBF, CHECK_MAX_MESSAGE);
	if (getrandom(&check.run.plan.seed, sizeof(check.run.plan.seed), 0) < 0)
		return fail(errno, "cannot choose a seed: %m.\nGive one with --seed.");
	err = parse(&check, args->words, args->word);
	if (err)
		return err;
	json = check.json ? fopen(check.json, "we") : NULL;
	if (check.json && !json)
		return fail(errno, "cannot write %s: %m.", quoted(check.json));
	if (check.run.plan.learns)
		make_sanitizer_abort();

	say("the seed is %u.", check.run.plan.seed);
	err = run_command(&check.run);
	if (err)
		return err;
	sum_up(&check);
	err = check.run.plan.learns ? start_sweep(&check) : 0;
	status = check.run.status ?: err < 0 ? EXIT_FAILURE : err || check.results.errors ? EXIT_FOUND : 0;
	return (json ? write_json(&check, json, status) : 0) ?: status;
}
