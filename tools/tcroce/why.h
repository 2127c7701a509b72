/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A recorded reason, as the commands show it. */
#ifndef TCROCE_CMD_WHY_H
#define TCROCE_CMD_WHY_H

#include "reasons.h"

#define WHY(name, ...) \
	((struct tcroce_why){ .reason = WHY_CHECKED(name, __VA_ARGS__), .value = { __VA_ARGS__ } })

/* These take any number, and return what scratch() does. */
const char *reason_name(__u32 reason);
const char *why_cause(const struct tcroce_why *why);
const char *why_remedy(const struct tcroce_why *why);

/* The members "reason", "vendor_err" and "values". */
void json_why(const struct tcroce_why *why);

#endif /* TCROCE_CMD_WHY_H */
