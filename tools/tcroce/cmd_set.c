// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce set. */
#include <stdio.h>

#include "commands.h"
#include "device.h"
#include "json.h"
#include "util.h"

enum setting { SEGMENTATION, RECOVERY, CONGESTION, STRICT, FIREWALL, FULL_FRAMES };

static const char *const settings[] = {
	"segmentation", "recovery", "congestion", "strict", "firewall", "full-frames",
};
static const char *const switch_names[] = { "on", "off" };	/* the map stores "off" */

static const char *const segmentation_names[] = {
	[SEGMENT_AUTO] = "auto",
	[SEGMENT_KERNEL] = "kernel",
	[SEGMENT_DEVICE] = "device",
	[SEGMENT_NONE] = "none",
};

static int edit(struct tcroce_config_entry *config, void *arg)
{
	for (char **word = arg; *word; word += 2) {
		int setting = parse_word("a setting", word[0], settings, ARRAY_SIZE(settings));
		int value;

		if (setting < 0)
			return setting;
		if (!word[1])
			return fail(EUSAGE, "%s needs a value.", word[0]);
		if (setting == SEGMENTATION)
			value = parse_word(word[0], word[1], segmentation_names,
					   ARRAY_SIZE(segmentation_names));
		else
			value = parse_word(word[0], word[1], switch_names, 2);
		if (value < 0)
			return value;

		if (setting == SEGMENTATION)
			config->segmentation = value;
		else if (setting == RECOVERY)
			config->no_recovery = value;
		else if (setting == CONGESTION)
			config->no_congestion = value;
		else if (setting == FIREWALL)
			config->no_firewall = value;
		else if (setting == FULL_FRAMES)
			config->no_full_frames = value;
		else
			config->strict = !value;
	}
	return 0;
}

void print_settings(const struct tcroce_config_entry *config)
{
	printf("segmentation %s recovery %s congestion %s%s%s%s\n",
	       segmentation_names[config->segmentation % ARRAY_SIZE(segmentation_names)],
	       switch_names[!!config->no_recovery], switch_names[!!config->no_congestion],
	       config->strict ? " strict on" : "", config->no_firewall ? " firewall off" : "",
	       config->no_full_frames ? " full-frames off" : "");
}

int cmd_set(const struct args *args)
{
	struct device dev;
	int err = device_get(args->word[0], &dev);

	if (err)
		return err;
	if (args->words > 1)
		return device_configure(&dev, edit, split_words(args->word + 1, "=, \t"));
	print_settings(&dev.config);
	return 0;
}

void json_settings(const struct tcroce_config_entry *config)
{
	json_open("settings", '{');
	json_string("segmentation",
		    segmentation_names[config->segmentation % ARRAY_SIZE(segmentation_names)]);
	json_bool("recovery", !config->no_recovery);
	json_bool("congestion", !config->no_congestion);
	json_bool("strict", config->strict);
	json_bool("firewall", !config->no_firewall);
	json_bool("full_frames", !config->no_full_frames);
	json_close('}');
}
