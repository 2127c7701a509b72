// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The TCP connection over which the two sides agree, and the start of a run. */
#include <endian.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "load.h"

#define GRACE_S 5

static void turn_on(int fd, int level, int option)
{
	int on = 1;

	if (setsockopt(fd, level, option, &on, sizeof(on)))
		err(1, "setsockopt");
}

static int open_socket(const char *address, const char *port, bool listening)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST }, *ai;
	int status = getaddrinfo(address, port, &hints, &ai);
	int fd;

	if (status)
		errx(1, "%s port %s: %s", address, port, gai_strerror(status));
	fd = socket(ai->ai_family, ai->ai_socktype, 0);
	if (fd < 0)
		err(1, "socket");
	turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
	turn_on(fd, IPPROTO_TCP, TCP_NODELAY);

	if (listening)
		status = bind(fd, ai->ai_addr, ai->ai_addrlen) || listen(fd, SOMAXCONN);
	else
		status = connect(fd, ai->ai_addr, ai->ai_addrlen);
	if (status)
		err(1, "%s port %s", address, port);
	freeaddrinfo(ai);
	return fd;
}

int control_listen(const char *address, const char *port)
{
	return open_socket(address, port, true);
}

int control_connect(const char *address, const char *port)
{
	return open_socket(address, port, false);
}

int control_accept(int listener)
{
	int fd = accept(listener, NULL, NULL);

	if (fd < 0)
		err(1, "accept");
	return fd;
}

void put_bytes(int fd, const void *bytes, size_t length)
{
	if (send(fd, bytes, length, 0) != (ssize_t)length)
		errx(1, "the other side has gone");
}

void get_bytes(int fd, void *bytes, size_t length)
{
	if (recv(fd, bytes, length, MSG_WAITALL) != (ssize_t)length)
		errx(1, "the other side has gone");
}

void put_word(int fd, uint64_t word)
{
	word = htobe64(word);
	put_bytes(fd, &word, sizeof(word));
}

uint64_t get_word(int fd)
{
	uint64_t word;

	get_bytes(fd, &word, sizeof(word));
	return be64toh(word);
}

static void give_up(int signal)
{
	static const char message[] = "load: the traffic stalled\n";

	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

/* Returns once the client may start, and ends it if the run then takes far too long. */
void await_start(const struct side *side, const struct plan *plan)
{
	uint64_t run_ms = plan->warmup_ms + (uint64_t)plan->intervals * plan->interval_ms;

	if (side->gated) {
		puts("ready");
		fflush(stdout);
		while (getchar() != EOF)
			;
	}
	signal(SIGALRM, give_up);
	alarm(4 * run_ms / 1000 + GRACE_S);
}

/* The server answers only if it is content with the data. A lossy path may delay that. */
void finish(const struct side *side)
{
	alarm(0);
	put_word(side->control, 0);
	get_word(side->control);
}
