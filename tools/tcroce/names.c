// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Names for the numbers in the maps and on the wire. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "names.h"
#include "text.h"
#include "util.h"

#define OPCODE_CNP 0x81

#define DESCRIBE(name, help) { #name, help },

static const struct counter counters[] = { TCROCE_COUNTERS(DESCRIBE) };
static const struct counter drops[] = { TCROCE_DROPS(DESCRIBE) };
static const struct counter device_counters[] = { TCROCE_DEVICE_COUNTERS(DESCRIBE) };

const struct counter_set counters_set = { counters, ARRAY_SIZE(counters) };
const struct counter_set drops_set = { drops, ARRAY_SIZE(drops) };
const struct counter_set device_counters_set = { device_counters, ARRAY_SIZE(device_counters) };

const char *const direction_names[2] = { [DIR_RX] = "rx", [DIR_TX] = "tx" };

static const char *pick(const char *const *names, size_t count, __u32 value)
{
	char *number;

	if (value < count && names[value])
		return names[value];
	number = scratch();
	snprintf(number, SCRATCH_SIZE, "%#x", value);
	return number;
}

const char *qp_type_name(__u32 type)
{
	static const char *const names[] = {
		[QPT_GSI] = "GSI", [QPT_RC] = "RC", [QPT_UC] = "UC", [QPT_UD] = "UD",
		[QPT_XRC_SEND] = "XRC_SEND", [QPT_XRC_RECV] = "XRC_RECV",
	};

	return pick(names, ARRAY_SIZE(names), type);
}

const char *qp_state_name(__u32 state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return pick(names, ARRAY_SIZE(names), state);
}

const char *wc_status_name(__u32 status)
{
	static const char *const names[] = {
		"SUCCESS", "LOC_LEN_ERR", "LOC_QP_OP_ERR", "LOC_EEC_OP_ERR", "LOC_PROT_ERR",
		"WR_FLUSH_ERR", "MW_BIND_ERR", "BAD_RESP_ERR", "LOC_ACCESS_ERR", "REM_INV_REQ_ERR",
		"REM_ACCESS_ERR", "REM_OP_ERR", "RETRY_EXC_ERR", "RNR_RETRY_EXC_ERR",
		[19] = "FATAL_ERR", "RESP_TIMEOUT_ERR", "GENERAL_ERR",
	};

	return pick(names, ARRAY_SIZE(names), status);
}

/* The top three bits of an opcode give the transport, and the rest the operation. */
const char *opcode_name(__u8 opcode)
{
	static const char *const transports[8] = { "RC", "UC", NULL, "UD", NULL, "XRC" };
	static const char *const operations[32] = {
		"SEND_FIRST", "SEND_MIDDLE", "SEND_LAST", "SEND_LAST_IMM", "SEND_ONLY",
		"SEND_ONLY_IMM", "WRITE_FIRST", "WRITE_MIDDLE", "WRITE_LAST", "WRITE_LAST_IMM",
		"WRITE_ONLY", "WRITE_ONLY_IMM", "READ_REQUEST", "READ_RESPONSE_FIRST",
		"READ_RESPONSE_MIDDLE", "READ_RESPONSE_LAST", "READ_RESPONSE_ONLY", "ACK",
		"ATOMIC_ACK", "COMPARE_SWAP", "FETCH_ADD",
		[0x16] = "SEND_LAST_INV", "SEND_ONLY_INV",
		[0x1c] = "FLUSH", "ATOMIC_WRITE",
	};
	const char *transport = transports[opcode >> 5], *operation = operations[opcode & 0x1f];
	char *name;

	if (opcode == OPCODE_CNP)
		return "CNP";
	if (!transport || !operation)
		return pick(NULL, 0, opcode);
	name = scratch();
	snprintf(name, SCRATCH_SIZE, "%s_%s", transport, operation);
	return name;
}

/* Reports its errors. */
int parse_opcode(const char *arg, __u32 *opcode)
{
	__u64 number;
	int err;

	if (isdigit((unsigned char)*arg)) {
		err = parse_number("the opcode", arg, 0, 0xff, &number);
		*opcode = number;
		return err;
	}
	for (*opcode = 0; *opcode <= 0xff; ++*opcode)
		if (!strcasecmp(arg, opcode_name(*opcode)))
			return 0;
	return fail(EUSAGE, "there is no opcode %s.\n"
		    "Give a number, or a name as \"tcroce trace\" prints it, such as RC_SEND_ONLY.",
		    quoted(arg));
}
