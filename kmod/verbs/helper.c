// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Has the tcroce command attach the programs, so that "rdma link add" is enough. */
#include <linux/proc_fs.h>
#include <linux/umh.h>

#include "private.h"

static char *helper = "/usr/sbin/tcroce";
module_param(helper, charp, 0444);
MODULE_PARM_DESC(helper, "The command that attaches the BPF programs (default: /usr/sbin/tcroce)");

/*
 * Runs in the helper before its exec. Helpers start in the initial namespaces
 * and with no open files, so the interface's namespace becomes standard input.
 */
static int pass_namespace(struct subprocess_info *info, struct cred *cred)
{
	struct net *net = info->data;
	int input = get_unused_fd_flags(0);
	int closed_on_exec;

	if (input < 0)
		return input;
	closed_on_exec = open_related_ns(&net->ns, get_net_ns);
	if (closed_on_exec < 0) {
		put_unused_fd(input);
		return closed_on_exec;
	}
	fd_install(input, fget(closed_on_exec));
	return 0;
}

int tcroce_helper_attach(struct net_device *ndev)
{
	char path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin", verb[] = "attach", ifindex[12];
	char *argv[4] = { helper, verb, ifindex };
	char *envp[2] = { path };
	struct subprocess_info *info;
	struct net *net;
	int status = -ENOMEM;

	rcu_read_lock();
	net = maybe_get_net(dev_net(ndev));
	rcu_read_unlock();
	if (!net)
		return -ENODEV;

	snprintf(ifindex, sizeof(ifindex), "%d", ndev->ifindex);
	info = call_usermodehelper_setup(helper, argv, envp, GFP_KERNEL, pass_namespace, NULL, net);
	if (info)
		status = call_usermodehelper_exec(info, UMH_WAIT_PROC);
	put_net(net);

	/* A wait status: the exit code is an errno, and the low byte a signal. */
	if (status <= 0)
		return status;
	return status & 0xff ? -EINTR : -(status >> 8);
}
