/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packet events for "tcroce trace". While it is off, they cost the test of one flag. */
#ifndef TCROCE_TRACE_H
#define TCROCE_TRACE_H

#include "shared.h"
#include "train.h"

_Static_assert(TCROCE_TRACE_HEADER_WORDS == ROCE_MAX_HEADER_WORDS, "a trace has all headers");

static inline bool trace_wanted(const struct tcroce_config_entry *config, __u32 qpn)
{
	return config->trace && (!config->trace_qpn || config->trace_qpn == qpn);
}

/* Reports the train's current packet. A full ring loses the event, not the packet. */
static __noinline void trace_packet(const struct train *train, const struct tcroce_note *note,
				    enum tcroce_direction direction, enum tcroce_drop drop)
{
	struct tcroce_trace_event event = {
		.time_ns = bpf_ktime_get_ns(),
		.dev = note->dev,
		.qpn = note->qpn,
		.direction = direction,
		.drop = drop,
		.length = train->len,
		.resent = !!(note->flags & NOTE_RESENT),
	};

	__builtin_memcpy(event.header, train->header, sizeof(event.header));
	bpf_ringbuf_output(&tcroce_trace, &event, sizeof(event), 0);
}

#endif /* TCROCE_TRACE_H */
