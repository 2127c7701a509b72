// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One JSON document, written to stdout as it is made. */
#include <stdio.h>

#include "json.h"
#include "text.h"

static unsigned int depth;
static bool first = true;

/* A byte that is not part of a printable character becomes the code point of its value. */
static void put_string(const char *text)
{
	putchar('"');
	while (*text) {
		size_t length = utf8_length(text);

		if (*text == '"' || *text == '\\')
			putchar('\\');
		if (length)
			fwrite(text, 1, length, stdout);
		else
			printf("\\u%04x", (unsigned char)*text);
		text += length ?: 1;
	}
	putchar('"');
}

static void put_key(const char *key)
{
	if (!first)
		putchar(',');
	first = false;
	if (key) {
		putchar('"');
		fputs(key, stdout);
		fputs("\":", stdout);
	}
}

void json_open(const char *key, char bracket)
{
	put_key(key);
	putchar(bracket);
	first = true;
	depth++;
}

void json_close(char bracket)
{
	putchar(bracket);
	first = false;
	if (!--depth)
		putchar('\n');
}

void json_string(const char *key, const char *value)
{
	put_key(key);
	if (value)
		put_string(value);
	else
		fputs("null", stdout);
}

void json_number(const char *key, __u64 value)
{
	put_key(key);
	if (value)
		printf("%llu", value);
	else
		putchar('0');	/* as most counters are; this spares a printf() */
}

void json_bool(const char *key, bool value)
{
	put_key(key);
	fputs(value ? "true" : "false", stdout);
}
