/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TCROCE_STEPS_H
#define TCROCE_STEPS_H

#include <infiniband/verbs.h>

/*
 * Both functions return 0 or an errno, and may be called again after a failure.
 * A step may use what the earlier ones made. One without @undo can be repeated.
 */
struct step {
	const char *name;
	int (*make)(void);
	int (*undo)(void);
	const char *spared;	/* why @make is run with no failure */
};

extern const struct step steps[];
extern const unsigned int step_count;

int steps_prepare(struct ibv_device *device, int gid_index);

#endif /* TCROCE_STEPS_H */
