/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An interface's tcx programs, which run before its filters. These return a negative errno. */
#ifndef TCROCE_CMD_TCX_H
#define TCROCE_CMD_TCX_H

#include "program.h"

struct tcx {
	__u32 ifindex;
	enum tcroce_direction direction;
	enum program_kind ours;		/* PROGRAM_FOREIGN: we have no program here */
	__u32 id;
	__u32 ahead;			/* the id of the first program, unless that is ours */
};

int tcx_inspect(__u32 ifindex, enum tcroce_direction direction, struct tcx *tcx);
int tcx_lead(const struct tcx *tcx, int fd);
int tcx_detach(const struct tcx *tcx);

#endif /* TCROCE_CMD_TCX_H */
