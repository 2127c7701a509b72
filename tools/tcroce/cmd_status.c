// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce status. */
#include <stdio.h>

#include "builtin.h"
#include "commands.h"
#include "diagnose.h"
#include "json.h"
#include "module.h"
#include "netns.h"
#include "offload.h"
#include "text.h"

static void print_gid(const struct device *dev, const struct gid *gid)
{
	printf("  GID %-7u %s", gid->index, gid_text(&gid->gid));
	if (gid->vlan != TCROCE_NO_VLAN)
		printf(" on VLAN %u", gid->vlan);
	if (!*gid->holder)
		fputs("  (not an address of the interface)", stdout);
	else if (gid == device_best_gid(dev))
		fputs("  (suggested)", stdout);
	putchar('\n');
}

static void print_device(const struct device *dev)
{
	struct finding finding;

	if (device_obstacle(dev, &finding))
		printf("%s: cannot carry traffic: %s\n  %s\n", quoted(dev->name), finding.cause,
		       finding.remedy);
	else
		printf("%s: ready\n", quoted(dev->name));

	printf("  interface   %s, MTU %u", quoted(dev->link.name), dev->link.mtu);
	if (netns_name(dev->entry.netns))
		printf(", in namespace %s", quoted(netns_name(dev->entry.netns)));
	else if (dev->entry.netns != netns_home())
		printf(", in namespace net:[%u]", dev->entry.netns);
	printf("\n  port        %s%s\n", dev->active ? "ACTIVE" : "DOWN",
	       dev->entry.drop_in ? ", standing in for rxe" : "");
	if (builtin_in_use())
		printf("  data path   built into the module, because %s\n", builtin_reason());
	else
		printf("  data path   BPF programs\n");
	printf("  settings    ");
	print_settings(&dev->config);
	print_offloads(dev);
	if (dev->config.allow_set)
		printf("  senders     restricted; see \"tcroce allow\"\n");
	if (dev->config.faults)
		printf("  faults      injected; see \"tcroce fault list\"\n");
	for_each(gid, dev->gids, dev->gid_count)
		print_gid(dev, gid);
}

static void json_gid(const struct device *dev, const struct gid *gid)
{
	json_open(NULL, '{');
	json_number("index", gid->index);
	json_string("address", gid_text(&gid->gid));
	if (gid->vlan != TCROCE_NO_VLAN)
		json_number("vlan", gid->vlan);
	json_bool("held", *gid->holder);
	json_bool("suggested", gid == device_best_gid(dev));
	json_close('}');
}

static void json_device(const struct device *dev)
{
	struct finding finding;
	bool problem = device_obstacle(dev, &finding);

	json_open(NULL, '{');
	json_string("name", dev->name);
	json_string("type", device_type(dev));
	json_bool("ready", !problem);
	json_string("problem", problem ? finding.cause : NULL);
	json_string("remedy", problem ? finding.remedy : NULL);
	json_string("port", dev->active ? "ACTIVE" : "DOWN");
	json_string("interface", dev->link.name);
	json_number("ifindex", dev->entry.ifindex);
	json_number("mtu", dev->link.mtu);
	json_string("netns", netns_name(dev->entry.netns));
	json_number("netns_inode", dev->entry.netns);
	json_string("data_path", builtin_in_use() ? "builtin" : "bpf");
	json_string("data_path_reason", builtin_in_use() ? builtin_reason() : NULL);
	json_bool("ingress", hook_is_live(&dev->hooks[DIR_RX]));
	json_bool("egress", hook_is_live(&dev->hooks[DIR_TX]));
	json_settings(&dev->config);
	json_offloads(dev);
	json_bool("restricted", dev->config.allow_set);
	json_bool("faults", dev->config.faults);
	json_open("gids", '[');
	for_each(gid, dev->gids, dev->gid_count)
		json_gid(dev, gid);
	json_close(']');
	json_close('}');
}

int cmd_status(const struct args *args)
{
	struct devices devices;
	int err = devices_get(args->word[0], &devices);

	for_each_device(dev, &devices)
		err = err ?: device_inspect(dev);
	if (err)
		return err;

	if (args->option[OPT_JSON]) {
		json_open(NULL, '{');
		json_bool("module_loaded", module_loaded());
		json_open("devices", '[');
		for_each_device(dev, &devices)
			json_device(dev);
		json_close(']');
		json_close('}');
	} else if (!devices.count) {
		print_no_devices();
	} else {
		for_each_device(dev, &devices)
			print_device(dev);
	}
	devices_free(&devices);
	return 0;
}
