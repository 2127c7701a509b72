// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Compiled-in programs still keep their state in BPF maps, so everything that
 * reads or writes a map works unchanged. The maps reach the module attached to
 * a socket filter, which the module also runs to write to the trace's ring.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "bound.h"
#include "builtin.h"
#include "module.h"
#include "util.h"

#define BIND_PARAMETER MODULE_DIR "/parameters/bind"

bool builtin_in_use(void)
{
	return !access(BIND_PARAMETER, F_OK);
}

/* Why the module was built so, as in "the kernel has no BTF for modules". */
const char *builtin_reason(void)
{
	static char reason[128];

	read_line(MODULE_DIR "/parameters/why_builtin", reason, sizeof(reason));
	return reason;
}

#define INSN(opcode, to, from, offset, value) \
	{ .code = (opcode), .dst_reg = (to), .src_reg = (from), .off = (offset), .imm = (value) }
#define SET(to, value)	INSN(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value)
#define COPY(to, from)	INSN(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define MAP(to, fd)	INSN(BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, 0, fd), {}
#define EVENT(to)	COPY(to, BPF_REG_10), INSN(BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, -EVENT_ROOM)
#define CALL(helper)	INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)
#define EVENT_ROOM	((int)sizeof(struct tcroce_trace_event))

/* Copies its frame, an event of one of the two lengths, to the stack and from there to the ring. */
#define OUTPUT(ring, size)									\
	SET(BPF_REG_2, 0), EVENT(BPF_REG_3), SET(BPF_REG_4, size), CALL(skb_load_bytes),	\
	MAP(BPF_REG_1, ring), EVENT(BPF_REG_2), SET(BPF_REG_3, size), SET(BPF_REG_4, 0),	\
	CALL(ringbuf_output), EXIT

/* The program begins by naming each map, so that the module finds them in the order of their roles. */
static int load_carrier(const int maps[TCROCE_MAP_ROLES])
{
	const struct bpf_insn whole[] = { OUTPUT(maps[TCROCE_MAP_TRACE], EVENT_ROOM) };
	const struct bpf_insn rest[] = {
		INSN(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_2, BPF_REG_1, offsetof(struct __sk_buff, len), 0),
		INSN(BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_2, 0, ARRAY_SIZE(whole), EVENT_ROOM),
		OUTPUT(maps[TCROCE_MAP_TRACE], TCROCE_SHORT_EVENT),
	};
	struct bpf_insn code[2 * TCROCE_MAP_ROLES + ARRAY_SIZE(rest) + ARRAY_SIZE(whole)];
	void *end = code;

	for_each(fd, maps, TCROCE_MAP_ROLES) {
		const struct bpf_insn name[] = { MAP(BPF_REG_2, *fd) };

		end = mempcpy(end, name, sizeof(name));
	}
	memcpy(mempcpy(end, rest, sizeof(rest)), whole, sizeof(whole));
	return bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, "tcroce_bind", "Dual BSD/GPL", code,
			     ARRAY_SIZE(code), NULL);
}

/* Returns its descriptor. */
static int create_map(struct bpf_object *object, const struct map_role *role)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(object, role->name);
	int btf = btf__fd(bpf_object__btf(object));
	int fd;

	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = bpf_map__map_flags(map));

	if (btf >= 0 && bpf_map__btf_value_type_id(map)) {
		options.btf_fd = btf;
		options.btf_key_type_id = bpf_map__btf_key_type_id(map);
		options.btf_value_type_id = bpf_map__btf_value_type_id(map);
	}
	fd = bpf_map_create(bpf_map__type(map), role->name, bpf_map__key_size(map),
			    bpf_map__value_size(map), bpf_map__max_entries(map), &options);
	if (fd < 0)
		return fail(errno, "cannot create the map %s: %m.", role->name);
	if (role->frozen && bpf_map_freeze(fd))
		return fail(errno, "cannot freeze the map %s: %m.", role->name);
	return fd;
}

static int hand_over(int carrier)
{
	int parameter = open(BIND_PARAMETER, O_WRONLY | O_CLOEXEC), err = 0;

	if (parameter < 0 || dprintf(parameter, "%d %d", TCROCE_LAYOUT, carrier) < 0)
		err = fail(errno, "the module refused the maps: %m.\n"
			   "Run \"tcroce unload\", then add the devices again.");
	close(parameter);
	return err;
}

int builtin_bind(struct bpf_object *object)
{
	int maps[TCROCE_MAP_ROLES], carrier, err;

	/* Only for bpftool to print fields by name, so the kernel may refuse it. */
	btf__load_into_kernel(bpf_object__btf(object));
	for (int role = 0; role < TCROCE_MAP_ROLES; role++) {
		maps[role] = create_map(object, &map_roles[role]);
		if (maps[role] < 0)
			return maps[role];
	}
	carrier = load_carrier(maps);
	if (carrier < 0)
		return fail(errno, "cannot load the BPF program that carries the maps: %m.");
	err = hand_over(carrier);
	close(carrier);
	for_each(fd, maps, TCROCE_MAP_ROLES)
		close(*fd);
	return err ?: maps_open();
}
