/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A traced packet in words. */
#ifndef TCROCE_CMD_DECODE_H
#define TCROCE_CMD_DECODE_H

#include "maps.h"

void print_packet(const struct tcroce_trace_event *event);

#endif /* TCROCE_CMD_DECODE_H */
