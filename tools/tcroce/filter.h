/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Our TC filters on the interfaces of the current namespace. */
#ifndef TCROCE_CMD_FILTER_H
#define TCROCE_CMD_FILTER_H

#include "link.h"
#include "tcx.h"

#define FILTER_PRIORITY	4791
#define FILTER_HANDLE	4791

/* What one hook, ingress or egress, has on it. */
struct hook {
	enum program_kind ours;		/* PROGRAM_FOREIGN: we have no filter here */
	__u32 info;			/* our filter's priority and protocol */
	__u32 handle;
	unsigned int others;
	char ahead_kind[16];		/* the first filter that runs before ours, or "" */
	__u16 ahead_priority;
	struct tcx tcx;
};

static inline bool hook_is_live(const struct hook *hook)
{
	return hook->ours == PROGRAM_LIVE || hook->tcx.ours == PROGRAM_LIVE;
}

extern const char *const hook_names[2];

int hook_inspect(__u32 ifindex, enum tcroce_direction direction, struct hook *hook);
void drop_empty_clsact(const struct link *link);

/* These report their errors. */
int filters_attach(const struct link *link);
int filters_detach(const struct link *link);
int filters_replace(const struct link *link, const struct programs *programs);

#endif /* TCROCE_CMD_FILTER_H */
