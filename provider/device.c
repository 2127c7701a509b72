// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registering with libibverbs, opening a device, and the queries about it. */
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "provider.h"

#define NSEC_PER_SEC	1000000000LL

int tcroce_query_device_ex(struct ibv_context *ctx, const struct ibv_query_device_ex_input *in,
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

int tcroce_query_port(struct ibv_context *ctx, uint8_t port, struct ibv_port_attr *attr)
{
	struct query_port_req req = {};

	return ibv_cmd_query_port(ctx, port, attr, &req, sizeof(req));
}

/* In units of 100 Mb/s. The kernel's own call for this is too new to count on. */
int tcroce_query_port_speed(struct ibv_context *ctx, uint32_t port, uint64_t *speed)
{
	/* By the number of the bit in active_speed, and in active_width. */
	static const uint16_t lane_speeds[] = { 25, 50, 100, 100, 140, 250, 500, 1000 };
	static const uint8_t lanes[] = { 1, 4, 8, 12, 2 };
	union {
		struct ibv_port_attr attr;
		uint8_t as_in_later_releases[2 * sizeof(struct ibv_port_attr)];
	} room = {};
	int err = port == 1 ? tcroce_query_port(ctx, port, &room.attr) : EINVAL;
	unsigned int speed_bit = ffs(room.attr.active_speed) - 1, width_bit = ffs(room.attr.active_width) - 1;

	if (err || speed_bit >= sizeof(lane_speeds) / sizeof(*lane_speeds) || width_bit >= sizeof(lanes))
		return err ?: ERANGE;
	*speed = lane_speeds[speed_bit] * lanes[width_bit];
	return 0;
}

/*
 * Programs written for hardware read the whole tick count from tv_nsec, so it
 * goes there where it fits. Adding tv_sec gives the right time either way.
 */
int tcroce_query_rt_values(struct ibv_context *ctx, struct ibv_values_ex *values)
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

static void *verbs_context_of(struct ibv_context *ctx)
{
	return (void *)(ctx + 1) - release_context_size();
}

void tcroce_free_context(struct ibv_context *ctx)
{
	explain_close(to_context(ctx));
	verbs_uninit_context(verbs_context_of(ctx));
	free(verbs_context_of(ctx));
}

static int check_abi(uint32_t module_abi)
{
	if (module_abi == TCROCE_NATIVE_ABI)
		return 0;
	fprintf(stderr,
		"tcroce: the module has ABI %u, the provider %u. Install both from one version.\n",
		module_abi, TCROCE_NATIVE_ABI);
	return EPROTO;
}

static int negotiate(struct tcroce_context *ctx)
{
	struct {
		struct get_context_req verbs;
		struct tcroce_context_cmd ours;
	} req = { .ours = { .native_abi = TCROCE_NATIVE_ABI, .strict = checking } };
	struct {
		struct ib_uverbs_get_context_resp core;
		struct tcroce_context_resp ours;
	} resp = {};
	int err;

	err = release_get_context(verbs_context_of(&ctx->pub), &req, sizeof(req), &resp,
				  sizeof(resp));
	ctx->strict = resp.ours.strict;
	return err ?: check_abi(resp.ours.native_abi);
}

/* Another provider may have opened the context. The firmware version is the module's ABI. */
static int adopt(struct tcroce_context *ctx)
{
	struct ib_uverbs_ex_query_device_resp resp = {};
	size_t resp_size = sizeof(resp);
	struct ibv_device_attr_ex attr;

	return ibv_cmd_query_context(&ctx->pub, NULL) ?:
	       ibv_cmd_query_device_any(&ctx->pub, NULL, &attr, sizeof(attr.orig_attr), &resp,
					&resp_size) ?:
	       check_abi(resp.base.fw_ver >> 32);
}

static void *start_context(struct ibv_device *device, int fd, bool imported)
{
	size_t front = release_context_size() - sizeof(struct ibv_context);
	struct tcroce_context *ctx;
	void *verbs;
	int err;

	verbs = _verbs_init_and_alloc_context(device, fd, front + sizeof(*ctx), 0, TCROCE_DRIVER_ID);
	if (!verbs)
		return NULL;
	ctx = verbs + front;

	err = check_opening() ?: (imported ? adopt(ctx) : negotiate(ctx));
	if (err) {
		verbs_uninit_context(verbs);
		return discard(verbs, err);
	}

	doorbell_init(ctx, imported);
	explain_open(ctx);
	release_set_ops(verbs, &tcroce_ops);
	if (ctx->strict)
		release_set_ops(verbs, check_opened());
	return verbs;
}

static void *open_context(struct ibv_device *device, int fd, void *data)
{
	return start_context(device, fd, false);
}

static void *import_context(struct ibv_device *device, int fd)
{
	return start_context(device, fd, true);
}

static struct verbs_device *add_device(void *sysfs)
{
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
	.newest_abi = TCROCE_UVERBS_ABI_ON_PCI,
	.matches = matches,
	.open = open_context,
	.import = import_context,
	.add_device = add_device,
	.remove_device = remove_device,
};

static void __attribute__((constructor)) register_driver(void)
{
	release_register(&driver);
}
