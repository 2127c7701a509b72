/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packet events for "tcroce trace". While it is off, they cost the test of one flag. */
#ifndef TCROCE_TRACE_H
#define TCROCE_TRACE_H

#include "shared.h"
#include "train.h"

#define TRACE_LEASE_TICKS	(10 * TCROCE_TICKS_PER_SEC)

_Static_assert(TCROCE_TRACE_HEADER_WORDS == ROCE_MAX_HEADER_WORDS, "a trace has all headers");

static inline bool trace_wanted(const struct tcroce_config_entry *config, __u32 qpn)
{
	return config->trace && (!config->trace_qpn || config->trace_qpn == qpn);
}

/*
 * A command that is killed cannot switch its trace off, and a traced device is slower. So the
 * command renews the trace every second, and the trace ends when that has stopped. The module's
 * probe brings us here once a second, also on an idle device.
 */
static inline void trace_end_if_abandoned(struct tcroce_config_entry *config, __u32 tick)
{
	if (!config->trace)
		return;
	if (!config->trace_renewed)
		config->trace_renewed = tick;
	else if (tick - config->trace_renewed > TRACE_LEASE_TICKS)
		config->trace = 0;
}

/* Reports the train's current packet. A full ring loses the event, not the packet. */
__verified_once int trace_packet(struct __sk_buff *skb, struct train *train,
				 const struct tcroce_note *note, __u32 direction, __u32 drop)
{
	struct tcroce_trace_event *event;

	if (!train || !note)
		return 0;
	event = &train->event;
	event->time_ns = bpf_ktime_get_ns();
	event->dev = note->dev;
	event->qpn = note->qpn;
	event->direction = direction;
	event->drop = drop;
	event->length = train->len;
	event->resent = !!(note->flags & NOTE_RESENT);
	__builtin_memcpy(event->header, train->header, sizeof(event->header));
	return bpf_ringbuf_output(&tcroce_trace, event,
				  train_load_mad(train, skb) ? sizeof(*event) : TCROCE_SHORT_EVENT, 0);
}

#endif /* TCROCE_TRACE_H */
