// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Loads rogue.bpf.c, and writes its orders. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

#include "parse.h"
#include "rogue.h"

static struct bpf_object *object;

/* The module lists the ids of its maps, and that of tcroce_qps comes first. */
static int open_qp_map(void)
{
	const char *path = "/sys/module/tcroce/parameters/maps";
	FILE *file = fopen(path, "r");
	unsigned int id;

	if (!file || fscanf(file, "%u", &id) != 1)
		err(1, "cannot read %s", path);
	fclose(file);
	return bpf_map_get_fd_by_id(id);
}

static void add_filter(const char *name, const char *interface, enum bpf_tc_attach_point point)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = if_nametoindex(interface), .attach_point = point);
	LIBBPF_OPTS(bpf_tc_opts, options, .priority = 1, .handle = 1, .flags = BPF_TC_F_REPLACE);

	options.prog_fd = bpf_program__fd(bpf_object__find_program_by_name(object, name));
	if (bpf_tc_attach(&hook, &options))
		err(1, "cannot attach %s to %s", name, interface);
}

void rogue_attach(const char *path, const char *interface)
{
	object = bpf_object__open(path);
	if (!object ||
	    bpf_map__reuse_fd(bpf_object__find_map_by_name(object, "tcroce_qps"), open_qp_map()) ||
	    bpf_object__load(object))
		err(1, "cannot load %s", path);
	add_filter("rogue_ingress", interface, BPF_TC_INGRESS);
	add_filter("rogue_egress", interface, BPF_TC_EGRESS);
}

void rogue_finish(void)
{
	int tallies = bpf_object__find_map_fd_by_name(object, "tallies");
	unsigned long long calls = 0;

	for (__u32 act = 0; act < ROGUE_ACT_END; act++) {
		struct rogue_tally tally;

		if (bpf_map_lookup_elem(tallies, &act, &tally))
			err(1, "cannot read the tallies");
		if (!tally.calls)
			errx(1, "call %u of enum rogue_act was never made", act);
		if (tally.breaches)
			errx(1, "call %u of enum rogue_act wrongly succeeded %llu times", act,
			     (unsigned long long)tally.breaches);
		calls += tally.calls;
	}
	printf("%llu calls by the rogue program\n", calls);
	bpf_object__close(object);
}

static __u32 wild(struct dice *dice, __u32 right)
{
	return mutate(dice, mutate(dice, mutate(dice, mutate(dice, right))));
}

/* The packet as our parser would pass it on, and then with fields that contradict each other. */
static void describe_packet(struct tcroce_packet *packet, const struct frame *frame,
			    struct dice *dice)
{
	__be32 header[ROCE_MAX_HEADER_WORDS];
	struct roce_packet *pkt = &packet->roce;

	memcpy(header, frame->data + frame->start, sizeof(header));
	roce_parse(pkt, header, frame->stride);
	packet->offset = wild(dice, frame->start + pkt->header_len);
	packet->held = rarely(dice, 8);
	pkt->length = wild(dice, pkt->length);
	pkt->op = wild(dice, pkt->op);
	pkt->position = wild(dice, pkt->position);
	pkt->headers = wild(dice, pkt->headers);
	if (rarely(dice, 4)) {
		packet->roce.format = FORMAT_WIDE;
		packet->roce.skew = wild(dice, roll(dice, 1));
	}
	packet->followers = wild(dice, rarely(dice, 4) ? roll(dice, 1) % 4 : frame->packets - 1);
	while (rarely(dice, 4))
		((__u8 *)packet)[roll(dice, 1) % sizeof(*packet)] = roll(dice, 1);
}

static enum rogue_act pick_act(struct dice *dice)
{
	static const enum rogue_act moving_data[] = { ACT_RECEIVE, ACT_RESPOND, ACT_TAKE_RESPONSE };
	enum rogue_act act = roll(dice, 1) % ROGUE_ACT_END;

	/* Failing the QP too often would leave the other calls nothing to act on. */
	if (rarely(dice, 4) || ((act == ACT_REFUSE || act == ACT_FAIL) && !rarely(dice, 4)))
		return moving_data[act % 3];
	return act;
}

void rogue_frame(struct frame *frame, struct dice *dice, const struct target *target)
{
	struct rogue_orders orders = { .key = mutate(dice, target->qpn) };

	describe_packet(&orders.packet, frame, dice);
	for (struct rogue_call *call = orders.calls; call < orders.calls + ROGUE_CALLS; call++) {
		__u32 psn = rarely(dice, 2) ? target->epsn : target->unacked_psn;

		call->act = pick_act(dice);
		call->small = wild(dice, roll(dice, 1) % 3);
		call->psn = wild(dice, psn_add(psn, roll(dice, 1) % 8 - 2));
		call->count = wild(dice, roll(dice, 1) % 8);
	}
	put_be(frame->data + FRAME_ETH_LEN - 2, ROGUE_ETHERTYPE, 2);
	memcpy(frame->data + frame->len, &orders, sizeof(orders));
	frame->len += sizeof(orders);
	frame->packets = 1;
}
