/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What speeds a device up, or does not: the CRC routine, segmentation and GRO. */
#ifndef TCROCE_CMD_OFFLOAD_H
#define TCROCE_CMD_OFFLOAD_H

#include "device.h"

void print_offloads(const struct device *dev);
void json_offloads(const struct device *dev);

#endif /* TCROCE_CMD_OFFLOAD_H */
