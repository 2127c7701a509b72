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
#include "util.h"

enum verb { VERB_DROP, VERB_CORRUPT, VERB_LIST, VERB_CLEAR };

static const char *const verbs[] = { "drop", "corrupt", "list", "clear" };

static int parse_probability(const char *arg, __u32 *ppm)
{
	char *end;
	double share = strtod(arg, &end);

	if (!strcmp(end, "%"))
		share /= 100;
	else if (*end)
		share = 0;
	if (!(share * TCROCE_PPM >= 0.5 && share <= 1))
		return fail(EUSAGE,
			    "the probability must be from 0.000001 to 1, or a percentage, not %s.",
			    quoted(arg));
	*ppm = share * TCROCE_PPM + 0.5;
	return 0;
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
	rule->direction = direction;
	rule->qpn = args->qpn;
	rule->opcode = TCROCE_ANY_OPCODE;

	err = parse_probability(option[OPT_PROBABILITY] ?: "1", &rule->ppm);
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
	config->faults = 1;
	return map_write(TCROCE_MAP_FAULTS, slot, &idle) ?:
	       map_write(TCROCE_MAP_FAULTS, slot, rule);
}

static int add(const struct args *args, enum tcroce_fault_action action)
{
	struct tcroce_fault_entry rule = { .action = action };
	struct device dev;
	int err;

	if (!args->word[1])
		return fail(EUSAGE, "a rule needs a device.");
	err = parse_rule(args, &rule);
	err = err ?: device_get(args->word[1], &dev);
	if (!err && rule.qpn)
		err = require_qp(&(struct devices) { &dev, 1 }, rule.qpn);
	if (err)
		return err;
	rule.dev_serial = dev.entry.serial;
	return device_configure(&dev, store, &rule);
}

/* In the words that would make the rule again. */
static void print_rule(const struct device *dev, const struct tcroce_fault_entry *rule)
{
	printf("%s %s --direction %s", verbs[rule->action == FAULT_DROP ? VERB_DROP : VERB_CORRUPT],
	       quoted(dev->name), direction_names[rule->direction == DIR_TX]);
	if (rule->qpn)
		printf(" --qp %u", rule->qpn);
	if (rule->opcode != TCROCE_ANY_OPCODE)
		printf(" --opcode %s", opcode_name(rule->opcode));
	if (rule->nth)
		printf(" --nth %llu", rule->nth);
	else if (rule->ppm < TCROCE_PPM)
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
		config->faults = 0;
	return err;
}

int cmd_fault(const struct args *args)
{
	int verb = parse_word("the action", args->word[0], verbs, ARRAY_SIZE(verbs)), err;
	struct devices devices;

	if (verb < 0)
		return verb;
	if (verb == VERB_DROP || verb == VERB_CORRUPT)
		return add(args, verb == VERB_DROP ? FAULT_DROP : FAULT_CORRUPT);
	for_each(option, args->option, OPTIONS)
		if (*option)
			return fail(EUSAGE, "fault %s takes no options.", verbs[verb]);

	err = devices_get(args->word[1], &devices);
	for_each_device(dev, &devices)
		err = err ?: verb == VERB_LIST ? visit_rules(NULL, dev) :
			     device_configure(dev, visit_rules, dev);
	devices_free(&devices);
	return err;
}
