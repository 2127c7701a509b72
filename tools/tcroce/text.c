// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Names that users chose, made safe for where they are printed. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "text.h"

char *scratch(void)
{
	static char buffers[16][SCRATCH_SIZE];
	static unsigned int next;

	return buffers[next++ % 16];
}

/*
 * Returns @name as one shell word of printable ASCII. It can neither drive a
 * terminal, nor do anything else when a suggested command is pasted.
 */
const char *quoted(const char *name)
{
	bool plain = *name, escapes = false;
	char *start, *out;

	for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
		plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
		escapes |= !isprint(*c) || *c == '\'';
	}
	if (plain)
		return name;

	start = scratch();
	out = stpcpy(start, escapes ? "$'" : "'");
	for (; *name && out - start < SCRATCH_SIZE - 8; name++) {
		unsigned char c = *name;

		if (escapes && (!isprint(c) || c == '\'' || c == '\\'))
			out += sprintf(out, "\\x%02x", c);
		else
			*out++ = c;
	}
	stpcpy(out, "'");
	return start;
}

/* Bytes in the character at @text, or 0 if it is a control character or not UTF-8. */
size_t utf8_length(const char *text)
{
	static const unsigned int lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	unsigned int code = (unsigned char)*text;
	size_t length = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;

	if (code < 0x80)
		return !!isprint(code);
	if (code < 0xc0 || code > 0xf4)
		return 0;
	code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}
