// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Our TC filters on the interfaces of the current namespace. A filter is known
 * by its program, so those that were added by hand count as ours too. Where tcx
 * programs could hide frames from a filter, ours goes in front of them instead.
 */
#include <arpa/inet.h>
#include <string.h>
#include <unistd.h>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <linux/rtnetlink.h>

#include "bound.h"
#include "builtin.h"
#include "filter.h"
#include "netlink.h"
#include "text.h"
#include "util.h"

#define KIND_SIZE 16

const char *const hook_names[2] = { [DIR_RX] = "ingress", [DIR_TX] = "egress" };

struct inspection {
	enum tcroce_direction direction;
	struct hook *hook;
};

static struct nlmsghdr *start(__u16 type, __u16 flags, struct tcmsg tcm)
{
	struct nlmsghdr *request = netlink_start(type, flags);

	memcpy(mnl_nlmsg_put_extra_header(request, sizeof(tcm)), &tcm, sizeof(tcm));
	return request;
}

static struct nlmsghdr *start_qdisc(__u16 type, __u16 flags, __u32 ifindex)
{
	return start(type, flags, (struct tcmsg) {
		.tcm_ifindex = ifindex,
		.tcm_parent = TC_H_CLSACT,
		.tcm_handle = TC_H_MAJ(TC_H_CLSACT),
	});
}

static struct nlmsghdr *start_filter(__u16 type, __u16 flags, __u32 ifindex,
				     enum tcroce_direction direction, const struct hook *hook)
{
	__u32 minor = direction == DIR_RX ? TC_H_MIN_INGRESS : TC_H_MIN_EGRESS;

	return start(type, flags, (struct tcmsg) {
		.tcm_ifindex = ifindex,
		.tcm_parent = TC_H_MAKE(TC_H_CLSACT, minor),
		.tcm_handle = hook->handle,
		.tcm_info = hook->info,
	});
}

/* Filters are dumped in the order in which they run. */
static int on_filter(const struct nlmsghdr *msg, void *arg)
{
	const struct tcmsg *tcm = mnl_nlmsg_get_payload(msg);
	const struct nlattr *options = netlink_attr(msg, sizeof(*tcm), TCA_OPTIONS);
	bool first_chain = !netlink_u32(netlink_attr(msg, sizeof(*tcm), TCA_CHAIN));
	enum program_kind program = PROGRAM_FOREIGN;
	struct inspection *inspection = arg;
	struct hook *hook = inspection->hook;
	char kind[KIND_SIZE];

	if (!tcm->tcm_handle)		/* the heading of a priority */
		return MNL_CB_OK;
	netlink_string(netlink_attr(msg, sizeof(*tcm), TCA_KIND), kind, sizeof(kind));
	if (first_chain && !strcmp(kind, "bpf"))
		program = program_classify(netlink_u32(netlink_nested(options, TCA_BPF_ID)),
					   inspection->direction);
	else if (first_chain && !strcmp(kind, BUILTIN_KIND))
		program = PROGRAM_LIVE;
	if (program == PROGRAM_FOREIGN) {
		hook->others++;
		if (first_chain && !hook->ours && !*hook->ahead_kind) {
			memcpy(hook->ahead_kind, kind, sizeof(kind));
			hook->ahead_priority = tcm->tcm_info >> 16;
		}
	} else if (!hook->ours) {
		hook->ours = program;
		hook->info = tcm->tcm_info;
		hook->handle = tcm->tcm_handle;
	}
	return MNL_CB_OK;
}

int hook_inspect(__u32 ifindex, enum tcroce_direction direction, struct hook *hook)
{
	struct inspection inspection = { direction, hook };

	*hook = (struct hook) {};
	return netlink_talk(NETLINK_ROUTE,
			    start_filter(RTM_GETTFILTER, NLM_F_DUMP, ifindex, direction, hook),
			    on_filter, &inspection) ?:
	       tcx_inspect(ifindex, direction, &hook->tcx);
}

static int tc_failed(const struct link *link, const char *action, int err)
{
	const char *name = quoted(link->name);

	return fail(-err, "cannot %s on %s: %s.\n"
		    "See what is in the way with: tc filter show dev %s ingress (and egress)",
		    action, name, netlink_error(err), name);
}

/* Asking for the qdisc by name fails with EINVAL if an "ingress" qdisc has its place. */
static int add_clsact(const struct link *link)
{
	struct nlmsghdr *request = start_qdisc(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL,
					       link->ifindex);
	int err;

	mnl_attr_put_strz(request, TCA_KIND, "clsact");
	err = netlink_talk(NETLINK_ROUTE, request, NULL, NULL);
	if (err != -EEXIST)
		return !err ? 0 : fail(-err, "cannot add a clsact qdisc to %s: %s.\n"
				       "The kernel needs CONFIG_NET_SCH_INGRESS.",
				       quoted(link->name), netlink_error(err));

	request = start_qdisc(RTM_GETQDISC, 0, link->ifindex);
	mnl_attr_put_strz(request, TCA_KIND, "clsact");
	if (netlink_talk(NETLINK_ROUTE, request, NULL, NULL))
		return fail(EBUSY, "%s has an ingress qdisc, which has no egress hook.\n"
			    "Move its filters to a clsact qdisc, after: tc qdisc del dev %s ingress",
			    quoted(link->name), quoted(link->name));
	return 0;
}

/* Replaces our filter in its place, atomically, or else adds one. */
static int set_filter(const struct link *link, enum tcroce_direction direction,
		      struct hook hook, int fd)
{
	struct nlmsghdr *request;
	struct nlattr *options;
	int err;

	if (!hook.ours) {
		hook.info = FILTER_PRIORITY << 16 | htons(ETH_P_ALL);
		hook.handle = FILTER_HANDLE;
	}
	request = start_filter(RTM_NEWTFILTER, NLM_F_CREATE | (hook.ours ? 0 : NLM_F_EXCL),
			       link->ifindex, direction, &hook);
	if (builtin_in_use()) {
		mnl_attr_put_strz(request, TCA_KIND, BUILTIN_KIND);
	} else {
		mnl_attr_put_strz(request, TCA_KIND, "bpf");
		options = mnl_attr_nest_start(request, TCA_OPTIONS);
		mnl_attr_put_u32(request, TCA_BPF_FD, fd);
		mnl_attr_put_strz(request, TCA_BPF_NAME, program_names[direction]);
		mnl_attr_put_u32(request, TCA_BPF_FLAGS, TCA_BPF_FLAG_ACT_DIRECT);
		mnl_attr_nest_end(request, options);
	}
	err = netlink_talk(NETLINK_ROUTE, request, NULL, NULL);
	return err ? tc_failed(link, "add a filter at priority 4791", err) : 0;
}

void drop_empty_clsact(const struct link *link)
{
	struct nlmsghdr *request;
	struct hook hook;

	for (int direction = DIR_RX; direction <= DIR_TX; direction++)
		if (hook_inspect(link->ifindex, direction, &hook) || hook.ours || hook.others)
			return;
	request = start_qdisc(RTM_DELQDISC, 0, link->ifindex);
	mnl_attr_put_strz(request, TCA_KIND, "clsact");
	netlink_talk(NETLINK_ROUTE, request, NULL, NULL);
}

static int remove_filters(const struct link *link, enum tcroce_direction direction)
{
	bool removed = false;
	struct hook hook;
	int err = 0;

	while (!err && !hook_inspect(link->ifindex, direction, &hook) && hook.ours) {
		err = netlink_talk(NETLINK_ROUTE,
				   start_filter(RTM_DELTFILTER, 0, link->ifindex, direction, &hook),
				   NULL, NULL);
		removed = true;
	}
	if (err && err != -ENODEV)
		return tc_failed(link, "remove a filter", err);
	if (removed)
		drop_empty_clsact(link);
	return 0;
}

static int tcx_failed(const struct link *link, int err)
{
	return fail(-err, "cannot change the tcx programs of %s: %s.\n"
		    "See them with: bpftool net show dev %s", quoted(link->name), strerror(-err),
		    quoted(link->name));
}

/* Leaves an interface that has no program of ours untouched. */
int filters_detach(const struct link *link)
{
	struct tcx tcx;
	int err = 0;

	for (int direction = DIR_RX; direction <= DIR_TX && !err; direction++) {
		if (!tcx_inspect(link->ifindex, direction, &tcx) && tcx.ours)
			err = tcx_detach(&tcx);
		err = err && err != -ENODEV ? tcx_failed(link, err) :
					      remove_filters(link, direction);
	}
	return err;
}

static int set_tcx(const struct link *link, const struct tcx *tcx, int fd)
{
	int err = tcx_lead(tcx, fd);

	return err ? tcx_failed(link, err) : remove_filters(link, tcx->direction);
}

static int attach_to_hook(const struct link *link, enum tcroce_direction direction, int fd)
{
	struct hook hook;
	int err = hook_inspect(link->ifindex, direction, &hook);

	if (err)
		return tc_failed(link, "list the filters", err);
	if (!builtin_in_use() && (hook.tcx.ahead || hook.tcx.ours == PROGRAM_STALE))
		return set_tcx(link, &hook.tcx, fd);
	if (hook_is_live(&hook))
		return 0;
	return add_clsact(link) ?: set_filter(link, direction, hook, fd);
}

static int attach_locked(const struct link *link)
{
	struct programs programs;
	int err;

	err = maps_open();
	err = err ?: programs_get(&programs);
	if (err)
		return err;
	for (int direction = DIR_RX; direction <= DIR_TX && !err; direction++)
		err = attach_to_hook(link, direction, programs.fd[direction]);
	if (err) {
		filters_detach(link);
		drop_empty_clsact(link);
	}
	return err;
}

/* Leaves @link with both filters, or after an error with neither. */
int filters_attach(const struct link *link)
{
	int lock = take_lock(SETUP_LOCK, true), err;

	if (lock < 0)
		return lock;
	err = attach_locked(link);
	close(lock);
	return err;
}

/* Returns how many filters of ours there were to replace. */
int filters_replace(const struct link *link, const struct programs *programs)
{
	struct hook hook;
	int count = 0;

	for (int direction = DIR_RX; direction <= DIR_TX; direction++) {
		int err;

		if (hook_inspect(link->ifindex, direction, &hook) || !(hook.ours || hook.tcx.ours))
			continue;
		err = hook.tcx.ours ? set_tcx(link, &hook.tcx, programs->fd[direction]) :
				      set_filter(link, direction, hook, programs->fd[direction]);
		if (err)
			return err;
		count++;
	}
	return count;
}
