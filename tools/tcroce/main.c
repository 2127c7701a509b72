// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The tcroce command: its command line. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "module.h"
#include "text.h"
#include "util.h"

#define EXIT_USAGE	2

static const struct command {
	const char *name;
	int (*run)(const struct args *args);
	int min_words, max_words;
	unsigned int options;
	const char *synopsis;
	const char *summary;
	bool for_anyone;
} commands[] = {
	{ "add", cmd_add, 1, 1, O(NAME) | O(TYPE), "INTERFACE [--name DEV] [--type tcroce|rxe]",
	  "Create a device, or repair the one that the interface has" },
	{ "del", cmd_del, 1, 1, 0, "DEV", "Delete a device and its filters" },
	{ "drop-in", cmd_drop_in, 0, 0, 0, "",
	  "Have \"rdma link add ... type rxe\" make tcroce devices, or say why it cannot" },
	{ "cdi", cmd_cdi, 0, 0, 0, "", "Describe the devices to container runtimes, and name them" },
	{ "set", cmd_set, 1, INT_MAX, 0,
	  "DEV [segmentation auto|kernel|device|none] [recovery on|off] [congestion on|off]\n"
	  "                  [strict on|off] [firewall on|off] [full-frames on|off] [speed auto|GBPS]",
	  "Change or show a device's settings" },
	{ "status", cmd_status, 0, 1, O(JSON), "[DEV] [--json]",
	  "Show whether devices can carry traffic, and their GIDs", true },
	{ "stats", cmd_stats, 0, 1, O(QP) | O(JSON), "[DEV] [--qp N] [--json]",
	  "Show counters, QPs and their last errors" },
	{ "top", cmd_top, 0, 1, O(INTERVAL) | O(COUNT), "[DEV] [--interval SECONDS] [--count N]",
	  "Show live rates, busiest QPs first" },
	{ "metrics", cmd_metrics, 0, 1, 0, "[DEV]", "Print the counters for Prometheus" },
	{ "trace", cmd_trace, 0, 1, O(QP) | O(COUNT) | O(JSON), "[DEV] [--qp N] [--count N] [--json]",
	  "Show packets and state changes as they happen" },
	{ "doctor", cmd_doctor, 0, 1, O(SINCE) | O(JSON), "[DEV] [--since TIME|@SECONDS] [--json]",
	  "Find what is wrong, and say what to do" },
	{ "check", cmd_check, 1, INT_MAX, 0,
	  "[--json FILE] [--suppress FILE] [--seed N] [--timeout TIME]\n"
	  "                    [--like NAME|FILE [--hca NAME]] [--vendor ID|like]\n"
	  "                    [--fail WHAT]... [--sweep] -- COMMAND [ARGUMENT]...",
	  "Run a program under strict rules, and report its RDMA mistakes", true },
	{ "reasons", cmd_reasons, 0, 1, 0, "[NUMBER|NAME]",
	  "Explain a vendor_err, or list all reasons", true },
	{ "allow", cmd_allow, 1, INT_MAX, O(ANY), "DEV [PREFIX... | --any]",
	  "Change or show who may send to a device" },
	{ "fault", cmd_fault, 1, 2,
	  O(DIRECTION) | O(QP) | O(OPCODE) | O(PROBABILITY) | O(SEED) | O(NTH) | O(TIME),
	  "drop|corrupt|rnr|delay|reorder DEV [--direction rx|tx] [--qp N] [--opcode OPCODE]\n"
	  "                    [--probability P [--seed N] | --nth N] [--time TIME]\n"
	  "       tcroce fault error DEV --qp N | flap DEV [--time TIME] | fatal DEV\n"
	  "       tcroce fault list|clear [DEV]", "Bring about faults on purpose" },
	{ "reload", cmd_reload, 0, 1, 0, "[OBJECT]", "Replace the BPF programs under traffic" },
	{ "unload", cmd_unload, 0, 0, 0, "", "Remove all devices, filters, maps and the module" },
	{ "attach", cmd_attach, 1, 1, 0, "IFINDEX < NETNS",
	  "Attach the programs; the module runs this" },
};

static const struct option options[] = {
	[OPT_ANY]	  = { "any", no_argument },
	[OPT_COUNT]	  = { "count", required_argument },
	[OPT_DIRECTION]	  = { "direction", required_argument },
	[OPT_INTERVAL]	  = { "interval", required_argument },
	[OPT_JSON]	  = { "json", no_argument },
	[OPT_NAME]	  = { "name", required_argument },
	[OPT_NTH]	  = { "nth", required_argument },
	[OPT_OPCODE]	  = { "opcode", required_argument },
	[OPT_PROBABILITY] = { "probability", required_argument },
	[OPT_QP]	  = { "qp", required_argument },
	[OPT_SEED]	  = { "seed", required_argument },
	[OPT_SINCE]	  = { "since", required_argument },
	[OPT_TIME]	  = { "time", required_argument },
	[OPT_TYPE]	  = { "type", required_argument },
	[OPTIONS]	  = { "help", no_argument, NULL, 'h' },
	{}
};

static void print_help(FILE *out)
{
	fputs("usage: tcroce COMMAND [ARGUMENTS]\n       tcroce --version\n\n", out);
	for_each(command, commands, ARRAY_SIZE(commands))
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\nSee \"tcroce COMMAND --help\" and tcroce(8).\n", out);
}

static void print_synopsis(FILE *out, const struct command *command)
{
	fprintf(out, "usage: tcroce %s%s%s\n", command->name, *command->synopsis ? " " : "",
		command->synopsis);
}

static const struct command *command_named(const char *name)
{
	for_each(command, commands, ARRAY_SIZE(commands))
		if (!strcmp(name, command->name))
			return command;
	return NULL;
}

int bad_option(char **argv, int found)
{
	if (found == 'h') {
		print_synopsis(stdout, command_named(*argv));
		printf("%s.\n", command_named(*argv)->summary);
		exit(EXIT_SUCCESS);
	}
	if (found == ':')
		return fail(EUSAGE, "%s needs a value.", quoted(argv[optind - 1]));
	return fail(EUSAGE, "%s has no option %s.", *argv,
		    quoted(optopt && optopt <= CHAR_MAX ? (char[]) { '-', optopt, 0 } : argv[optind - 1]));
}

static int parse(const struct command *command, int argc, char **argv, struct args *args)
{
	int found, id, err = 0;

	/* Its options repeat, and end where those of its command begin. */
	if (command->run == cmd_check) {
		*args = (struct args){ .word = argv, .words = argc };
		return 0;
	}
	while ((found = getopt_long(argc, argv, ":h", options, &id)) != -1) {
		if (found)
			return bad_option(argv, found);
		if (!(command->options & 1 << id))
			return fail(EUSAGE, "%s has no option --%s.", command->name,
				    options[id].name);
		args->option[id] = optarg ?: "";
	}
	args->word = argv + optind;
	args->words = argc - optind;
	if (args->words < command->min_words)
		return fail(EUSAGE, "%s needs an argument.", command->name);
	if (args->words > command->max_words)
		return fail(EUSAGE, "%s is one argument too many.",
			    quoted(args->word[command->max_words]));
	if (args->option[OPT_QP])
		err = parse_qpn(args->option[OPT_QP], &args->qpn);
	if (!err && args->option[OPT_COUNT])
		err = parse_number("the count", args->option[OPT_COUNT], 1, UINT_MAX, &args->count);
	return err;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct args args = {};
	int err;

	err = parse(command, argc, argv, &args);
	if (!err && !command->for_anyone)
		err = require_root();
	err = err ?: command->run(&args);
	if (err == -EUSAGE) {
		print_synopsis(stderr, command);
		return EXIT_USAGE;
	}
	/* The module takes its helper's exit status for an errno. */
	if (command->run == cmd_attach)
		return -err;
	if (command->run == cmd_check && err >= 0)
		return err;
	if (!err && (fflush(stdout) || ferror(stdout)) && !interrupted())
		err = fail(EIO, "cannot write the output: %m.");
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version"))
		return puts("tcroce " VERSION) < 0;
	if (command_named(argv[1]))
		return run(command_named(argv[1]), argc - 1, argv + 1);
	complain("there is no command %s.\nList them with: tcroce help", quoted(argv[1]));
	return EXIT_USAGE;
}
