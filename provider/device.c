// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registering with libibverbs, opening a device, and the queries about it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "provider.h"

#define NSEC_PER_SEC	1000000000LL

static int tcroce_query_device_ex(struct ibv_context *ctx,
				  const struct ibv_query_device_ex_input *in,
				  struct ibv_device_attr_ex *attr, size_t size)
{
	struct ib_uverbs_ex_query_device_resp resp = {};
	size_t resp_size = sizeof(resp);
	uint64_t version;
	int err;

	err = ibv_cmd_query_device_any(ctx, in, attr, size, &resp, &resp_size);
	if (err)
		return err;

	version = resp.base.fw_ver;
	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
		 (uint16_t)(version >> 32), (uint16_t)(version >> 16), (uint16_t)version);
	return 0;
}

static int tcroce_query_port(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr)
{
	struct query_port_req req = {};

	return ibv_cmd_query_port(ctx, port, attr, &req, sizeof(req));
}

/*
 * Programs written for hardware read the whole tick count from tv_nsec, so it
 * goes there where it fits. Adding tv_sec gives the right time either way.
 */
static int tcroce_query_rt_values(struct ibv_context *ctx, struct ibv_values_ex *values)
{
	struct timespec *clock = &values->raw_clock;

	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return EINVAL;
	if (!values->comp_mask)
		return 0;

	clock_gettime(CLOCK_MONOTONIC, clock);
	if (sizeof(clock->tv_nsec) == sizeof(uint64_t)) {
		clock->tv_nsec += clock->tv_sec * NSEC_PER_SEC;
		clock->tv_sec = 0;
	}
	return 0;
}

static void tcroce_free_context(struct ibv_context *pub)
{
	struct tcroce_context *ctx = to_context(pub);

	verbs_uninit_context(&ctx->verbs);
	free(ctx);
}

static const struct verbs_ops ops = {
	.advise_mr = ibv_cmd_advise_mr,
	.alloc_dm = tcroce_alloc_dm,
	.alloc_mw = tcroce_alloc_mw,
	.alloc_parent_domain = tcroce_alloc_parent_domain,
	.alloc_pd = tcroce_alloc_pd,
	.alloc_td = tcroce_alloc_td,
	.attach_mcast = ibv_cmd_attach_mcast,
	.bind_mw = tcroce_bind_mw,
	.close_xrcd = tcroce_close_xrcd,
	.create_ah = tcroce_create_ah,
	.create_cq = tcroce_create_cq,
	.create_cq_ex = tcroce_create_cq_ex,
	.create_qp = tcroce_create_qp,
	.create_qp_ex = tcroce_create_qp_ex,
	.create_srq = tcroce_create_srq,
	.create_srq_ex = tcroce_create_srq_ex,
	.dealloc_mw = tcroce_dealloc_mw,
	.dealloc_pd = tcroce_dealloc_pd,
	.dealloc_td = tcroce_dealloc_td,
	.dereg_mr = tcroce_dereg_mr,
	.destroy_ah = tcroce_destroy_ah,
	.destroy_cq = tcroce_destroy_cq,
	.destroy_qp = tcroce_destroy_qp,
	.destroy_srq = tcroce_destroy_srq,
	.detach_mcast = ibv_cmd_detach_mcast,
	.free_context = tcroce_free_context,
	.free_dm = tcroce_free_dm,
	.get_srq_num = tcroce_get_srq_num,
	.import_dm = tcroce_import_dm,
	.import_mr = tcroce_import_mr,
	.import_pd = tcroce_import_pd,
	.modify_qp = tcroce_modify_qp,
	.modify_srq = tcroce_modify_srq,
	.open_qp = tcroce_open_qp,
	.open_xrcd = tcroce_open_xrcd,
	.poll_cq = tcroce_poll_cq,
	.post_recv = tcroce_post_recv,
	.post_send = tcroce_post_send,
	.post_srq_recv = tcroce_post_srq_recv,
	.query_device_ex = tcroce_query_device_ex,
	.query_port = tcroce_query_port,
	.query_qp = tcroce_query_qp,
	.query_rt_values = tcroce_query_rt_values,
	.query_srq = tcroce_query_srq,
	.reg_dm_mr = tcroce_reg_dm_mr,
	.reg_dmabuf_mr = tcroce_reg_dmabuf_mr,
	.reg_mr = tcroce_reg_mr,
#if VERBS_HAS_REG_MR_EX
	.reg_mr_ex = tcroce_reg_mr_ex,
#endif
	.req_notify_cq = tcroce_req_notify_cq,
	.rereg_mr = tcroce_rereg_mr,
	.resize_cq = tcroce_resize_cq,
	.unimport_dm = tcroce_unimport_dm,
	.unimport_mr = tcroce_unimport_mr,
	.unimport_pd = tcroce_unimport_pd,
};

static int negotiate(struct tcroce_context *ctx)
{
	struct {
		struct get_context_req verbs;
		struct tcroce_context_cmd ours;
	} req = { .ours = { TCROCE_NATIVE_ABI, TCROCE_CONTEXT_MESHES } };
	struct {
		struct ib_uverbs_get_context_resp core;
		struct tcroce_context_resp ours;
	} resp = {};
	int err;

	err = verbs_get_context(&ctx->verbs, &req, sizeof(req), &resp, sizeof(resp));
	if (err || resp.ours.native_abi == TCROCE_NATIVE_ABI)
		return err;

	fprintf(stderr,
		"tcroce: the module has ABI %u, the provider %u. Install both from one version.\n",
		resp.ours.native_abi, TCROCE_NATIVE_ABI);
	return EPROTO;
}

static struct verbs_context *start_context(struct ibv_device *device, int fd, bool imported)
{
	struct tcroce_context *ctx;
	int err;

	ctx = _verbs_init_and_alloc_context(device, fd, sizeof(*ctx), 0, TCROCE_DRIVER_ID);
	if (!ctx)
		return NULL;

	err = imported ? ibv_cmd_query_context(&ctx->verbs.context, NULL) : negotiate(ctx);
	if (err) {
		verbs_uninit_context(&ctx->verbs);
		return discard(ctx, err);
	}

	doorbell_init(ctx, imported);
	verbs_set_ops(&ctx->verbs, &ops);
	return &ctx->verbs;
}

static struct verbs_context *open_context(struct ibv_device *device, int fd, void *data)
{
	return start_context(device, fd, false);
}

static struct verbs_context *import_context(struct ibv_device *device, int fd)
{
	return start_context(device, fd, true);
}

/* The release of rdma-core in this process, or 0 if the library's name does not tell. */
static int running_release(void)
{
	int release = 0;
	Dl_info info;
	char *path;

	if (!dladdr(verbs_set_ops, &info))
		return 0;
	path = realpath(info.dli_fname, NULL);
	if (path && sscanf(basename(path), "libibverbs.so.%*d.%*d.%d", &release) != 1)
		release = 0;
	free(path);
	return release;
}

static struct verbs_device *add_device(void *sysfs)
{
	int release = running_release();

	if (release && release != VERBS_RELEASE) {
		fprintf(stderr,
			"tcroce: the provider was built for rdma-core %d, not %d. Build it again.\n",
			VERBS_RELEASE, release);
		return NULL;
	}
	return calloc(1, sizeof(struct verbs_device));
}

static void remove_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match matches[] = {
	{ .by = VERBS_MATCH_BY_DRIVER_ID, .driver_id = TCROCE_DRIVER_ID },
	{}
};

static const struct verbs_driver driver = {
	.name = "tcroce",
	.oldest_abi = TCROCE_UVERBS_ABI,
	.newest_abi = TCROCE_UVERBS_ABI,
	.matches = matches,
	.open = open_context,
	.import = import_context,
	.add_device = add_device,
	.remove_device = remove_device,
};

static void __attribute__((constructor)) register_driver(void)
{
	verbs_register_driver(&driver);
}
