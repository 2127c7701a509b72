// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce add, and the parts of it that "rdma link add" needs done: drop-in and attach. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bound.h"
#include "commands.h"
#include "diagnose.h"
#include "module.h"
#include "netlink.h"
#include "netns.h"
#include "text.h"

enum { NATIVE, DROP_IN };

static const char *const types[] = { [NATIVE] = "tcroce", [DROP_IN] = "rxe" };

static int check_name(const char *name)
{
	if (!*name || strlen(name) >= RDMA_NAME_SIZE || strpbrk(name, "%/") ||
	    !strcmp(name, ".") || !strcmp(name, ".."))
		return fail(EINVAL, "%s cannot be a device's name.\n"
			    "Choose a file name of 1 to %d bytes, without %% or /.",
			    quoted(name), RDMA_NAME_SIZE - 1);
	return 0;
}

static int name_taken(const char *name)
{
	return fail(EEXIST, "an RDMA device named %s exists already.\n"
		    "Choose another with --name.", quoted(name));
}

static int link_taken(const struct link *link)
{
	struct rdma_device *all;
	struct rdma_port port;
	const char *name = "NAME";
	size_t count;
	int err;

	rdma_list(&all, &count);
	for_each(other, all, count)
		if (!rdma_query_port(other->index, &port) && port.ifindex == link->ifindex)
			name = quoted(other->name);
	err = fail(EEXIST, "%s has a software RoCE device already, and both would answer.\n"
		   "Delete it first: rdma link del %s", quoted(link->name), name);
	free(all);
	return err;
}

/* Takes the lowest free number if @wanted is NULL. The core says ENFILE for a name in use. */
static int ask_for_device(const struct link *link, const char *type, const char *wanted,
			  char name[RDMA_NAME_SIZE])
{
	unsigned int number = 0;
	int err;

	do {
		if (wanted)
			snprintf(name, RDMA_NAME_SIZE, "%s", wanted);
		else
			snprintf(name, RDMA_NAME_SIZE, "%s%u", type, number++);
		err = rdma_add(name, type, link->name);
	} while (err == -ENFILE && !wanted && number <= 2 * TCROCE_MAX_DEVICES);
	return err;
}

/*
 * The maps serve every device, yet grow at the expense of the cgroup that made them.
 * So the first device is left to the module's helper, which runs in the root cgroup.
 * If that fails, doing its work here finds out why, or makes up for a missing helper.
 */
static int add_device(const struct link *link, const char *type, const char *wanted,
		      char name[RDMA_NAME_SIZE])
{
	int err = maps_bound() ? -ENOLINK : ask_for_device(link, type, wanted, name);

	if (err && err != -ENFILE && err != -EEXIST) {
		err = filters_attach(link);
		if (err)
			return err;
		err = ask_for_device(link, type, wanted, name);
	}

	if (err == -ENFILE)
		return name_taken(name);
	if (err == -EEXIST)
		return link_taken(link);
	if (err)
		return fail(-err, "cannot create %s on %s: %s.\nThe reason may be in: dmesg",
			    quoted(name), quoted(link->name), netlink_error(err));
	return 0;
}

/* A device that waits for its link or an address was still added, so this only warns. */
static int announce(struct device *dev, const char *what)
{
	struct finding finding;
	int err = device_inspect(dev);

	if (err)
		return err;
	printf("%s: %s on %s\n", quoted(dev->name), what, quoted(dev->link.name));
	if (device_obstacle(dev, &finding))
		complain("%s cannot carry traffic yet: %s.\n%s", quoted(dev->name), finding.cause,
			 finding.remedy);
	return 0;
}

static int repair(struct device *dev, const char *wanted)
{
	const char *name = quoted(dev->name), *ifname = quoted(dev->link.name);
	struct finding finding;
	int err;

	if (wanted && strcmp(wanted, dev->name))
		return fail(EEXIST, "%s has the device %s already.\n"
			    "Use that one, or first run: tcroce del %s", ifname, name, name);
	err = device_inspect(dev);
	if (err)
		return err;
	if (device_lacks_filter(dev) || device_is_behind_tcx(dev))
		return filters_attach(&dev->link) ?: announce(dev, "repaired");
	if (device_obstacle(dev, &finding))
		return fail(EEXIST, "%s has the device %s already, but %s.\n%s", ifname, name,
			    finding.cause, finding.remedy);
	return fail(EEXIST, "%s has the working device %s already.\n"
		    "Use that one, or first run: tcroce del %s", ifname, name, name);
}

static struct device *device_on(const struct devices *devices, const struct link *link)
{
	for_each_device(dev, devices)
		if (dev->entry.netns == netns_home() && dev->entry.ifindex == link->ifindex)
			return dev;
	return NULL;
}

int cmd_add(const struct args *args)
{
	const char *wanted = args->option[OPT_NAME];
	char name[RDMA_NAME_SIZE];
	struct devices devices;
	struct device *dev;
	struct link link;
	int type, err;

	type = parse_word("the type", args->option[OPT_TYPE] ?: types[NATIVE], types,
			  ARRAY_SIZE(types));
	if (type < 0)
		return type;
	err = wanted ? check_name(wanted) : 0;
	err = err ?: link_find(args->word[0], &link);
	err = err ?: link_check(&link);
	/* On a tunnel, the core lets rdma_cm have only a device with Soft-RoCE's driver id. */
	if (!err && link_is_tunnel(&link) && (type == DROP_IN || !args->option[OPT_TYPE])) {
		type = DROP_IN;
		warn_of_kernel_for_tunnel(link.name);
	}
	err = err ?: module_load(type);
	err = err ?: devices_get(NULL, &devices);
	if (err)
		return err;
	dev = device_on(&devices, &link);
	if (dev)
		return repair(dev, wanted);
	devices_free(&devices);

	err = add_device(&link, types[type], wanted, name);
	if (!err) {
		cdi_update(false);
		link_await_addresses(&link);
		return devices_get(name, &devices) ?: announce(devices.all, "added");
	}

	/* Another add may have won the interface meanwhile, and then needs the filters. */
	if (!devices_get(NULL, &devices) && !device_on(&devices, &link))
		filters_detach(&link);
	return err;
}

int cmd_drop_in(const struct args *args)
{
	return module_load(true);
}

/* The module starts us with nothing on stdout and stderr, so messages go to its log. */
static void speak_to_dmesg(void)
{
	static char buffer[1024];
	int null, kmsg;

	if (fcntl(STDERR_FILENO, F_GETFD) >= 0)
		return;
	null = open("/dev/null", O_WRONLY);
	dup2(null, STDOUT_FILENO);
	kmsg = open("/dev/kmsg", O_WRONLY);
	dup2(kmsg < 0 ? null : kmsg, STDERR_FILENO);
	setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
}

int cmd_attach(const struct args *args)
{
	struct link link;
	__u64 ifindex;
	int err;

	speak_to_dmesg();
	err = parse_number("the interface index", args->word[0], 1, INT_MAX, &ifindex);
	if (err)
		return err;
	if (setns(STDIN_FILENO, CLONE_NEWNET))
		return fail(errno, "standard input is not a network namespace: %m.\n"
			    "This command is for the module. Use: tcroce add INTERFACE");
	if (link_get(ifindex, &link))
		return fail(ENODEV, "there is no interface with index %llu.", ifindex);
	return require_module() ?: filters_attach(&link);
}
