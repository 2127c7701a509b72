// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* count OBJECT: loads it, and prints each program's name and the instructions that were verified. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct bpf_object *object = argc == 2 ? bpf_object__open(argv[1]) : NULL;
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		err(1, "cannot load the object");
	bpf_object__for_each_program(program, object) {
		struct bpf_prog_info info = {};
		__u32 size = sizeof(info);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			err(1, "cannot ask about %s", bpf_program__name(program));
		printf("%s %u\n", bpf_program__name(program), info.verified_insns);
	}
	return 0;
}
