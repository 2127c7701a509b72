/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What tcroce doctor has found on one device, and how it shows that. */
#ifndef TCROCE_CMD_FINDINGS_H
#define TCROCE_CMD_FINDINGS_H

#include "health.h"

/* Something with a reason is a record. What is wrong with the device itself has only words. */
struct entry {
	struct tcroce_record record;	/* last_ns is 0 for what the doctor sees now */
	struct finding *words;
	char *commands;			/* that carry out the remedy, or NULL */
	bool problem;			/* and not only a note */
};

struct findings {
	struct entry *all;
	size_t count;
};

void findings_add_words(struct findings *findings, const struct finding *words);
void findings_add_seen(struct findings *findings, const struct tcroce_qp_entry *qp,
		       const struct tcroce_why *why);
void findings_add_for_process(struct findings *findings, __u32 pid, const struct tcroce_why *why);
void findings_drop_symptoms(struct findings *findings);
unsigned int findings_problems(const struct findings *findings);
void findings_print(const struct findings *findings, const char *subject, __u64 now_ns);
void findings_json(const struct findings *findings, __u64 now_ns);
void findings_free(struct findings *findings);

#endif /* TCROCE_CMD_FINDINGS_H */
