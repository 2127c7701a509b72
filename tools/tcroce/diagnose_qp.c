// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Why a QP is stuck or slow. Loss and RNR NAKs are part of normal life, so it counts as
 * stuck only if it got nowhere between two readings.
 */
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "../../bpf/policy/errors.h"
#include "diagnose.h"
#include "firewall.h"
#include "netns.h"
#include "why.h"

/* UDP, BTH, RETH, immediate data and ICRC. */
#define ROCE_HEADERS (8 + 12 + 16 + 4 + 4)

/* With a shorter RNR timer, it is the receiver's own work that sets the pace. */
#define LONG_RNR_US	10000
#define OFTEN		3

struct route {
	const struct tcroce_gid *to;
	int mtu;
};

/* Connecting a UDP socket looks the route up, and sends nothing. */
static int ask_route(void *arg)
{
	struct sockaddr_in6 ipv6 = { AF_INET6, htons(ROCE_UDP_PORT) };
	struct sockaddr_in ipv4 = { AF_INET, htons(ROCE_UDP_PORT) };
	struct route *route = arg;
	bool is_ipv4 = gid_is_ipv4(route->to);
	int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	memcpy(&ipv6.sin6_addr, route->to, sizeof(*route->to));
	ipv4.sin_addr.s_addr = route->to->word[3];
	if (is_ipv4 ? !connect(fd, (void *)&ipv4, sizeof(ipv4)) :
		      !connect(fd, (void *)&ipv6, sizeof(ipv6)))
		getsockopt(fd, is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6, is_ipv4 ? IP_MTU : IPV6_MTU,
			   &route->mtu, &(socklen_t){ sizeof(route->mtu) });
	close(fd);
	return 0;
}

static bool gid_is_held(const struct device *dev, const struct tcroce_gid *wanted)
{
	for_each(gid, dev->gids, dev->gid_count)
		if (*gid->holder && gid_equal(&gid->gid, wanted))
			return true;
	return false;
}

bool qp_misfits(const struct device *dev, const struct tcroce_qp_entry *qp, bool suspected,
		struct tcroce_why *why)
{
	__u32 needed = qp->mtu + ROCE_HEADERS + (gid_is_ipv4(&qp->local_gid) ? 20 : 40);
	const struct gid *best = device_best_gid(dev);
	struct route route = { &qp->peer_gid };

	if (!qp_is_connected(qp) || !dev->link.ifindex)
		return false;
	if (best && !gid_is_held(dev, &qp->local_gid)) {
		*why = WHY(gid_not_held, qp->gid_index, 0, 0, best->index, 0, 0);
		why_put_gid(why, WHY_AT(gid_not_held, sgid), &qp->local_gid);
		why_put_gid(why, WHY_AT(gid_not_held, gid), &best->gid);
		return true;
	}
	if (needed > dev->link.mtu) {
		*why = WHY(link_mtu, qp->mtu, dev->link.mtu, needed);
		return true;
	}
	/* The egress hook of the device's own interface drops frames before the programs see them. */
	if (suspected && qp->counters.local_drops && firewall_has_egress_chain(dev)) {
		*why = WHY(firewall_out, 0, 0, STOP_EGRESS);
		why_put_gid(why, WHY_AT(firewall_out, address), &qp->local_gid);
		why->peer = qp->peer_gid;
		return true;
	}
	if (!suspected || netns_call(dev->entry.netns, ask_route, &route) || !route.mtu ||
	    needed <= (__u32)route.mtu)
		return false;
	*why = WHY(path_mtu, route.mtu);
	why->peer = qp->peer_gid;
	return true;
}

/* A QP in line for the peer's window has asked nothing yet. One in line for a receive has. */
bool qp_is_stuck(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		 struct tcroce_why *why)
{
	const struct tcroce_counters *now = &qp->counters, *then = &before->counters;

	if (qp->requester.unacked_psn != before->requester.unacked_psn || !qp_outstanding(before) ||
	    (qp->requester.retry.in_line && !qp->requester.retry.awaits_receive))
		return false;
	*why = (struct tcroce_why){
		.reason = qp->requester.retry.in_line || now->rnr_naks_received > then->rnr_naks_received ?
			  REASON_peer_has_no_receive : reason_for_silence(qp),
		.peer = qp->peer_gid,
		.value[WHY_AT(other_psns, peer_qp)] = qp->peer_qpn,
		.value[WHY_AT(other_psns, sq_psn)] = qp->requester.unacked_psn,
	};
	return why->reason == REASON_peer_has_no_receive || why->reason == REASON_other_psns ||
	       now->rx_packets == then->rx_packets;
}

static bool mostly_waits(__u64 times_now, __u64 times_before, __u64 wait_us, __u64 watched_ns)
{
	return times_now >= OFTEN && 2 * (times_now - times_before) * wait_us * 1000 >= watched_ns;
}

/* The first pause of a wait is the one that the peer asked for, and is exactly a timer's value. */
static __u64 rnr_pause_asked_us(const struct tcroce_retry *retry)
{
	for (__u32 code = 0; code <= AETH_VALUE_MASK && retry->awaits_receive; code++)
		if (retry->paused_ns - retry->began_ns == roce_rnr_us(code) * 1000ull)
			return roce_rnr_us(code);
	return 0;
}

bool qp_is_slow(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		__u64 watched_ns, struct tcroce_why *why)
{
	const struct tcroce_counters *now = &qp->counters, *then = &before->counters;
	__u64 asked_us = rnr_pause_asked_us(&qp->requester.retry) ?: rnr_pause_asked_us(&before->requester.retry);
	__u64 rnr_us = roce_rnr_us(qp->min_rnr_timer), timeout_us = (4096ull << qp->timeout % 32) / 1000;
	bool sends = qp->requester.unacked_psn != before->requester.unacked_psn;

	if (qp->responder.epsn != before->responder.epsn && rnr_us >= LONG_RNR_US &&
	    mostly_waits(now->rnr_naks_sent, then->rnr_naks_sent, rnr_us, watched_ns))
		*why = WHY(slow_rnr, qp->min_rnr_timer, rnr_us);
	else if (sends && asked_us >= LONG_RNR_US &&
		 mostly_waits(now->rnr_naks_received, then->rnr_naks_received, asked_us, watched_ns))
		*why = WHY(slow_peer, qp->peer_qpn, asked_us);
	else if (sends && mostly_waits(now->timeouts, then->timeouts, timeout_us, watched_ns))
		*why = WHY(slow_timeouts, qp->timeout, timeout_us);
	else
		return false;
	why->peer = qp->peer_gid;
	return true;
}

/* The module records this too, but for only a few QPs of each peer. */
bool qp_lacks_receives(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		       struct tcroce_why *why)
{
	*why = (struct tcroce_why){ .reason = REASON_no_receive_yet, .peer = qp->peer_gid };
	return qp->responder.epsn == before->responder.epsn && !qp->responder.stalled_ns &&
	       (before->responder.nak_sent & AETH_KIND_MASK) == AETH_RNR &&
	       qp->counters.rnr_naks_sent > before->counters.rnr_naks_sent;
}
