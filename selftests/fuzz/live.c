// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Sends mutated frames with a right ICRC down a veth pair, to live QPs of the device at its other
 * end. With a rogue program, every other frame has that call the kfuncs instead.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#include "parse.h"
#include "rogue.h"
#include "victim.h"

#define BURST		8
#define GSO_UDP_L4	5

static struct victim victim;
static struct frame frame;
static unsigned long answers;

static int open_wire(const char *interface)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(interface),
	};
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1;

	if (!address.sll_ifindex || fd < 0 ||
	    setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot open a packet socket on %s", interface);
	return fd;
}

static void send_frame(int wire)
{
	struct virtio_net_hdr vnet = {};
	struct iovec parts[] = { { &vnet, sizeof(vnet) }, { frame.data, frame.len } };

	if (frame.packets > 1)
		vnet = (struct virtio_net_hdr){
			.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
			.gso_type = GSO_UDP_L4,
			.hdr_len = frame.start,
			.gso_size = frame.stride,
			.csum_start = frame.start - 8,
			.csum_offset = 6,
		};
	if (writev(wire, parts, 2) < 0 && errno != ENOBUFS)
		err(1, "cannot send a frame of %u bytes", frame.len);
}

/* Notes a request of the device's, so that answers can be aimed at it. */
static void note_request(const uint8_t *bth, size_t len)
{
	__be32 header[ROCE_MAX_HEADER_WORDS];
	struct roce_packet pkt = {};
	struct target *target;

	memcpy(header, bth, sizeof(header));
	if (roce_parse(&pkt, header, len) || pkt.qpn - VICTIM_PEER_QPN >= VICTIM_QPS)
		return;
	answers += !roce_is_request(pkt.op);
	if (!roce_is_request(pkt.op) || !(pkt.position & POS_FIRST))
		return;
	target = &victim.qps[pkt.qpn - VICTIM_PEER_QPN].target;
	target->unacked_psn = pkt.psn;
	target->awaited = pkt.op == OP_READ ? pkt.dma_len : 0;
}

static void receive_frames(int wire)
{
	static uint8_t buffer[0x11000];
	const uint8_t *data = buffer + sizeof(struct virtio_net_hdr);
	uint8_t guard[8];
	ssize_t len;

	memset(guard, GUARD_BYTE, sizeof(guard));
	while ((len = recv(wire, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0) {
		ssize_t start = get_be(data + FRAME_ETH_LEN - 2, 2) == ETH_P_IPV6 ? 62 : 42;

		len -= sizeof(struct virtio_net_hdr);
		if (memmem(data, len, guard, sizeof(guard)))
			errx(1, "the device sent bytes from outside the readable MRs");
		if (len > start && get_be(data + start - 6, 2) == ROCE_UDP_PORT)
			note_request(data + start, len - start);
	}
}

static bool sockets_take_trains(void)
{
	struct utsname uts;

	return !uname(&uts) && strverscmp(uts.release, "6.2") >= 0;
}

static void burst(int wire, bool rogue)
{
	uint32_t noise[512];
	struct dice dice = { (uint8_t *)noise, sizeof(noise) };
	int index = lrand48() % VICTIM_QPS;
	struct target *target = &victim.qps[index].target;

	for (size_t i = 0; i < sizeof(noise) / sizeof(*noise); i++)
		noise[i] = mrand48();
	/* A QP whose entry has been scribbled on may never work again. */
	if (rogue && rarely(&dice, 16))
		victim_replace(&victim, index, &dice);
	victim_tend(&victim, index, &dice);
	receive_frames(wire);

	target->no_trains = !sockets_take_trains();
	for (int i = 0; i < BURST; i++) {
		mutate_frame(&frame, &dice, target);
		if (rogue && i % 2)
			rogue_frame(&frame, &dice, target);
		send_frame(wire);
	}
}

int main(int argc, char **argv)
{
	unsigned long frames, sent;
	bool rogue = argc == 9;
	size_t written;
	int wire;

	if (argc != 7 && !rogue)
		errx(2, "usage: live FRAMES SEED DEVICE GID4 GID6 PEER_LINK [ROGUE_OBJECT LINK]");
	frames = strtoul(argv[1], NULL, 0);
	srand48(atol(argv[2]));
	victim_open(&victim, argv[3], (int[]){ atoi(argv[4]), atoi(argv[5]) });
	wire = open_wire(argv[6]);
	if (rogue)
		rogue_attach(argv[7], argv[8]);

	for (sent = 0; sent < frames; sent += BURST)
		burst(wire, rogue);
	receive_frames(wire);
	victim_close(&victim);

	written = victim_check_memory();
	printf("%lu frames: %lu answers, %lu good and %lu failed completions, %lu restarts, ",
	       sent, answers, victim.successes, victim.errors, victim.restarts);
	printf("%zu bytes set in the MR\n", written);
	if (rogue)
		rogue_finish();
	if (answers < sent / 100 || victim.successes < sent / 100 || !victim.errors || !written)
		errx(1, "too few frames got through for the run to show anything");
	return 0;
}
