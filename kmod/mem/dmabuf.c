// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* MRs on dma-bufs. The CPU is our DMA engine, so the exporter has to offer a mapping. */
#include <linux/dma-buf.h>

#include "private.h"

static void unmap_buffer(struct tcroce_mr *mr)
{
	if (iosys_map_is_set(&mr->dmabuf.map))
		dma_buf_vunmap_unlocked(mr->dmabuf.buffer, &mr->dmabuf.map);
	dma_buf_put(mr->dmabuf.buffer);
}

static int map_buffer(struct tcroce_mr *mr, int fd, u64 offset, u64 length)
{
	struct dma_buf *buffer = dma_buf_get(fd);
	struct iosys_map map;

	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	mr->dmabuf.buffer = buffer;
	mr->release = unmap_buffer;

	if (offset > buffer->size || length > buffer->size - offset)
		return -EINVAL;
	if (ib_access_writable(mr->key.access) && !(buffer->file->f_mode & FMODE_WRITE))
		return -EACCES;
	if (dma_buf_vmap_unlocked(buffer, &map))
		return -EOPNOTSUPP;
	mr->dmabuf.map = map;
	if (map.is_iomem)
		return -EOPNOTSUPP;

	mr->key.start = (uintptr_t)map.vaddr + offset;
	return 0;
}

static struct ib_mr *tcroce_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
					  int fd, int access, struct ib_dmah *dmah,
					  struct uverbs_attr_bundle *attrs)
{
	struct tcroce_mr *mr = tcroce_mr_alloc(pd, KEY_LINEAR, access);

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->key.iova = iova;
	mr->key.length = length;
	return tcroce_mr_finish(mr, map_buffer(mr, fd, offset, length));
}

const struct ib_device_ops tcroce_dmabuf_ops = {
	.reg_user_mr_dmabuf = tcroce_reg_dmabuf_mr,
};

MODULE_IMPORT_NS("DMA_BUF");
