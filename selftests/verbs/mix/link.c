// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The stream socket between the two nodes. */
#include <netdb.h>
#include <netinet/tcp.h>

#include "mix.h"

static int open_socket(const char *host, const char *port, struct addrinfo **address)
{
	struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST | AI_PASSIVE,
		.ai_family = host ? AF_UNSPEC : AF_INET,
		.ai_socktype = SOCK_STREAM,
	};
	int fd, on = 1;

	OK(getaddrinfo(host, port, &hints, address));
	fd = socket((*address)->ai_family, SOCK_STREAM, 0);
	EXPECT(fd >= 0);
	OK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	return fd;
}

int link_listen(const char *port)
{
	struct addrinfo *address;
	int listener = open_socket(NULL, port, &address), fd;

	EXPECT(!bind(listener, address->ai_addr, address->ai_addrlen) && !listen(listener, 1));
	fd = accept(listener, NULL, NULL);
	EXPECT(fd >= 0);
	close(listener);
	freeaddrinfo(address);
	return fd;
}

int link_connect(const char *host, const char *port)
{
	struct addrinfo *address;
	int fd = open_socket(host, port, &address);

	EXPECT(!connect(fd, address->ai_addr, address->ai_addrlen));
	freeaddrinfo(address);
	return fd;
}

void link_exchange(int socket, const void *ours, void *theirs, size_t size)
{
	if (send(socket, ours, size, MSG_NOSIGNAL) != size ||
	    recv(socket, theirs, size, MSG_WAITALL) != size)
		FAIL("the other node has gone");
}
