// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Network namespaces, known by their inode numbers. The kernel has no list of
 * them, so look at what keeps one alive: a mount or a thread.
 */
#include <fcntl.h>
#include <glob.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "netns.h"
#include "text.h"
#include "util.h"

#define HOME	"/proc/self/ns/net"
#define NAMED	"/run/netns/"

struct netns {
	__u32 inode;
	char *path;
};

static struct netns *known;
static size_t known_count;

static __u32 inode_of(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_ino;
}

__u32 netns_home(void)
{
	static __u32 home;

	if (!home)
		home = inode_of(HOME);
	return home;
}

static struct netns *lookup(__u32 inode)
{
	for_each(ns, known, known_count)
		if (ns->inode == inode)
			return ns;
	return NULL;
}

static void remember(const char *path)
{
	__u32 inode = inode_of(path);

	if (inode && !lookup(inode))
		*append(known, known_count) = (struct netns) { inode, strdup(path) };
}

static void scan_mounts(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount;

	if (!mounts)
		return;
	while ((mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "nsfs"))
			remember(mount->mnt_dir);
	endmntent(mounts);
}

static void scan_threads(void)
{
	glob_t found;

	if (glob("/proc/[0-9]*/task/*/ns/net", GLOB_NOSORT, NULL, &found))
		return;
	for_each(path, found.gl_pathv, found.gl_pathc)
		remember(*path);
	globfree(&found);
}

/* Walking /proc is slow, so it comes last. */
static struct netns *find(__u32 inode)
{
	if (!lookup(inode))
		scan_mounts();
	if (!lookup(inode))
		scan_threads();
	return lookup(inode);
}

/* The name that "ip netns" knows, or NULL. */
const char *netns_name(__u32 inode)
{
	const struct netns *ns;

	if (!lookup(inode))
		scan_mounts();
	ns = lookup(inode);
	return ns && !strncmp(ns->path, NAMED, strlen(NAMED)) ? ns->path + strlen(NAMED) : NULL;
}

/* What to type before a command to have it run in the namespace. */
const char *netns_prefix(__u32 inode)
{
	const struct netns *ns;
	char *prefix;

	if (inode == netns_home())
		return "";
	ns = find(inode);
	if (!ns)
		return "";
	prefix = scratch();
	if (netns_name(inode))
		snprintf(prefix, SCRATCH_SIZE, "ip netns exec %s ", quoted(netns_name(inode)));
	else
		snprintf(prefix, SCRATCH_SIZE, "nsenter --net=%s ", quoted(ns->path));
	return prefix;
}

/* Returns the way home, or -ESRCH if the namespace is gone or of another kind. */
static int enter(const struct netns *ns)
{
	int home = open(HOME, O_RDONLY | O_CLOEXEC);
	int fd = open(ns->path, O_RDONLY | O_CLOEXEC);
	struct stat st;

	if (home < 0 || fd < 0 || fstat(fd, &st) || st.st_ino != ns->inode ||
	    setns(fd, CLONE_NEWNET)) {
		close(home);
		home = -ESRCH;
	}
	close(fd);
	return home;
}

static void leave(int home)
{
	if (setns(home, CLONE_NEWNET)) {
		complain("cannot return to the first network namespace: %m.");
		exit(EXIT_FAILURE);
	}
	close(home);
}

/* Returns -ESRCH, unreported, if the namespace cannot be reached from here. */
int netns_call(__u32 inode, int (*fn)(void *arg), void *arg)
{
	const struct netns *ns;
	int home, err;

	if (inode == netns_home())
		return fn(arg);
	ns = find(inode);
	home = ns ? enter(ns) : -ESRCH;
	if (home < 0)
		return home;
	err = fn(arg);
	leave(home);
	return err;
}

/* Visits all namespaces even after an error, and returns the first error. */
int netns_each(int (*fn)(__u32 inode, void *arg), void *arg)
{
	int first = fn(netns_home(), arg);

	scan_mounts();
	scan_threads();
	for (size_t i = 0; i < known_count; i++) {
		int home = known[i].inode == netns_home() ? -1 : enter(&known[i]);
		int err;

		if (home < 0)
			continue;
		err = fn(known[i].inode, arg);
		leave(home);
		first = first ?: err;
	}
	return first;
}
