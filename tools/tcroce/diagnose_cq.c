// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Processes that wait for a CQ event which cannot come. The module describes its CQs by netlink. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_netlink.h>

#include "../../kmod/abi.h"
#include "diagnose.h"
#include "netlink.h"
#include "netns.h"
#include "why.h"

struct listing {
	struct cqs *cqs;
	const struct device *dev;
};

/* The driver's attributes are pairs of a name and a value. */
static __u32 driver_value(const struct nlattr *table, const char *name)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, table)
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_DRIVER_STRING &&
		    !strcmp(mnl_attr_get_str(attr), name))
			return mnl_attr_get_u32(mnl_attr_next(attr));
	return 0;
}

static int on_cqs(const struct nlmsghdr *msg, void *arg)
{
	const struct nlattr *list = netlink_attr(msg, 0, RDMA_NLDEV_ATTR_RES_CQ), *entry;
	const struct listing *listing = arg;

	if (!list)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(entry, list) {
		const struct nlattr *table = netlink_nested(entry, RDMA_NLDEV_ATTR_DRIVER);

		if (!table || !driver_value(table, "channel"))
			continue;
		*append(listing->cqs->all, listing->cqs->count) = (struct cq){
			.dev_serial = listing->dev->entry.serial,
			.id = netlink_u32(netlink_nested(entry, RDMA_NLDEV_ATTR_RES_CQN)),
			.pid = netlink_u32(netlink_nested(entry, RDMA_NLDEV_ATTR_RES_PID)),
			.consumer = driver_value(table, "consumer"),
			.waiting = driver_value(table, "waiting"),
			.armed = driver_value(table, "armed"),
		};
	}
	return MNL_CB_OK;
}

static int list_cqs(void *arg)
{
	struct nlmsghdr *request = netlink_start(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_CQ_GET),
						 NLM_F_DUMP);

	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, ((struct listing *)arg)->dev->entry.ib_index);
	return netlink_talk(NETLINK_RDMA, request, on_cqs, arg);
}

static int by_number(const void *left, const void *right)
{
	const struct cq *a = left, *b = right;

	return (int)(a->dev_serial - b->dev_serial) ?: (int)(a->id - b->id);
}

/* The CQs that have a completion channel. A device that has gone meanwhile has none. */
void cqs_read(const struct devices *devices, struct cqs *cqs)
{
	for_each_device(dev, devices)
		netns_call(dev->rdma_netns, list_cqs, &(struct listing){ cqs, dev });
	if (cqs->count)
		qsort(cqs->all, cqs->count, sizeof(*cqs->all), by_number);
}

/* Only the size of the read tells a wait for a CQ event from one for an asynchronous event. */
static bool sleeps_in_get_cq_event(__u32 pid)
{
	char path[96], line[256];
	bool found = false;
	glob_t threads;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%u/task/*", pid);
	glob(path, 0, NULL, &threads);
	for_each(thread, threads.gl_pathv, threads.gl_pathc) {
		snprintf(path, sizeof(path), "%s/wchan", *thread);
		if (read_line(path, line, sizeof(line)) || !strstr(line, "uverbs"))
			continue;
		snprintf(path, sizeof(path), "%s/syscall", *thread);
		found |= !read_line(path, line, sizeof(line)) && sscanf(line, "%*d %*x %*x %zx", &size) == 1 &&
			 size == sizeof(struct ib_uverbs_comp_event_desc);
	}
	globfree(&threads);
	return found;
}

static bool has_armed_cq(const struct cqs *cqs, __u32 pid)
{
	for_each(cq, cqs->all, cqs->count)
		if (cq->pid == pid && cq->armed)
			return true;
	return false;
}

/* A completion disarms a CQ. So if one waits in a CQ that is armed, it came before the arming. */
bool cq_is_forgotten(const struct cq *cq, const struct cqs *now, const struct cqs *before,
		     struct tcroce_why *why)
{
	const struct cq *then = before->count ? bsearch(cq, before->all, before->count, sizeof(*cq), by_number) : NULL;

	if (!then || !then->waiting || cq->consumer != then->consumer || cq->armed != then->armed)
		return false;
	*why = cq->armed ? WHY(armed_too_late, cq->waiting) : WHY(never_armed, cq->waiting);
	return cq->armed ? cq->armed & TCROCE_CQ_ARM_ANY : !has_armed_cq(now, cq->pid) && sleeps_in_get_cq_event(cq->pid);
}
