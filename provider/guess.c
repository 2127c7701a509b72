// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Why a verb failed, where the RDMA core refuses it before the module sees it. These look at the
 * arguments as the core does. The module drops a guess if it has given a reason itself.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "provider.h"

static void offer(struct ibv_context *ctx, uint32_t qpn, struct tcroce_why *why)
{
	why->flags = WHY_GUESS;
	tell(ctx, qpn, why);
}

/* vm.max_map_count, if the process has about that many mappings; else 0. It can allocate nothing. */
static uint64_t mapping_limit_reached(void)
{
	int limit_fd = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
	int maps_fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	uint64_t limit = 0, mappings = 0;
	char text[4096];
	ssize_t length;

	length = read(limit_fd, text, sizeof(text));
	for (ssize_t i = 0; i < length && text[i] != '\n'; i++)
		limit = 10 * limit + text[i] - '0';
	while ((length = read(maps_fd, text, sizeof(text))) > 0)
		while (length--)
			mappings += text[length] == '\n';
	close(limit_fd);
	close(maps_fd);
	return mappings + 2 >= limit ? limit : 0;
}

static void guess_shortage(struct ibv_context *ctx, uint32_t qpn, enum tcroce_verb verb)
{
	uint64_t limit = mapping_limit_reached();

	errno = ENOMEM;
	offer(ctx, qpn, limit ? WHY(too_many_mappings, verb, limit) : WHY(no_memory, verb));
}

void guess(struct ibv_context *ctx, uint32_t qpn, enum tcroce_verb verb, int err)
{
	bool removes = verb == VERB_close_xrcd || verb == VERB_free_dm || verb == VERB_rereg_mr ||
		       (verb >= VERB_dealloc_mw && verb <= VERB_destroy_srq);

	/* With no file, libraries ask whether there are dma-bufs. */
	if (err == EOPNOTSUPP || err == EPROTONOSUPPORT || (err == EBADF && verb == VERB_reg_dmabuf_mr))
		offer(ctx, qpn, WHY(not_supported, verb));
	else if (err == EBUSY && removes)
		offer(ctx, qpn, WHY(in_use, verb));
	else if (err == ENOMEM)
		guess_shortage(ctx, qpn, verb);
	else
		offer(ctx, qpn, WHY(refused, verb, err));
}

void guess_range(struct ibv_context *ctx, enum tcroce_verb verb, int err, enum tcroce_field field,
		 uint32_t value, uint32_t least, uint32_t most)
{
	if (value < least || value > most)
		offer(ctx, 0, WHY(out_of_range, field, value, least, most));
	else
		guess(ctx, 0, verb, err);
}

void guess_access(struct ibv_context *ctx, enum tcroce_verb verb, int err, int access)
{
	if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		offer(ctx, 0, WHY(needs_local_write, access));
	else
		guess(ctx, 0, verb, err);
}

static bool is_ipv4(const union ibv_gid *gid)
{
	return IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)gid);
}

static enum tcroce_reason path_fault(struct ibv_context *ctx, int err,
				     const struct ibv_ah_attr *path, struct ibv_gid_entry *own)
{
	if (!path->is_global)
		return REASON_no_grh;
	if (ibv_query_gid_ex(ctx, 1, path->grh.sgid_index, own, 0))
		return REASON_no_such_gid;
	if (IN6_IS_ADDR_UNSPECIFIED((const struct in6_addr *)&path->grh.dgid))
		return REASON_no_dgid;
	if (is_ipv4(&own->gid) != is_ipv4(&path->grh.dgid))
		return REASON_gid_families;
	return err == EINVAL || err == ENOMEM || err == EBUSY || err == EIO ? REASON_NONE :
									      REASON_unresolved;
}

void guess_path(struct ibv_context *ctx, uint32_t qpn, enum tcroce_verb verb, int err,
		const struct ibv_ah_attr *path)
{
	struct tcroce_why why = *WHY(unresolved, verb, path->grh.sgid_index, 0, 0, err);
	struct ibv_gid_entry own = {};

	why.reason = path_fault(ctx, err, path, &own);
	why_put_gid(&why, WHY_AT(unresolved, sgid), &own.gid);
	memcpy(&why.peer, &path->grh.dgid, sizeof(why.peer));
	if (path->port_num != 1)
		offer(ctx, qpn, WHY(out_of_range, FIELD_port_num, path->port_num, 1, 1));
	else if (why.reason)
		offer(ctx, qpn, &why);
	else
		guess(ctx, qpn, verb, err);
	errno = err;
}

void guess_modify(struct ibv_qp *qp, int err, const struct ibv_qp_attr *attr, int mask)
{
	if (mask & IBV_QP_STATE && attr->qp_state <= IBV_QPS_RTS && attr->qp_state > qp->state + 1)
		offer(qp->context, qp->qp_num,
		      WHY(bad_transition, qp->state, attr->qp_state));
	else if (mask & IBV_QP_PORT && attr->port_num != 1)
		offer(qp->context, qp->qp_num, WHY(out_of_range, FIELD_port_num, attr->port_num, 1, 1));
	else if (mask & IBV_QP_AV)
		guess_path(qp->context, qp->qp_num, VERB_modify_qp, err, &attr->ah_attr);
	else
		guess(qp->context, qp->qp_num, VERB_modify_qp, err);
}
