// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Retries, the grant and the delayed ACK, through the programs that apply them. */
#include "host.h"
#include "policy/delay.h"
#include "policy/errors.h"
#include "policy/grant.h"
#include "policy/retry.h"
#include "psn.h"
#include "unit.h"

#define TIMEOUT_NS	(4096ull << HOST_TIMEOUT)
#define OPCODE_SEND	0x04
#define OPCODE_ACK	0x11
#define RNR_10_US	(AETH_RNR | 1)

/* A packet that asks for an ACK, with four bytes after its BTH that begin with @first. */
static void arrive(__u8 opcode, __u32 psn, __u8 first)
{
	uint8_t packet[20] = { opcode, 0, 0xff, 0xff, [8] = 0x80, [12] = first };
	static struct frame frame;

	frame_begin(&frame, false, 0xc000, 0);
	put_be(packet + 5, HOST_QPN, 3);
	put_be(packet + 9, psn, 3);
	frame_add(&frame, packet, sizeof(packet), false);
	frame_seal(&frame);
	host_ingress(&frame);
}

static void post_one(void)
{
	host_reset(QPT_RC, false, 0);
	host_wait(0, true);
	model_post(1, false);
}

static void wait_for_wake_up(void)
{
	CHECK(host.wake_ns != TCROCE_NEVER);
	host_wait(host.wake_ns > host.now_ns ? host.wake_ns - host.now_ns : 0, false);
}

/* Returns how long that took. */
static __u64 wait_for_failure(void)
{
	__u64 start_ns = host.now_ns;

	for (int wake_ups = 0; wake_ups < 1000 && !host.status; wake_ups++)
		wait_for_wake_up();
	return host.now_ns - start_ns;
}

TEST(silence_ends_a_request_when_its_attributes_say_whatever_the_early_tries)
{
	for (__u32 i = 0; i < 16; i++) {
		post_one();
		host.entry->retry_cnt = i / 2;
		host.peer.rtt_us = i % 2 ? 100 : 0;
		CHECK_EQ(wait_for_failure(), (i / 2 + 1) * TIMEOUT_NS);
		CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
		CHECK_EQ(host.entry->counters.timeouts, i / 2 + 1);
	}
}

static void join_line(void)
{
	host_reset(QPT_RC, false, 0);
	host.entry->requester.retry.waiting_ns = host.now_ns;
	host.entry->requester.retry.turn_ns = TCROCE_NEVER;
	host.peer.in_flight = 1;
	host_wait(0, true);
}

/* For @timeouts, the peer answers other QPs every millisecond. */
static void others_are_answered(int timeouts)
{
	for (__u64 end = host.now_ns + timeouts * TIMEOUT_NS; host.now_ns < end && !host.status;) {
		host.peer.heard_ns = host.now_ns + 1;
		host_wait(1000000, false);
	}
}

TEST(waiting_in_line_for_a_live_peer_costs_no_retry)
{
	join_line();
	for (int spell = 0; spell < 10; spell++) {
		for (int silence = 0; silence < 4; silence++)
			wait_for_wake_up();
		others_are_answered(20);
		CHECK_EQ(host.entry->requester.retry.spent + host.entry->requester.alone, 0);
	}
}

TEST(a_qp_in_line_for_a_dead_peer_tries_out_of_turn_and_fails_on_time)
{
	__u64 start_ns;

	join_line();
	start_ns = host.now_ns;
	while (!host.entry->requester.alone)
		wait_for_wake_up();
	CHECK_EQ(host.entry->requester.grant.window, 1);
	model_post(1, false);
	wait_for_failure();
	CHECK_EQ(host.now_ns - start_ns, 8 * TIMEOUT_NS);
	CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
}

TEST(a_qp_in_a_line_that_sends_nothing_leaves_it_with_half_of_its_retries)
{
	for (__u32 in_flight = 0; in_flight < 2; in_flight++) {
		join_line();
		host.peer.in_flight = in_flight;
		while (!host.entry->requester.alone)
			wait_for_wake_up();
		CHECK_EQ(host.entry->requester.retry.spent, in_flight ? 7 : 3);
	}
}

TEST(a_qp_that_alone_is_unanswered_leaves_the_window_to_the_rest_and_fails_on_time)
{
	post_one();
	host.peer.rtt_us = 100;
	others_are_answered(7);
	CHECK(host.entry->requester.alone && !host.status);
	CHECK_EQ(host.peer.fine_window, CC_FIRST_WINDOW);
	others_are_answered(2);
	CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
}

TEST(a_qp_in_search_of_a_path_tries_often_although_the_rtt_is_in_doubt)
{
	post_one();
	host.peer.rtt_us = 3000;
	host.peer.doubts = RTT_MAX_DOUBTS;
	wait_for_failure();
	CHECK(host.entry->counters.path_moves > 6 * TIMEOUT_NS / 10000000);
}

TEST(the_responder_moves_although_the_first_try_reached_it_only_in_part)
{
	host_reset(QPT_RC, false, 0);
	arrive(OPCODE_SEND, 0, 0);
	arrive(OPCODE_SEND, 1, 0);
	arrive(OPCODE_SEND, 1, 0);
	CHECK_EQ(host.entry->counters.path_moves, 0);
	arrive(OPCODE_SEND, 0, 0);
	arrive(OPCODE_SEND, 1, 0);
	arrive(OPCODE_SEND, 0, 0);
	CHECK_EQ(host.entry->counters.path_moves, 2);
}

TEST(heavy_loss_on_the_way_to_a_live_peer_stretches_the_retries_but_not_for_ever)
{
	post_one();
	host.peer.lost = 100;
	others_are_answered(8 * RETRY_JAM_EXCUSES);
	CHECK_EQ(host.status, 0);
	others_are_answered(10);
	CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
}

TEST(silence_moves_the_requester_unless_recovery_is_off)
{
	for (int off = 0; off < 2; off++) {
		post_one();
		host.config->no_recovery = off;
		host.peer.rtt_us = 100;
		wait_for_failure();
		CHECK(off ? !host.entry->detour && !host.entry->counters.path_moves :
			    host.entry->counters.path_moves > 48);
	}
}

TEST(the_third_copy_of_a_request_moves_the_responder)
{
	host_reset(QPT_RC, false, 0);
	for (__u32 psn = 0; psn < 3; psn++)
		for (__u32 copy = 1; copy <= 3; copy++) {
			arrive(OPCODE_SEND, psn, 0);
			CHECK_EQ(host.entry->counters.path_moves, psn + copy / 3);
		}
}

TEST(our_own_queue_excuses_one_timeout_and_our_paging_all)
{
	post_one();
	host.entry->retry_cnt = 0;
	host.excuse = EXCUSE_QUEUED;
	CHECK_EQ(wait_for_failure(), 2 * TIMEOUT_NS);

	post_one();
	host.excuse = EXCUSE_PAGING;
	CHECK(wait_for_failure() > 100 * TIMEOUT_NS);
	CHECK_EQ(host.status + host.resends, 0);
}

TEST(progress_gives_the_retries_back)
{
	post_one();
	host.entry->retry_cnt = 1;
	for (__u32 psn = 0; psn < 5; psn++) {
		model_post(1, false);
		arrive(OPCODE_ACK, psn, AETH_NAK_SEQUENCE);
		arrive(OPCODE_ACK, psn, AETH_ACK_NO_CREDITS);
	}
	CHECK_EQ(host.resends, 5);
	CHECK_EQ(host.status, 0);
}

TEST(an_rnr_nak_pauses_then_lets_one_packet_go_and_spends_rnr_retry)
{
	post_one();
	host.entry->rnr_retry = 2;
	for (int nak = 0; nak < 2; nak++) {
		arrive(OPCODE_ACK, 0, RNR_10_US);
		arrive(OPCODE_ACK, 0, RNR_10_US);
		CHECK_EQ(host.entry->requester.grant.window, 0);
		CHECK_EQ(host.wake_ns - host.now_ns, 10000);
		wait_for_wake_up();
		CHECK_EQ(host.entry->requester.grant.window, 1);
	}
	CHECK_EQ(host.status, 0);
	arrive(OPCODE_ACK, 0, RNR_10_US);
	CHECK_EQ(host.status, STATUS_RNR_RETRY_EXC_ERR);
}

TEST(a_fatal_nak_gives_its_status)
{
	static const __u8 statuses[][2] = {
		{ AETH_NAK_INVALID, STATUS_REM_INV_REQ_ERR },
		{ AETH_NAK_ACCESS, STATUS_REM_ACCESS_ERR },
		{ AETH_NAK_OPERATION, STATUS_REM_OP_ERR },
		{ AETH_NAK | 31, STATUS_BAD_RESP_ERR },
	};

	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
		post_one();
		arrive(OPCODE_ACK, 0, statuses[i][0]);
		CHECK_EQ(host.status, statuses[i][1]);
	}
}

TEST(a_refused_request_goes_again_after_a_pause_and_costs_no_retry)
{
	post_one();
	host.entry->retry_cnt = 0;
	host.entry->requester.refused = REFUSED_FRAME | REFUSED_REQUEST;
	host_wait(0, true);
	CHECK_EQ(host.resends, 1);
	CHECK_EQ(host.entry->requester.grant.window, 0);
	CHECK_EQ(host.entry->queue_limit, TCROCE_MAX_QUEUED_BYTES / 2);
	CHECK_EQ(host.wake_ns - host.now_ns, RETRY_REFUSED_PAUSE_NS);
	wait_for_wake_up();
	CHECK(host.entry->requester.grant.window > 1);
	CHECK_EQ(host.status, 0);
}

/* The module waits for room only if an ACK is due, and wakes the programs without an interval. */
TEST(every_grant_can_be_used)
{
	for (int round = 0; round < ROUNDS; round++) {
		__u32 window = 1 + random_below(TCROCE_MAX_WINDOW), arrived = random_below(4096);
		struct tcroce_grant grant = grant_widened(round % 8 ? grant_for(window) :
								      grant_fixed(), arrived);

		CHECK(grant.window && grant.window <= TCROCE_MAX_WINDOW);
		CHECK(grant.ack_interval && grant.ack_interval <= grant.window);
		CHECK(grant.least_data <= grant.window && grant.least_read <= grant.window);
	}
}

/* Returns how many messages drew an ACK at once before one did not; or @limit. */
static __u32 converse(__u32 limit, bool answering)
{
	__u32 turn;

	for (turn = 0; turn < limit && !host.entry->responder.delay.waiting; turn++) {
		if (answering) {
			model_post(1, false);
			arrive(OPCODE_ACK, psn_prev(host.entry->requester.next_psn),
			       AETH_ACK_NO_CREDITS);
		}
		arrive(OPCODE_SEND, host.entry->responder.epsn, 0);
	}
	return turn - host.entry->responder.delay.waiting;
}

TEST(the_delayed_ack_is_for_a_conversation_with_a_tcroce_peer)
{
	for (int i = 0; i < 4; i++) {
		host_reset(QPT_RC, false, 0);
		host.entry->peer_is_tcroce = i & 1;
		CHECK_EQ(converse(100, i & 2), i == 3 ? DELAY_TURNS - 1 : 100);
	}
}

TEST(a_delayed_ack_that_waits_in_vain_goes_alone_and_makes_the_next_rarer)
{
	host_reset(QPT_RC, false, 0);
	host.entry->peer_is_tcroce = true;
	converse(100, true);
	host.acks = 0;
	host_wait(DELAY_NS - 1, false);
	CHECK_EQ(host.acks, 0);
	host_wait(1, false);
	CHECK_EQ(host.acks, 1);
	CHECK_EQ(converse(100, true), 2 * DELAY_TURNS - 1);
}
