// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The data path's files, compiled as one unit, so that calls between them can be inlined. */
#include "kfuncs.c"
#include "lock.c"
#include "state.c"
#include "signal.c"
#include "probe.c"
#include "cq.c"
#include "rq.c"
#include "key.c"
#include "fastreg.c"
#include "mw.c"
#include "post.c"
#include "doorbell.c"
#include "sq.c"
#include "stock.c"
#include "sender.c"
#include "request.c"
#include "answer.c"
#include "retry.c"
#include "receive.c"
#include "respond.c"
#include "reply.c"
#include "hold.c"
#include "frame.c"
#include "xmit.c"
#include "payload.c"

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING
#include "odp.c"
#include "fault.c"
#endif

#ifdef CONFIG_X86_64
#include "bytes_x86.c"
#endif
