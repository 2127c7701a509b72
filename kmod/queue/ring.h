/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Rings, as abi.h lays them out and orders them. User space can rewrite all of
 * a ring at any time: the geometry and our own index are kept here, the other
 * index is masked, and each field of a slot is read once.
 */

struct tcroce_ring {
	struct tcroce_ring_header *header;
	u32 mask;
	u16 log2_slot_size;
	u16 slack;	/* see struct tcroce_ring_header */
};

/* Chooses a geometry, and returns the bytes that it needs. */
static inline size_t tcroce_ring_plan(struct tcroce_ring *ring, u32 depth, size_t slot_size)
{
	ring->mask = roundup_pow_of_two(max(depth, 1u) + 1) - 1;
	ring->log2_slot_size = order_base_2(slot_size);
	ring->slack = 0;
	return ALIGN(sizeof(*ring->header) + ((ring->mask + 1ul) << ring->log2_slot_size), 128);
}

/* Leaves the producer of a send or receive ring room for only @depth, if @strict. */
static inline void tcroce_ring_narrow(struct tcroce_ring *ring, u32 depth, bool strict)
{
	ring->slack = strict ? ring->mask - depth : 0;
}

static inline u32 tcroce_ring_depth(const struct tcroce_ring *ring)
{
	return ring->mask - ring->slack;
}

/* The consumer's @index as the producer is to see it. */
static inline u32 tcroce_ring_lagging(const struct tcroce_ring *ring, u32 index)
{
	return (index - ring->slack) & ring->mask;
}

static inline void tcroce_ring_place(struct tcroce_ring *ring, void *memory)
{
	ring->header = memory;
	ring->header->log2_slot_size = ring->log2_slot_size;
	ring->header->index_mask = ring->mask;
	ring->header->slack = ring->slack;
	ring->header->consumer = tcroce_ring_lagging(ring, 0);
}

static inline void *tcroce_ring_slot(const struct tcroce_ring *ring, u32 index)
{
	return ring->header->slots + ((size_t)index << ring->log2_slot_size);
}

static inline u32 tcroce_ring_next(const struct tcroce_ring *ring, u32 index)
{
	return (index + 1) & ring->mask;
}

static inline u32 tcroce_ring_count(const struct tcroce_ring *ring, u32 from, u32 to)
{
	return (to - from) & ring->mask;
}

static inline u32 tcroce_ring_producer(const struct tcroce_ring *ring)
{
	/* Rule 1 of abi.h. */
	return smp_load_acquire(&ring->header->producer) & ring->mask;
}

static inline void tcroce_ring_produced(struct tcroce_ring *ring, u32 index)
{
	/* Rule 1 of abi.h. */
	smp_store_release(&ring->header->producer, index);
}

static inline u32 tcroce_ring_consumer(const struct tcroce_ring *ring)
{
	/* Rule 2 of abi.h. */
	return smp_load_acquire(&ring->header->consumer) & ring->mask;
}

static inline void tcroce_ring_consumed(struct tcroce_ring *ring, u32 index)
{
	/* Rule 2 of abi.h. */
	smp_store_release(&ring->header->consumer, tcroce_ring_lagging(ring, index));
}

/* Rule 3 of abi.h, for the side that owns the hint: load the producer index next. */
static inline void tcroce_ring_set_hint(struct tcroce_ring *ring, enum tcroce_hint hint)
{
	/* Pairs with the barrier in tcroce_ring_hint(), or with the provider's. */
	smp_store_mb(ring->header->hint, hint);
}

/* Rule 3 of abi.h, for the producer, after tcroce_ring_produced(). */
static inline u32 tcroce_ring_hint(const struct tcroce_ring *ring)
{
	smp_mb();	/* pairs with the barrier after the hint's store */
	return READ_ONCE(ring->header->hint);
}

static inline void tcroce_ring_reset(struct tcroce_ring *ring)
{
	if (!ring->header)
		return;
	WRITE_ONCE(ring->header->producer, 0);
	WRITE_ONCE(ring->header->consumer, tcroce_ring_lagging(ring, 0));
	WRITE_ONCE(ring->header->hint, TCROCE_HINT_NONE);
}

/* Tells the provider to expect no more. */
static inline void tcroce_ring_close(struct tcroce_ring *ring)
{
	/* Whoever sees this sees the last slots too. */
	smp_store_release(&ring->header->closed, 1);
}

/*
 * A resize: the slots from @first on go to the start of a new ring. A user says how
 * many there are, so they go a batch at a time, and locks are dropped in between.
 */
struct tcroce_move {
	struct tcroce_ring to;
	struct tcroce_area *area;	/* of that; in the end, of the old ring */
	u32 first;
	u32 moved;
};

#define TCROCE_MOVE_BATCH	256

/* Returns true once @count slots have been moved; @from is then closed. */
static inline bool tcroce_ring_move(struct tcroce_move *move, struct tcroce_ring *from, u32 count)
{
	struct tcroce_ring *to = &move->to;

	for (u32 left = TCROCE_MOVE_BATCH; move->moved < count; move->moved++) {
		if (!left--)
			return false;
		memcpy(tcroce_ring_slot(to, move->moved),
		       tcroce_ring_slot(from, (move->first + move->moved) & from->mask),
		       BIT(to->log2_slot_size));
	}
	to->header->producer = count;
	to->header->hint = READ_ONCE(from->header->hint);
	tcroce_ring_close(from);
	return true;
}
