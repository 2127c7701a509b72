// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What else on the host keeps a device from its packets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose.h"
#include "netns.h"
#include "why.h"

struct search {
	const struct device *dev;
	struct tcroce_why *why;
};

static int find_engine(void *arg)
{
	const struct search *search = arg;
	const struct tcroce_dev_entry *entry = &search->dev->entry;
	struct rdma_device *all;
	struct rdma_port port;
	bool found = false;
	size_t count;

	rdma_list(&all, &count);
	for_each(other, all, count) {
		if (!other->roce || other->index == entry->ib_index ||
		    rdma_query_port(other->index, &port) || port.ifindex != entry->ifindex)
			continue;
		*search->why = WHY(other_engine, other->index);
		found = true;
	}
	free(all);
	return found;
}

bool other_engine(const struct device *dev, struct tcroce_why *why)
{
	return netns_call(dev->entry.netns, find_engine, &(struct search){ dev, why }) > 0;
}

bool device_obstacle(const struct device *dev, struct finding *finding)
{
	struct tcroce_why why;

	return device_problem(dev, finding) ||
	       (other_engine(dev, &why) && cause(finding, "%s", why_cause(&why)) &&
		remedy(finding, "%s", why_remedy(&why)));
}

static bool accepts_local(const char *interface)
{
	char path[96], value[8] = "";

	snprintf(path, sizeof(path), "/proc/sys/net/ipv4/conf/%s/accept_local", interface);
	return read_line(path, value, sizeof(value)) || *value != '0';
}

/* Looks for an address of this host that the device's interface has asked for in vain. */
static int find_unanswered(void *arg)
{
	FILE *table = fopen("/proc/thread-self/net/arp", "re");
	char line[256], address[32], interface[IF_NAMESIZE];
	const struct search *search = arg;
	struct gid gid = {};
	bool found = false;
	unsigned int flags;

	while (table && !found && fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%31s %*s %x %*s %*s %15s", address, &flags, interface) != 3 ||
		    flags || strcmp(interface, search->dev->link.name) || !gid_parse(address, &gid.gid))
			continue;
		*gid.holder = 0;
		gids_find_holders(&gid, 1);
		found = *gid.holder && !accepts_local("all") && !accepts_local(gid.holder);
	}
	if (table)
		fclose(table);
	*search->why = (struct tcroce_why){ .reason = REASON_no_accept_local, .peer = gid.gid };
	return found;
}

bool ignores_own_arp(const struct device *dev, struct tcroce_why *why)
{
	return netns_call(dev->entry.netns, find_unanswered, &(struct search){ dev, why }) > 0;
}

/* An interface on top of the device's, such as an ipvlan, gets its frames through it by right. */
static int find_holder(void *arg)
{
	const struct search *search = arg;
	struct gid gid = {};
	struct link holder;

	memcpy(&gid.gid, &search->why->value[WHY_AT(misdirected, address)], sizeof(gid.gid));
	gids_find_holders(&gid, 1);
	return *gid.holder && !link_get(if_nametoindex(gid.holder), &holder) &&
	       holder.ifindex != search->dev->link.ifindex &&
	       (holder.parent != search->dev->link.ifindex || !strcmp(holder.kind, "veth"));
}

bool answered_arp_for_another(const struct device *dev, const struct tcroce_why *why)
{
	struct tcroce_why copy = *why;

	return netns_call(dev->entry.netns, find_holder, &(struct search){ dev, &copy }) > 0;
}
