// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Both endpoints are one device. The first address is untagged, and the second on a VLAN. */
#include <arpa/inet.h>

#include "cases.h"

static void send_to_group(struct side *from, union ibv_gid group)
{
	struct ibv_ah_attr path = side_path(from, group);
	struct ibv_send_wr *wr = request(from, from, IBV_WR_SEND, 8);

	wr->wr.ud.ah = MADE(ibv_create_ah(from->pd, &path));
	wr->wr.ud.remote_qpn = 0xffffff;
	perform(from, wr, IBV_WC_SUCCESS);
}

static struct side datagram_qp(int endpoint)
{
	struct side side;

	side_open(&side, endpoints[endpoint], SETUP(.type = IBV_QPT_UD));
	side_add_qp(&side);
	side_connect(&side, side.gid, 0);
	return side;
}

CASE(a_group_is_not_heard_from_another_vlan)
{
	struct side member = datagram_qp(0), untagged = datagram_qp(0), tagged = datagram_qp(1);
	union ibv_gid group;

	inet_pton(AF_INET6, "::ffff:239.7.7.1", &group);
	OK(ibv_attach_mcast(member.qp, &group, 0));
	receive(&member, KIB);
	receive(&member, KIB);
	send_to_group(&tagged, group);
	send_to_group(&untagged, group);
	EXPECT_EQ(expect(&member, IBV_WC_SUCCESS).src_qp, untagged.qp->qp_num);
	expect_idle(&member);
}
