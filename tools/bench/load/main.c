// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The benchmark's load generator. It does what perftest and qperf cannot: short
 * runs that sleep, the same traffic over TCP, verified data, thousands of QPs
 * and keys, and flows that start together. Each result is a line of JSON.
 */
#include <signal.h>

#include "load.h"

static const char usage[] =
	"usage: load serve ADDRESS PORT [device=NAME gid=INDEX]\n"
	"       load write|send|read|tcp ADDRESS PORT [device=NAME gid=INDEX] [SETTING=NUMBER]...\n"
	"       load objects device=NAME gid=INDEX [qps=N] [mrs=N] [interval_ms=N]\n"
	"The settings are the members of struct plan, \"gated\" and \"spent=FILE\".";

static const char *const op_names[] = {
	[OP_WRITE] = "write", [OP_SEND] = "send", [OP_READ] = "read", [OP_TCP] = "tcp",
};

static struct side side;
static struct plan plan = {
	.size = 65536, .depth = 16, .qps = 1, .mrs = 1,
	.warmup_ms = 100, .interval_ms = 1000, .intervals = 1,
	.timeout = 14,	/* 67 ms, as in perftest */
};

#define PLAN(member) { #member "=", &plan.member }

static const struct setting {
	const char *prefix;
	uint32_t *value;
} settings[] = {
	PLAN(size), PLAN(depth), PLAN(qps), PLAN(mrs), PLAN(warmup_ms), PLAN(interval_ms),
	PLAN(intervals), PLAN(echo), PLAN(pause_us), PLAN(poll), PLAN(odp), PLAN(verify),
	PLAN(cm), PLAN(timeout), PLAN(herd), PLAN(no_qp), PLAN(no_host), PLAN(srq),
	PLAN(no_receives), PLAN(late_ms), PLAN(greet), PLAN(gone),
	{ "gid=", &side.gid_index }, { "gated=", &side.gated }, {}
};

static const char *after(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

static void parse_number(const char *word)
{
	for (const struct setting *s = settings; s->prefix; s++) {
		const char *digits = after(word, s->prefix);
		char *end;

		if (!digits)
			continue;
		*s->value = strtoul(digits, &end, 10);
		if (end != digits && !*end)
			return;
	}
	errx(2, "cannot understand \"%s\"\n%s", word, usage);
}

static void parse(char **words)
{
	for (; *words; words++) {
		if (after(*words, "device="))
			side.device = after(*words, "device=");
		else if (after(*words, "spent="))
			side.spent = after(*words, "spent=");
		else
			parse_number(*words);
	}
}

static void check_plan(void)
{
	if (plan.op > OP_TCP || !plan.size || !plan.depth || !plan.qps || !plan.mrs ||
	    !plan.intervals || plan.intervals > MAX_INTERVALS)
		errx(2, "counts must be positive, and intervals at most %d", MAX_INTERVALS);
	if (plan.srq && plan.op != OP_SEND)
		errx(2, "an SRQ is for send");
	plan.verify |= plan.herd;
	plan.greet |= plan.gone;
	if (plan.herd)
		return;
	if (plan.op == OP_WRITE && plan.verify)
		errx(2, "only the last WRITE can be verified, and it always is; use send or read");
	if ((plan.op == OP_SEND || plan.cm) && plan.qps > 1)
		errx(2, "send and cm use one QP; use write or read for more");
}

static void serve(const char *address, const char *port)
{
	int listener = control_listen(address, port);

	side.control = control_accept(listener);
	for (size_t i = 0; i < sizeof(plan) / sizeof(uint32_t); i++)
		((uint32_t *)&plan)[i] = get_word(side.control);
	check_plan();

	if (plan.herd && plan.op == OP_TCP)
		tcp_herd_server(&side, &plan, listener);
	else if (plan.herd)
		herd_server(&side, &plan);
	else if (plan.op == OP_TCP)
		tcp_server(&side, &plan, control_accept(listener));
	else
		rdma_server(&side, &plan);
}

static void drive(const char *op, const char *address, const char *port)
{
	while (strcmp(op, op_names[plan.op]))
		if (++plan.op > OP_TCP)
			errx(2, "%s", usage);
	check_plan();

	side.control = control_connect(address, port);
	for (size_t i = 0; i < sizeof(plan) / sizeof(uint32_t); i++)
		put_word(side.control, ((uint32_t *)&plan)[i]);

	if (plan.herd && plan.op == OP_TCP)
		tcp_herd_client(&side, &plan, address, port);
	else if (plan.herd)
		herd_client(&side, &plan);
	else if (plan.op == OP_TCP)
		tcp_client(&side, &plan, control_connect(address, port));
	else
		rdma_client(&side, &plan);
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, SIG_IGN);

	if (argc > 1 && !strcmp(argv[1], "objects")) {
		parse(argv + 2);
		check_plan();
		cost_of_objects(&side, &plan);
		return 0;
	}
	if (argc < 4)
		errx(2, "%s", usage);
	parse(argv + 4);
	if (!strcmp(argv[1], "serve"))
		serve(argv[2], argv[3]);
	else
		drive(argv[1], argv[2], argv[3]);
	return 0;
}
