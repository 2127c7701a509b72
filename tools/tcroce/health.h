/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a device can carry traffic, and if not, why. */
#ifndef TCROCE_CMD_HEALTH_H
#define TCROCE_CMD_HEALTH_H

#include "device.h"
#include "util.h"

struct finding {
	char cause[1024];
	char remedy[1024];
};

/* Both return true, for a check to pass on. */
__printf(2, 3) bool cause(struct finding *finding, const char *fmt, ...);
__printf(2, 3) bool remedy(struct finding *finding, const char *fmt, ...);

/* @dev has been through device_inspect(). */
bool device_lacks_filter(const struct device *dev);
bool device_is_behind_tcx(const struct device *dev);
bool device_problem(const struct device *dev, struct finding *finding);
const struct gid *device_best_gid(const struct device *dev);

#endif /* TCROCE_CMD_HEALTH_H */
