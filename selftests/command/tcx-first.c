// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tcx-first IFACE: puts programs in front at both hooks, which give IP frames a final verdict. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <bpf/bpf.h>

/* Of <linux/bpf.h> from 6.6 on. */
#define INGRESS		46
#define EGRESS		47
#define BEFORE		(1 << 3)
#define PASS		0
#define NEXT		-1

int main(int argc, char **argv)
{
	const struct bpf_insn code[] = {
		{ BPF_LDX | BPF_MEM | BPF_W, 2, 1, __builtin_offsetof(struct __sk_buff, protocol) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, 0, .imm = PASS },
		{ BPF_JMP | BPF_JEQ | BPF_K, 2, .off = 2, .imm = htons(ETH_P_IP) },
		{ BPF_JMP | BPF_JEQ | BPF_K, 2, .off = 1, .imm = htons(ETH_P_IPV6) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, 0, .imm = NEXT },
		{ BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, "takes_ip", "GPL", code,
			       sizeof(code) / sizeof(*code), NULL);

	if (argc != 2)
		errx(2, "name an interface");
	for (int hook = INGRESS; hook <= EGRESS; hook++)
		if (fd < 0 || bpf_prog_attach(fd, if_nametoindex(argv[1]), hook, BEFORE))
			err(1, "%s", argv[1]);
	return 0;
}
