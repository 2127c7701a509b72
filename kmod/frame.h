/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frames: building them (frame.c), sending them (xmit.c), and reading them (payload.c). */
#ifndef TCROCE_KMOD_FRAME_H
#define TCROCE_KMOD_FRAME_H

#include "key.h"
#include "qp.h"

#define TCROCE_TX_LIMIT_MAX	SZ_256K
#define TCROCE_TX_LIMIT_MIN	SZ_8K
#define TCROCE_BOUNCE_SIZE	SZ_16K	/* any jumbo frame, so that too long a packet gets its NAK */

/* Beside the NOTE_ flags: the frame was built at sq.send_psn, which can go back to it. */
#define FRAME_FROM_CURSOR	BIT(16)

struct tcroce_frame_cb {
	u32 flags;
	u32 psn;	/* of the first packet */
};

static inline struct tcroce_frame_cb *tcroce_frame_cb(struct sk_buff *skb)
{
	return (struct tcroce_frame_cb *)skb->cb;
}

/* Under qp->lock. */
void *tcroce_frame_begin_packet(struct tcroce_qp *qp, const struct tcroce_av *av,
				const struct roce_packet *pkt, u32 flags);
void tcroce_frame_end_packet(struct tcroce_qp *qp, const struct roce_packet *pkt);
int tcroce_frame_repeat(struct tcroce_qp *qp, const struct roce_packet *pkt,
			struct tcroce_cursor *cursor, u32 *count);
bool tcroce_frame_joining_pays(const struct tcroce_qp *qp);
bool tcroce_frame_join(struct tcroce_qp *qp, const void *packet, u32 len);
void tcroce_frame_close(struct tcroce_qp *qp);
struct sk_buff *tcroce_frame_single(struct tcroce_qp *qp, const void *packet, u32 len);
void tcroce_frames_exit(void);

void tcroce_tx_init(struct tcroce_qp *qp);
void tcroce_tx_spare_caller(bool spare);
bool tcroce_tx_has_room(struct tcroce_qp *qp);
bool tcroce_tx_in_flight(const struct tcroce_qp *qp);
void tcroce_tx_enqueue(struct tcroce_qp *qp, struct sk_buff *skb);
void tcroce_tx_purge(struct tcroce_qp *qp);
void tcroce_tx_drain_and_unlock(struct tcroce_qp *qp) __releases(&qp->lock);

/* Under the CPU lock. */
int tcroce_frame_transmit(struct sk_buff *skb, const struct tcroce_note *note, bool *claimed);

/* For the egress program, which also sees the frames of tasks that do not have that lock. */
int tcroce_frame_claim(const struct sk_buff *skb, struct tcroce_note *note);
bool tcroce_frame_is_claimed(const struct sk_buff *skb);

int tcroce_payload_init(void);
void tcroce_payload_exit(void);
void *tcroce_skb_direct(const struct sk_buff *skb, u32 offset, u32 len);
u32 tcroce_skb_gather(const struct sk_buff *skb, u32 offset, u32 stride, void *bths, u32 count);
const void *tcroce_skb_read(const struct sk_buff *skb, u32 offset, u32 len);
int tcroce_place(struct tcroce_cursor *cursor, const struct tcroce_packet *packet,
		 const void *payload);

/* The payload of a packet and its followers together. */
static inline u32 tcroce_stretch_len(const struct tcroce_packet *packet)
{
	return packet->roce.length * (packet->followers + 1);
}

#endif /* TCROCE_KMOD_FRAME_H */
