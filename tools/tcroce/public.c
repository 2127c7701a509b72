// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads the file that kmod/verbs/command.c writes. */
#include <stdio.h>
#include <string.h>

#include "module.h"
#include "public.h"
#include "util.h"

#define PUBLIC_FILE "/proc/driver/tcroce"

static bool from_hex(const char *hex, void *bytes, size_t size)
{
	for (size_t i = 0; i < size && strlen(hex) == 2 * size; i++)
		if (sscanf(hex + 2 * i, "%2hhx", (unsigned char *)bytes + i) != 1)
			return false;
	return strlen(hex) == 2 * size;
}

static bool read_line_into(struct devices *devices, const char *line)
{
	char first[129], second[129];
	struct device dev = {}, *last;
	struct gid gid = {};

	if (sscanf(line, "device %u %128s %128s %llu %llu %llu", &dev.id, first, second,
		   &dev.public_counts.trials, &dev.public_counts.trials_passed,
		   &dev.public_counts.full_packets) == 6 &&
	    from_hex(first, &dev.entry, sizeof(dev.entry)) &&
	    from_hex(second, &dev.config, sizeof(dev.config))) {
		*append(devices->all, devices->count) = dev;
		return true;
	}
	if (!devices->count || sscanf(line, "gid %u %hu %128s", &gid.index, &gid.vlan, first) != 3 ||
	    !from_hex(first, &gid.gid, sizeof(gid.gid)))
		return false;
	last = &devices->all[devices->count - 1];
	*append(last->gids, last->gid_count) = gid;
	return true;
}

int public_read(struct devices *devices)
{
	FILE *file = fopen(PUBLIC_FILE, "re");
	bool understood = file;
	char line[512];

	while (understood && fgets(line, sizeof(line), file))
		understood = read_line_into(devices, line);
	if (file)
		fclose(file);
	if (understood || !module_loaded())
		return 0;
	return fail(EPROTO, "cannot read " PUBLIC_FILE ", as the module is of another version or /proc is hidden.\n"
		    "Run the command with sudo.");
}
