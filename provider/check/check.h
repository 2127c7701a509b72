/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The checks of a strict context, as the rest of the provider calls them.
 *
 * A strict context has its own table of verbs, which wrap the ordinary ones. So other contexts pay
 * only for a flag that is tested when a list of requests is posted.
 */
#ifndef TCROCE_CHECK_H
#define TCROCE_CHECK_H

#include "../release.h"

struct tcroce_record;
struct tcroce_cq;
struct tcroce_qp;

/* Does the process run under "tcroce check"? It is known once check_opening() has been called. */
extern bool checking;

/* Call this before a device is opened. Returns an errno if that is to fail. */
int check_opening(void);
const struct verbs_ops *check_opened(void);

/* For the WQEs before slot @end, which are about to be posted. Under the send queue's lock. */
void check_sends(struct tcroce_qp *qp, uint32_t end);
/* For completions that the program is about to get, which may be none. Under the poll lock. */
void check_completions(struct tcroce_cq *cq, struct ibv_wc *wc, int count);
/* For what the module has recorded about this process. */
void check_heard(const struct tcroce_record *record);

/* For any context: Valgrind cannot see what a device writes. */
void check_registered(void *address, size_t length, int access);

#endif /* TCROCE_CHECK_H */
