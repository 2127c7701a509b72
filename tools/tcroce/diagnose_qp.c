// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Why a QP is stuck, or why it failed. Loss and RNR NAKs are part of normal
 * life, so a live QP counts as stuck only if it got nowhere between two readings.
 */
#include "diagnose.h"
#include "names.h"
#include "netns.h"
#include "text.h"

/* UDP, BTH, RETH, immediate data and ICRC. */
#define ROCE_HEADERS (8 + 12 + 16 + 4 + 4)

#define rose(patient, field) ((patient)->before && (patient)->qp->field > (patient)->before->field)
#define stood(patient, field) \
	((patient)->before && (patient)->qp->field == (patient)->before->field)

static bool failed_with(const struct patient *patient, __u32 status)
{
	return patient->error && patient->error->status == status;
}

/* One that waits in line for the peer's window has asked nothing yet. */
static bool requester_stuck(const struct patient *patient)
{
	return stood(patient, requester.unacked_psn) && qp_outstanding(patient->before) &&
	       patient->qp->requester.retry.turn_ns != TCROCE_NEVER;
}

static bool unanswered(const struct patient *patient)
{
	return failed_with(patient, WC_RETRY_EXC_ERR) || requester_stuck(patient);
}

static bool gid_not_held(const struct patient *patient, struct finding *finding)
{
	const struct tcroce_qp_entry *qp = patient->qp;
	const struct device *dev = patient->dev;
	const struct gid *best = device_best_gid(dev);

	if (!qp_is_connected(qp) || !best)
		return false;
	for_each(gid, dev->gids, dev->gid_count)
		if (*gid->holder && gid_equal(&gid->gid, &qp->local_gid))
			return false;
	cause(finding, "it uses GID %u, %s, an address that %s does not hold",
	      qp->gid_index, gid_text(&qp->local_gid), quoted(dev->link.name));
	return remedy(finding,
		      "Connect with GID index %u, which is %s (-g %u for ibv_rc_pingpong, -x %u for perftest).",
		      best->index, gid_text(&best->gid), best->index, best->index);
}

static bool mtu_too_large(const struct patient *patient, struct finding *finding)
{
	const struct tcroce_qp_entry *qp = patient->qp;
	const struct device *dev = patient->dev;
	__u32 needed = qp->mtu + ROCE_HEADERS + (gid_is_ipv4(&qp->local_gid) ? 20 : 40);

	if (!qp_is_connected(qp) || !dev->link.ifindex || needed <= dev->link.mtu)
		return false;
	cause(finding, "its path MTU of %u does not fit in the link MTU of %u", qp->mtu,
	      dev->link.mtu);
	return remedy(finding,
		      "Choose a smaller path MTU, or on both hosts run: %sip link set %s mtu %u",
		      netns_prefix(dev->entry.netns),
		      quoted(dev->link.name), needed);
}

static bool never_in_sequence(const struct tcroce_qp_entry *qp)
{
	return !qp->responder.progressed && (qp->counters.out_of_sequence || qp->counters.duplicates);
}

static bool psn_mismatch(const struct patient *patient, struct finding *finding)
{
	const struct tcroce_qp_entry *qp = patient->qp;

	if (!qp_is_reliable(qp))
		return false;
	if (patient->before && never_in_sequence(patient->before) && never_in_sequence(qp) &&
	    !qp->counters.rnr_naks_sent)
		cause(finding, "the starting PSNs differ: it expects %u, and the peer sent %u",
		      qp->responder.epsn, qp->responder.early_psn);
	else if (unanswered(patient) && qp->drops.stale_response && !qp->requester.answered)
		cause(finding,
		      "the starting PSNs differ: it sent %u, and the peer answers only for other PSNs",
		      qp->requester.unacked_psn);
	else
		return false;
	return remedy(finding, "Give each side's rq_psn the value of the other side's sq_psn.");
}

static bool no_receives(const struct patient *patient, struct finding *finding)
{
	const struct tcroce_qp_entry *qp = patient->qp;

	if (rose(patient, counters.rnr_naks_sent) && stood(patient, responder.epsn))
		cause(finding, "it has no receives posted, and keeps the peer waiting");
	else if (rose(patient, drops.no_receive) ||
		 (qp->drops.no_receive && qp->drops.no_receive >= qp->counters.rx_packets))
		cause(finding, "it has no receives posted, and has dropped %llu packets",
		      qp->drops.no_receive);
	else if (failed_with(patient, WC_RNR_RETRY_EXC_ERR) ||
		 (rose(patient, counters.rnr_naks_received) && requester_stuck(patient)))
		cause(finding, "the peer, QP %u at %s, has no receives posted", qp->peer_qpn,
		      gid_text(&qp->peer_gid));
	else
		return false;
	return remedy(finding,
		      "Call ibv_post_recv before the other side sends, and again after each receive completion.");
}

static bool bad_rkey(const struct patient *patient, struct finding *finding)
{
	if (failed_with(patient, WC_REM_ACCESS_ERR) && !patient->error->responder)
		cause(finding, "the peer refused its request for a bad rkey, range or right");
	else if (patient->error ? patient->qp->counters.access_errors : patient->qp->drops.no_access)
		cause(finding, "it refused a request of %s for a bad rkey, range or right",
		      gid_text(&patient->qp->peer_gid));
	else
		return false;
	return remedy(finding,
		      "Use the rkey and addresses of the target's MR, and grant remote access on both that MR and its QP.");
}

static bool silent_peer(const struct patient *patient, struct finding *finding)
{
	const struct tcroce_qp_entry *qp = patient->qp;
	const struct hook *ingress = &patient->dev->hooks[DIR_RX];

	if (!unanswered(patient) || rose(patient, counters.rx_packets))
		return false;
	cause(finding, "the peer, QP %u at %s, %s", qp->peer_qpn, gid_text(&qp->peer_gid),
	      qp->counters.rx_packets ? "has fallen silent" : "is silent and has never answered");
	return remedy(finding,
		      "Run \"tcroce doctor\" there. Check that its QP is in RTR or RTS, and that the path lets UDP port 4791 and %u-byte payloads through.%s",
		      qp->mtu, *ingress->ahead_kind ?
		      " Another TC filter runs before ours here, and may take the answers." : "");
}

static bool other_error(const struct patient *patient, struct finding *finding)
{
	if (!patient->error)
		return false;
	cause(finding, "it failed with %s at PSN %u", wc_status_name(patient->error->status),
	      patient->error->psn);
	switch (patient->error->status) {
	case WC_LOC_LEN_ERR:
	case WC_REM_INV_REQ_ERR:
		return remedy(finding,
			      "Post receives as long as the messages, and give both sides the same path MTU.");
	case WC_LOC_PROT_ERR:
		return remedy(finding, "Check the lkey, address and length of each SGE.");
	default:
		return remedy(finding, "Watch the next attempt with \"tcroce trace\" on both hosts.");
	}
}

/* Causes come before their symptoms: a wrong GID or PSN also makes the peer seem silent. */
bool qp_problem(const struct patient *patient, struct finding *finding)
{
	return gid_not_held(patient, finding) || mtu_too_large(patient, finding) ||
	       psn_mismatch(patient, finding) || no_receives(patient, finding) ||
	       bad_rkey(patient, finding) || silent_peer(patient, finding) ||
	       other_error(patient, finding);
}
