// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce reload. All state is in the maps, so new programs go on where the old ones were. */
#include <stdio.h>
#include <unistd.h>

#include "bound.h"
#include "builtin.h"
#include "commands.h"
#include "filter.h"
#include "module.h"
#include "netns.h"
#include "util.h"

struct reload {
	struct programs programs;
	unsigned int interfaces;
};

static int reload_link(const struct link *link, void *arg)
{
	struct reload *reload = arg;
	int replaced = filters_replace(link, &reload->programs);

	reload->interfaces += replaced > 0;
	return replaced < 0 ? replaced : 0;
}

static int reload_namespace(__u32 netns, void *arg)
{
	return links_each(reload_link, arg);
}

int cmd_reload(const struct args *args)
{
	struct reload reload = {};
	int lock, err;

	err = require_module();
	if (err)
		return err;
	if (builtin_in_use())
		return fail(EOPNOTSUPP, "the programs are built into this module.\n"
			    "To replace them, run \"tcroce unload\" and add the devices again.");
	lock = take_lock(SETUP_LOCK, true);
	if (lock < 0)
		return lock;
	err = maps_open();
	err = err ?: programs_load(args->word[0], &reload.programs);
	err = err ?: netns_each(reload_namespace, &reload);
	close(lock);
	if (err)
		return err;
	if (!reload.interfaces)
		return fail(ENODEV, "no interface has programs to replace.\n"
			    "Create a device with: tcroce add INTERFACE");
	printf("reloaded on %u interface%s\n", reload.interfaces,
	       reload.interfaces == 1 ? "" : "s");
	return 0;
}
