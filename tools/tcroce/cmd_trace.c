// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcroce trace. The ring has one reader, so one trace runs at a time. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <bpf/libbpf.h>

#include "bound.h"
#include "commands.h"
#include "decode.h"
#include "json.h"
#include "module.h"
#include "snapshot.h"
#include "text.h"
#include "util.h"

#define POLL_MS 250

struct trace {
	struct devices devices;
	__u32 qpn;
	__u64 start_ns, renewed_ns;
	__u64 printed, limit;
	bool on;
};

static bool finished(const struct trace *trace)
{
	return interrupted() || (trace->limit && trace->printed == trace->limit);
}

/* The programs end a trace that is not renewed. */
static bool renewal_is_due(const struct trace *trace)
{
	return now_ns() - trace->renewed_ns >= NSEC_PER_SEC;
}

/* Starts the line of a wanted event. The ring may still hold some of an earlier trace. */
static bool start_line(struct trace *trace, __u64 time_ns, __u32 id, __u32 qpn)
{
	const struct device *dev = device_by_id(&trace->devices, id);

	if (!dev || time_ns < trace->start_ns || (trace->qpn && qpn != trace->qpn))
		return false;
	trace->printed++;
	if (!decode_as_json) {
		printf("%10.6f %s QP %u", (double)(time_ns - trace->start_ns) / NSEC_PER_SEC,
		       quoted(dev->name), qpn);
		return true;
	}
	json_open(NULL, '{');
	json_number("time_ns", time_ns - trace->start_ns);
	json_string("device", dev->name);
	json_number("qpn", qpn);
	return true;
}

/* Packets show already what is only pending, or was injected. */
static bool is_worth_a_line(const struct tcroce_why *why)
{
	return why->reason != REASON_cm_calling && why->reason != REASON_cm_called &&
	       why->reason != REASON_injected;
}

static bool decode(struct trace *trace, const void *data, size_t size)
{
	const struct tcroce_trace_event *packet = data;
	const struct reason_event *reason = data;
	const struct state_event *state = data;

	if (size == sizeof(*state) && start_line(trace, state->time_ns, state->dev, state->qpn))
		decode_state(state);
	else if (size == sizeof(*reason) && is_worth_a_line(&reason->why) &&
		 start_line(trace, reason->time_ns, reason->dev, reason->why.qpn))
		decode_reason(&reason->why);
	else if ((size == sizeof(*packet) || size == TCROCE_SHORT_EVENT) &&
		 start_line(trace, packet->time_ns, packet->dev, packet->qpn))
		decode_packet(packet, size);
	else
		return false;
	return true;
}

static int on_event(void *arg, void *data, size_t size)
{
	struct trace *trace = arg;
	bool decoded = decode(trace, data, size);

	if (decoded && decode_as_json)
		json_close('}');
	else if (decoded)
		putchar('\n');
	/* Under heavy traffic the ring never runs dry, and only an error ends the poll. */
	return finished(trace) || renewal_is_due(trace) ? -EINTR : 0;
}

/* The programs stay attached until the command ends. */
static int watch_states(void)
{
	struct bpf_program *program;
	struct bpf_object *object;
	int err = object_open(NULL, "states.bpf.o", &object);

	if (err)
		return err;
	/* Lockdown refuses only the program that reads the kernel's memory. */
	if (lockdown_is("[confidentiality]")) {
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, "tcroce_states_why"),
					  false);
		complain("reasons will be missing, because the kernel's lockdown is in confidentiality mode.\n"
			 "\"tcroce doctor\" still shows them.");
	}
	err = bpf_map__reuse_fd(bpf_object__next_map(object, NULL), map_fd(TCROCE_MAP_TRACE)) ?:
	      bpf_object__load(object);
	bpf_object__for_each_program(program, object)
		if (bpf_program__autoload(program))
			err = err ?: !bpf_program__attach(program);
	if (err)
		complain("state changes and reasons will be missing: %m.\n"
			 "They need a kernel with CONFIG_BPF_EVENTS.");
	return 0;
}

static int edit(struct tcroce_config_entry *config, void *arg)
{
	const struct trace *trace = arg;

	config->trace_qpn = trace->qpn;
	config->trace_renewed = 0;
	config->trace = trace->on;
	return 0;
}

static bool still_exists(const struct device *dev)
{
	struct tcroce_dev_entry entry;

	return !map_read(TCROCE_MAP_DEVS, dev->id, &entry) && entry.serial == dev->entry.serial;
}

static int switch_trace(struct trace *trace, bool on)
{
	int first = 0;

	trace->on = on;
	trace->renewed_ns = now_ns();
	for_each_device(dev, &trace->devices) {
		int err = still_exists(dev) ? device_configure(dev, edit, trace) : 0;

		first = first ?: err;
	}
	return first;
}

/* A trace holds the module, so it ends with its last device and lets "unload" go on. */
static bool any_device_left(const struct trace *trace)
{
	for_each_device(dev, &trace->devices)
		if (still_exists(dev))
			return true;
	return false;
}

static int follow(struct trace *trace, struct ring_buffer *ring)
{
	fprintf(stderr, "Tracing; press Ctrl-C to stop.\n");
	while (!finished(trace)) {
		int got = ring_buffer__poll(ring, POLL_MS);

		fflush(stdout);
		if (got < 0 && got != -EINTR)
			return fail(-got, "cannot read the trace: %s.", strerror(-got));
		if (!got && !any_device_left(trace))
			break;
		if (renewal_is_due(trace))
			switch_trace(trace, true);
	}
	return 0;
}

static int run(struct trace *trace)
{
	struct ring_buffer *ring;
	int err = watch_states();

	if (err)
		return err;
	ring = ring_buffer__new(map_fd(TCROCE_MAP_TRACE), on_event, trace, NULL);
	if (!ring)
		return fail(errno, "cannot map the trace ring: %m.");
	catch_interrupts();
	trace->start_ns = now_ns();
	trace->renewed_ns = trace->start_ns;
	ring_buffer__consume(ring);
	err = switch_trace(trace, true) ?: follow(trace, ring);
	err = switch_trace(trace, false) ?: err;
	ring_buffer__free(ring);
	return err;
}

int cmd_trace(const struct args *args)
{
	struct trace trace = { .qpn = args->qpn, .limit = args->count };
	int lock, err;

	decode_as_json = args->option[OPT_JSON];
	err = devices_get(args->word[0], &trace.devices);
	err = err ?: require_devices(&trace.devices);
	if (!err && trace.qpn)
		err = require_qp(&trace.devices, trace.qpn);
	if (err)
		return err;
	lock = take_lock(TRACE_LOCK, false);
	if (lock == -EWOULDBLOCK)
		return fail(EBUSY, "another trace is running, and the two would each miss events.\n"
			    "End that one first.");
	if (lock < 0)
		return lock;
	err = run(&trace);
	close(lock);
	devices_free(&trace.devices);
	return err;
}
