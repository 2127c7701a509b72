// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A traced packet in words, by the parser that the ingress program uses. */
#include <stdio.h>

#include "decode.h"
#include "names.h"
#include "parse.h"

static void print_aeth(const struct roce_packet *pkt)
{
	static const char *const naks[] = {
		"sequence_error", "invalid_request", "access_error", "operation_error",
	};
	unsigned int value = pkt->syndrome & AETH_VALUE_MASK;

	printf(" msn %u", pkt->msn);
	if ((pkt->syndrome & AETH_KIND_MASK) == AETH_RNR)
		printf(" RNR_NAK wait %u us", roce_rnr_us(value));
	else if (pkt->syndrome >= AETH_NAK && pkt->syndrome <= AETH_NAK_OPERATION)
		printf(" NAK %s", naks[value]);
	else if (pkt->syndrome & AETH_KIND_MASK)
		printf(" syndrome %#x", pkt->syndrome);
}

static void print_headers(const struct roce_packet *pkt)
{
	printf(" dqpn %u psn %u", pkt->qpn, pkt->psn);
	if (pkt->length)
		printf(" len %u", pkt->length);
	if (pkt->headers & HDR_DETH)
		printf(" qkey %#x sqpn %u", pkt->qkey, pkt->src_qpn);
	if (pkt->headers & HDR_XRCETH)
		printf(" srq %u", pkt->srqn);
	if (pkt->headers & (HDR_RETH | HDR_ATOMICETH))
		printf(" va %#llx rkey %#x", pkt->va, pkt->rkey);
	if (pkt->headers & HDR_RETH)
		printf(" dma_len %u", pkt->dma_len);
	if (pkt->op == OP_COMPARE_SWAP)
		printf(" compare %#llx swap %#llx", pkt->compare, pkt->data);
	if (pkt->op == OP_FETCH_ADD)
		printf(" add %#llx", pkt->data);
	if (pkt->headers & HDR_AETH)
		print_aeth(pkt);
	if (pkt->headers & HDR_ATOMICACKETH)
		printf(" was %#llx", pkt->data);
	if (pkt->headers & HDR_IMMDT)
		printf(" imm %#x", from_be32(pkt->imm));
	if (pkt->headers & HDR_IETH)
		printf(" invalidate %#x", pkt->invalidate_rkey);
	if (pkt->solicited)
		fputs(" solicited", stdout);
	if (pkt->ack_req)
		fputs(" ackreq", stdout);
}

void print_packet(const struct tcroce_trace_event *event)
{
	struct roce_packet pkt = {};

	printf("%s ", direction_names[event->direction == DIR_TX]);
	if (roce_parse(&pkt, event->header, event->length)) {
		printf("malformed, %u bytes", event->length);
	} else {
		fputs(opcode_name(pkt.opcode), stdout);
		print_headers(&pkt);
	}
	if (event->resent)
		fputs(" RESENT", stdout);
	if (event->drop && event->drop < TCROCE_DROP_END)
		printf(" DROPPED %s", drops_set.all[event->drop - 1].name);
	putchar('\n');
}
