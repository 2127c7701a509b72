// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Whether applications can open a device. This asks the installed libibverbs,
 * which is loaded on demand so that the command works without it.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "diagnose.h"
#include "text.h"

#define MAX_PRIVATE_ABI 255

struct verbs {
	void *library;
	void **(*get_device_list)(int *count);
	void (*free_device_list)(void **list);
	const char *(*get_device_name)(void *device);
	void *(*open_device)(void *device);
	int (*close_device)(void *context);
};

#define RESOLVE(verbs, name) ((verbs)->name = dlsym((verbs)->library, "ibv_" #name))

static bool load(struct verbs *verbs)
{
	verbs->library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL);
	return verbs->library && RESOLVE(verbs, get_device_list) &&
	       RESOLVE(verbs, free_device_list) && RESOLVE(verbs, get_device_name) &&
	       RESOLVE(verbs, open_device) && RESOLVE(verbs, close_device);
}

/* Returns 0, -ENODEV if libibverbs does not list the device, or why it cannot be opened. */
static int try_open(const struct verbs *verbs, const char *name)
{
	void **list = verbs->get_device_list(NULL);
	int err = -ENODEV;

	if (!list)
		return err;
	for (void **device = list; *device; device++) {
		void *context;

		if (strcmp(verbs->get_device_name(*device), name))
			continue;
		context = verbs->open_device(*device);
		err = context ? verbs->close_device(context) : -(errno ?: EIO);
	}
	verbs->free_device_list(list);
	return err;
}

/* libibverbs prints warnings of its own, which the finding explains better. */
static int try_quietly(const struct verbs *verbs, const char *name)
{
	int saved = dup(STDERR_FILENO), null = open("/dev/null", O_WRONLY), err;

	dup2(null, STDERR_FILENO);
	err = try_open(verbs, name);
	dup2(saved, STDERR_FILENO);
	close(saved);
	close(null);
	return err;
}

/* The number of the private interface is in the name of the call that providers make. */
static int library_abi(const struct verbs *verbs)
{
	char symbol[48];

	for (int abi = 1; abi <= MAX_PRIVATE_ABI; abi++) {
		snprintf(symbol, sizeof(symbol), "verbs_register_driver_%d", abi);
		if (dlsym(verbs->library, symbol))
			return abi;
	}
	return 0;
}

/* Returns @wanted if a provider for it is installed, else another's number, else 0. */
static int provider_abi(const struct verbs *verbs, int wanted)
{
	char pattern[PATH_MAX];
	const char *slash;
	glob_t found;
	Dl_info info;
	int abi = 0;

	if (!dladdr(verbs->open_device, &info))
		return 0;
	slash = strrchr(info.dli_fname, '/') ?: info.dli_fname;
	snprintf(pattern, sizeof(pattern), "%.*s/{,libibverbs/}libtcroce-rdmav*.so",
		 (int)(slash - info.dli_fname), info.dli_fname);
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return 0;
	for_each(path, found.gl_pathv, found.gl_pathc)
		if (abi != wanted)
			abi = atoi(strrchr(*path, 'v') + 1);
	globfree(&found);
	return abi;
}

static bool not_listed(const struct verbs *verbs, struct finding *finding)
{
	int wanted = library_abi(verbs), have = provider_abi(verbs, wanted);

	if (!have)
		return cause(finding, "the provider is missing, so applications see no device") &&
		       remedy(finding, "Run \"make install\", or install the tcroce package.");
	if (have != wanted)
		return cause(finding,
			     "the provider was built for another libibverbs: its interface is %d, and the library's is %d",
			     have, wanted) &&
		       remedy(finding, "Build and install tcroce again on this system.");
	return cause(finding, "the provider is installed, but libibverbs does not list the device") &&
	       remedy(finding,
		      "Check that /etc/libibverbs.d/tcroce.driver exists, run \"modprobe ib_uverbs\", and see what ibv_devices says.");
}

bool provider_problem(const struct device *dev, struct finding *finding)
{
	struct verbs verbs;
	int err;

	if (!load(&verbs))
		return cause(finding, "libibverbs is missing, so only the kernel can use it") &&
		       remedy(finding, "Run: apt install libibverbs1");
	err = try_quietly(&verbs, dev->name);
	if (!err)
		return false;
	if (err != -ENODEV)
		return cause(finding, "the provider cannot open the device: %s", strerror(-err)) &&
		       remedy(finding,
			      "Install provider and module from one version, and see what ibv_devinfo says.");
	if (dev->entry.drop_in)
		return cause(finding, "the rxe provider is missing, so applications see no device") &&
		       remedy(finding, "Run: apt install ibverbs-providers");
	return not_listed(&verbs, finding);
}
