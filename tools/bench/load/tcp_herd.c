// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A herd of TCP connections. Like QPs, they count what has been acknowledged. */
#include <linux/tcp.h>
#include <netinet/in.h>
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

static uint64_t bytes_acked(int fd)
{
	struct tcp_info info;

	if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }))
		err(1, "cannot ask what a connection has sent");
	return info.tcpi_bytes_acked;
}

/* Returns how many connections failed. */
static uint32_t send_until(int epoll, const uint8_t *message, size_t size, uint64_t end_ns)
{
	struct epoll_event event;
	uint32_t lost = 0;

	while (now_ns() < end_ns && epoll_wait(epoll, &event, 1, ms_until(end_ns)) > 0) {
		int fd = sockets[event.data.u32];

		if (event.events & EPOLLERR)
			lost += !epoll_ctl(epoll, EPOLL_CTL_DEL, fd, NULL);
		else
			send(fd, message, size, MSG_DONTWAIT);
	}
	return lost;
}

void tcp_herd_client(const struct side *side, const struct plan *plan, const char *address,
		     const char *port)
{
	uint64_t *shares = allocate(plan->qps, sizeof(*shares));
	int epoll = make_epoll(plan), room = plan->depth * plan->size;
	uint8_t *pattern = pattern_make(plan);
	uint64_t start_ns;
	uint32_t lost;

	for (uint32_t i = 0; i < plan->qps; i++) {
		watch(epoll, i, control_connect(address, port), EPOLLOUT);
		setsockopt(sockets[i], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
	}
	get_word(side->control);

	await_start(side, plan);
	start_ns = now_ns() + plan->warmup_ms * NS_PER_MS;
	lost = send_until(epoll, pattern, plan->size, start_ns);
	for (uint32_t i = 0; i < plan->qps; i++)
		shares[i] = bytes_acked(sockets[i]);
	lost += send_until(epoll, pattern, plan->size, start_ns + plan->interval_ms * NS_PER_MS);
	for (uint32_t i = 0; i < plan->qps; i++) {
		shares[i] = bytes_acked(sockets[i]) - shares[i];
		/* A reset, so that what is unsent does not crowd the next run. */
		setsockopt(sockets[i], SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			   sizeof(struct linger));
		close(sockets[i]);
	}
	print_herd(plan, &(struct herd_result){ .shares = shares, .lost = lost });
	finish(side);
}

void tcp_herd_server(const struct side *side, const struct plan *plan, int listener)
{
	uint8_t *buffer = allocate(plan->size, 1);
	int epoll = make_epoll(plan);
	struct epoll_event event;

	for (uint32_t i = 0; i < plan->qps; i++)
		watch(epoll, i, control_accept(listener), EPOLLIN);
	put_word(side->control, 0);
	watch(epoll, plan->qps, side->control, EPOLLIN);

	while (epoll_wait(epoll, &event, 1, -1) > 0 && event.data.u32 != plan->qps)
		if (recv(sockets[event.data.u32], buffer, plan->size, 0) <= 0)
			epoll_ctl(epoll, EPOLL_CTL_DEL, sockets[event.data.u32], NULL);
	get_word(side->control);
	put_word(side->control, 0);
}
