/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef LOAD_H
#define LOAD_H

#include <err.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_US	1000ull
#define NS_PER_MS	1000000ull
#define NS_PER_S	1000000000ull
#define MAX_INTERVALS	16
#define READS		16	/* in flight on a QP */

enum op { OP_WRITE, OP_SEND, OP_READ, OP_TCP };

/* What the client asks for. It sends this to the server, so every member is 32 bits. */
struct plan {
	uint32_t op;
	uint32_t size;		/* bytes in a message */
	uint32_t depth;		/* messages in flight, over all QPs */
	uint32_t qps;		/* used in turn */
	uint32_t mrs;		/* at the server, used in turn */
	uint32_t warmup_ms;
	uint32_t interval_ms;
	uint32_t intervals;
	uint32_t echo;		/* time single round trips instead of a stream */
	uint32_t pause_us;	/* between round trips, or between the messages of a herd */
	uint32_t poll;		/* spin instead of sleeping */
	uint32_t odp;
	uint32_t verify;	/* compare every message with what was sent */
	uint32_t cm;		/* connect through rdma_cm, as iWARP has to */
	uint32_t timeout;	/* the QPs' attribute */
	uint32_t herd;		/* each QP or connection has depth messages in flight */
	uint32_t no_qp;		/* connect to a QP that the server does not have */
	uint32_t no_host;	/* or to the address that ends in this byte */
	/* These are for a herd. */
	uint32_t srq;		/* the server has one queue of so many receives for all the QPs */
	uint32_t no_receives;	/* the server posts none */
	uint32_t late_ms;	/* the server rests so long after its first message */
	uint32_t greet;		/* each QP completes one message before the start */
	uint32_t gone;		/* the same, and then the server destroys its QPs */
};

/* What differs between the two sides. */
struct side {
	const char *device;
	uint32_t gid_index;
	uint32_t gated;		/* say "ready", and start when standard input ends */
	int control;		/* the TCP connection to the other side */
	const char *spent;	/* a file with the nanoseconds that a model of hardware has taken */
};

/* control.c */
int control_listen(const char *address, const char *port);
int control_accept(int listener);
int control_connect(const char *address, const char *port);
void put_bytes(int fd, const void *bytes, size_t length);
void get_bytes(int fd, void *bytes, size_t length);
void put_word(int fd, uint64_t word);
uint64_t get_word(int fd);
void await_start(const struct side *side, const struct plan *plan);
void finish(const struct side *side);

/* pattern.c: message n is the @size bytes at pattern_offset(n) of one pseudo-random text. */
void *allocate(size_t count, size_t size);
size_t pattern_length(const struct plan *plan);
uint8_t *pattern_make(const struct plan *plan);
size_t pattern_offset(const struct plan *plan, uint64_t message);

/* meter.c */
struct meter {
	const struct plan *plan;
	const char *spent;
	unsigned int marks;
	struct { uint64_t ns, bytes, spent_ns; } mark[MAX_INTERVALS + 1];
	uint64_t bytes;
	uint64_t due_ns;
};

struct herd_result {
	uint64_t *shares;	/* the bytes that each member moved in the one interval */
	uint64_t worst_ns;	/* the longest that one waited for a completion in it */
	uint32_t lost;
	int reason;		/* the vendor_err of those lost; -1 if they differ */
};

uint64_t now_ns(void);
void meter_start(struct meter *meter, const struct side *side, const struct plan *plan);
bool meter_count(struct meter *meter, uint64_t bytes);
void meter_print(const struct meter *meter);
int ms_until(uint64_t end_ns);
void print_herd(const struct plan *plan, const struct herd_result *result);
void time_round_trips(const struct plan *plan, void (*round_trip)(void *), void *arg);

/* device.c */
struct device {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_srq *srq;	/* for the QPs that are made from now on, or NULL */
	uint32_t gid_index;
	union ibv_gid gid;
	enum ibv_mtu mtu;
};

struct ibv_context *device_find(const struct side *side);
void device_open(struct device *dev, struct ibv_context *context, const struct side *side,
		 unsigned int cq_entries);
struct ibv_qp_init_attr device_qp_attr(struct device *dev, unsigned int sends,
				       unsigned int receives);
struct ibv_mr *device_register(struct device *dev, void *start, size_t length, bool odp);
struct ibv_qp *device_create_qp(struct device *dev, unsigned int sends, unsigned int receives);
void device_connect_qp(struct device *dev, struct ibv_qp *qp, union ibv_gid gid, uint32_t qpn,
		       uint8_t timeout);

/* connect.c */
void connect_by_hand(struct device *dev, struct ibv_qp **qps, const struct side *side,
		     const struct plan *plan, unsigned int receives, bool serving);

/* cm.c: one QP, between the two addresses of the control connection. */
struct rdma_cm_id *cm_begin(const struct side *side, bool serving);
struct ibv_qp *cm_connect(struct rdma_cm_id *id, struct device *dev, unsigned int sends,
			  unsigned int receives, bool serving);

/* rdma.c, tcp.c, herd.c, tcp_herd.c, objects.c */
void rdma_client(const struct side *side, const struct plan *plan);
void rdma_server(const struct side *side, const struct plan *plan);
void tcp_client(const struct side *side, const struct plan *plan, int data);
void tcp_server(const struct side *side, const struct plan *plan, int data);
void herd_client(const struct side *side, const struct plan *plan);
void herd_server(const struct side *side, const struct plan *plan);
void tcp_herd_client(const struct side *side, const struct plan *plan, const char *address,
		     const char *port);
void tcp_herd_server(const struct side *side, const struct plan *plan, int listener);
void cost_of_objects(const struct side *side, const struct plan *plan);

#endif /* LOAD_H */
