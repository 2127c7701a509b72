// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Packets into frames.
 *
 * A QP's consecutive packets of one size form a train: one UDP GSO skb, which a
 * shorter packet may end. Their bytes go into large pages that each CPU keeps and
 * uses again once the stack has let go of them, which spares allocating and
 * zeroing. Every byte of a packet is written here, so nothing stale gets out.
 */
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ipv6.h>
#include <net/udp.h>

#include "bpf/build.h"
#include "bpf/report.h"
#include "frame.h"

#define CHUNK_SIZE	max_t(u32, SZ_32K, PAGE_SIZE)
#define SMALL_CHUNK	SZ_8K		/* when memory is fragmented; fits any packet */
#define CHUNKS		16
#define LINEAR_MAX	192		/* a first packet this small goes in the skb's head */
#define NETWORK_HEADERS	(sizeof(struct ipv6hdr) + sizeof(struct udphdr))
#define TRAIN_BYTES	(U16_MAX - NETWORK_HEADERS - VLAN_ETH_HLEN - VLAN_HLEN)
#define DEFAULT_HOPS	64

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

void tcroce_frames_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page **pages = per_cpu(cpu_chunks, cpu).pages;

		for (int i = 0; i < CHUNKS && pages[i]; i++)
			put_page(pages[i]);
	}
}

static struct sk_buff *alloc_frame(struct tcroce_qp *qp, u32 linear)
{
	struct net_device *ndev = qp->dev->ndev;
	u32 headroom = LL_RESERVED_SPACE(ndev) + VLAN_HLEN + NETWORK_HEADERS;
	struct sk_buff *skb = alloc_skb(headroom + linear + ndev->needed_tailroom,
					GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);
	skb->dev = ndev;
	return skb;
}

static u8 traffic_class(const struct tcroce_qp *qp, const struct tcroce_av *av)
{
	if (!tcroce_qp_reliable(qp) || READ_ONCE(qp->dev->config->no_congestion))
		return av->traffic_class;
	return (av->traffic_class & ~INET_ECN_MASK) | INET_ECN_ECT_0;
}

/*
 * The ICRC covers the IPv4 ID, which a NIC that segments UDP is free to choose.
 * So only where nothing is really segmented does a train stay whole by default.
 */
static bool stays_whole(const struct tcroce_dev *dev, const struct tcroce_av *av)
{
	enum tcroce_segmentation segmentation = READ_ONCE(dev->config->segmentation);

	return av->note_flags & NOTE_LOCAL || segmentation == SEGMENT_DEVICE ||
	       (segmentation == SEGMENT_AUTO && dev->is_veth);
}

/* The stack cuts a train only with UDP checksums. A lone packet has none, as from a NIC. */
static void mark_train(struct tcroce_qp *qp, struct sk_buff *skb, const struct tcroce_av *av,
		       u32 packets)
{
	struct skb_shared_info *shinfo = skb_shinfo(skb);
	struct udphdr *udp = udp_hdr(skb);

	shinfo->gso_type = SKB_GSO_UDP_L4;
	shinfo->gso_size = qp->tx.stride;
	shinfo->gso_segs = packets;
	skb->ip_summed = stays_whole(qp->dev, av) ? CHECKSUM_PARTIAL : CHECKSUM_NONE;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp->check = av->ipv6 ? ~udp_v6_check(ntohs(udp->len), &ipv6_hdr(skb)->saddr,
					      &ipv6_hdr(skb)->daddr, 0) :
				~udp_v4_check(ntohs(udp->len), ip_hdr(skb)->saddr,
					      ip_hdr(skb)->daddr, 0);
}

static void push_ip(struct tcroce_qp *qp, struct sk_buff *skb, const struct tcroce_av *av,
		    u32 packets)
{
	const struct in6_addr *source = (const struct in6_addr *)&av->sgid;
	const struct in6_addr *destination = (const struct in6_addr *)&av->dgid;
	u32 payload = skb->len;

	if (av->ipv6) {
		struct ipv6hdr *ip = skb_push(skb, sizeof(*ip));

		ip6_flow_hdr(ip, traffic_class(qp, av), htonl(av->flow_label));
		ip->payload_len = htons(payload);
		ip->nexthdr = IPPROTO_UDP;
		ip->hop_limit = av->hop_limit ?: DEFAULT_HOPS;
		ip->saddr = *source;
		ip->daddr = *destination;
		skb->protocol = htons(ETH_P_IPV6);
	} else {
		struct iphdr *ip = skb_push(skb, sizeof(*ip));

		*ip = (struct iphdr){
			.version = 4,
			.ihl = sizeof(*ip) / 4,
			.tos = traffic_class(qp, av),
			.tot_len = htons(skb->len),
			.id = htons(qp->tx.ip_id),
			.frag_off = htons(IP_DF),
			.ttl = av->hop_limit ?: DEFAULT_HOPS,
			.protocol = IPPROTO_UDP,
			.saddr = source->s6_addr32[3],
			.daddr = destination->s6_addr32[3],
		};
		ip->check = ip_fast_csum(ip, ip->ihl);
		qp->tx.ip_id += packets;
		skb->protocol = htons(ETH_P_IP);
	}
	skb_reset_network_header(skb);
}

/* The interface adds the outermost tag, and an inner one counts against its MTU. */
static void push_link(struct sk_buff *skb, const struct tcroce_av *av,
		      const struct tcroce_address *own)
{
	bool to_itself = av->note_flags & NOTE_LOCAL && !memcmp(&av->sgid, &av->dgid, 16);
	const struct tcroce_tag *tag = own->tags;
	u8 tags = READ_ONCE(own->tag_count);
	struct ethhdr *eth;

	skb->priority = av->sl & 7;
	if (tags > 1) {
		*(struct vlan_hdr *)skb_push(skb, VLAN_HLEN) = (struct vlan_hdr){
			htons(tag->id | skb->priority << VLAN_PRIO_SHIFT), skb->protocol
		};
		skb->protocol = tag++->protocol;
	}
	if (tags)
		__vlan_hwaccel_put_tag(skb, tag->protocol,
				       tag->id | skb->priority << VLAN_PRIO_SHIFT);

	eth = skb_push(skb, sizeof(*eth));
	memcpy(eth->h_dest, to_itself ? own->key.mac : av->dmac, ETH_ALEN);
	memcpy(eth->h_source, own->key.mac, ETH_ALEN);
	eth->h_proto = skb->protocol;
}

static u16 source_port(struct tcroce_qp *qp, const struct tcroce_av *av)
{
	u32 peer_qpn = qp->attr.dest_qp_num;
	u16 port = rdma_get_udp_sport(av->flow_label, qp->qpn, peer_qpn ?: qp->qpn);

	if (tcroce_qp_reliable(qp) && tcroce_entry(qp)->responder.peer_signs)
		return report_sign_port(port, qp->qpn, peer_qpn);
	return port;
}

static bool fits_link(const struct tcroce_dev *dev, const struct tcroce_av *av,
		      const struct tcroce_address *own, u32 packet_len)
{
	u32 headers = (av->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr)) +
		      sizeof(struct udphdr) + (own->tag_count > 1 ? VLAN_HLEN : 0);

	return headers + packet_len <= READ_ONCE(dev->ndev->mtu) || av->note_flags & NOTE_LOCAL;
}

/*
 * Puts the network's headers before @packets of up to @stride bytes. A frame that
 * cannot leave is lost like any other, so a reliable QP ends in RETRY_EXC.
 */
static bool address_frame(struct tcroce_qp *qp, struct sk_buff *skb, const struct tcroce_av *av,
			  u32 packets, u32 stride)
{
	const struct tcroce_address *own = tcroce_av_find(qp->dev, av, &av->sgid);
	struct udphdr *udp;

	if (unlikely(!own || !READ_ONCE(qp->dev->attached) || !fits_link(qp->dev, av, own, stride))) {
		tcroce_qp_count(qp, local_drops, 1);
		kfree_skb(skb);
		return false;
	}

	udp = skb_push(skb, sizeof(*udp));
	*udp = (struct udphdr){ htons(source_port(qp, av)), htons(ROCE_UDP_PORT), htons(skb->len) };
	skb_reset_transport_header(skb);
	push_ip(qp, skb, av, packets);
	if (packets > 1)
		mark_train(qp, skb, av, packets);
	push_link(skb, av, own);

	/* With both fixed, a QP keeps to one of the interface's queues. */
	skb_set_hash(skb, qp->sk.sk_txhash, PKT_HASH_TYPE_L4);
#ifdef CONFIG_XPS
	skb->sender_cpu = qp->tx.home_cpu + 1;
#endif
	if (av->note_flags & (NOTE_LOCAL | NOTE_MULTICAST))
		skb->mark = qp->dev->loop_mark;
	tcroce_frame_cb(skb)->flags |= av->note_flags;
	return true;
}

/* Ends the train that is being built, if there is one, and queues it. */
void tcroce_frame_close(struct tcroce_qp *qp)
{
	struct tcroce_tx *tx = &qp->tx;
	struct sk_buff *skb = tx->open;

	if (!skb)
		return;
	tx->open = NULL;
	if (!skb->len)
		consume_skb(skb);
	else if (address_frame(qp, skb, tx->av, DIV_ROUND_UP(skb->len, tx->stride), tx->stride))
		tcroce_tx_enqueue(qp, skb);
}

static noinline bool open_train(struct tcroce_qp *qp, const struct tcroce_av *av, u32 len,
				u32 flags, u32 psn)
{
	const struct tcroce_config_entry *config = qp->dev->config;
	struct tcroce_tx *tx = &qp->tx;

	tcroce_frame_close(qp);
	if (!tcroce_tx_has_room(qp))
		return false;
	tx->open = alloc_frame(qp, len <= LINEAR_MAX ? len + TCROCE_ACK_LEN + ROCE_ICRC_LEN : 0);
	if (!tx->open) {
		tcroce_qp_retry_soon(qp);
		return false;
	}

	*tcroce_frame_cb(tx->open) = (struct tcroce_frame_cb){ flags, psn };
	tx->av = av;
	tx->stride = len;
	tx->room = max(min_t(u32, TRAIN_BYTES, tx->limit / 2), len);
	/* Egress can drop only whole frames, and a fault rule is about one packet. */
	tx->packets_left = READ_ONCE(config->segmentation) == SEGMENT_NONE ||
			   READ_ONCE(config->faults) ? 1 : UDP_MAX_SEGMENTS;
	return true;
}

static bool fits_train(const struct tcroce_tx *tx, const struct tcroce_av *av, u32 len)
{
	return tx->open && tx->open->len && len <= tx->stride && len <= tx->room &&
	       tx->packets_left && av == tx->av && skb_shinfo(tx->open)->nr_frags < MAX_SKB_FRAGS;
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
	else if (chunks->size - chunks->offset >= len || next_chunk(chunks))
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

/*
 * Writes a packet's headers, padding and a zero ICRC, and returns where its
 * payload goes. It is sent only if tcroce_frame_end_packet() follows. Returns NULL
 * if it has to wait, and the QP will then be run again.
 */
__always_inline void *tcroce_frame_begin_packet(struct tcroce_qp *qp, const struct tcroce_av *av,
						const struct roce_packet *pkt, u32 flags)
{
	struct tcroce_tx *tx = &qp->tx;
	u32 len = roce_wire_len(pkt);
	__be32 *word;

	if ((!fits_train(tx, av, len) || flags != tcroce_frame_cb(tx->open)->flags) &&
	    !open_train(qp, av, len, flags, pkt->psn))
		return NULL;
	word = reserve(tx->open, len);
	if (!word) {
		tcroce_qp_retry_soon(qp);
		return NULL;
	}
	roce_build(word, pkt);
	return (void *)word + pkt->header_len;
}

__always_inline void tcroce_frame_end_packet(struct tcroce_qp *qp, const struct roce_packet *pkt)
{
	commit(&qp->tx, roce_wire_len(pkt), 1);
}

/*
 * The bulk of a message: follows the middle packet @pkt, just ended, with up to
 * *@count like it, as many as fit beside it. Sets *@count to how many it made.
 */
int tcroce_frame_repeat(struct tcroce_qp *qp, const struct roce_packet *pkt,
			struct tcroce_cursor *cursor, u32 *count)
{
	struct chunks *chunks = this_cpu_ptr(&cpu_chunks);
	struct tcroce_tx *tx = &qp->tx;
	u32 len = roce_wire_len(pkt), most, made;
	__be32 *word;
	int err = 0;

	most = min3(*count, tx->packets_left, min(tx->room, chunks->size - chunks->offset) / len);
	if (!tx->open->data_len)
		most = 0;
	word = most ? page_address(chunks->current_page) + chunks->offset : NULL;

	for (made = 0; made < most; made++, word += len / 4) {
		roce_put_bth(word, pkt->opcode, pkt->qpn, pkt->psn + made + 1);
		word[len / 4 - 1] = 0;
		err = tcroce_cursor_copy(cursor, word + ROCE_BTH_LEN / 4, pkt->length);
		if (err)
			break;
	}
	if (made)
		commit(tx, made * len, made);
	*count = made;
	return err;
}

/* Is one more packet in a train cheaper than a frame of its own? Not if it is cut off again. */
bool tcroce_frame_joining_pays(const struct tcroce_qp *qp)
{
	return stays_whole(qp->dev, &qp->av);
}

/* Adds a packet that the programs have built to the open train, if it fits. */
bool tcroce_frame_join(struct tcroce_qp *qp, const void *packet, u32 len)
{
	struct tcroce_tx *tx = &qp->tx;
	u32 wire_len = len + ROCE_ICRC_LEN;
	__be32 *word = fits_train(tx, &qp->av, wire_len) ? reserve(tx->open, wire_len) : NULL;

	if (!word)
		return false;
	memcpy(word, packet, len);
	commit(tx, wire_len, 1);
	return true;
}

/* A frame, not yet queued, around a packet that the programs have built. */
struct sk_buff *tcroce_frame_single(struct tcroce_qp *qp, const void *packet, u32 len)
{
	struct sk_buff *skb = alloc_frame(qp, len + ROCE_ICRC_LEN);

	if (!skb)
		return NULL;
	__skb_put_data(skb, packet, len);
	__skb_put_zero(skb, ROCE_ICRC_LEN);
	return address_frame(qp, skb, &qp->av, 1, skb->len) ? skb : NULL;
}
