// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How often a peer is asked whether it is tcroce. */
#include "unit.h"

#include "policy/offer.h"

/* A new QP receives @packets, one in each run. Returns how many offers it makes. */
static int receive(struct tcroce_peer_state *peer, int packets, bool trouble)
{
	struct tcroce_responder resp = { .progressed = true };

	for (int i = 1; i <= packets; i++)
		if (offer_worth_a_look(&resp, i, trouble) && offer_due(peer, trouble))
			resp.offers++;
	return resp.offers;
}

TEST(a_standard_peer_gets_one_offer_for_a_thousand_qps)
{
	struct tcroce_peer_state peer = {};
	int offers = 0;

	for (int qp = 0; qp < 1000; qp++)
		offers += receive(&peer, 100, false);
	CHECK_EQ(offers, 1);
}

TEST(a_standard_peer_gets_eight_offers_however_much_is_lost)
{
	struct tcroce_peer_state peer = {};
	int offers = 0;

	for (int qp = 0; qp < 1000; qp++)
		offers += receive(&peer, 100, true);
	CHECK_EQ(offers, 8);
}

TEST(each_qp_to_a_proved_peer_makes_its_own_offer)
{
	struct tcroce_peer_state peer = { .offer_chances = OFFER_PEER_PROVED };

	CHECK_EQ(receive(&peer, 100, false), 1);
	CHECK_EQ(receive(&peer, 100, false), 1);
	CHECK_EQ(receive(&peer, 100, true), OFFERS_PER_QP);
}
