// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* libFuzzer on the parsers of "tcroce check": the files of --like, and the argument of --fail. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../../tools/tcroce/check/check.h"

/* What is accepted can be printed, and then means the same again. */
static void try_failure(const char *text)
{
	struct failure first, again;

	if (failure_parse(text, &first))
		return;
	if (!first.nth == !first.ppm || first.ppm > CHECK_PPM || first.verb >= VERBS ||
	    failure_parse(failure_text(&first), &again) || memcmp(&first, &again, sizeof(first)))
		abort();
}

/* The name goes into messages as it is. */
static void try_devinfo(char *text, size_t size, const char *hca)
{
	struct nic nic;

	if (devinfo_parse(text, size, hca, &nic))
		return;
	for (size_t i = 0; i < strnlen(nic.name, sizeof(nic.name)); i++)
		if (nic.name[i] < ' ' || nic.name[i] > '~')
			abort();
	if (!*nic.name || nic.lacks >> FEATURES)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memcpy(calloc(size + 1, 1), data, size);

	try_failure(text);
	try_devinfo(text, size, size % 4 ? NULL : "mlx5_0");
	free(text);
	return 0;
}
