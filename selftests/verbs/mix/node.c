// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One node: posts its lanes' plans, and checks completions and memory against them. */
#include "mix.h"

/* What the nodes tell each other at the start. The layout is the same for every word size. */
struct hello {
	union ibv_gid gid;
	uint64_t banks;
	uint32_t rkey;
	uint32_t mtu;
	uint32_t qpn[QPS];
	uint32_t window[QPS];
};

struct qp {
	struct side side;
	struct plan out, in;
	int sends_done, receives_done;	/* each an index into its plan */
	struct ibv_mw *own_window;	/* bound and invalidated by the outgoing lane */
	struct ibv_mw *peer_window;	/* invalidated by the incoming lane */
	uint32_t own_key;
	struct memory *memory;
	uint64_t peer_memory;
};

struct state {
	struct node *node;
	struct side side;
	struct hello ours, theirs;
	struct ibv_mw_bind_info window_range;
	struct qp qps[QPS];
};

#define WR_ID(qp, op, receive)	((qp) << 16 | (op) << 8 | (receive))

static bool barrier(struct node *node, bool stop)
{
	bool peer_stops;

	link_exchange(node->socket, &stop, &peer_stops, sizeof(stop));
	return stop || peer_stops;
}

static bool uses(const struct node *node, enum ibv_wr_opcode opcode)
{
	return node->config.opcodes >> opcode & 1;
}

static void connect_qps(struct state *s)
{
	const struct node *node = s->node;
	struct setup setup = SETUP(.size = 2 * sizeof(struct bank), .depth = LANE_OPS,
				   .sges = MAX_PIECES, .inline_size = MAX_INLINE,
				   .cqe = 2 * QPS * LANE_OPS, .psn = node->config.psn,
				   .timeout = node->config.timeout, .rd_atomic = 4);
	struct ibv_mr *windows;

	if (node->odp)
		setup.mr_access = ALL_RIGHTS | FLUSH_RIGHT | IBV_ACCESS_ON_DEMAND;
	side_open(&s->side, node->endpoint, setup);
	windows = MADE(ibv_reg_mr(s->side.pd, map_memory(KIB), KIB, IBV_ACCESS_MW_BIND));
	s->window_range = (struct ibv_mw_bind_info){ windows, (uintptr_t)windows->addr, KIB,
	IBV_ACCESS_REMOTE_READ };
	s->ours = (struct hello){
		.gid = s->side.gid,
		.banks = (uintptr_t)s->side.buf,
		.rkey = s->side.mr->rkey,
		.mtu = s->side.mtu,
	};

	for (int i = 0; i < QPS; i++) {
		struct qp *qp = &s->qps[i];

		qp->side = s->side;
		side_add_qp(&qp->side);
		s->ours.qpn[i] = qp->side.qp->qp_num;
		if (uses(node, IBV_WR_BIND_MW)) {
			qp->own_window = MADE(ibv_alloc_mw(s->side.pd, IBV_MW_TYPE_2));
			qp->own_key = qp->own_window->rkey;
		}
		if (uses(node, IBV_WR_SEND_WITH_INV)) {
			qp->peer_window = MADE(ibv_alloc_mw(s->side.pd, IBV_MW_TYPE_2));
			s->ours.window[i] = qp->peer_window->rkey;
		}
	}

	link_exchange(node->socket, &s->ours, &s->theirs, sizeof(s->ours));
	s->side.mtu = MIN(s->ours.mtu, s->theirs.mtu);
	for (int i = 0; i < QPS; i++) {
		s->qps[i].side.mtu = s->side.mtu;
		side_connect(&s->qps[i].side, s->theirs.gid, s->theirs.qpn[i]);
	}
}

static struct ibv_wc next_success(struct state *s)
{
	struct ibv_wc wc = next_completion(&s->side);

	if (wc.status)
		FAIL("request %#" PRIx64 " on QP %#x: %s", wc.wr_id, wc.qp_num,
		     ibv_wc_status_str(wc.status));
	return wc;
}

static void set_bind(const struct state *s, struct ibv_send_wr *wr, struct ibv_mw *mw, uint32_t key)
{
	wr->bind_mw.mw = mw;
	wr->bind_mw.rkey = key;
	wr->bind_mw.bind_info = s->window_range;
}

static void prepare(struct state *s, int i)
{
	const struct node *node = s->node;
	size_t offset = node->rounds % 2 * sizeof(struct bank) + i * sizeof(struct memory);
	struct qp *qp = &s->qps[i];

	plan_make(&qp->out, &node->config, node->rounds, node->index, i, mtu_bytes(&s->side));
	plan_make(&qp->in, &node->config, node->rounds, !node->index, i, mtu_bytes(&s->side));
	qp->memory = (struct memory *)(s->side.buf + offset);
	qp->peer_memory = s->theirs.banks + offset;
	qp->sends_done = 0;
	qp->receives_done = 0;
	qp->side.extended = qp->out.extended && !node->plain;
	memcpy(qp->memory->local, qp->out.initial->local, qp->out.local_used);
	memcpy(qp->memory->receive, qp->in.initial->receive, qp->in.receive_used);
	memcpy(qp->memory->target, qp->in.initial->target, TARGET_SIZE);

	if (qp->out.invalidates)
		s->theirs.window[i] = ibv_inc_rkey(s->theirs.window[i]);
	if (qp->in.invalidates) {
		struct ibv_send_wr wr = { .opcode = IBV_WR_BIND_MW,
		.send_flags = IBV_SEND_SIGNALED };

		s->ours.window[i] = ibv_inc_rkey(s->ours.window[i]);
		set_bind(s, &wr, qp->peer_window, s->ours.window[i]);
		OK(try_post(&qp->side, &wr));
		next_success(s);
	}
}

static int to_sges(const struct state *s, struct ibv_sge *sge, const uint8_t *arena,
		   const struct scatter *scatter)
{
	for (int i = 0; i < scatter->count; i++)
		sge[i] = (struct ibv_sge){ (uintptr_t)arena + scatter->offset[i],
		scatter->length[i], s->side.mr->lkey };
	return scatter->count;
}

static void post_receives(struct state *s, int i)
{
	struct qp *qp = &s->qps[i];

	for (int n = 0; n < qp->in.count; n++) {
		struct ibv_sge sge[MAX_PIECES];
		struct ibv_recv_wr wr = { .wr_id = WR_ID(i, n, 1), .sg_list = sge }, *bad;

		if (!takes_receive(qp->in.ops[n].opcode))
			continue;
		wr.num_sge = to_sges(s, sge, qp->memory->receive, &qp->in.ops[n].receive);
		OK(ibv_post_recv(qp->side.qp, &wr, &bad));
	}
}

/* What only ibv_wr_*() can post would take its whole list there. */
static bool ends_list(const struct node *node, const struct op *op)
{
	return op->ends_list || (node->plain && MAX(op->opcode, op[1].opcode) >= WR_FLUSH);
}

static void post_sends(struct state *s, int i)
{
	struct ibv_send_wr list[LANE_OPS] = {}, *first = list;
	struct ibv_sge sge[LANE_OPS][MAX_PIECES];
	struct qp *qp = &s->qps[i];

	for (int n = 0; n < qp->out.count; n++) {
		const struct op *op = &qp->out.ops[n];
		struct ibv_send_wr *wr = &list[n];

		wr->wr_id = WR_ID(i, n, 0);
		wr->opcode = op->opcode;
		wr->send_flags = op->flags;
		wr->imm_data = op->imm;
		wr->sg_list = sge[n];
		wr->num_sge = to_sges(s, sge[n], qp->memory->local, &op->local);
		wr->wr.atomic.compare_add = op->compare_add;
		wr->wr.atomic.swap = op->swap;
		aim(wr, qp->peer_memory + offsetof(struct memory, target) + op->target,
		    s->theirs.rkey);

		if (op->opcode == IBV_WR_BIND_MW) {
			qp->own_key = ibv_inc_rkey(qp->own_key);
			set_bind(s, wr, qp->own_window, qp->own_key);
		} else if (op->opcode == IBV_WR_LOCAL_INV) {
			wr->invalidate_rkey = qp->own_key;
		} else if (op->opcode == IBV_WR_SEND_WITH_INV) {
			wr->invalidate_rkey = s->theirs.window[i];
		}

		if (ends_list(s->node, op)) {
			OK(try_post(&qp->side, first));
			first = wr + 1;
		} else {
			wr->next = wr + 1;
		}
	}
}

static void expect_pieces(const uint8_t *arena, const uint8_t *shadow, const struct scatter *at)
{
	for (int i = 0; i < at->count; i++)
		EXPECT_SAME(arena + at->offset[i], shadow + at->offset[i], at->length[i]);
}

/* A completion speaks for the unsignalled requests before it too. */
static void check_send(struct qp *qp, const struct ibv_wc *wc, int n)
{
	const struct op *op;

	do {
		EXPECT(qp->sends_done < qp->out.count);
		op = &qp->out.ops[qp->sends_done++];
		expect_pieces(qp->memory->local, qp->out.shadow.local, &op->local);
	} while (!(op->flags & IBV_SEND_SIGNALED));

	EXPECT_EQ(n, qp->sends_done - 1);
	EXPECT_EQ(wc->opcode, completion_opcode(op->opcode));
	if (op->opcode == IBV_WR_RDMA_READ)
		EXPECT_EQ(wc->byte_len, op->length);
}

static void check_receive(struct qp *qp, const struct ibv_wc *wc, int n, uint32_t window)
{
	struct ibv_send_wr sent;
	const struct op *op;

	do {
		EXPECT(qp->receives_done < qp->in.count);
		op = &qp->in.ops[qp->receives_done++];
	} while (!takes_receive(op->opcode));

	EXPECT_EQ(n, qp->receives_done - 1);
	sent.opcode = op->opcode;
	sent.imm_data = op->opcode == IBV_WR_SEND_WITH_INV ? window : op->imm;
	expect_arrival(wc, &sent, op->length);
	expect_pieces(qp->memory->receive, qp->in.shadow.receive, &op->receive);
}

static void check_completion(struct state *s)
{
	struct ibv_wc wc = next_success(s);
	uint8_t i = wc.wr_id >> 16, n = wc.wr_id >> 8;

	EXPECT(i < QPS);
	EXPECT_EQ(wc.qp_num, s->ours.qpn[i]);
	if (wc.wr_id & 1)
		check_receive(&s->qps[i], &wc, n, s->ours.window[i]);
	else
		check_send(&s->qps[i], &wc, n);
}

/* Adds the QP's work to the node's totals, and returns how many completions it makes. */
static int account(struct node *node, const struct qp *qp)
{
	int completions = 0;

	for (int n = 0; n < qp->out.count; n++) {
		completions += !!(qp->out.ops[n].flags & IBV_SEND_SIGNALED);
		node->bytes += qp->out.ops[n].length;
	}
	for (int n = 0; n < qp->in.count; n++) {
		completions += takes_receive(qp->in.ops[n].opcode);
		node->bytes += qp->in.ops[n].length;
	}
	node->ops += qp->out.count + qp->in.count;
	return completions;
}

static void run_round(struct state *s)
{
	int completions = 0;

	for (int i = 0; i < QPS; i++) {
		prepare(s, i);
		completions += account(s->node, &s->qps[i]);
		if (!s->qps[i].in.late_receives)
			post_receives(s, i);
	}
	barrier(s->node, false);

	for (int i = 0; i < QPS; i++)
		post_sends(s, i);
	for (int i = 0; i < QPS; i++)
		if (s->qps[i].in.late_receives)
			post_receives(s, i);
	while (completions--)
		check_completion(s);
}

static void check_memory(struct state *s)
{
	struct ibv_wc wc;

	EXPECT_EQ(ibv_poll_cq(s->side.cq, 1, &wc), 0);
	for (struct qp *qp = s->qps; qp < s->qps + QPS; qp++) {
		EXPECT_SAME(qp->memory->local, qp->out.shadow.local, qp->out.local_used);
		EXPECT_SAME(qp->memory->receive, qp->in.shadow.receive, qp->in.receive_used);
		EXPECT_SAME(qp->memory->target, qp->in.shadow.target, TARGET_SIZE);
	}
}

static bool has_had_enough(const struct node *node, uint64_t start_ns)
{
	const struct config *config = &node->config;

	return *node->stop || node->rounds + 1 == config->rounds ||
	       (config->seconds && now_ns() - start_ns >= config->seconds * 1000000000ull);
}

void *node_run(void *arg)
{
	struct state *s = map_memory(sizeof(*s));
	struct node *node = arg;
	struct churn churn;
	struct bank *banks;
	uint64_t start_ns;
	bool stop = false;

	s->node = node;
	connect_qps(s);
	banks = (struct bank *)s->side.buf;
	if (node->odp)
		churn_start(&churn, &banks[1]);

	for (start_ns = now_ns(); !stop; node->rounds++) {
		trying("round %u of seed %" PRIu64 " on node %d", node->rounds, node->config.seed,
		       node->index);
		if (node->odp)
			churn_switch(&churn, &banks[!(node->rounds % 2)]);
		run_round(s);
		stop = barrier(node, has_had_enough(node, start_ns));
		check_memory(s);
		if (!node->rounds && !node->index)
			puts("# running");
	}

	/* Succeed only if the peer's last check did. */
	barrier(node, true);
	if (node->odp) {
		churn_stop(&churn);
		node->discards = churn.discards;
	}
	return NULL;
}
