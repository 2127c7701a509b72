// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Compiled-in programs still keep their state in BPF maps, so everything that
 * reads or writes a map works unchanged. The maps reach the module attached to
 * a program that does nothing else.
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

/* Whether the module is of this kind, be it loaded or only installed. */
bool builtin_expected(void)
{
	if (module_loaded())
		return builtin_in_use();
	return !system("PATH=$PATH:/usr/sbin:/sbin modinfo -F parm tcroce 2>&1 | grep -q ^bind:");
}

static int load_carrier(void)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	return bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, "tcroce_bind", "Dual BSD/GPL", code,
			     ARRAY_SIZE(code), NULL);
}

static int add_map(int carrier, struct bpf_object *object, const struct map_role *role)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(object, role->name);
	int btf = btf__fd(bpf_object__btf(object));
	int fd, err;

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
	err = role->frozen ? bpf_map_freeze(fd) : 0;
	err = err ?: bpf_prog_bind_map(carrier, fd, NULL);
	close(fd);
	return err ? fail(-err, "cannot hand over the map %s: %s.", role->name, strerror(-err)) : 0;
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
	int carrier = load_carrier(), err = 0;

	if (carrier < 0)
		return fail(errno, "cannot load a BPF program: %m.\n"
			    "The kernel needs CONFIG_BPF_SYSCALL.");
	/* Only for bpftool to print fields by name, so the kernel may refuse it. */
	btf__load_into_kernel(bpf_object__btf(object));
	for_each(role, map_roles, ARRAY_SIZE(map_roles))
		err = err ?: add_map(carrier, object, role);
	err = err ?: hand_over(carrier);
	close(carrier);
	return err ?: maps_open();
}
