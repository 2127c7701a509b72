/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Names that users chose, made safe for where they are printed. */
#ifndef TCROCE_CMD_TEXT_H
#define TCROCE_CMD_TEXT_H

#include <stddef.h>

/* Each result lasts for the next 15 calls, so several can go to one printf(). */
char *scratch(void);
#define SCRATCH_SIZE 1024

const char *quoted(const char *name);
size_t utf8_length(const char *text);

#endif /* TCROCE_CMD_TEXT_H */
