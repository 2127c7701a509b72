// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Retries, the grant and the delayed ACK, through the programs that apply them. */
#include "host.h"
#include "policy/delay.h"
#include "policy/errors.h"
#include "policy/grant.h"
#include "policy/retry.h"
#include "policy/turn.h"
#include "psn.h"
#include "unit.h"

#define TIMEOUT_NS	(4096ull << HOST_TIMEOUT)
#define OPCODE_SEND	0x04
#define OPCODE_ACK	0x11
#define RNR_10_US	(AETH_RNR | 1)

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
		host.peer.paths[WAY_OUT].rtt_us = i % 2 ? 100 : 0;
		CHECK_EQ(wait_for_failure(), (i / 2 + 1) * TIMEOUT_NS);
		CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
		CHECK_EQ(host.entry->counters.timeouts, i / 2 + 1);
	}
}

static void join_line(void)
{
	host_reset(QPT_RC, false, 0);
	retry_start(&host.entry->requester.retry, true, true, host.now_ns);
	host_wait(0, true);
}

static bool has_left_line(void)
{
	return host.entry->requester.line == LINE_NONE;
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
			host_wait(TIMEOUT_NS, true);
		others_are_answered(20);
		CHECK_EQ(host.entry->requester.retry.spent + has_left_line(), 0);
	}
}

TEST(a_qp_in_line_for_a_dead_peer_tries_out_of_turn_and_fails_on_time)
{
	static const __u32 rtts_us[] = { 0, 100 };

	for (size_t i = 0; i < ARRAY_SIZE(rtts_us); i++) {
		__u64 start_ns;

		join_line();
		host.peer.paths[WAY_OUT].rtt_us = rtts_us[i];
		host_wait(0, true);
		start_ns = host.now_ns;
		while (!has_left_line())
			wait_for_wake_up();
		CHECK_EQ(host.entry->requester.grant.window, 1);
		model_post(1, false);
		wait_for_failure();
		/* Without a round-trip time, the last try gets 200 ms, which are not quite 3 timeouts. */
		CHECK_EQ(host.now_ns - start_ns, rtts_us[i] ? 8 * TIMEOUT_NS : 11 * TIMEOUT_NS - 200000000);
		CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
	}
}

TEST(qps_in_line_for_a_silent_peer_do_not_all_leave_at_once)
{
	__u32 timeouts_waited = 0;

	for (int qp = 0; qp < 32; qp++) {
		__u64 start_ns;

		host_reset(QPT_RC, false, 0);
		host.peer.paths[WAY_OUT].rtt_us = 100;
		host.now_ns += qp * 1000;
		start_ns = host.now_ns;
		retry_start(&host.entry->requester.retry, true, true, start_ns);
		for (host_wait(0, true); !has_left_line();)
			wait_for_wake_up();
		timeouts_waited |= 1 << (host.now_ns - start_ns) / TIMEOUT_NS;
	}
	CHECK_EQ(timeouts_waited, 1 << 5 | 1 << 6 | 1 << 7);
}

TEST(the_qps_behind_one_that_meets_silence_begin_as_scouts)
{
	post_one();
	while (!has_left_line())
		wait_for_wake_up();
	CHECK(host.peer.lines[LINE_OUT].scouting_rounds);
}

/* One resend goes back; two are of the oldest and the newest packet. */
TEST(a_try_goes_back_if_the_newest_packet_is_not_in_flight)
{
	for (int going_back = 0; going_back < 2; going_back++) {
		post_one();
		model_post(4, false);
		host.entry->peer_is_tcroce = true;
		host.peer.paths[WAY_OUT].rtt_us = 100;
		host.qp_status = going_back ? QP_GOING_BACK : 0;
		while (!host.resends)
			wait_for_wake_up();
		CHECK_EQ(host.resends, going_back ? 1 : 2);
	}
}

TEST(the_last_try_is_given_a_round_trip_although_that_exceeds_the_timeout)
{
	__u64 rtt_ns = 3 * TIMEOUT_NS;

	join_line();
	host.peer.paths[WAY_OUT].rtt_us = rtt_ns / 1000;
	while (!has_left_line())
		wait_for_wake_up();
	model_post(1, false);
	CHECK(wait_for_failure() > rtt_ns);
}

TEST(a_qp_that_finds_the_ration_empty_makes_only_its_last_try_and_fails_on_time)
{
	post_one();
	host.peer.paths[WAY_OUT].rtt_us = 100;
	host.peer.tries_ns = TCROCE_NEVER;
	CHECK_EQ(wait_for_failure(), 8 * TIMEOUT_NS);
	CHECK_EQ(host.resends, 1);
}

TEST(a_qp_that_was_answered_lately_is_not_rationed)
{
	post_one();
	host_arrive(OPCODE_ACK, 0, AETH_ACK_NO_CREDITS);
	host.peer.tries_ns = TCROCE_NEVER;
	model_post(1, false);
	wait_for_failure();
	CHECK(host.resends > 48);
}

TEST(silence_cuts_the_window_only_once_a_try_has_been_answered)
{
	post_one();
	host.peer.paths[WAY_OUT].rtt_us = 100;
	while (host.entry->counters.timeouts < 2)
		wait_for_wake_up();
	CHECK_EQ(host.peer.paths[WAY_OUT].fine_window, CC_FIRST_WINDOW);
	host_arrive(OPCODE_ACK, 0, AETH_ACK_NO_CREDITS);
	CHECK(host.peer.paths[WAY_OUT].window <= 3);
}

TEST(a_qp_that_alone_is_unanswered_leaves_the_window_to_the_rest_and_fails_on_time)
{
	post_one();
	host.peer.paths[WAY_OUT].rtt_us = 100;
	others_are_answered(7);
	CHECK(has_left_line() && !host.status);
	CHECK_EQ(host.peer.paths[WAY_OUT].fine_window, CC_FIRST_WINDOW);
	others_are_answered(2);
	CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
}

TEST(a_qp_in_search_of_a_path_tries_often_although_the_rtt_is_in_doubt)
{
	post_one();
	host.peer.paths[WAY_OUT].rtt_us = 3000;
	host.peer.paths[WAY_OUT].spoilt_samples = RTT_MAX_SPOILT;
	wait_for_failure();
	CHECK(host.entry->counters.path_moves > 6 * TIMEOUT_NS / 10000000);
}

TEST(a_round_trip_that_is_only_guessed_does_not_keep_tries_far_apart)
{
	post_one();
	rtt_guess(&host.peer.paths[WAY_OUT], TIMEOUT_NS / 8, 2 * TIMEOUT_NS);
	wait_for_failure();
	CHECK(host.resends > 10);
}

TEST(the_responder_moves_although_the_first_try_reached_it_only_in_part)
{
	host_reset(QPT_RC, false, 0);
	host_arrive(OPCODE_SEND, 0, 0);
	host_arrive(OPCODE_SEND, 1, 0);
	host_arrive(OPCODE_SEND, 1, 0);
	CHECK_EQ(host.entry->counters.path_moves, 0);
	host_arrive(OPCODE_SEND, 0, 0);
	host_arrive(OPCODE_SEND, 1, 0);
	host_arrive(OPCODE_SEND, 0, 0);
	CHECK_EQ(host.entry->counters.path_moves, 2);
}

TEST(heavy_loss_on_the_way_to_a_live_peer_stretches_the_retries_but_not_for_ever)
{
	post_one();
	host.peer.paths[WAY_OUT].lost = 100;
	others_are_answered(8 * RETRY_PATH_EXCUSES);
	CHECK_EQ(host.status, 0);
	others_are_answered(10);
	CHECK_EQ(host.status, STATUS_RETRY_EXC_ERR);
}

TEST(silence_moves_the_requester_unless_recovery_is_off)
{
	for (int off = 0; off < 2; off++) {
		post_one();
		host.config->no_recovery = off;
		host.peer.paths[WAY_OUT].rtt_us = 100;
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
			host_arrive(OPCODE_SEND, psn, 0);
			CHECK_EQ(host.entry->counters.path_moves, psn + copy / 3);
		}
}

TEST(our_own_queue_excuses_one_timeout_and_our_paging_all)
{
	post_one();
	host.entry->retry_cnt = 0;
	host.qp_status = QP_QUEUED;
	CHECK_EQ(wait_for_failure(), 2 * TIMEOUT_NS);

	post_one();
	host.qp_status = QP_PAGING;
	CHECK(wait_for_failure() > 100 * TIMEOUT_NS);
	CHECK_EQ(host.status + host.resends, 0);
}

TEST(progress_gives_the_retries_back)
{
	post_one();
	host.entry->retry_cnt = 1;
	for (__u32 psn = 0; psn < 5; psn++) {
		model_post(1, false);
		host_arrive(OPCODE_ACK, psn, AETH_NAK_SEQUENCE);
		host_arrive(OPCODE_ACK, psn, AETH_ACK_NO_CREDITS);
	}
	CHECK_EQ(host.resends, 5);
	CHECK_EQ(host.status, 0);
}

TEST(an_rnr_nak_pauses_then_lets_one_packet_go_and_spends_rnr_retry)
{
	post_one();
	host.entry->rnr_retry = 2;
	for (int nak = 0; nak < 2; nak++) {
		host_arrive(OPCODE_ACK, 0, RNR_10_US);
		host_arrive(OPCODE_ACK, 0, RNR_10_US);
		CHECK_EQ(host.entry->requester.grant.window, 0);
		CHECK_EQ(host.wake_ns - host.now_ns, 10000);
		wait_for_wake_up();
		CHECK_EQ(host.entry->requester.grant.window, 1);
	}
	CHECK_EQ(host.status, 0);
	host_arrive(OPCODE_ACK, 0, RNR_10_US);
	CHECK_EQ(host.status, STATUS_RNR_RETRY_EXC_ERR);
}

TEST(an_unlimited_wait_for_a_receive_backs_off_and_ends_in_the_line_for_long_waits)
{
	__u64 pause_ns = 0;

	post_one();
	for (int nak = 0; nak < 50; nak++) {
		host_arrive(OPCODE_ACK, 0, RNR_10_US);
		CHECK(nak ? host.wake_ns - host.now_ns >= pause_ns : host.wake_ns - host.now_ns == 10000);
		CHECK(nak || host.entry->requester.line == LINE_RNR);
		pause_ns = host.wake_ns - host.now_ns;
		wait_for_wake_up();
	}
	CHECK_EQ(pause_ns, RNR_MAX_BACKOFF_NS);
	CHECK_EQ(host.entry->requester.line, LINE_RNR_LONG);
	host_arrive(OPCODE_ACK, 0, AETH_ACK_NO_CREDITS);
	CHECK_EQ(host.entry->requester.line, LINE_OUT);
}

/* Posts a message whose turn comes after @wait_ns, and which finds a receive. Was it in line? */
static bool send_after(__u64 wait_ns)
{
	bool in_line = host.entry->requester.line == LINE_RNR;

	retry_start(&host.entry->requester.retry, true, true, host.now_ns);
	host.now_ns += wait_ns;
	model_post(1, false);
	host_arrive(OPCODE_ACK, host.entry->requester.unacked_psn, AETH_ACK_NO_CREDITS);
	return in_line;
}

static void wait_in_a_crowd(void)
{
	post_one();
	host_arrive(OPCODE_ACK, 0, RNR_10_US);
	wait_for_wake_up();
	host.now_ns += RNR_MAX_BACKOFF_NS;
	host_arrive(OPCODE_ACK, 0, AETH_ACK_NO_CREDITS);
}

TEST(a_qp_that_lacked_a_receive_only_once_soon_leaves_a_crowded_line)
{
	int in_line = 0;

	wait_in_a_crowd();
	CHECK_EQ(host.entry->requester.grant.window, TURN_PACKETS);
	for (int message = 0; message < 40; message++)
		in_line += send_after(RNR_MAX_BACKOFF_NS);
	CHECK_EQ(in_line, 3);
}

TEST(a_qp_leaves_the_line_for_receives_as_soon_as_that_is_short)
{
	wait_in_a_crowd();
	CHECK(send_after(RNR_MAX_BACKOFF_NS / 8));
	CHECK(!send_after(0));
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
		host_arrive(OPCODE_ACK, 0, statuses[i][0]);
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
			host_arrive(OPCODE_ACK, psn_prev(host.entry->requester.next_psn),
			       AETH_ACK_NO_CREDITS);
		}
		host_arrive(OPCODE_SEND, host.entry->responder.epsn, 0);
	}
	return turn - host.entry->responder.delay.waiting;
}

TEST(the_delayed_ack_is_for_a_conversation_with_a_tcroce_peer_in_whole_trains)
{
	for (int i = 0; i < 8; i++) {
		host_reset(QPT_RC, false, 0);
		host.entry->peer_is_tcroce = i & 1;
		host.qp_status = i & 4 ? QP_TRAINS_STAY_WHOLE : 0;
		CHECK_EQ(converse(100, i & 2), i == 7 ? DELAY_TURNS - 1 : 100);
	}
}

TEST(a_delayed_ack_that_waits_in_vain_goes_alone_and_makes_the_next_rarer)
{
	host_reset(QPT_RC, false, 0);
	host.entry->peer_is_tcroce = true;
	host.qp_status = QP_TRAINS_STAY_WHOLE;
	converse(100, true);
	host.acks = 0;
	host_wait(DELAY_NS - 1, false);
	CHECK_EQ(host.acks, 0);
	host_wait(1, false);
	CHECK_EQ(host.acks, 1);
	CHECK_EQ(converse(100, true), 2 * DELAY_TURNS - 1);
}
