/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When to ask a peer whether it is tcroce; report.h has the packets.
 *
 * Each connection is proved by itself, since another device may have taken over an address.
 * But a standard peer counts each offer as an error. So until one connection to an address has
 * been proved, all of them together make one offer, and a few more if packets are being lost.
 */
#ifndef TCROCE_OFFER_H
#define TCROCE_OFFER_H

#include "base.h"
#include "maps.h"

#define OFFERS_PER_QP		8
#define OFFER_MAX_LOOKS		16

/* Values of tcroce_peer_state.offer_chances, which only rises. */
#define OFFER_LAST_CHANCE	128
#define OFFER_PEER_PROVED	0xff

/*
 * Should an unproved QP look at what is known of its peer? Without @trouble it does so ever more
 * seldom, in case the answer to another QP's offer has come meanwhile.
 */
static inline bool offer_worth_a_look(struct tcroce_responder *resp, __u64 rx_packets, bool trouble)
{
	if (resp->offers >= OFFERS_PER_QP)
		return false;
	if (trouble)
		return true;
	if (!resp->progressed || resp->offers || resp->offer_looks >= OFFER_MAX_LOOKS ||
	    rx_packets >> resp->offer_looks == 0)
		return false;
	resp->offer_looks++;
	return true;
}

/* Is it to make an offer? With an unproved peer, the chances that are powers of two are taken. */
static inline bool offer_due(struct tcroce_peer_state *peer, bool trouble)
{
	if (peer->offer_chances == OFFER_PEER_PROVED)
		return true;
	if (peer->offer_chances >= (trouble ? OFFER_LAST_CHANCE : 1))
		return false;
	peer->offer_chances++;
	return !(peer->offer_chances & (peer->offer_chances - 1));
}

#endif /* TCROCE_OFFER_H */
