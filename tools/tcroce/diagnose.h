/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What tcroce doctor looks for. Each check returns true and fills in its finding. */
#ifndef TCROCE_CMD_DIAGNOSE_H
#define TCROCE_CMD_DIAGNOSE_H

#include "health.h"
#include "snapshot.h"

/* A QP that is live and was read twice, or one as it was when it failed. */
struct patient {
	const struct device *dev;
	const struct tcroce_qp_entry *qp;
	const struct tcroce_qp_entry *before;	/* NULL if it failed */
	const struct tcroce_error_entry *error;	/* NULL if it is live */
};

bool qp_problem(const struct patient *patient, struct finding *finding);
bool provider_problem(const struct device *dev, struct finding *finding);

#endif /* TCROCE_CMD_DIAGNOSE_H */
