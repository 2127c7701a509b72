// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "tcx.h"

/* Of <linux/bpf.h> from 6.6 on, which the build machine need not have. */
#define TCX_INGRESS	46
#define TCX_EGRESS	47
#define TCX_F_BEFORE	(1 << 3)
#define TCX_MAX		64

static enum bpf_attach_type attach_type(const struct tcx *tcx)
{
	return tcx->direction == DIR_RX ? TCX_INGRESS : TCX_EGRESS;
}

int tcx_inspect(__u32 ifindex, enum tcroce_direction direction, struct tcx *tcx)
{
	__u32 ids[TCX_MAX], count = TCX_MAX;

	*tcx = (struct tcx) { .ifindex = ifindex, .direction = direction };
	if (bpf_prog_query(ifindex, attach_type(tcx), 0, NULL, ids, &count))
		return errno == EINVAL ? 0 : -errno;	/* a kernel without tcx */
	for (__u32 i = 0; i < count && !tcx->ours; i++) {
		tcx->ours = program_classify(ids[i], direction);
		if (tcx->ours)
			tcx->id = ids[i];
		else
			tcx->ahead = ids[0];
	}
	return 0;
}

int tcx_detach(const struct tcx *tcx)
{
	int fd = bpf_prog_get_fd_by_id(tcx->id);
	int err = fd < 0 ? fd : bpf_prog_detach2(fd, tcx->ifindex, attach_type(tcx));

	close(fd);
	return err;
}

/* Makes the program @fd the first. If ours is that already, it is replaced atomically. */
int tcx_lead(const struct tcx *tcx, int fd)
{
	LIBBPF_OPTS(bpf_prog_attach_opts, replace, .flags = BPF_F_REPLACE);
	int err;

	if (!tcx->ours || tcx->ahead) {
		err = tcx->ours ? tcx_detach(tcx) : 0;
		return err ?: bpf_prog_attach(fd, tcx->ifindex, attach_type(tcx), TCX_F_BEFORE);
	}
	replace.replace_prog_fd = bpf_prog_get_fd_by_id(tcx->id);
	err = bpf_prog_attach_opts(fd, tcx->ifindex, attach_type(tcx), &replace);
	close(replace.replace_prog_fd);
	return err;
}
