// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Where packets wait, already verified and parsed, until the programs ask for them
 * back. A hold exists only while it has something in it, and for a moment afterwards.
 */
#include "private.h"

/*
 * Once half of the device's memory is taken, QPs get only a small share each, so
 * that peers who leave gaps on purpose do not use up the rest.
 */
#define HOLD_BYTES	SZ_4M
#define HOLD_SHARE	SZ_256K
#define DEVICE_BYTES	SZ_64M

/* On a lossy path the next gap soon follows, and can use the same memory. */
#define LINGER_NS	(20 * NSEC_PER_MSEC)

#define SLOTS		TCROCE_MAX_WINDOW
#define CHAINS		64

struct tcroce_held {
	struct list_head chain;
	struct tcroce_packet packet;
	void *payload;
	u32 slot;
	u32 span;
	u32 room;	/* for the payload */
};

struct tcroce_hold {
	struct list_head chains[CHAINS];	/* by slot % CHAINS, each in order of arrival */
	DECLARE_BITMAP(covered, SLOTS);
	u32 count;			/* bits in covered */
	struct list_head spares;	/* kept for reuse, as a lossy path would allocate all the time */
};

static u32 held_cost(u32 room)
{
	return roundup_pow_of_two(sizeof(struct tcroce_held)) + room;
}

static void charge(struct tcroce_qp *qp, int bytes)
{
	qp->held_bytes += bytes;
	atomic_add(bytes, &qp->client.dev->held_bytes);
}

static void free_held(struct tcroce_qp *qp, struct tcroce_held *held)
{
	charge(qp, -held_cost(held->room));
	kfree(held->payload);
	kfree(held);
}

static void free_chain(struct tcroce_qp *qp, struct list_head *chain)
{
	struct tcroce_held *held, *next;

	list_for_each_entry_safe(held, next, chain, chain)
		free_held(qp, held);
}

/* Tells the programs how much is held. If nothing is, arranges a run that will free the hold. */
static void publish_held(struct tcroce_qp *qp, enum tcroce_side side)
{
	struct tcroce_qp_entry *entry = tcroce_entry(qp);
	struct tcroce_gap *gap = side == SIDE_REQUESTS ? &entry->responder.gap :
							 &entry->requester.gap;

	gap->held = qp->holds[side] ? qp->holds[side]->count : 0;
	if (qp->holds[side] && !gap->held)
		tcroce_resume_in(&qp->client, LINGER_NS);
}

/* Frees the hold if it is empty. Returns false if it still holds packets. */
bool tcroce_hold_free(struct tcroce_qp *qp, enum tcroce_side side)
{
	struct tcroce_hold *hold = qp->holds[side];

	if (hold && !hold->count) {
		free_chain(qp, &hold->spares);
		kfree(hold);
		qp->holds[side] = NULL;
	}
	return !qp->holds[side];
}

/* Counts a packet in, with @sign 1, or out, with -1. */
static void account(struct tcroce_hold *hold, const struct tcroce_held *held, int sign)
{
	for (u32 i = 0; i < held->span; i++)
		__assign_bit((held->slot + i) % SLOTS, hold->covered, sign > 0);
	hold->count += sign * held->span;
}

/* How many of the @count slots from @slot on are all covered, or all not. */
static u32 run_length(const struct tcroce_hold *hold, u32 slot, u32 count, bool covered)
{
	u32 length = 0;

	while (length < count) {
		u32 from = (slot + length) % SLOTS;
		u32 to = min_t(u32, from + count - length, SLOTS);
		u32 stop = covered ? find_next_zero_bit(hold->covered, to, from) :
				     find_next_bit(hold->covered, to, from);

		length += stop - from;
		if (stop < to)
			break;
	}
	return length;
}

/* The first hole among @count slots: its distance from @slot << 16 | its length. */
u32 tcroce_hold_hole(const struct tcroce_qp *qp, enum tcroce_side side, u32 slot, u32 count)
{
	const struct tcroce_hold *hold = qp->holds[side];
	u32 distance;

	count = min_t(u32, count, SLOTS);
	if (!hold)
		return count;
	if (count == 1)
		return test_bit(slot % SLOTS, hold->covered) ? 1 << 16 : 1;
	distance = run_length(hold, slot, count, true);
	return distance << 16 | run_length(hold, slot + distance, count - distance, false);
}

/* The payload of the packet that was last taken back, if it has @length bytes. */
const void *tcroce_unheld_payload(const struct tcroce_qp *qp, u32 length)
{
	return qp->unheld && length <= qp->unheld->packet.roce.length ? qp->unheld->payload : NULL;
}

static bool has_room(const struct tcroce_qp *qp, u32 bytes)
{
	u32 device = atomic_read(&qp->client.dev->held_bytes) + bytes;

	return device <= DEVICE_BYTES &&
	       qp->held_bytes + bytes <= (device > DEVICE_BYTES / 2 ? HOLD_SHARE : HOLD_BYTES);
}

static struct tcroce_held *new_held(struct tcroce_qp *qp, struct tcroce_hold *hold, u32 length)
{
	struct tcroce_held *held;
	u32 room;

	while ((held = list_first_entry_or_null(&hold->spares, struct tcroce_held, chain))) {
		list_del(&held->chain);
		if (held->room >= length)
			return held;
		free_held(qp, held);
	}

	room = kmalloc_size_roundup(length);
	held = has_room(qp, held_cost(room)) ? tcroce_alloc(&qp->client, sizeof(*held)) : NULL;
	if (!held)
		return NULL;
	held->room = room;
	held->payload = tcroce_alloc(&qp->client, room);
	if (!held->payload) {
		kfree(held);
		return NULL;
	}
	charge(qp, held_cost(room));
	return held;
}

static struct tcroce_held *keep_packet(struct tcroce_qp *qp, struct tcroce_hold *hold,
				       const struct tcroce_arrival *arrival)
{
	struct tcroce_held *held;

	/* One that has met a page fault again just goes back. */
	if (arrival->packet.held) {
		held = qp->unheld;
		qp->unheld = NULL;
		return held;
	}
	held = new_held(qp, hold, arrival->packet.roce.length);
	if (!held)
		return NULL;
	held->packet = arrival->packet;
	held->packet.held = true;
	tcroce_arrival_copy(arrival, held->payload);
	return held;
}

static struct tcroce_hold *new_hold(struct tcroce_qp *qp)
{
	struct tcroce_hold *hold = tcroce_alloc(&qp->client, sizeof(*hold));

	if (!hold)
		return NULL;
	memset(hold, 0, sizeof(*hold));
	INIT_LIST_HEAD(&hold->spares);
	for (int i = 0; i < CHAINS; i++)
		INIT_LIST_HEAD(&hold->chains[i]);
	return hold;
}

int tcroce_hold(struct tcroce_qp *qp, enum tcroce_side side, const struct tcroce_arrival *arrival,
		u32 slot, u32 span)
{
	struct tcroce_held *held;

	if (!span || span > SLOTS || tcroce_hold_hole(qp, side, slot, span) != span)
		return -EEXIST;
	qp->holds[side] = qp->holds[side] ?: new_hold(qp);
	if (!qp->holds[side])
		return -ENOMEM;

	held = keep_packet(qp, qp->holds[side], arrival);
	if (held) {
		held->slot = slot;
		held->span = span;
		list_add_tail(&held->chain, &qp->holds[side]->chains[slot % CHAINS]);
		account(qp->holds[side], held, 1);
	}
	publish_held(qp, side);
	return held ? 0 : -ENOMEM;
}

static struct tcroce_held *find_held(struct tcroce_hold *hold, u32 slot)
{
	struct tcroce_held *held;

	if (!hold || !test_bit(slot % SLOTS, hold->covered))
		return NULL;
	list_for_each_entry(held, &hold->chains[slot % CHAINS], chain)
		if (held->slot % SLOTS == slot % SLOTS)
			return held;
	return NULL;
}

void tcroce_unheld_release(struct tcroce_qp *qp)
{
	struct tcroce_hold *hold = qp->holds[qp->unheld_side];

	if (!qp->unheld)
		return;
	if (hold && atomic_read(&qp->client.dev->held_bytes) <= DEVICE_BYTES / 2)
		list_add(&qp->unheld->chain, &hold->spares);
	else
		free_held(qp, qp->unheld);
	qp->unheld = NULL;
}

/* The payload stays at hand until the next call, or the unlock. */
int tcroce_unhold(struct tcroce_qp *qp, enum tcroce_side side, struct tcroce_packet *packet,
		  u32 slot)
{
	struct tcroce_hold *hold = qp->holds[side];
	struct tcroce_held *held = find_held(hold, slot);

	if (!held)
		return -ENOENT;
	list_del(&held->chain);
	account(hold, held, -1);
	publish_held(qp, side);

	/* One that its PSN has passed by, a window ago. */
	if (held->slot != slot) {
		free_held(qp, held);
		return -ENOENT;
	}
	tcroce_unheld_release(qp);
	qp->unheld = held;
	qp->unheld_side = side;
	*packet = held->packet;
	return 0;
}

void tcroce_hold_discard(struct tcroce_qp *qp, enum tcroce_side side)
{
	struct tcroce_hold *hold = qp->holds[side];

	if (hold) {
		for (int i = 0; i < CHAINS; i++)
			free_chain(qp, &hold->chains[i]);
		hold->count = 0;
	}
	tcroce_hold_free(qp, side);
	publish_held(qp, side);
}
