// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* UD multicast, to members on the sending device and on the other. */
#include <arpa/inet.h>

#include "cases.h"

#define MULTICAST_QPN	0xffffff

/* A group of the endpoints' address family. */
static union ibv_gid group(uint8_t number)
{
	union ibv_gid gid;

	inet_pton(AF_INET6, a.gid.global.subnet_prefix ? "ff0e::7:0" : "::ffff:239.7.7.0", &gid);
	gid.raw[15] = number;
	return gid;
}

/* A UD QP with its own CQ and memory, and a receive posted. */
static struct side listener(int endpoint)
{
	struct side side;

	side_open(&side, endpoints[endpoint], a.setup);
	side_add_qp(&side);
	side_connect(&side, a.gid, 0);
	receive(&side, KIB);
	return side;
}

static void send_to(union ibv_gid gid)
{
	struct ibv_ah_attr path = side_path(&a, gid);
	struct ibv_send_wr *wr = request(&a, &b, IBV_WR_SEND, 99);

	fill(a.buf, 99);
	wr->wr.ud.ah = MADE(ibv_create_ah(a.pd, &path));
	wr->wr.ud.remote_qpn = MULTICAST_QPN;
	perform(&a, wr, IBV_WC_SUCCESS);
}

static void expect_message(struct side *side)
{
	struct ibv_wc wc = expect(side, IBV_WC_SUCCESS);

	EXPECT_EQ(wc.byte_len, GRH_SIZE + 99);
	EXPECT_EQ(wc.src_qp, a.qp->qp_num);
	EXPECT_SAME(side->buf + GRH_SIZE, a.buf, 99);
	receive(side, KIB);
	receive(side, KIB);
}

CASE(each_member_gets_one_copy)
{
	struct side members[4], stranger;
	union ibv_gid gid, other;

	connect_pair(SETUP(.type = IBV_QPT_UD));
	gid = group(1);
	other = group(2);
	stranger = listener(1);
	OK(ibv_attach_mcast(stranger.qp, &other, 0));
	for (int i = 0; i < COUNT(members); i++) {
		members[i] = listener(i % 2);
		OK(ibv_attach_mcast(members[i].qp, &gid, 0));
	}
	OK(ibv_attach_mcast(members->qp, &gid, 0));

	for (int round = 0; round < 3; round++) {
		send_to(gid);
		for (int i = 0; i < COUNT(members); i++)
			expect_message(&members[i]);
	}
	send_to(other);
	expect_message(&stranger);
	for (int i = 0; i < COUNT(members); i++)
		expect_idle(&members[i]);
}

/* A snooping switch learns of a member some time after it attaches. */
CASE(delivery_begins)
{
	struct side member;
	union ibv_gid gid;
	struct ibv_wc wc;

	connect_pair(SETUP(.type = IBV_QPT_UD));
	gid = group(1);
	member = listener(1);
	OK(ibv_attach_mcast(member.qp, &gid, 0));
	WAIT_UNTIL((send_to(gid), ibv_poll_cq(member.cq, 1, &wc) == 1));
	EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
	EXPECT_EQ(wc.byte_len, GRH_SIZE + 99);
}

CASE(detach_ends_delivery)
{
	struct side leaves, stays;
	union ibv_gid gid;

	connect_pair(SETUP(.type = IBV_QPT_UD));
	gid = group(1);
	leaves = listener(1);
	stays = listener(1);
	OK(ibv_attach_mcast(leaves.qp, &gid, 0));
	OK(ibv_attach_mcast(stays.qp, &gid, 0));
	EXPECT_EQ(ibv_destroy_qp(leaves.qp), EBUSY);
	OK(ibv_detach_mcast(leaves.qp, &gid, 0));
	EXPECT_EQ(ibv_detach_mcast(leaves.qp, &gid, 0), EINVAL);

	for (int round = 0; round < 2; round++) {
		send_to(gid);
		expect_message(&stays);
	}
	expect_idle(&leaves);
	OK(ibv_destroy_qp(leaves.qp));
}

CASE(only_ud_joins_and_only_groups)
{
	union ibv_gid gid;

	connect_pair(SETUP());
	gid = group(1);
	EXPECT_EQ(ibv_attach_mcast(a.qp, &gid, 0), EINVAL);
	connect_pair(SETUP(.type = IBV_QPT_UD));
	EXPECT_EQ(ibv_attach_mcast(a.qp, &b.gid, 0), EINVAL);
}
