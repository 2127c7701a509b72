// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Received frames that a rule of "tcroce fault" makes late. They come through ingress again. */
#include "private.h"

#define MAX_DELAYED	1024		/* frames; more go on at once */
#define MAX_DELAY_US	USEC_PER_SEC

/* A frame's priority means nothing on its way in, so it can tell one that has waited. */
static u32 waited_mark(const struct tcroce_dev *dev)
{
	return dev->loop_mark;
}

static ktime_t *due(struct sk_buff *skb)
{
	return (ktime_t *)skb->cb;
}

static enum hrtimer_restart deliver_due(struct hrtimer *timer)
{
	struct tcroce_dev *dev = container_of(timer, struct tcroce_dev, delay_timer);
	ktime_t now = ktime_get();
	struct sk_buff *skb;

	guard(spinlock)(&dev->delayed.lock);
	while ((skb = skb_peek(&dev->delayed)) && *due(skb) <= now)
		netif_rx(__skb_dequeue(&dev->delayed));
	if (skb)
		hrtimer_start(timer, *due(skb), HRTIMER_MODE_ABS_SOFT);
	return HRTIMER_NORESTART;
}

/* Takes a copy of a frame at TC ingress. With @us of 0, it only says whether it would. */
int tcroce_delay(struct tcroce_dev *dev, struct sk_buff *frame, u32 us)
{
	struct sk_buff *skb, *before;

	if (frame->priority == waited_mark(dev) || skb_queue_len_lockless(&dev->delayed) >= MAX_DELAYED)
		return -EALREADY;
	if (!us)
		return 0;
	skb = skb_clone(frame, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return -ENOMEM;
	skb_pull(skb, skb_network_offset(skb));
	skb_dst_drop(skb);
	skb->priority = waited_mark(dev);
	*due(skb) = ktime_add_us(ktime_get(), min_t(u32, us, MAX_DELAY_US));

	guard(spinlock)(&dev->delayed.lock);
	skb_queue_reverse_walk(&dev->delayed, before)
		if (*due(before) <= *due(skb))
			break;
	__skb_queue_after(&dev->delayed, before, skb);
	if (skb == skb_peek(&dev->delayed))
		hrtimer_start(&dev->delay_timer, *due(skb), HRTIMER_MODE_ABS_SOFT);
	return 0;
}

void tcroce_delay_init(struct tcroce_dev *dev)
{
	skb_queue_head_init(&dev->delayed);
	hrtimer_setup(&dev->delay_timer, deliver_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* Once no program can find the device. */
void tcroce_delay_release(struct tcroce_dev *dev)
{
	hrtimer_cancel(&dev->delay_timer);
	__skb_queue_purge(&dev->delayed);
}
