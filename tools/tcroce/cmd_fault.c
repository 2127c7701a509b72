// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce fault. A rule names its device by serial number, and so ends with it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bound.h"
#include "commands.h"
#include "names.h"
#include "snapshot.h"
#include "text.h"
#include "upset.h"
#include "util.h"

#define MATCHES		(O(QP) | O(OPCODE) | O(PROBABILITY) | O(SEED) | O(NTH) | O(DIRECTION))
#define MAX_DELAY_US	1000000
#define MAX_FLAP_US	600000000

/* Those that make a rule come first, in the order of enum tcroce_fault_action. */
enum deed { DROP, CORRUPT, RNR, DELAY, REORDER, ERROR, FLAP, FATAL, LIST, CLEAR };

static const char *const deeds[] = {
	"drop", "corrupt", "rnr", "delay", "reorder", "error", "flap", "fatal", "list", "clear",
};

static const unsigned int options_of[] = {
	[DROP] = MATCHES, [CORRUPT] = MATCHES, [RNR] = MATCHES, [DELAY] = MATCHES | O(TIME),
	[REORDER] = MATCHES | O(TIME), [ERROR] = O(QP), [FLAP] = O(TIME), [CLEAR] = 0,
};

static int parse_delay(const char *arg, __u32 most_us, struct tcroce_fault_entry *rule)
{
	__u64 us = 0;
	int err = parse_time(arg, most_us, &us);

	rule->delay_us = us;
	return err;
}

static int parse_rule(const struct args *args, struct tcroce_fault_entry *rule)
{
	const char *const *option = args->option;
	__u64 seed = 0, nth = 0;
	int direction, err;

	if (option[OPT_NTH] && (option[OPT_PROBABILITY] || option[OPT_SEED]))
		return fail(EUSAGE, "--nth leaves nothing to chance; omit --probability and --seed.");
	direction = parse_word("the direction", option[OPT_DIRECTION] ?: "rx", direction_names, 2);
	if (direction < 0)
		return direction;
	if (direction == DIR_TX && rule->action >= FAULT_RNR)
		return fail(EUSAGE, "%s acts on what a device receives; give the rule to the peer.",
			    deeds[rule->action - FAULT_DROP]);
	rule->direction = direction;
	rule->qpn = args->qpn;
	rule->opcode = TCROCE_ANY_OPCODE;

	err = parse_probability(option[OPT_PROBABILITY] ?: rule->action == FAULT_REORDER ? "25%" : "1",
				&rule->ppm);
	if (!err && rule->action >= FAULT_DELAY)
		err = parse_delay(option[OPT_TIME] ?: "5ms", MAX_DELAY_US, rule);
	err = err ?: parse_number("the seed", option[OPT_SEED] ?: "1", 0, UINT_MAX, &seed);
	if (!err && option[OPT_NTH])
		err = parse_number("--nth", option[OPT_NTH], 1, UINT_MAX, &nth);
	if (!err && option[OPT_OPCODE])
		err = parse_opcode(option[OPT_OPCODE], &rule->opcode);
	rule->seed = seed;
	rule->nth = nth;
	return err;
}

static int store(struct tcroce_config_entry *config, void *arg)
{
	struct tcroce_fault_entry *rule = arg, old, idle = *rule;
	struct devices devices;
	__u32 slot;
	int err;

	err = devices_get(NULL, &devices);
	for (slot = 0; !err && slot < TCROCE_MAX_FAULTS; slot++) {
		err = map_read(TCROCE_MAP_FAULTS, slot, &old);
		if (!err && (!old.action || !device_by_serial(&devices, old.dev_serial)))
			break;
	}
	devices_free(&devices);
	if (err)
		return err;
	if (slot == TCROCE_MAX_FAULTS)
		return fail(ENOSPC, "there are %d rules already, which is the limit.\n"
			    "Remove them with: tcroce fault clear", TCROCE_MAX_FAULTS);

	/* An update is not atomic, so the action goes in once the rest is there. */
	idle.action = FAULT_UNUSED;
	config->faults |= FAULTS_BY_RULE;
	return map_write(TCROCE_MAP_FAULTS, slot, &idle) ?:
	       map_write(TCROCE_MAP_FAULTS, slot, rule);
}

static int act(const struct args *args, enum deed deed)
{
	struct tcroce_fault_entry rule = { .action = FAULT_DROP + deed };
	struct device dev;
	int err = 0;

	if (!args->word[1])
		return fail(EUSAGE, "%s needs a device.", deed <= REORDER ? "a rule" : deeds[deed]);
	if (deed == ERROR && !args->qpn)
		return fail(EUSAGE, "error needs --qp; fatal ends them all.");
	if (deed <= REORDER)
		err = parse_rule(args, &rule);
	if (deed == FLAP)
		err = parse_delay(args->option[OPT_TIME] ?: "1s", MAX_FLAP_US, &rule);
	err = err ?: device_get(args->word[1], &dev);
	if (!err && args->qpn)
		err = require_qp(&(struct devices) { &dev, 1 }, args->qpn);
	if (err)
		return err;

	if (deed == ERROR)
		return upset_qp(&dev, args->qpn);
	if (deed == FLAP)
		return upset_port(&dev, rule.delay_us);
	if (deed == FATAL)
		return upset_device(&dev);
	rule.dev_serial = dev.entry.serial;
	return device_configure(&dev, store, &rule);
}

/* In the words that would make the rule again. */
static void print_rule(const struct device *dev, const struct tcroce_fault_entry *rule)
{
	printf("%s %s --direction %s", deeds[(rule->action - FAULT_DROP) % ERROR],
	       quoted(dev->name), direction_names[rule->direction == DIR_TX]);
	if (rule->qpn)
		printf(" --qp %u", rule->qpn);
	if (rule->opcode != TCROCE_ANY_OPCODE)
		printf(" --opcode %s", opcode_name(rule->opcode));
	if (rule->action >= FAULT_DELAY)
		printf(" --time %uus", rule->delay_us);
	if (rule->nth)
		printf(" --nth %llu", rule->nth);
	else if (rule->ppm < TCROCE_PPM || rule->action == FAULT_REORDER)
		printf(" --probability %g --seed %u", (double)rule->ppm / TCROCE_PPM, rule->seed);
	printf("  # hit %llu of %llu\n", rule->hits, rule->matches);
}

/* Lists the rules of the device @arg, or with its settings at hand, clears them. */
static int visit_rules(struct tcroce_config_entry *config, void *arg)
{
	static const struct tcroce_fault_entry unused;
	const struct device *dev = arg;
	struct tcroce_fault_entry rule;
	int err = 0;

	for (__u32 slot = 0; !err && slot < TCROCE_MAX_FAULTS; slot++) {
		err = map_read(TCROCE_MAP_FAULTS, slot, &rule);
		if (err || !rule.action || rule.dev_serial != dev->entry.serial)
			continue;
		if (config)
			err = map_write(TCROCE_MAP_FAULTS, slot, &unused);
		else
			print_rule(dev, &rule);
	}
	if (config)
		config->faults &= ~FAULTS_BY_RULE;
	return err;
}

int cmd_fault(const struct args *args)
{
	int deed = parse_word("the action", args->word[0], deeds, ARRAY_SIZE(deeds)), err;
	struct devices devices;

	if (deed < 0)
		return deed;
	for (int id = 0; id < OPTIONS; id++)
		if (args->option[id] && !(options_of[deed] & 1 << id))
			return fail(EUSAGE, "fault %s takes %s.", deeds[deed],
				    options_of[deed] ? "only the options that are shown for it" :
				    "no options");
	if (deed < LIST)
		return act(args, deed);

	err = devices_get(args->word[1], &devices);
	for_each_device(dev, &devices)
		err = err ?: deed == LIST ? visit_rules(NULL, dev) :
			     device_configure(dev, visit_rules, dev) ?: upset_end(dev);
	devices_free(&devices);
	return err;
}
