// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From the addresses that a checked process sent to functions, files and lines, with libdw. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "../json.h"
#include "check.h"

static const char *const role_names[ROLES] = { "seen", "freed", "posted", "created" };

/* They stay open, and own the names that frames point to. */
static struct library {
	char *path;
	Dwfl_Module *module;	/* NULL if the file cannot be read */
} *libraries;
static size_t library_count;

static Dwfl_Module *module_of(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	struct library *library;
	Dwfl *dwfl;
	int fd;

	for_each(known, libraries, library_count)
		if (!strcmp(known->path, path))
			return known->module;
	library = append(libraries, library_count);
	library->path = strcpy(resize(NULL, strlen(path) + 1, 1), path);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	dwfl = fd < 0 ? NULL : dwfl_begin(&callbacks);
	library->module = dwfl_report_elf(dwfl, path, path, fd, 0, true);
	dwfl_report_end(dwfl, NULL, NULL);
	return library->module;
}

/* Clang writes no table of the units' addresses, which is all that dwfl_module_addrdie() reads. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = NULL;

	while ((unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, address - *bias) <= 0)
		;
	return unit;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

/* One address is several frames where functions were inlined. */
static void add_frames(struct backtrace *backtrace, const char *path, __u64 offset)
{
	struct frame frame = { .object = path, .offset = offset };
	Dwfl_Module *module = module_of(path);
	Dwarf_Addr call = offset - 1, bias;
	Dwarf_Die *unit = unit_at(module, call, &bias), *innermost = NULL, *scopes = NULL;
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, call - bias) : NULL;
	Dwarf_Files *files = NULL;
	int count = 0;

	frame.file = dwarf_linesrc(line, NULL, NULL);
	dwarf_lineno(line, &frame.line);
	if (unit && !dwarf_getsrcfiles(unit, &files, NULL) && dwarf_getscopes(unit, call - bias, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (Dwarf_Die *scope = scopes; scope - scopes < count; scope++) {
		if (dwarf_tag(scope) == DW_TAG_subprogram) {
			frame.function = dwarf_diename(scope);
			break;
		}
		if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;
		*append(backtrace->frames, backtrace->count) = frame;
		backtrace->frames[backtrace->count - 1].function = dwarf_diename(scope);
		frame.file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL);
		frame.line = number_of(scope, DW_AT_call_line);
	}
	frame.function = frame.function ?: dwfl_module_addrname(module, call);
	*append(backtrace->frames, backtrace->count) = frame;
	free(innermost);
	free(scopes);
}

static bool has_reached_main(const struct backtrace *backtrace)
{
	return backtrace->count && !strcmp(backtrace->frames[backtrace->count - 1].function ?: "", "main");
}

struct backtrace backtrace_of(const struct heard *heard, enum frame_role role)
{
	const char *next = heard->frames, *end = heard->frames + heard->size;
	struct backtrace backtrace = {};
	struct check_frame frame;

	while ((size_t)(end - next) > sizeof(frame) && !has_reached_main(&backtrace)) {
		const char *path = next + sizeof(frame);

		memcpy(&frame, next, sizeof(frame));
		next = memchr(path, 0, end - path);
		if (!next++)
			break;
		if (frame.role == role)
			add_frames(&backtrace, path, frame.offset);
	}
	return backtrace;
}

static const char *heading(const struct check_message *message, enum frame_role role)
{
	if (role == ROLE_SEEN && message->kind != MESSAGE_FINDING)
		return "called";
	if (role == ROLE_SEEN && message->why.reason == REASON_armed_too_late)
		return "armed";
	return role == ROLE_CREATED && message->why.reason == REASON_stale_mr ? "registered" : role_names[role];
}

/* In the order in which things happened. */
void backtraces_print(const struct heard *heard)
{
	for (int role = ROLES - 1; role >= 0; role--) {
		struct backtrace backtrace = backtrace_of(heard, role);

		if (backtrace.count && heard->message.kind == MESSAGE_SIGNAL)
			fprintf(stderr, "  Process %u was at:\n", heard->message.pid);
		else if (backtrace.count)
			fprintf(stderr, "  It was %s at:\n", heading(&heard->message, role));
		for_each(frame, backtrace.frames, backtrace.count) {
			fprintf(stderr, "    #%td %s ", frame - backtrace.frames,
				frame->function ? quoted(frame->function) : "?");
			if (frame->file)
				fprintf(stderr, "%s:%d\n", quoted(frame->file), frame->line);
			else
				fprintf(stderr, "(%s+%#llx)\n", quoted(frame->object), frame->offset);
		}
		free(backtrace.frames);
	}
}

/* The member "backtraces". @heard may be NULL. */
void backtraces_json(const struct heard *heard)
{
	json_open("backtraces", '{');
	for (int role = 0; heard && role < ROLES; role++) {
		struct backtrace backtrace = backtrace_of(heard, role);

		if (!backtrace.count)
			continue;
		json_open(role_names[role], '[');
		for_each(frame, backtrace.frames, backtrace.count) {
			json_open(NULL, '{');
			json_string("function", frame->function);
			json_string("file", frame->file);
			json_number("line", frame->line);
			json_string("object", frame->object);
			json_number("offset", frame->offset);
			json_close('}');
		}
		json_close(']');
		free(backtrace.frames);
	}
	json_close('}');
}
