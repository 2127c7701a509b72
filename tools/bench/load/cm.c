// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connecting through rdma_cm. With no event channel, each call waits for its outcome. */
#include <sys/socket.h>

#include "load.h"

#define PATIENCE_MS	5000

static void must(int failed, const char *what)
{
	if (failed)
		err(1, "rdma_cm cannot %s", what);
}

/* Returns an id that has a device, and at the server a request to accept. */
struct rdma_cm_id *cm_begin(const struct side *side, bool serving)
{
	struct sockaddr_in6 own, peer;	/* IPv4 has its port in the same place */
	struct rdma_cm_id *id, *request;

	must(getsockname(side->control, (void *)&own, &(socklen_t){ sizeof(own) }) ||
	     getpeername(side->control, (void *)&peer, &(socklen_t){ sizeof(peer) }) ||
	     rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP), "start");
	own.sin6_port = 0;

	if (!serving) {
		peer.sin6_port = get_word(side->control);
		must(rdma_resolve_addr(id, (void *)&own, (void *)&peer, PATIENCE_MS) ||
		     rdma_resolve_route(id, PATIENCE_MS), "find the server");
		return id;
	}

	/* SoftiWARP listens on the very port that it is given, and cannot choose one. */
	own.sin6_port = htons(ntohs(peer.sin6_port) % 10000 + 21000);
	must(rdma_bind_addr(id, (void *)&own) || rdma_listen(id, 1), "listen");
	put_word(side->control, own.sin6_port);
	must(rdma_get_request(id, &request), "take a request");
	return request;
}

struct ibv_qp *cm_connect(struct rdma_cm_id *id, struct device *dev, unsigned int sends,
			  unsigned int receives, bool serving)
{
	struct ibv_qp_init_attr init = device_qp_attr(dev, sends, receives);
	struct rdma_conn_param param = {
		.responder_resources = READS, .initiator_depth = READS,
		.retry_count = 7, .rnr_retry_count = 7,
	};

	must(rdma_create_qp(id, dev->pd, &init), "create a QP");
	must(serving ? rdma_accept(id, &param) : rdma_connect(id, &param), "connect");
	return id->qp;
}
