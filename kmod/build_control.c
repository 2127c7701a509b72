// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The control path's files, compiled as one unit. The kernel's headers are most
 * of what the compiler reads, so this builds several times faster.
 */
#include "binding.c"
#include "device.c"
#include "drop_in.c"
#include "helper.c"
#include "port.c"
#include "gid.c"
#include "mcast.c"
#include "stats.c"
#include "verbs.c"
#include "context.c"
#include "table.c"
#include "ah.c"
#include "srq.c"
#include "qp.c"
#include "modify.c"
#include "mr.c"
#include "dm.c"
#include "dmabuf.c"
#include "main.c"
