// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions and windows. Binding a window is a work request: see send.c. */
#include "provider.h"

struct ibv_mr *tcroce_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	struct reg_mr_req req = {};
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &req, sizeof(req), &resp,
			     sizeof(resp));
	if (err)
		return discard(mr, err);
	check_registered(addr, length, access);
	return &mr->pub;
}

struct ibv_mr *tcroce_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				    uint64_t iova, int fd, int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_dmabuf_mr(pd, offset, length, iova, fd, access, mr, NULL);
	return err ? discard(mr, err) : &mr->pub;
}

struct ibv_mr *tcroce_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_dm_mr(pd, (struct verbs_dm *)dm, offset, length, access, mr, NULL);
	return err ? discard(mr, err) : &mr->pub;
}

/* Made of the older commands, which every supported kernel has. */
struct ibv_mr *tcroce_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr_attr *attr)
{
	if (attr->valid & VERBS_MR_DMAH)
		return discard(NULL, EOPNOTSUPP);

	switch (attr->valid) {
	case VERBS_MR_ADDR:
		return tcroce_reg_mr(pd, attr->addr, attr->length, (uintptr_t)attr->addr,
				     attr->access);
	case VERBS_MR_ADDR | VERBS_MR_IOVA:
		return tcroce_reg_mr(pd, attr->addr, attr->length, attr->iova, attr->access);
	case VERBS_MR_FD | VERBS_MR_FD_OFFSET | VERBS_MR_IOVA:
		return tcroce_reg_dmabuf_mr(pd, attr->fd_offset, attr->length, attr->iova, attr->fd,
					    attr->access);
	default:
		return discard(NULL, EINVAL);
	}
}

int tcroce_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		    int access)
{
	struct ib_uverbs_rereg_mr_resp resp;
	struct rereg_mr_req req = {};

	return ibv_cmd_rereg_mr(mr, flags, addr, length, (uintptr_t)addr, access, pd, &req,
				sizeof(req), &resp, sizeof(resp));
}

int tcroce_dereg_mr(struct verbs_mr *mr)
{
	int err = ibv_cmd_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}

struct ibv_mr *tcroce_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_query_mr(pd, mr, handle);
	return err ? discard(mr, err) : &mr->pub;
}

void tcroce_unimport_mr(struct ibv_mr *mr)
{
	free(mr);
}

struct ibv_mw *tcroce_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp resp;
	struct alloc_mw_req req = {};
	int err;

	if (!mw)
		return NULL;
	err = ibv_cmd_alloc_mw(pd, type, mw, &req, sizeof(req), &resp, sizeof(resp));
	return err ? discard(mw, err) : mw;
}

int tcroce_dealloc_mw(struct ibv_mw *mw)
{
	int err = ibv_cmd_dealloc_mw(mw);

	if (!err)
		free(mw);
	return err;
}
