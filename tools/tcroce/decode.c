// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Traced events in words, by the parsers that the programs use. */
#include <stdio.h>

#include "decode.h"
#include "gid.h"
#include "json.h"
#include "names.h"
#include "parse.h"
#include "reason_text.h"
#include "text.h"
#include "util.h"
#include "why.h"

bool decode_as_json;

/* On a line, a word has @label before it, if there is one; in JSON it is the member @key. */
static void word(const char *key, const char *label, const char *value)
{
	if (decode_as_json)
		json_string(key, value);
	else
		printf(" %s%s%s", label ?: "", label ? " " : "", value);
}

static void number(const char *key, __u32 value)
{
	if (decode_as_json)
		json_number(key, value);
	else
		printf(" %s %u", key, value);
}

/* As text in JSON too, whose readers lose the low bits of large numbers. */
static void hex(const char *key, __u64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%#llx", value);
	word(key, key, text);
}

static void flag(const char *key, const char *text, bool set)
{
	if (decode_as_json)
		json_bool(key, set);
	else if (set)
		printf(" %s", text);
}

static void decode_aeth(const struct roce_packet *pkt)
{
	static const char *const naks[] = {
		"sequence_error", "invalid_request", "access_error", "operation_error",
	};
	unsigned int value = pkt->syndrome & AETH_VALUE_MASK;
	bool rnr = (pkt->syndrome & AETH_KIND_MASK) == AETH_RNR;

	number("msn", pkt->msn);
	if (rnr && decode_as_json)
		json_number("rnr_wait_us", roce_rnr_us(value));
	else if (rnr)
		printf(" RNR_NAK wait %u us", roce_rnr_us(value));
	else if (pkt->syndrome >= AETH_NAK && pkt->syndrome <= AETH_NAK_OPERATION)
		word("nak", "NAK", naks[value]);
	else if (pkt->syndrome & AETH_KIND_MASK)
		hex("syndrome", pkt->syndrome);
}

static void decode_headers(const struct roce_packet *pkt)
{
	number("dqpn", pkt->qpn);
	number("psn", pkt->psn);
	if (pkt->length)
		number("len", pkt->length);
	if (pkt->headers & HDR_DETH) {
		hex("qkey", pkt->qkey);
		number("sqpn", pkt->src_qpn);
	}
	if (pkt->headers & HDR_XRCETH)
		number("srq", pkt->srqn);
	if (pkt->headers & (HDR_RETH | HDR_ATOMICETH)) {
		hex("va", pkt->va);
		hex("rkey", pkt->rkey);
	}
	if (pkt->headers & HDR_RETH)
		number("dma_len", pkt->dma_len);
	if (pkt->op == OP_COMPARE_SWAP)
		hex("compare", pkt->compare);
	if (pkt->headers & HDR_ATOMICETH)
		hex(pkt->op == OP_FETCH_ADD ? "add" : "swap", pkt->data);
	if (pkt->headers & HDR_AETH)
		decode_aeth(pkt);
	if (pkt->headers & HDR_ATOMICACKETH)
		hex("was", pkt->data);
	if (pkt->headers & HDR_IMMDT)
		hex("imm", from_be32(pkt->imm));
	if (pkt->headers & HDR_IETH)
		hex("invalidate", pkt->invalidate_rkey);
	if (pkt->format & FORMAT_WIDE)
		number("skew", pkt->skew);
	flag("solicited", "solicited", pkt->solicited);
	flag("ackreq", "ackreq", pkt->ack_req);
}

static void decode_cm(const __be32 *mad)
{
	static const char *const kinds[] = {
		"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP", "SIDR_REQ", "SIDR_REP",
	};
	struct cm_message cm;

	if (!cm_parse(&cm, mad) || cm.kind < CM_REQ || cm.kind > CM_SIDR_REP)
		return;
	word("cm", "CM", kinds[cm.kind - CM_REQ]);
	hex("local_id", cm.local_id);
	if (cm.kind != CM_REQ && cm.kind < CM_SIDR_REQ)
		hex("remote_id", cm.remote_id);
	if (cm.kind == CM_REQ) {
		word("from", "from", gid_text(cm_address(mad, false)));
		word("to", "to", gid_text(cm_address(mad, true)));
	}
	if (cm.kind == CM_REQ || cm.kind == CM_SIDR_REQ)
		number("port", cm.port);
	if (cm.kind == CM_REQ || cm.kind == CM_REP) {
		number("start_qpn", cm.qpn);
		number("start_psn", cm.psn);
	}
	if (cm.kind == CM_REJ)
		number("reject", cm.reject);
	if (cm.kind == CM_REJ && text_of_reject(cm.reject))
		word("reject_text", "=", text_of_reject(cm.reject));
}

static void decode_drop(__u32 drop)
{
	if (drop && drop < TCROCE_DROP_END)
		word("dropped", "DROPPED", drops_set.all[drop - 1].name);
}

void decode_packet(const struct tcroce_trace_event *event, size_t size)
{
	struct roce_packet pkt = {};

	word("event", NULL, direction_names[event->direction == DIR_TX]);
	if (roce_parse(&pkt, event->header, event->length)) {
		word("opcode", NULL, "malformed");
		number("bytes", event->length);
	} else {
		word("opcode", NULL, opcode_name(pkt.opcode));
		decode_headers(&pkt);
		if (size == sizeof(*event))
			decode_cm(event->mad);
	}
	flag("resent", "RESENT", event->resent);
	decode_drop(event->drop);
}

void decode_state(const struct state_event *state)
{
	word("event", NULL, "state");
	word("from", NULL, qp_state_name(state->old_state));
	word("to", "->", qp_state_name(state->new_state));
	if (state->status)
		word("status", NULL, wc_status_name(state->status));
}

void decode_reason(const struct tcroce_why *why)
{
	word("event", NULL, "reason");
	if (decode_as_json) {
		json_why(why);
		json_string("cause", why_cause(why));
	} else {
		printf(" %s: %s", reason_name(why->reason), why_cause(why));
	}
	decode_drop(why->drop);
}
