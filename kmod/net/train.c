// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Packets into trains.
 *
 * A QP's consecutive packets of one size form a train: one UDP GSO skb, which a
 * shorter packet may end. Their bytes go into large pages that each CPU keeps and
 * uses again once the stack has let go of them, which spares allocating and
 * zeroing. Every byte of a packet is written here, so nothing stale gets out.
 */
#include "private.h"

#define CHUNK_SIZE	max_t(u32, SZ_32K, PAGE_SIZE)
#define SMALL_CHUNK	SZ_8K		/* when memory is fragmented; fits any standard packet */
#define CHUNKS		16
#define LINEAR_MAX	192		/* a first packet this small goes in the skb's head */
#define TRAIN_HEADERS	((u32)NETWORK_HEADERS + VLAN_ETH_HLEN + VLAN_HLEN)
#define TRAIN_BYTES	(U16_MAX - TRAIN_HEADERS)

struct chunks {
	struct page *pages[CHUNKS];
	struct page *current_page;
	u32 offset;
	u32 size;
	u32 victim;
};

static DEFINE_PER_CPU(struct chunks, cpu_chunks);

static struct page *alloc_chunk(u32 size)
{
	return alloc_pages(GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC,
			   get_order(size));
}

/* The first free page is the likeliest to be in the cache. */
static noinline bool next_chunk(struct chunks *chunks)
{
	struct page *page = NULL;
	int i;

	tcroce_cpu_assert_locked();
	for (i = 0; i < CHUNKS && chunks->pages[i] && !page; i++)
		if (page_ref_count(chunks->pages[i]) == 1)
			page = chunks->pages[i];

	if (!page) {
		page = alloc_chunk(CHUNK_SIZE) ?: alloc_chunk(SMALL_CHUNK);
		if (!page)
			return false;
		if (i == CHUNKS) {
			i = chunks->victim++ % CHUNKS;
			put_page(chunks->pages[i]);
		}
		chunks->pages[i] = page;
	}
	chunks->current_page = page;
	chunks->offset = 0;
	chunks->size = page_size(page);
	return true;
}

void tcroce_net_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page **pages = per_cpu(cpu_chunks, cpu).pages;

		for (int i = 0; i < CHUNKS && pages[i]; i++)
			put_page(pages[i]);
	}
}

/* Ends the train that is being built, if there is one, and queues it. False if it was dropped. */
bool tcroce_tx_close(struct tcroce_tx *tx)
{
	struct sk_buff *skb = tx->open;

	if (!skb)
		return true;
	tx->open = NULL;
	if (!skb->len)
		consume_skb(skb);
	else if (address_frame(tx, skb, tx->open_av, tx->stride))
		tcroce_tx_enqueue(tx, skb, true);
	else
		return false;
	return true;
}

static noinline bool open_train(struct tcroce_tx *tx, const struct tcroce_av *av, u32 len,
				u32 flags, u32 psn)
{
	const struct tcroce_config_entry *config = tx->client->dev->config;
	const struct net_device *ndev = tx->client->dev->ndev;

	/* Dropped trains take no room, so nothing else would end the run before the message does. */
	if (!tcroce_tx_close(tx)) {
		tx->client->wants_worker = true;
		return false;
	}
	/* A busy QP seldom has room, and needs its trials most. They are small and rare. */
	if (flags & FRAME_TRIAL ? tx->queued_bytes > TCROCE_MAX_QUEUED_BYTES : !has_room(tx))
		return false;
	tx->open = alloc_frame(tx->client->dev,
			       len <= LINEAR_MAX ? len + ROCE_ACK_LEN + ROCE_ICRC_LEN : 0);
	if (!tx->open) {
		tcroce_resume_in(tx->client, TCROCE_NO_MEMORY_NS);
		return false;
	}

	*tcroce_frame_cb(tx->open) = (struct tcroce_frame_cb){ flags, psn };
	tx->open_av = av;
	tx->stride = len;
	tx->room = flags & FRAME_TRIAL ? TRAIN_BYTES : min_t(u32, TRAIN_BYTES, tx->limit / 2);
	/* Egress can drop only whole frames, and a fault rule is about one packet. */
	tx->packets_left = READ_ONCE(config->segmentation) == SEGMENT_NONE ||
			   READ_ONCE(config->faults) ? 1 : UDP_MAX_SEGMENTS;
	/* The kernel would cut a longer train itself; and in a trial, pass for the NIC. */
	if (takes_trains(ndev)) {
		tx->packets_left = min_t(u32, tx->packets_left, READ_ONCE(ndev->gso_max_segs));
		tx->room = min(tx->room, READ_ONCE(*(av->ipv6 ? &ndev->gso_max_size :
							    &ndev->gso_ipv4_max_size)) - TRAIN_HEADERS);
	}
	tx->room = max(tx->room, len);
	return true;
}

static bool fits_train(const struct tcroce_tx *tx, const struct tcroce_av *av, u32 len)
{
	return tx->open && len <= min(tx->stride, tx->room) && tx->packets_left &&
	       av == tx->open_av && skb_shinfo(tx->open)->nr_frags < MAX_SKB_FRAGS;
}

static bool goes_in_head(const struct sk_buff *skb, u32 len)
{
	return !skb->data_len && len <= skb->end - skb->tail;
}

/* Where the open train's next @len bytes go, with the last eight zeroed; or NULL. */
static __always_inline __be32 *reserve(struct sk_buff *skb, u32 len)
{
	struct chunks *chunks = this_cpu_ptr(&cpu_chunks);
	__be32 *word;

	if (goes_in_head(skb, len))
		word = (__be32 *)skb_tail_pointer(skb);
	else if (chunks->size - chunks->offset >= len || (next_chunk(chunks) && chunks->size >= len))
		word = page_address(chunks->current_page) + chunks->offset;
	else
		return NULL;

	word[len / 4 - 2] = 0;
	word[len / 4 - 1] = 0;
	return word;
}

/* Adds @packets, of @len bytes in all, to the open train. */
static __always_inline void commit(struct tcroce_tx *tx, u32 len, u32 packets)
{
	struct chunks *chunks = this_cpu_ptr(&cpu_chunks);
	struct sk_buff *skb = tx->open;
	int frags = skb_shinfo(skb)->nr_frags;

	tx->packets_left -= packets;
	tx->room = len < tx->stride ? 0 : tx->room - len;
	if (goes_in_head(skb, len)) {
		__skb_put(skb, len);
		return;
	}

	if (skb_can_coalesce(skb, frags, chunks->current_page, chunks->offset)) {
		skb_frag_size_add(&skb_shinfo(skb)->frags[frags - 1], len);
	} else {
		get_page(chunks->current_page);
		skb_fill_page_desc(skb, frags, chunks->current_page, chunks->offset, len);
	}
	skb_len_add(skb, len);
	chunks->offset += len;
}

static bool in_trial(const struct tcroce_tx *tx)
{
	return tx->open && tcroce_frame_cb(tx->open)->flags == FRAME_TRIAL;
}

static bool append(struct tcroce_tx *tx, const void *packet, u32 len)
{
	u32 wire_len = len + ROCE_ICRC_LEN;
	__be32 *word = NULL;

	if (fits_train(tx, &tx->av, wire_len) && (tx->open->len || wire_len == tx->stride))
		word = reserve(tx->open, wire_len);
	if (!word)
		return false;
	memcpy(word, packet, len);
	commit(tx, wire_len, 1);
	return true;
}

/* Adds a packet that the programs have built to the open train, or begins a joint train with it. */
bool tcroce_tx_join(struct tcroce_tx *tx, const void *packet, u32 len)
{
	if (!in_trial(tx) && append(tx, packet, len))
		return true;
	return tx->joint && open_train(tx, &tx->av, len + ROCE_ICRC_LEN, FRAME_JOINT, 0) &&
	       append(tx, packet, len);
}

/* Adds a packet to a trial, or begins one. Fails unless it would show something. */
int tcroce_tx_trial(struct tcroce_tx *tx, const void *packet, u32 len, bool first)
{
	const struct tcroce_dev *dev = tx->client->dev;

	if (first) {
		if (!takes_trains(dev->ndev) || may_stay_whole(tx, &tx->av, NOTE_RESENT) ||
		    !may_stay_whole(tx, &tx->av, FRAME_TRIAL) || READ_ONCE(dev->config->faults))
			return -EALREADY;
		if (!open_train(tx, &tx->av, len + ROCE_ICRC_LEN, FRAME_TRIAL, 0))
			return -ENOBUFS;
	}
	if (!in_trial(tx))
		return -EINVAL;
	return append(tx, packet, len) ? 0 : -ENOBUFS;
}

/*
 * Writes a packet's headers, padding and a zero ICRC, and returns where its payload goes.
 * It is sent only if commit() follows. Returns NULL if it has to wait for another run.
 */
static void *begin_packet(struct tcroce_tx *tx, const struct tcroce_message *msg)
{
	u32 len = roce_wire_len(&msg->pkt);
	__be32 *word;

	if ((!fits_train(tx, msg->av, len) || !tx->open->len ||
	     msg->flags != tcroce_frame_cb(tx->open)->flags) &&
	    !open_train(tx, msg->av, len, msg->flags, msg->pkt.psn))
		return NULL;
	word = reserve(tx->open, len);
	if (!word) {
		tcroce_client_entry(tx->client)->full.room = 0;	/* see SMALL_CHUNK */
		tcroce_resume_in(tx->client, TCROCE_NO_MEMORY_NS);
		return NULL;
	}
	if (msg->pkt.fill)
		memset((void *)word + len - msg->pkt.fill - 8, 0, msg->pkt.fill);
	roce_build(word, &msg->pkt);
	return (void *)word + msg->pkt.header_len;
}

/*
 * The bulk of a message: follows a middle packet with those like it that fit beside it, and that end
 * before byte @end. Moves *@offset past them.
 */
static int repeat_packet(struct tcroce_tx *tx, struct tcroce_message *msg,
			 struct tcroce_cursor *cursor, u32 *offset, u32 end)
{
	struct chunks *chunks = this_cpu_ptr(&cpu_chunks);
	const struct roce_packet *pkt = &msg->pkt;
	u32 len = roce_wire_len(pkt), length = pkt->length, shift = __ffs(tx->mtu), at = *offset;
	u32 count = min(tx->packets_left, min(tx->room, chunks->size - chunks->offset) / len), made;
	__be32 bth[ROCE_BTH_LEN / 4], *word;
	int err = 0;

	if (msg->ack_interval)
		end = min(end, (msg->next + msg->ack_interval - msg->unasked) << shift);
	count = min(count, (end - at - 1) / length);
	if (!count || !tx->open->data_len)
		return 0;

	word = page_address(chunks->current_page) + chunks->offset;
	roce_put_bth(bth, pkt->opcode, pkt->qpn, 0);
	if (pkt->format)
		roce_put_wide(bth, 0, 0);
	for (made = 0; made < count; made++, word += len / 4, at += length) {
		word[0] = bth[0] | cpu_to_be32((at & (tx->mtu - 1)) << BTH0_SKEW_SHIFT);
		word[1] = bth[1];
		word[2] = cpu_to_be32(psn_add(msg->psn, at >> shift));
		word[len / 4 - 1] = 0;
		err = tcroce_cursor_copy(cursor, word + ROCE_BTH_LEN / 4, length);
		if (err)
			break;
	}
	if (made)
		commit(tx, made * len, made);
	msg->unasked += (at >> shift) - msg->next;
	msg->next = at >> shift;
	*offset = at;
	return err;
}

/* Makes msg->pkt the packet that begins at @offset, and returns the value for msg->next after it. */
static u32 cut_packet(const struct tcroce_tx *tx, struct tcroce_message *msg,
		      const struct wide_cut *cut, u32 offset)
{
	struct roce_packet *pkt = &msg->pkt;

	pkt->psn = psn_add(msg->psn, msg->next);
	pkt->skew = offset & (tx->mtu - 1);
	if (cut->stride) {
		wide_cut(pkt, cut, offset);
		return msg->next + roce_psns(pkt, 0, tx->mtu);
	}
	pkt->format = 0;
	pkt->position = roce_position(msg->next, msg->packets);
	pkt->length = min(msg->length - offset, tx->mtu);
	roce_set_opcode(pkt, tx->transport | roce_row_for(msg->op, pkt->position, msg->trailer));
	return msg->next + 1;
}

/*
 * Builds the packets for the next @count PSNs of @msg out of @cursor, and closes that. Returns the
 * cursor's error, or -ENOBUFS if the rest has to wait; the QP will then be run again.
 */
int tcroce_tx_message(struct tcroce_tx *tx, struct tcroce_message *msg,
		      struct tcroce_cursor *cursor, u32 count)
{
	u32 end = msg->next + count, offset = msg->next * tx->mtu;
	struct wide_cut cut = {
		msg->length, min(end * tx->mtu, msg->length), 0, msg->trailer, tx->transport, msg->op
	};
	struct roce_packet *pkt = &msg->pkt;
	int err = 0;

	if (count > 1 && !(msg->flags & NOTE_RESENT))
		cut.stride = wide_stride(msg->length, tx->mtu,
					 min_t(u32, link_room(tx, msg->av),
					       READ_ONCE(tcroce_client_entry(tx->client)->full.room)));
	pkt->fill = 0;
	while (msg->next < end && !err) {
		u32 next = cut_packet(tx, msg, &cut, offset), unasked = msg->unasked + next - msg->next;
		void *payload;

		pkt->solicited = msg->solicited && pkt->position & POS_LAST;
		pkt->ack_req = msg->ack_interval && (next == end || unasked >= msg->ack_interval);
		payload = begin_packet(tx, msg);
		err = payload ? tcroce_cursor_copy(cursor, payload, pkt->length) : -ENOBUFS;
		if (err)
			break;
		commit(tx, roce_wire_len(pkt), 1);
		offset += pkt->length;
		msg->next = next;

		msg->unasked = pkt->ack_req ? 0 : unasked;
		if (pkt->ack_req && !msg->asked)
			msg->asked = next;
		if (pkt->position == POS_MIDDLE && !pkt->headers && next < end)
			err = repeat_packet(tx, msg, cursor, &offset, cut.end);
	}
	tcroce_cursor_close(cursor);
	return err;
}
