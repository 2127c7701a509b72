/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A reason in words, for the command and the provider. */
#ifndef TCROCE_REASON_TEXT_H
#define TCROCE_REASON_TEXT_H

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cm.h"
#include "reasons.h"

#define TEXT_COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define TEXT_NAME(name)		#name,
#define TEXT_SECOND(name, text)	text,
#define TEXT_LIST(...)		#__VA_ARGS__
#define TEXT_OF(names, value)	((value) < TEXT_COUNT(names) ? (names)[value] : NULL)

struct reason_text {
	const char *name, *values, *cause, *remedy;
};

/* NULL for a number that a later release has given out. */
static inline const struct reason_text *reason_text(__u32 reason)
{
	static const struct reason_text texts[] = {
#define REASON(name, level, values, cause, remedy) { #name, TEXT_LIST values, cause, remedy },
#include "reasons.def"
#undef REASON
	};

	return reason - 1 < TEXT_COUNT(texts) ? &texts[reason - 1] : NULL;
}

/* These give NULL for a value without a name. */

static inline const char *text_of_state(__u64 state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return TEXT_OF(names, state);
}

static inline const char *text_of_type(__u64 type)
{
	static const char *const names[] = {
		[1] = "GSI", "RC", "UC", "UD", [9] = "XRC_SEND", "XRC_RECV",
	};

	return TEXT_OF(names, type);
}

static inline const char *text_of_request(__u64 opcode)
{
	static const char *const names[] = {
		"a WRITE", "a WRITE with immediate", "a SEND", "a SEND with immediate", "a READ",
		"a compare-and-swap", "a fetch-and-add", "a local invalidate", "a bind",
		"a SEND with invalidate", [14] = "a FLUSH", "an ATOMIC WRITE",
	};

	return TEXT_OF(names, opcode);
}

static inline const char *text_of_reject(__u64 code)
{
	static const char *const names[] = {
		[1] = "no QP", [3] = "no resources", "timeout", "unsupported",
		"invalid communication ID", [CM_NO_LISTENER] = "nobody listens",
		"invalid transport", "stale connection", [12] = "invalid GID",
		[26] = "invalid path MTU", "too few responder resources", "by the application",
	};

	return TEXT_OF(names, code);
}

static inline const char *text_of_hook(__u64 stop)
{
	static const char *const names[] = {
		[STOP_INGRESS] = "ingress", "prerouting", "input", "output", "postrouting", "egress",
	};

	return TEXT_OF(names, stop);
}

/* What an access is, by the IBV_ACCESS_ rights that it needs. */
static inline const char *text_of_act(__u64 rights)
{
	return rights & 16 ? "a bind" : rights & 8 ? "an atomic" : rights & 4 ? "a READ" :
	       rights & 2 ? "a WRITE" : rights & 1 ? "an SGE for incoming data" :
	       rights ? "a FLUSH" : "an SGE for outgoing data";
}

static inline void put_bits(FILE *out, __u64 bits, const char *prefix, const char *const *names,
			    size_t count)
{
	if (!bits)
		fputc('0', out);
	for (size_t bit = 0; bit < count; bit++) {
		if (!(bits >> bit & 1))
			continue;
		bits ^= 1ull << bit;
		fprintf(out, "%s%s%s", prefix, names[bit], bits ? " | " : "");
	}
	if (bits)
		fprintf(out, "%#llx", (unsigned long long)bits);
}

static inline void put_gid(FILE *out, const void *gid)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	fputs(IN6_IS_ADDR_V4MAPPED(&address) ?
	      inet_ntop(AF_INET, &address.s6_addr[12], text, sizeof(text)) :
	      inet_ntop(AF_INET6, &address, text, sizeof(text)), out);
}

/* Any process can have written it. */
static inline void put_text(FILE *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size && text[i]; i++)
		fputc(isascii(text[i]) && isprint(text[i]) ? text[i] : '?', out);
}

/* A {name:format} in a text. */
struct blank {
	const char *start, *end;
	char name[24], format[8];
};

static inline bool blank_find(struct blank *blank, const char *text)
{
	size_t length;

	*blank = (struct blank){ .start = strchr(text, '{') };
	if (!blank->start)
		return false;
	blank->end = strchr(blank->start, '}') + 1;
	length = strcspn(blank->start + 1, ":}");
	memcpy(blank->name, blank->start + 1, length);
	if (blank->start[length + 1] == ':')
		memcpy(blank->format, blank->start + length + 2, blank->end - blank->start - length - 3);
	return true;
}

static inline bool blank_is(const struct blank *blank, const char *format)
{
	return !strcmp(blank->format, format);
}

struct blanks {
	struct blank all[REASON_VALUES];
	int index[REASON_VALUES];	/* of each one's value */
	int count;
};

/* The place of the value @name in a list such as "verb, sgid[2], error". */
static inline int value_index(const char *list, const char *name)
{
	int index = 0;

	for (; *list; list += strspn(list, "[2], ")) {
		size_t length = strcspn(list, "[,");

		if (length - (list[length - 1] == '_') == strlen(name) && !memcmp(list, name, strlen(name)))
			break;
		list += length;
		index += *list == '[' ? 2 : 1;
	}
	return index;
}

/* Lists the values that the texts of a reason name. */
static inline void blanks_list(struct blanks *blanks, const struct reason_text *row)
{
	const char *const texts[2] = { row->cause, row->remedy };
	struct blank blank;

	blanks->count = 0;
	for (size_t i = 0; i < TEXT_COUNT(texts); i++) {
		for (const char *rest = texts[i]; blank_find(&blank, rest); rest = blank.end) {
			bool known = !strcmp(blank.name, "peer");

			for (int seen = 0; seen < blanks->count; seen++)
				known |= !strcmp(blanks->all[seen].name, blank.name);
			if (known)
				continue;
			blanks->index[blanks->count] = value_index(row->values, blank.name);
			blanks->all[blanks->count++] = blank;
		}
	}
}

static inline const char *text_of_value(const struct blank *blank, __u64 value)
{
	static const char *const fields[] = { TCROCE_FIELDS(TEXT_NAME) };
	static const char *const features[] = { TCROCE_FEATURES(TEXT_SECOND) };

	return blank_is(blank, "state") ? text_of_state(value) :
	       blank_is(blank, "type") ? text_of_type(value) :
	       blank_is(blank, "wr") ? text_of_request(value) :
	       blank_is(blank, "reject") ? text_of_reject(value) :
	       blank_is(blank, "hook") ? text_of_hook(value) :
	       blank_is(blank, "act") ? text_of_act(value) :
	       blank_is(blank, "field") || blank_is(blank, "member") ? TEXT_OF(fields, value) :
	       blank_is(blank, "feature") ? TEXT_OF(features, value) :
	       blank_is(blank, "errno") ? strerror(value) : NULL;
}

static inline void put_value(FILE *out, const struct blank *blank, const __u64 *value)
{
	static const char *const verbs[] = { TCROCE_VERBS(TEXT_NAME) };
	static const char *const rights[] = {
		"LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ", "REMOTE_ATOMIC", "MW_BIND",
		"ZERO_BASED", "ON_DEMAND", "HUGETLB", "FLUSH_GLOBAL", "FLUSH_PERSISTENT",
	};
	static const char *const attributes[] = {
		"STATE", "CUR_STATE", "EN_SQD_ASYNC_NOTIFY", "ACCESS_FLAGS", "PKEY_INDEX", "PORT",
		"QKEY", "AV", "PATH_MTU", "TIMEOUT", "RETRY_CNT", "RNR_RETRY", "RQ_PSN",
		"MAX_QP_RD_ATOMIC", "ALT_PATH", "MIN_RNR_TIMER", "SQ_PSN", "MAX_DEST_RD_ATOMIC",
		"PATH_MIG_STATE", "CAP", "DEST_QPN",
	};
	const char *text = text_of_value(blank, *value);
	unsigned long long number = *value;

	if (blank_is(blank, "member") && number >= FIELD_max_send_wr && number <= FIELD_max_recv_sge)
		fputs("cap.", out);
	if (text)
		fputs(text, out);
	else if (blank_is(blank, "text"))
		put_text(out, (const char *)value, 2 * sizeof(*value));
	else if (blank_is(blank, "gid"))
		put_gid(out, value);
	else if (blank_is(blank, "access"))
		put_bits(out, number, "IBV_ACCESS_", rights, TEXT_COUNT(rights));
	else if (blank_is(blank, "mask"))
		put_bits(out, number, "IBV_QP_", attributes, TEXT_COUNT(attributes));
	else if (blank_is(blank, "verb") && number < TEXT_COUNT(verbs))
		fprintf(out, "ibv_%s", verbs[number]);
	else if (blank_is(blank, "bytes"))
		fprintf(out, "%llu byte%s", number, number == 1 ? "" : "s");
	else
		fprintf(out, blank_is(blank, "x") ? "%#llx" : "%llu", number);
}

/* Writes the cause or the remedy of @why's reason, which has to be a known one. */
static inline void put_reason(FILE *out, const struct tcroce_why *why, bool remedy)
{
	const struct reason_text *row = reason_text(why->reason);
	const char *rest = remedy ? row->remedy : row->cause;
	struct blanks blanks;
	struct blank blank;

	blanks_list(&blanks, row);
	for (; blank_find(&blank, rest); rest = blank.end) {
		fwrite(rest, 1, blank.start - rest, out);
		if (!strcmp(blank.name, "peer"))
			put_gid(out, &why->peer);
		for (int i = 0; i < blanks.count; i++)
			if (!strcmp(blanks.all[i].name, blank.name))
				put_value(out, &blank, &why->value[blanks.index[i]]);
	}
	fputs(rest, out);
}

#endif /* TCROCE_REASON_TEXT_H */
