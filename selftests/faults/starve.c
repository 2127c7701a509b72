// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * starve DEVICE GID-INDEX: fail each kernel allocation of each verb in turn.
 *
 * A verb is tried with its first allocation failing, then its second, until a
 * try makes too few to be hit. That last try must succeed, which shows that the
 * failed ones left the objects usable. The kernel's checkers judge the rest.
 */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "steps.h"

static int fail_nth;
static unsigned int cases, refusals;

static void arm(unsigned int nth)
{
	char text[16];

	if (pwrite(fail_nth, text, sprintf(text, "%u", nth), 0) < 0)
		error(1, errno, "cannot write fail-nth");
}

/* Whether the failure was injected: the kernel counts down to it. */
static int disarm(void)
{
	char left[16];

	if (pread(fail_nth, left, sizeof(left), 0) <= 0)
		error(1, errno, "cannot read fail-nth");
	arm(0);
	return left[0] == '0';
}

static void starve(const char *prefix, const char *name, int (*act)(void), int (*revert)(void))
{
	unsigned int nth = 0, refused = 0;
	int err, hit;

	do {
		arm(++nth);
		err = act();
		hit = disarm();
		if (hit && err) {
			refused++;
			err = 0;
		} else if (hit && revert) {
			err = revert();
		}
	} while (hit && !err);

	printf("%s %u %s%s # %u allocations, %u needed\n", err ? "not ok" : "ok", ++cases, prefix,
	       name, nth - 1, refused);
	if (err)
		error(1, err, "%s%s", prefix, name);
	refusals += refused;
}

static struct ibv_device *find_device(const char *name)
{
	for (struct ibv_device **each = ibv_get_device_list(NULL); each && *each; each++)
		if (!strcmp(ibv_get_device_name(*each), name))
			return *each;
	error(1, 0, "there is no device %s", name);
	return NULL;
}

int main(int argc, char **argv)
{
	int err;

	if (argc != 3)
		error(2, 0, "usage: starve DEVICE GID-INDEX");
	setlinebuf(stdout);
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fail_nth < 0)
		error(1, errno, "the kernel needs CONFIG_FAULT_INJECTION");
	err = steps_prepare(find_device(argv[1]), atoi(argv[2]));
	if (err)
		error(1, err, "cannot prepare the buffers");

	for (const struct step *step = steps; step < steps + step_count; step++) {
		if (!step->spared)
			starve("", step->name, step->make, step->undo);
		else if (step->make())
			error(1, errno, "%s", step->name);
		else
			printf("ok %u %s # SKIP %s\n", ++cases, step->name, step->spared);
	}
	for (const struct step *step = steps + step_count; step-- > steps;)
		if (step->undo)
			starve("undo_", step->name, step->undo, step->make);

	printf("%s %u failures_were_injected\n", refusals ? "ok" : "not ok", ++cases);
	printf("1..%u\n", cases);
	return !refusals;
}
