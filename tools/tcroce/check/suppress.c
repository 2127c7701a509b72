// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* --suppress. Each line of its file is a reason, and perhaps a pattern that a frame has to match. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "../why.h"
#include "check.h"

#define BLANKS	" \t\r\n"

static struct suppression {
	__u32 reason;	/* 0 for any */
	char *pattern;	/* NULL for anywhere */
} *suppressions;
static size_t suppression_count;

static int add(const char *path, unsigned int number, char *line)
{
	char *name, *pattern;
	__u32 reason = 1;

	line[strcspn(line, "#")] = 0;
	name = strtok(line, BLANKS);
	if (!name)
		return 0;
	pattern = strtok(NULL, BLANKS);
	while (reason < REASONS && strcasecmp(name, reason_name(reason)))
		reason++;
	if (reason == REASONS && strcmp(name, "*"))
		return fail(EINVAL, "%s:%u: there is no reason %s.\nList them with: tcroce reasons",
			    quoted(path), number, quoted(name));
	if (strtok(NULL, BLANKS))
		return fail(EINVAL, "%s:%u: a line has a reason and at most one pattern.\n"
				    "Write a space in a pattern as \"?\".", quoted(path), number);
	*append(suppressions, suppression_count) = (struct suppression){
		reason % REASONS, pattern ? strcpy(resize(NULL, strlen(pattern) + 1, 1), pattern) : NULL,
	};
	return 0;
}

int suppressions_read(const char *path)
{
	FILE *file = fopen(path, "re");
	unsigned int number = 0;
	char line[4096];
	int err = 0;

	while (file && !err && fgets(line, sizeof(line), file)) {
		if (!strchr(line, '\n') && !feof(file))
			err = fail(EINVAL, "%s:%u is not a line of text.\nSave the file as UTF-8.",
				   quoted(path), number + 1);
		else
			err = add(path, ++number, line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3));
	}
	if (!file || ferror(file))
		err = fail(errno, "cannot read the suppressions in %s: %m.", quoted(path));
	if (file)
		fclose(file);
	return err;
}

static bool matches(const char *pattern, const char *name)
{
	return name && (!fnmatch(pattern, name, 0) || !fnmatch(pattern, basename(name), 0));
}

static bool has_frame(const struct heard *heard, const char *pattern)
{
	bool found = false;

	for (int role = 0; role < ROLES; role++) {
		struct backtrace backtrace = backtrace_of(heard, role);

		for_each(frame, backtrace.frames, backtrace.count)
			found |= matches(pattern, frame->function) || matches(pattern, frame->file) ||
				 matches(pattern, frame->object);
		free(backtrace.frames);
	}
	return found;
}

/* librdmacm keeps a PD for each device, which no program can free. */
static bool is_pd_of_librdmacm(const struct heard *heard)
{
	const struct tcroce_why *why = &heard->message.why;

	return why->reason == REASON_left_at_exit && why->value[WHY_AT(left_at_exit, verb)] == VERB_alloc_pd &&
	       has_frame(heard, "librdmacm.so*");
}

bool is_suppressed(const struct heard *heard)
{
	for_each(rule, suppressions, suppression_count)
		if ((!rule->reason || rule->reason == heard->message.why.reason) &&
		    (!rule->pattern || has_frame(heard, rule->pattern)))
			return true;
	return is_pd_of_librdmacm(heard);
}
