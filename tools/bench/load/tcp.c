// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The same traffic over TCP. The server counts, since sending says nothing of delivery. */
#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "load.h"

#define READ_SIZE (256 * 1024)

struct echo {
	const struct plan *plan;
	int fd;
	uint8_t *message;
};

/* Returns false at the end of the stream. */
static bool get_message(const struct echo *e)
{
	for (size_t have = 0; have < e->plan->size;) {
		ssize_t n = recv(e->fd, e->message + have, e->plan->size - have,
				 e->plan->poll ? MSG_DONTWAIT : 0);

		if (n > 0)
			have += n;
		else if (!n || errno != EAGAIN)
			return false;
	}
	return true;
}

static void round_trip(void *echo)
{
	const struct echo *e = echo;

	put_bytes(e->fd, e->message, e->plan->size);
	if (!get_message(e))
		errx(1, "the other side has gone");
}

static void verify(const struct plan *plan, const uint8_t *pattern, uint64_t position,
		   const uint8_t *bytes, size_t length)
{
	while (length) {
		uint64_t message = position / plan->size;
		size_t within = position % plan->size;
		size_t n = plan->size - within < length ? plan->size - within : length;

		if (memcmp(bytes, pattern + pattern_offset(plan, message) + within, n))
			errx(1, "message %" PRIu64 " holds wrong data", message);
		position += n;
		bytes += n;
		length -= n;
	}
}

void tcp_client(const struct side *side, const struct plan *plan, int data)
{
	struct meter meter = { .marks = plan->intervals + 1 };
	uint8_t *pattern = pattern_make(plan);

	get_word(side->control);
	await_start(side, plan);
	if (plan->echo) {
		time_round_trips(plan, round_trip, &(struct echo){ plan, data, pattern });
		return;
	}

	/* Nagle's algorithm lets small messages share segments, which is TCP at its best here. */
	if (setsockopt(data, IPPROTO_TCP, TCP_NODELAY, &(int){ 0 }, sizeof(int)))
		err(1, "setsockopt");
	/* The server resets the connection when it has seen enough. */
	for (uint64_t n = 0; send(data, pattern + pattern_offset(plan, n), plan->size, 0) > 0; n++)
		;
	for (unsigned int i = 0; i < meter.marks; i++) {
		meter.mark[i].ns = get_word(side->control);
		meter.mark[i].bytes = get_word(side->control);
		meter.mark[i].spent_ns = get_word(side->control);
	}
	meter_print(&meter);
}

void tcp_server(const struct side *side, const struct plan *plan, int data)
{
	uint8_t *pattern = pattern_make(plan), *buffer = allocate(READ_SIZE, 1);
	struct meter meter = {};
	ssize_t n;

	put_word(side->control, 0);
	if (plan->echo) {
		while (get_message(&(struct echo){ plan, data, pattern }))
			put_bytes(data, pattern, plan->size);
		return;
	}

	do {
		n = recv(data, buffer, READ_SIZE, 0);
		if (n <= 0)
			errx(1, "the other side has gone");
		if (!meter.plan)
			meter_start(&meter, side, plan);
		if (plan->verify)
			verify(plan, pattern, meter.bytes, buffer, n);
	} while (meter_count(&meter, n));
	close(data);

	for (unsigned int i = 0; i < meter.marks; i++) {
		put_word(side->control, meter.mark[i].ns);
		put_word(side->control, meter.mark[i].bytes);
		put_word(side->control, meter.mark[i].spent_ns);
	}
}
