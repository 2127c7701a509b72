// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A herd of TCP connections. The server counts. */
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "load.h"

static int *sockets;

static int make_epoll(const struct plan *plan)
{
	struct rlimit files = { plan->qps + 64, plan->qps + 64 };
	int fd = epoll_create1(0);

	if (fd < 0 || setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot prepare for %u connections", plan->qps);
	sockets = allocate(plan->qps + 1, sizeof(*sockets));
	return fd;
}

static void watch(int epoll, uint32_t member, int fd, uint32_t events)
{
	struct epoll_event event = { events, { .u32 = member } };

	sockets[member] = fd;
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "cannot poll a connection");
}

void tcp_herd_client(const struct side *side, const struct plan *plan, const char *address,
		     const char *port)
{
	uint64_t *shares = allocate(plan->qps, sizeof(*shares));
	int epoll = make_epoll(plan), room = plan->depth * plan->size;
	uint8_t *pattern = pattern_make(plan);
	struct epoll_event event;
	uint32_t lost = 0;

	for (uint32_t i = 0; i < plan->qps; i++) {
		watch(epoll, i, control_connect(address, port), EPOLLOUT);
		setsockopt(sockets[i], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
	}
	get_word(side->control);
	watch(epoll, plan->qps, side->control, EPOLLIN);

	await_start(side, plan);
	while (epoll_wait(epoll, &event, 1, -1) > 0 && event.data.u32 != plan->qps) {
		int fd = sockets[event.data.u32];

		if (event.events & EPOLLERR)
			lost += !epoll_ctl(epoll, EPOLL_CTL_DEL, fd, NULL);
		else
			send(fd, pattern, plan->size, MSG_DONTWAIT);
	}
	for (uint32_t i = 0; i < plan->qps; i++) {
		shares[i] = get_word(side->control);
		/* A reset, so that what is unsent does not crowd the next run. */
		setsockopt(sockets[i], SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			   sizeof(struct linger));
		close(sockets[i]);
	}
	print_shares(plan, shares, lost);
	finish(side);
}

void tcp_herd_server(const struct side *side, const struct plan *plan, int listener)
{
	uint64_t *shares = allocate(plan->qps, sizeof(*shares)), start_ns, end_ns;
	uint8_t *buffer = allocate(plan->size, 1);
	int epoll = make_epoll(plan);
	struct epoll_event event;

	for (uint32_t i = 0; i < plan->qps; i++)
		watch(epoll, i, control_accept(listener), EPOLLIN);
	put_word(side->control, 0);

	epoll_wait(epoll, &event, 1, -1);
	start_ns = now_ns() + plan->warmup_ms * NS_PER_MS;
	end_ns = start_ns + plan->interval_ms * NS_PER_MS;
	while (now_ns() < end_ns && epoll_wait(epoll, &event, 1, ms_until(end_ns)) > 0) {
		ssize_t n = recv(sockets[event.data.u32], buffer, plan->size, 0);

		if (n <= 0)
			epoll_ctl(epoll, EPOLL_CTL_DEL, sockets[event.data.u32], NULL);
		else if (now_ns() >= start_ns)
			shares[event.data.u32] += n;
	}
	for (uint32_t i = 0; i < plan->qps; i++)
		put_word(side->control, shares[i]);
	get_word(side->control);
	put_word(side->control, 0);
}
