// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Choosing a lane's operations, and playing them on the shadow. */
#include "mix.h"

#define POOL_SLACK	(64 * KIB)

struct planner {
	struct plan *plan;
	uint64_t random;
	uint32_t mtu;
	uint32_t reading_from, reading_to;	/* covers the READs since the last fence */
	bool bound;
};

/* All data is cut from this, since making random bytes would cost more than moving them. */
static uint8_t pool[sizeof(struct memory) + POOL_SLACK];
static pthread_once_t pool_filled = PTHREAD_ONCE_INIT;

static void fill_pool(void)
{
	uint64_t random = 0;

	random_fill(&random, pool, sizeof(pool));
}

static uint32_t pick(struct planner *p, uint32_t limit)
{
	return random_below(&p->random, limit);
}

static enum ibv_wr_opcode pick_opcode(struct planner *p, uint32_t allowed, bool last)
{
	enum ibv_wr_opcode opcode;

	do {
		opcode = pick(p, IBV_WR_ATOMIC_WRITE + 1);
	} while (!(allowed >> opcode & 1));

	/* A lane binds its own window and invalidates it by turns, and the peer's once. */
	if (last && p->bound)
		return IBV_WR_LOCAL_INV;
	if (opcode == IBV_WR_BIND_MW) {
		if (last)
			return IBV_WR_RDMA_WRITE;
		p->bound = !p->bound;
		return p->bound ? IBV_WR_BIND_MW : IBV_WR_LOCAL_INV;
	}
	if (opcode == IBV_WR_SEND_WITH_INV) {
		if (p->plan->invalidates)
			return IBV_WR_SEND;
		p->plan->invalidates = true;
	}
	return opcode;
}

static uint32_t pick_length(struct planner *p)
{
	uint32_t used = MAX(p->plan->local_used, p->plan->receive_used);
	uint32_t kind = pick(p, 10);

	if (kind < 3 || used > ARENA_SIZE - MAX_LENGTH - 16 * KIB)
		return pick(p, 68);
	if (kind < 6)
		return (1 + pick(p, 3)) * p->mtu + pick(p, 9) - 4;
	return pick(p, (kind < 8 ? 2 * KIB : MAX_LENGTH) + 1);
}

static struct scatter pick_scatter(struct planner *p, uint32_t *used, uint32_t length, int count)
{
	struct scatter scatter = { .count = count };

	for (int i = 0; i < count; i++) {
		scatter.offset[i] = *used + 1 + pick(p, MAX_GAP);
		scatter.length[i] = i == count - 1 ? length : pick(p, length + 1);
		*used = scatter.offset[i] + scatter.length[i];
		length -= scatter.length[i];
	}
	return scatter;
}

static void gather(uint8_t *to, const uint8_t *arena, const struct scatter *from)
{
	for (int i = 0; i < from->count; to += from->length[i++])
		memcpy(to, arena + from->offset[i], from->length[i]);
}

static void spread(uint8_t *arena, const struct scatter *to, const uint8_t *from, uint32_t length)
{
	for (int i = 0; i < to->count && length; i++) {
		uint32_t part = MIN(length, to->length[i]);

		memcpy(arena + to->offset[i], from, part);
		from += part;
		length -= part;
	}
}

/* Without a fence, a READ may return what a later request wrote. */
static void order(struct planner *p, struct op *op)
{
	uint32_t end = op->target + op->length;
	bool read = op->opcode == IBV_WR_RDMA_READ;
	bool writes = !read && completion_opcode(op->opcode) != IBV_WC_SEND;

	if (!pick(p, 16) || (writes && op->target < p->reading_to && end > p->reading_from)) {
		op->flags |= IBV_SEND_FENCE;
		p->reading_from = TARGET_SIZE;
		p->reading_to = 0;
	}
	if (read) {
		p->reading_from = MIN(p->reading_from, op->target);
		p->reading_to = MAX(p->reading_to, end);
	}
}

static void pick_operands(struct planner *p, struct op *op)
{
	enum ibv_wc_opcode kind = completion_opcode(op->opcode);
	bool carries = kind == IBV_WC_SEND || kind == IBV_WC_RDMA_WRITE;
	struct plan *plan = p->plan;
	int pieces = 1;

	if (kind == IBV_WC_BIND_MW || kind == IBV_WC_LOCAL_INV)
		return;

	if (carries || kind == IBV_WC_RDMA_READ) {
		op->length = pick_length(p);
		op->target = pick(p, TARGET_SIZE - op->length);
		pieces += pick(p, MAX_PIECES);
	} else {
		/* Few words, so that atomics meet. */
		op->length = sizeof(uint64_t);
		op->target = pick(p, 4) * KIB;
	}
	op->local = pick_scatter(p, &plan->local_used, op->length, pieces);
	if (kind == IBV_WC_SEND) {
		uint32_t room = op->length + pick(p, 3);

		pieces = 1 + pick(p, MAX_PIECES);
		op->receive = pick_scatter(p, &plan->receive_used, room, pieces);
	}
	if (carries && op->length <= MAX_INLINE && pick(p, 2))
		op->flags |= IBV_SEND_INLINE;
	op->imm = random_next(&p->random);
	op->compare_add = random_next(&p->random);
	op->swap = random_next(&p->random);
	if (kind == IBV_WC_COMP_SWAP && pick(p, 2))
		memcpy(&op->compare_add, plan->shadow.target + op->target, sizeof(uint64_t));
	order(p, op);
}

/* The shadow's arenas start as @initial only where they are used, to save copying. */
static void play(struct plan *plan, const struct op *op)
{
	struct memory *shadow = &plan->shadow;
	uint8_t *target = shadow->target + op->target;
	uint8_t message[MAX_LENGTH];
	uint64_t word;

	switch (completion_opcode(op->opcode)) {
	case IBV_WC_SEND:
		gather(message, shadow->local, &op->local);
		spread(shadow->receive, &op->receive, message, op->length);
		break;
	case IBV_WC_RDMA_WRITE:
	case IBV_WC_ATOMIC_WRITE:
		gather(target, shadow->local, &op->local);
		break;
	case IBV_WC_RDMA_READ:
		spread(shadow->local, &op->local, target, op->length);
		break;
	case IBV_WC_COMP_SWAP:
	case IBV_WC_FETCH_ADD:
		spread(shadow->local, &op->local, target, op->length);
		memcpy(&word, target, sizeof(word));
		if (op->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
			word += op->compare_add;
		else if (word == op->compare_add)
			word = op->swap;
		memcpy(target, &word, sizeof(word));
		break;
	default:
		break;
	}
}

void plan_make(struct plan *plan, const struct config *config, uint32_t round, int sender, int qp,
	       uint32_t mtu)
{
	struct planner p = { .plan = plan, .random = config->seed, .mtu = mtu };
	const struct memory *initial;

	pthread_once(&pool_filled, fill_pool);
	p.random = random_next(&p.random) ^ (((uint64_t)round * 2 + sender) * QPS + qp);
	p.reading_from = TARGET_SIZE;

	memset(plan, 0, offsetof(struct plan, shadow));
	plan->count = sender && config->one_way ? 0 : LANE_OPS;
	plan->extended = pick(&p, 2);
	plan->late_receives = !pick(&p, 8);
	initial = (const struct memory *)(pool + pick(&p, POOL_SLACK));
	plan->initial = initial;
	memcpy(plan->shadow.target, initial->target, TARGET_SIZE);

	for (int i = 0; i < plan->count; i++) {
		uint32_t local = plan->local_used, receive = plan->receive_used;
		bool last = i == plan->count - 1;
		struct op *op = &plan->ops[i];

		op->opcode = pick_opcode(&p, config->opcodes, last);
		op->flags = last || pick(&p, 2) ? IBV_SEND_SIGNALED : 0;
		op->ends_list = last || !pick(&p, 4);
		pick_operands(&p, op);
		/* The last piece has a gap after it too. */
		plan->local_used += MAX_GAP;
		plan->receive_used += MAX_GAP;

		memcpy(plan->shadow.local + local, initial->local + local,
		       plan->local_used - local);
		memcpy(plan->shadow.receive + receive, initial->receive + receive,
		       plan->receive_used - receive);
		play(plan, op);
	}
}
