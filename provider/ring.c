// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Mapping the rings. */
#include <errno.h>
#include <sys/mman.h>

#include "ring.h"

#define MAX_SLOTS	(TCROCE_MAX_CQE + 1)

/* Finds @ring in a @mapping that something else owns. */
void ring_locate(struct ring *ring, void *mapping, const struct tcroce_ring_info *info)
{
	struct tcroce_ring_header *header = mapping + info->start;

	*ring = (struct ring){
		.header = header,
		.mask = header->index_mask,
		.log2_slot_size = header->log2_slot_size,
	};
}

/* Replaces any mapping that @ring had. On failure, that one stays. */
int ring_map(struct ring *ring, struct ibv_context *ctx, const struct tcroce_ring_info *info)
{
	void *mapping = mmap(NULL, info->size, PROT_READ | PROT_WRITE, MAP_SHARED, ctx->cmd_fd,
			     info->offset);

	if (mapping == MAP_FAILED)
		return errno;

	ring_unmap(ring);
	ring_locate(ring, mapping, info);
	ring->mapping = mapping;
	ring->mapping_size = info->size;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->mapping)
		munmap(ring->mapping, ring->mapping_size);
}

/*
 * A resize cannot be taken back, so this first finds out whether the process has room
 * to map @ring at a new @depth. Should that fail all the same, the old ring is closed.
 */
int ring_check_room(const struct ring *ring, uint32_t depth)
{
	size_t slots = 2, size;
	void *room;

	while (slots <= depth && slots < MAX_SLOTS)
		slots *= 2;
	size = sizeof(*ring->header) + (slots << ring->log2_slot_size) +
	       sizeof(struct tcroce_doorbell_list);
	room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return errno;
	munmap(room, size);
	return 0;
}
