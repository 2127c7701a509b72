/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What tcroce doctor looks for itself: things that stand still, where nobody decides anything. */
#ifndef TCROCE_CMD_DIAGNOSE_H
#define TCROCE_CMD_DIAGNOSE_H

#include "health.h"
#include "snapshot.h"

/* Each check returns true and says why. */

/* Whether a connection cannot work in its surroundings. If @suspected, its path is looked at too. */
bool qp_misfits(const struct device *dev, const struct tcroce_qp_entry *qp, bool suspected,
		struct tcroce_why *why);
bool qp_is_stuck(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		 struct tcroce_why *why);
/* It gets on, but spent most of the @watched_ns between the two readings waiting. */
bool qp_is_slow(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		__u64 watched_ns, struct tcroce_why *why);
bool qp_lacks_receives(const struct tcroce_qp_entry *qp, const struct tcroce_qp_entry *before,
		       struct tcroce_why *why);

struct cqs {
	struct cq {
		__u32 dev_serial, id, pid;
		__u32 consumer, waiting, armed;
	} *all;
	size_t count;
};

void cqs_read(const struct devices *devices, struct cqs *cqs);
bool cq_is_forgotten(const struct cq *cq, const struct cqs *now, const struct cqs *before,
		     struct tcroce_why *why);

/* For a record of "misdirected": is the address that of another interface beside the device's? */
bool answered_arp_for_another(const struct device *dev, const struct tcroce_why *why);
bool other_engine(const struct device *dev, struct tcroce_why *why);
bool ignores_own_arp(const struct device *dev, struct tcroce_why *why);
/* As device_problem(), but it also looks for another engine. */
bool device_obstacle(const struct device *dev, struct finding *finding);
bool provider_problem(const struct device *dev, struct finding *finding);

#endif /* TCROCE_CMD_DIAGNOSE_H */
