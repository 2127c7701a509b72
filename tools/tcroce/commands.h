/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands. Each gets its parsed command line, and reports its errors. */
#ifndef TCROCE_CMD_COMMANDS_H
#define TCROCE_CMD_COMMANDS_H

#include <stdbool.h>

#include "maps.h"

/* main.c accepts for each command only the options that its row lists. */
enum option_id {
	OPT_ANY,
	OPT_COUNT,
	OPT_DIRECTION,
	OPT_INTERVAL,
	OPT_JSON,
	OPT_NAME,
	OPT_NTH,
	OPT_OPCODE,
	OPT_PROBABILITY,
	OPT_QP,
	OPT_SEED,
	OPT_SINCE,
	OPT_TIME,
	OPT_TYPE,
	OPTIONS
};

#define O(name) (1 << OPT_##name)

struct args {
	const char *option[OPTIONS];	/* NULL if not given; "" for a given flag */
	char **word;			/* the rest, ending in NULL */
	int words;
	__u32 qpn;			/* --qp, or 0 */
	__u64 count;			/* --count, or 0 */
};

int cmd_add(const struct args *args);
int cmd_allow(const struct args *args);
int cmd_attach(const struct args *args);
int cmd_cdi(const struct args *args);
int cmd_check(const struct args *args);
int cmd_del(const struct args *args);
int cmd_doctor(const struct args *args);
int cmd_drop_in(const struct args *args);
int cmd_fault(const struct args *args);
int cmd_metrics(const struct args *args);
int cmd_reasons(const struct args *args);
int cmd_reload(const struct args *args);
int cmd_set(const struct args *args);
int cmd_stats(const struct args *args);
int cmd_status(const struct args *args);
int cmd_top(const struct args *args);
int cmd_trace(const struct args *args);
int cmd_unload(const struct args *args);

/* For what getopt_long() has found in the command line of the command *@argv. --help exits. */
int bad_option(char **argv, int found);

/* For the commands that add and delete devices. */
int cdi_update(bool aloud);
void cdi_remove(void);

/* What "tcroce status" shows of the things that other commands set. */
void print_settings(const struct tcroce_config_entry *config);
void json_settings(const struct tcroce_config_entry *config);

#endif /* TCROCE_CMD_COMMANDS_H */
