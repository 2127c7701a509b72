// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Fast registration, for kernel consumers.
 *
 * An MR is a list of blocks of the size that the consumer chose, which has
 * nothing to do with PAGE_SIZE. Consumers map the next I/O while the key may
 * still be valid for the last, so the list takes effect only when REG_MR runs.
 */
#include "private.h"

static void free_blocks(struct tcroce_mr *mr)
{
	kfree(mr->key.blocks);
}

static struct ib_mr *tcroce_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_blocks)
{
	struct tcroce_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_blocks || max_blocks > TCROCE_MAX_FAST_PAGES)
		return ERR_PTR(-EINVAL);
	mr = tcroce_mr_alloc(pd, KEY_FAST, 0);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->release = free_blocks;
	mr->key.blocks = kmalloc_array(2 * max_blocks, sizeof(*mr->key.blocks), GFP_KERNEL);
	if (!mr->key.blocks)
		return tcroce_mr_finish(mr, -ENOMEM);
	mr->staged.blocks = mr->key.blocks + max_blocks;
	mr->staged.capacity = max_blocks;
	return tcroce_mr_finish(mr, 0);
}

static int stage_block(struct ib_mr *ibmr, u64 address)
{
	struct tcroce_mr *mr = to_tcroce_mr(ibmr);

	if (mr->staged.count == mr->staged.capacity)
		return -ENOMEM;
	mr->staged.blocks[mr->staged.count++] = (uintptr_t)ib_virt_dma_to_ptr(address);
	return 0;
}

static int tcroce_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
			    unsigned int *offset)
{
	struct tcroce_mr *mr = to_tcroce_mr(ibmr);
	int mapped;

	if (mr->key.kind != KEY_FAST || !is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & ibmr->device->attrs.page_size_cap))
		return -EINVAL;

	mr->staged.count = 0;
	mr->staged.block_shift = ilog2(ibmr->page_size);
	mapped = ib_sg_to_pages(ibmr, sg, count, offset, stage_block);
	/* The consumer may go on to give the MR any other iova. */
	mr->staged.start = ibmr->iova & (ibmr->page_size - 1);
	return mapped;
}

/* Runs a REG_MR, whose WQE the kernel wrote. */
int tcroce_fast_register(u64 pd, const struct tcroce_send_wqe *wqe)
{
	struct tcroce_key *key = tcroce_key_find(wqe->reg.key, pd);
	struct tcroce_mr *mr;

	if (!key || key->kind != KEY_FAST)
		return tcroce_draft(-EINVAL, WHY(cannot_register, wqe->reg.key));
	mr = tcroce_key_mr(key);

	guard(spinlock)(&key->lock);
	if (key->pd != pd || key->valid ||
	    mr->staged.start + wqe->reg.length > (u64)mr->staged.count << mr->staged.block_shift)
		return tcroce_draft(-EINVAL, WHY(cannot_register, wqe->reg.key));

	memcpy(key->blocks, mr->staged.blocks, mr->staged.count * sizeof(*key->blocks));
	key->block_shift = mr->staged.block_shift;
	key->start = mr->staged.start;
	key->iova = wqe->reg.access & IB_ZERO_BASED ? 0 : wqe->reg.iova;
	key->length = wqe->reg.length;
	key->access = wqe->reg.access & ~IB_ACCESS_FLUSH_PERSISTENT;
	key->value = wqe->reg.key;
	key->valid = true;
	return 0;
}

const struct ib_device_ops tcroce_fastreg_ops = {
	.alloc_mr = tcroce_alloc_mr,
	.map_mr_sg = tcroce_map_mr_sg,
};
