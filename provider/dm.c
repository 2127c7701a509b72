// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Device memory: pages of the module, mapped here so that copies need no system call. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "provider.h"

struct tcroce_dm {
	struct verbs_dm verbs;
	void *memory;
	size_t length;
};

/* Hardware copies whole 32-bit words only. Refusing the rest keeps programs portable. */
static int check_range(const struct tcroce_dm *dm, uint64_t offset, size_t length)
{
	if (length > dm->length || offset > dm->length - length)
		return EFAULT;
	return (offset | length) % sizeof(uint32_t) ? EINVAL : 0;
}

static int copy_to_dm(struct ibv_dm *pub, uint64_t offset, const void *from, size_t length)
{
	struct tcroce_dm *dm = (struct tcroce_dm *)pub;
	int err = check_range(dm, offset, length);

	if (!err)
		memcpy(dm->memory + offset, from, length);
	return err;
}

static int copy_from_dm(void *to, struct ibv_dm *pub, uint64_t offset, size_t length)
{
	struct tcroce_dm *dm = (struct tcroce_dm *)pub;
	int err = check_range(dm, offset, length);

	if (!err)
		memcpy(to, dm->memory + offset, length);
	return err;
}

/* Replaces any mapping that @dm had. On failure, that one stays. */
static int dm_map(struct tcroce_dm *dm, size_t length)
{
	off_t offset = ((off_t)TCROCE_DM_PGOFF + dm->verbs.handle) * getpagesize();
	struct ibv_dm *pub = &dm->verbs.pub;
	void *memory;

	memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, pub->context->cmd_fd,
		      offset);
	if (memory == MAP_FAILED)
		return errno;

	if (dm->memory)
		munmap(dm->memory, dm->length);
	dm->memory = memory;
	dm->length = length;
	pub->memcpy_to_dm = copy_to_dm;
	pub->memcpy_from_dm = copy_from_dm;
	return 0;
}

struct ibv_dm *tcroce_alloc_dm(struct ibv_context *ctx, struct ibv_alloc_dm_attr *attr)
{
	struct tcroce_dm *dm;
	int err;

	if (attr->comp_mask)
		return discard(NULL, EINVAL);
	dm = calloc(1, sizeof(*dm));
	if (!dm)
		return NULL;

	err = ibv_cmd_alloc_dm(ctx, attr, &dm->verbs, NULL);
	if (err)
		return discard(dm, err);
	err = dm_map(dm, attr->length);
	if (err) {
		ibv_cmd_free_dm(&dm->verbs);
		return discard(dm, err);
	}
	return &dm->verbs.pub;
}

int tcroce_free_dm(struct ibv_dm *dm)
{
	int err = ibv_cmd_free_dm((struct verbs_dm *)dm);

	if (!err)
		tcroce_unimport_dm(dm);
	return err;
}

/* No command tells the length, so take the longest mapping that the module allows. */
struct ibv_dm *tcroce_import_dm(struct ibv_context *ctx, uint32_t handle)
{
	struct tcroce_dm *dm = calloc(1, sizeof(*dm));
	size_t page = getpagesize(), step = page;
	int err;

	if (!dm)
		return NULL;
	dm->verbs = (struct verbs_dm){
		.pub = { .context = ctx, .comp_mask = IBV_DM_MASK_HANDLE, .handle = handle },
		.handle = handle,
	};

	while (!(err = dm_map(dm, step)))
		step *= 2;
	if (!dm->memory)
		return discard(dm, err);
	for (step /= 4; step >= page; step /= 2)
		dm_map(dm, dm->length + step);
	return &dm->verbs.pub;
}

void tcroce_unimport_dm(struct ibv_dm *pub)
{
	struct tcroce_dm *dm = (struct tcroce_dm *)pub;

	munmap(dm->memory, dm->length);
	free(dm);
}
