// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * --like FILE: the output of "ibv_devinfo -v", as people save and paste it.
 *
 * Lines mean nothing here. The text is cut into words, and a word with a colon behind it is a key
 * whose value is the next word. So prompts, quoting, timestamps and joined lines do no harm.
 */
#include <ctype.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define BIT(limit)	(1u << LIMIT_##limit)
#define NAMES_SHOWN	16

enum { KEY_FLAGS, KEY_VENDOR, KEY_ATOMICS, KEY_ODP };

static const struct key {
	const char *name;
	__u32 limits;
	__u32 lacks_if_0;
} keys[] = {
	[KEY_FLAGS] = { "device_cap_flags" },
	[KEY_VENDOR] = { "vendor_id" },
	[KEY_ATOMICS] = { "atomic_cap" },
	[KEY_ODP] = { "general_odp_caps" },
	{ "max_mr_size", BIT(MR_SIZE) },
	{ "max_qp", BIT(QPS) },
	{ "max_qp_wr", BIT(SEND_WR) | BIT(RECV_WR) },
	{ "max_sge", BIT(SEND_SGE) | BIT(RECV_SGE) },
	{ "max_sge_rd", BIT(READ_SGE) },
	{ "max_cq", BIT(CQS) },
	{ "max_cqe", BIT(CQE) },
	{ "max_mr", BIT(MRS) },
	{ "max_pd", BIT(PDS) },
	{ "max_qp_rd_atom", BIT(READS_IN) },
	{ "max_qp_init_rd_atom", BIT(READS_OUT) },
	{ "max_mw", BIT(WINDOWS), NIC_LACKS(windows) },
	{ "max_mcast_grp", 0, NIC_LACKS(multicast) },
	{ "max_ah", BIT(AHS) },
	{ "max_srq", BIT(SRQS), NIC_LACKS(srq) },
	{ "max_srq_wr", BIT(SRQ_WR) },
	{ "max_srq_sge", BIT(SRQ_SGE) },
	{ "max_msg_sz", BIT(MESSAGE) },
};

struct word {
	const char *text;
	bool is_key;
};

struct words {
	struct word *all;
	size_t count;
};

/* Drops the NULs of UTF-16, Markdown's backslashes, a terminal's colours and HTML's entities. */
static void tidy(char *text, size_t size)
{
	char *out = text;

	text[size] = 0;
	for (const char *in = text; in < text + size; in++) {
		size_t entity = *in == '&' ? strspn(in + 1, "#0123456789abgilmnopqstu") + 1 : 0;

		if (*in == '\033' && in[1] == '[') {
			in += 2 + strspn(in + 2, "0123456789;");
		} else if (entity && in[entity] == ';') {
			in += entity;
			*out++ = ' ';
		} else if (*in && *in != '\\') {
			*out++ = *in;
		}
	}
	*out = 0;
}

static bool is_in_word(char c)
{
	return isascii(c) && (isalnum(c) || (c && strchr("_-.,", c)));
}

static struct words split(char *text)
{
	struct words words = {};

	while (*text) {
		struct word *word;

		if (!is_in_word(*text++))
			continue;
		word = append(words.all, words.count);
		word->text = text - 1;
		while (is_in_word(*text))
			text++;
		word->is_key = text[strspn(text, " \t*`")] == ':';
		if (*text)
			*text++ = 0;
	}
	*append(words.all, words.count) = (struct word){ "" };
	words.count--;
	return words;
}

static const char *device_named_at(const struct word *word)
{
	return word->is_key && !strcmp(word->text, "hca_id") && *word[1].text ? word[1].text : NULL;
}

/* Sets *@hca to the one device that is meant. It stays NULL if the text names none. */
static int choose_device(const struct words *words, const char **hca)
{
	const char *names[NAMES_SHOWN];
	char list[NAMES_SHOWN * 40] = "";
	size_t count = 0;
	bool found = false;

	for_each(word, words->all, words->count) {
		const char *name = device_named_at(word);

		found |= name && *hca && !strcmp(name, *hca);
		for_each(known, names, name ? count : 0)
			name = name && strcmp(name, *known) ? name : NULL;
		if (name && count < NAMES_SHOWN) {
			sprintf(list + strlen(list), "%s%.32s", count ? ", " : "", name);
			names[count++] = name;
		}
	}
	if (*hca && !found)
		return fail(EINVAL, "the file for --like has no device %s.\nIt has: %s.", quoted(*hca),
			    count ? list : "no hca_id at all");
	if (!*hca && count > 1)
		return fail(EINVAL, "the file for --like has several devices: %s.\n"
				    "Say which one with --hca, as in: --hca %.32s", list, names[0]);
	*hca = *hca ?: count ? names[0] : NULL;
	return 0;
}

static int take_value(const struct key *key, const char *text, struct nic *nic)
{
	__u64 value;
	char *end;

	if (key == &keys[KEY_ATOMICS]) {
		nic->lacks |= strcmp(text, "ATOMIC_NONE") ? 0 : NIC_LACKS(atomics);
		return 0;
	}
	/* Older releases print an int of 2^31 or more as negative, which leaves it above our limits. */
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (end == text || *end)
		return fail(EINVAL, "in the file for --like, %s is %s, which is not a number.\n"
				    "Give the output of \"ibv_devinfo -v\" as it was printed.", key->name, quoted(text));
	for (int limit = 0; limit < LIMITS; limit++)
		if (key->limits & 1u << limit)
			nic->limit[limit] = value;
	nic->lacks |= value ? 0 : key->lacks_if_0;
	if (key == &keys[KEY_FLAGS] && !(value & IBV_DEVICE_XRC))
		nic->lacks |= NIC_LACKS(xrc);
	if (key == &keys[KEY_VENDOR])
		nic->vendor_id = value;
	return 0;
}

static void say_what_is_unknown(const bool *seen, const struct nic *nic)
{
	fprintf(stderr, "tcroce check: the file does not give these limits of %.*s, so tcroce's own apply: ",
		(int)sizeof(nic->name), nic->name);
	fputs("inline bytes, UC QPs, dma-buf MRs", stderr);
	for_each(key, keys, ARRAY_SIZE(keys))
		if (!seen[key - keys] && key != &keys[KEY_VENDOR] &&
		    !(nic->lacks & NIC_LACKS(srq) && key->limits & (BIT(SRQ_WR) | BIT(SRQ_SGE))))
			fprintf(stderr, ", %s", key->name);
	fputs(".\n", stderr);
}

/* The first value of each key counts, so that of the first port. */
static int take_device(const struct words *words, const char *hca, struct nic *nic)
{
	bool seen[ARRAY_SIZE(keys)] = {}, inside = !hca, has_limits = false, has_odp = false;

	for_each(word, words->all, words->count) {
		if (device_named_at(word))
			inside = !strcmp(word[1].text, hca);
		has_odp |= inside && !strcmp(word->text, "ODP_SUPPORT");
		for_each(key, keys, inside && word->is_key ? ARRAY_SIZE(keys) : 0) {
			if (seen[key - keys] || strcmp(word->text, key->name))
				continue;
			seen[key - keys] = true;
			has_limits |= key->limits;
			if (key != &keys[KEY_ODP] && take_value(key, word[1].text, nic))
				return -EINVAL;
		}
	}
	if (!has_limits)
		return fail(EINVAL, "the file for --like has no limits, such as max_qp_wr.\n"
				    "Save the output of \"ibv_devinfo -v\", with the -v.");
	nic->lacks |= seen[KEY_ODP] && !has_odp ? NIC_LACKS(odp) : 0;
	hca = hca ?: "that NIC";
	memcpy(nic->name, hca, strnlen(hca, sizeof(nic->name)));
	say_what_is_unknown(seen, nic);
	return 0;
}

int devinfo_parse(char *text, size_t size, const char *hca, struct nic *nic)
{
	struct words words;
	int err;

	*nic = (struct nic){};
	tidy(text, size);
	words = split(text);
	err = choose_device(&words, &hca) ?: take_device(&words, hca, nic);
	free(words.all);
	return err;
}

int devinfo_read(const char *path, const char *hca, struct nic *nic)
{
	static char text[DEVINFO_MAX_SIZE + 1];
	FILE *file = fopen(path, "re");
	size_t size;
	int err;

	if (!file && errno == ENOENT)
		return fail(ENOENT, "%s is neither a file nor a NIC that --like knows.\n"
				    "The NICs are " NIC_NAMES ".", quoted(path));
	size = file ? fread(text, 1, sizeof(text), file) : 0;
	if (!file || ferror(file))
		err = fail(errno, "cannot read %s: %m.", quoted(path));
	else if (size > DEVINFO_MAX_SIZE)
		err = fail(EFBIG, "%s is larger than 1 MiB.\nGive only the output of \"ibv_devinfo -v\".",
			   quoted(path));
	else
		err = devinfo_parse(text, size, hca, nic);
	if (file)
		fclose(file);
	return err;
}
