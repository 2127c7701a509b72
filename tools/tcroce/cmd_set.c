// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce set. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "device.h"
#include "json.h"
#include "text.h"
#include "util.h"

enum setting { SEGMENTATION, RECOVERY, CONGESTION, STRICT, FIREWALL, FULL_FRAMES, SPEED };

static const char *const settings[] = {
	"segmentation", "recovery", "congestion", "strict", "firewall", "full-frames", "speed",
};
static const char *const switch_names[] = { "on", "off" };	/* the map stores "off" */

static const char *const segmentation_names[] = {
	[SEGMENT_AUTO] = "auto",
	[SEGMENT_KERNEL] = "kernel",
	[SEGMENT_DEVICE] = "device",
	[SEGMENT_NONE] = "none",
};

/* In Gb/s, with the bits by which ibv_query_port() tells the speed of a lane, and their number. */
static const struct speed {
	unsigned int gbps;
	__u16 active_speed, active_width;
} speeds[] = {
	{ 10, 4, 1 }, { 25, 32, 1 }, { 40, 4, 2 }, { 50, 64, 1 }, { 100, 32, 2 }, { 200, 64, 2 },
	{ 400, 128, 2 }, { 800, 128, 4 },
};

/* 0 for the interface's own. */
static unsigned int speed_gbps(const struct tcroce_config_entry *config)
{
	for_each(speed, speeds, ARRAY_SIZE(speeds))
		if (speed->active_speed == config->active_speed && speed->active_width == config->active_width)
			return speed->gbps;
	return 0;
}

static int set_speed(struct tcroce_config_entry *config, const char *word)
{
	char *unit;
	unsigned long gbps = strtoul(word, &unit, 10);

	config->active_speed = 0;
	config->active_width = 0;
	for_each(speed, speeds, !*unit || strchr("Gg", *unit) ? ARRAY_SIZE(speeds) : 0) {
		if (speed->gbps == gbps) {
			config->active_speed = speed->active_speed;
			config->active_width = speed->active_width;
		}
	}
	if (config->active_speed || !strcasecmp(word, "auto"))
		return 0;
	return fail(EUSAGE, "speed must be auto, or in Gb/s 10, 25, 40, 50, 100, 200, 400 or 800, not %s.",
		    quoted(word));
}

static int edit(struct tcroce_config_entry *config, void *arg)
{
	for (char **word = arg; *word; word += 2) {
		int setting = parse_word("a setting", word[0], settings, ARRAY_SIZE(settings));
		int value;

		if (setting < 0)
			return setting;
		if (!word[1])
			return fail(EUSAGE, "%s needs a value.", word[0]);
		if (setting == SPEED)
			value = set_speed(config, word[1]);
		else if (setting == SEGMENTATION)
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
		else if (setting == STRICT)
			config->strict = !value;
	}
	return 0;
}

void print_settings(const struct tcroce_config_entry *config)
{
	printf("segmentation %s recovery %s congestion %s%s%s%s",
	       segmentation_names[config->segmentation % ARRAY_SIZE(segmentation_names)],
	       switch_names[!!config->no_recovery], switch_names[!!config->no_congestion],
	       config->strict ? " strict on" : "", config->no_firewall ? " firewall off" : "",
	       config->no_full_frames ? " full-frames off" : "");
	if (speed_gbps(config))
		printf(" speed %u", speed_gbps(config));
	putchar('\n');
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
	json_number("speed_gbps", speed_gbps(config));
	json_close('}');
}
