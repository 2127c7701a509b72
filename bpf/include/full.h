/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Full frames: two forms of packet that one tcroce may send to another, to fill the link's MTU.
 * docs/full-frames.md has the format. This file cuts a message into wide packets, and checks them.
 *
 * PSNs keep their standard meaning: each stands for one path MTU of a message. A wide packet begins
 * @skew bytes into the PSN that it names, and completes that PSN and perhaps more.
 */
#ifndef TCROCE_FULL_H
#define TCROCE_FULL_H

#include "build.h"

/* Lengths run from the BTH to the end of the ICRC. */
#define FULL_MAX_LEN		9216
#define BUNDLED_MAX_LEN		508
#define BUNDLE_MAX_PACKETS	16

#define WIDE_MAX_FILL		252
#define WIDE_OVERHEAD		(ROCE_BTH_LEN + ROCE_ICRC_LEN)
#define WIDE_HEADERS		24	/* the most that a packet has behind its BTH */

/* The bytes of a message that are to be sent in wide packets of up to @stride bytes. */
struct wide_cut {
	__u32 length;		/* of the whole message */
	__u32 end;		/* a multiple of the path MTU, or @length */
	__u32 stride;
	__u16 trailer;		/* HDR_IMMDT, HDR_IETH or 0 */
	__u8 transport;
	__u8 op;
};

/* The length that divides a message into the fewest equal packets, or 0 if @room is too small. */
static inline __u32 wide_stride(__u32 length, __u32 mtu, __u32 room)
{
	__u32 share;

	room = min32(room, FULL_MAX_LEN) & ~3;
	if (room < mtu + WIDE_HEADERS + WIDE_OVERHEAD)
		return 0;
	length += WIDE_HEADERS;
	share = roce_packet_count(length, roce_packet_count(length, room - WIDE_OVERHEAD));
	return max32(share + roce_pad_len(share), mtu + WIDE_HEADERS) + WIDE_OVERHEAD;
}

static inline __u32 wide_set_position(struct roce_packet *pkt, const struct wide_cut *cut,
				      enum roce_position position)
{
	roce_set_opcode(pkt, cut->transport | roce_data_row(cut->op, position, cut->trailer));
	pkt->position = position;
	return cut->stride - pkt->header_len - ROCE_ICRC_LEN;
}

/* Gives @pkt the opcode and the lengths of the wide packet that begins at @offset. */
static inline void wide_cut(struct roce_packet *pkt, const struct wide_cut *cut, __u32 offset)
{
	enum roce_position position = offset ? POS_MIDDLE : POS_FIRST;
	__u32 left = cut->end - offset, room;

	pkt->format = FORMAT_WIDE;
	pkt->fill = 0;
	if (cut->end == cut->length && left <= cut->stride) {
		room = wide_set_position(pkt, cut, position | POS_LAST);
		if (left <= room) {
			room = (room - left) & ~3;
			pkt->length = left;
			pkt->fill = offset && room <= WIDE_MAX_FILL ? room : 0;
			return;
		}
		left = (left - 1) & ~3;		/* the last packet needs a byte */
	}
	pkt->length = min32(left, wide_set_position(pkt, cut, position));
}

/* Does a received wide packet of a SEND, a WRITE or a READ response complete a PSN? */
static inline bool wide_is_sound(const struct roce_packet *pkt, __u32 mtu)
{
	if (!pkt->length || pkt->length > FULL_MAX_LEN ||
	    pkt->skew >= (pkt->position & POS_FIRST ? 1 : mtu))
		return false;
	return pkt->position & POS_LAST ||
	       (!pkt->fill && !(pkt->length % 4) && pkt->skew + pkt->length >= mtu);
}

/* How many PSNs a packet completes, together with @followers of the same length. */
static inline __u32 roce_psns(const struct roce_packet *pkt, __u32 followers, __u32 mtu)
{
	__u32 end = pkt->skew + pkt->length * (followers + 1);

	if (!(pkt->format & FORMAT_WIDE) || !mtu)
		return followers + 1;
	return pkt->position & POS_LAST ? roce_packet_count(end, mtu) : end / mtu;
}

/* How many bytes they bring of the PSN after those. A path MTU is a power of two. */
static inline __u32 roce_surplus(const struct roce_packet *pkt, __u32 followers, __u32 mtu)
{
	if (!(pkt->format & FORMAT_WIDE) || pkt->position & POS_LAST)
		return 0;
	return (pkt->skew + pkt->length * (followers + 1)) & (mtu - 1);
}

/* How many packets of @len bytes share a datagram. It is no longer than a standard packet may be. */
static inline __u32 bundle_packets(__u32 len, __u32 mtu)
{
	return len > BUNDLED_MAX_LEN ? 1 : max32(min32(mtu / len, BUNDLE_MAX_PACKETS), 1);
}

static inline void bundle_mark(__be32 *bth, __u32 len)
{
	bth[0] |= to_be32(FORMAT_BUNDLED << BTH0_FORMAT_SHIFT);
	bth[2] |= to_be32(len / 4 << BTH2_WORDS_SHIFT);
}

#endif /* TCROCE_FULL_H */
