// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finding what the reliable QPs to one peer share. It lasts as long as any of them. */
#include "private.h"

static DEFINE_MUTEX(peers_mutex);
static struct rb_root peers;

static int compare_peers(struct rb_node *a, const struct rb_node *b)
{
	return memcmp(&rb_entry(a, struct tcroce_peer, node)->key,
		      &rb_entry(b, struct tcroce_peer, node)->key, sizeof(struct tcroce_peer_key));
}

struct tcroce_peer *tcroce_peer_get(const struct tcroce_dev *dev, const struct tcroce_av *av)
{
	struct tcroce_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);
	struct rb_node *known;

	if (!peer)
		return NULL;
	peer->key = (struct tcroce_peer_key){ av->sgid, av->dgid, dev->serial, av->vlan, av->sl,
					      av->traffic_class };
	lines_init(peer);

	guard(mutex)(&peers_mutex);
	known = rb_find_add(&peer->node, &peers, compare_peers);
	if (known) {
		kfree(peer);
		peer = rb_entry(known, struct tcroce_peer, node);
	}
	peer->users++;
	return peer;
}

void tcroce_peer_put(struct tcroce_peer *peer)
{
	guard(mutex)(&peers_mutex);
	if (!peer || --peer->users)
		return;
	rb_erase(&peer->node, &peers);
	hrtimer_cancel(&peer->timer);
	kfree(peer);
}
