// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The kernel module, and what it needs of the machine. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <linux/capability.h>

#include "module.h"
#include "text.h"
#include "util.h"

#define REMOVE_TIMEOUT_NS	(15 * NSEC_PER_SEC)
#define DKMS_KEY		"/var/lib/dkms/mok.pub"
#define UBUNTU_KEY		"/var/lib/shim-signed/mok/MOK.der"
#define BUILD_LOGS		"/var/lib/tcroce"

bool module_loaded(void)
{
	return !access(MODULE_DIR, F_OK);
}

/* @mode is in brackets, as the kernel marks the one in force. */
bool lockdown_is(const char *mode)
{
	char modes[64] = "[none]";

	read_line("/sys/kernel/security/lockdown", modes, sizeof(modes));
	return strstr(modes, mode);
}

bool is_root(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};
	__u32 needed = CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_NET_ADMIN);

	return !syscall(SYS_capget, &header, caps) && (caps[0].effective & needed) == needed;
}

int require_root(void)
{
	if (is_root())
		return 0;
	return fail(EPERM, "only root can reach the BPF maps and TC filters.\n"
		    "Run the command with sudo.");
}

/* No interface tells whether an older kernel has this as a backport, so it is not refused. */
void warn_of_kernel_for_tunnel(const char *interface)
{
	struct utsname uts;

	uname(&uts);
	if (strverscmp(uts.release, "6.15") < 0)
		complain("%s has no MAC address, and rdma_cm can use such an interface only since Linux 6.15.\n"
			 "On Linux %s, expect only programs that do not use rdma_cm to work.",
			 quoted(interface), uts.release);
}

static bool module_installed(void)
{
	return !system("PATH=$PATH:/usr/sbin:/sbin modinfo tcroce >/dev/null 2>&1");
}

/* A container cannot load it for itself. */
void module_load_rdma_cm(void)
{
	if (system("PATH=$PATH:/usr/sbin:/sbin modprobe -q rdma_ucm"))
		complain("there will be no rdma_cm, as the kernel's module rdma_ucm does not load.");
}

/* The package's try-build leaves a log only for a kernel that it could not build for. */
static int explain_absence(void)
{
	char path[PATH_MAX], line[256] = "";
	struct utsname uts;
	FILE *log;

	uname(&uts);
	snprintf(path, sizeof(path), BUILD_LOGS "/%s.log", uts.release);
	log = fopen(path, "re");
	if (log) {
		while (fgets(line, sizeof(line), log) && !strcasestr(line, "error"))
			;
		fclose(log);
		return fail(ENOENT, "there is no module for Linux %s, as it did not build: %.*s\n"
			    "Boot an earlier kernel, or install a newer tcroce. The log is %s",
			    uts.release, (int)strcspn(line, "\n"), line, path);
	}

	snprintf(path, sizeof(path), "/lib/modules/%s/build", uts.release);
	return fail(ENOENT, "the module is not installed for Linux %s%s.\n"
		    "Run \"make install\", or with the package: dkms autoinstall", uts.release,
		    access(path, F_OK) ? ", nor are the headers that it needs: install those first" : "");
}

int require_module(void)
{
	if (module_loaded())
		return 0;
	if (!module_installed())
		return explain_absence();
	return fail(ENODEV, "the module is not loaded, so there is no device.\n"
		    "Create one with: tcroce add INTERFACE");
}

static int run_modprobe(bool drop_in)
{
	char command[128], said[256] = "", line[sizeof(said)];
	FILE *output;

	snprintf(command, sizeof(command),
		 "LC_ALL=C PATH=$PATH:/usr/sbin:/sbin modprobe tcroce %s 2>&1",
		 drop_in ? "rxe=1" : "");
	output = popen(command, "re");
	if (!output)
		return fail(errno, "cannot run modprobe: %m.");
	while (fgets(line, sizeof(line), output))
		snprintf(said, sizeof(said), "%.*s", (int)strcspn(line, "\n"), line);
	pclose(output);
	if (module_loaded())
		return 0;

	if (strstr(said, "Key was rejected") || strstr(said, "Required key") ||
	    (strstr(said, "not permitted") && !lockdown_is("[none]")))
		return fail(EKEYREJECTED, "the kernel takes only signed modules (Secure Boot or lockdown).\n"
			    "Enrol the signing key: mokutil --import %s",
			    access(UBUNTU_KEY, F_OK) ? DKMS_KEY : UBUNTU_KEY);
	if (strstr(said, "not found"))
		return explain_absence();
	if (!access("/sys/module/rdma_rxe", F_OK))
		return fail(EBUSY, "cannot load the module (%s).\n"
			    "Drop-in mode excludes Soft-RoCE. Run: rmmod rdma_rxe", said);
	return fail(EINVAL, "cannot load the module (%s).\nThe reason is in: dmesg", said);
}

/* Returns -1 and sets errno if the module refuses. */
int module_set(const char *parameter, const char *value)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), MODULE_DIR "/parameters/%s", parameter);
	file = fopen(path, "we");
	if (!file)
		return -1;
	fputs(value, file);
	return fclose(file);
}

int module_load(bool drop_in)
{
	char rxe[8] = "";
	int err;

	if (drop_in && !access("/sys/module/rdma_rxe", F_OK))
		return fail(EBUSY, "drop-in mode excludes Soft-RoCE, which is loaded.\n"
			    "Delete its devices, and run: rmmod rdma_rxe");
	err = module_loaded() ? 0 : run_modprobe(drop_in);
	if (err || !drop_in)
		return err;
	read_line(MODULE_DIR "/parameters/rxe", rxe, sizeof(rxe));
	if (*rxe == 'Y')
		return 0;
	if (module_set("rxe", "1"))
		return fail(errno, "the module that is loaded cannot change to drop-in mode: %m.\n"
			    "Run \"tcroce unload\", which deletes all devices, and try again.");
	return 0;
}

/* A program holds the module until it is freed, a grace period after its last use. */
int module_remove(void)
{
	__u64 deadline = now_ns() + REMOVE_TIMEOUT_NS;

	while (syscall(SYS_delete_module, "tcroce", O_NONBLOCK) && errno != ENOENT) {
		if (errno != EWOULDBLOCK)
			return fail(errno, "cannot remove the module: %m.\n"
				    "It takes CAP_SYS_MODULE; run the command on the host.");
		if (now_ns() > deadline)
			return fail(EBUSY, "the devices are gone, but the module is still in use.\n"
				    "Find what holds its programs with \"bpftool -f prog\", and try again.");
		sleep_ns(20 * NSEC_PER_MSEC);
	}
	return 0;
}
