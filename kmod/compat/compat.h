/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Gives older kernels the interfaces of the newest, for which all other files
 * are written. features.mk defines the LACKS_ names, and puts this before each file.
 * A header that a kernel lacks altogether is taken from include/.
 */
#ifndef TCROCE_KMOD_COMPAT_H
#define TCROCE_KMOD_COMPAT_H

#include "core.h"
#include "bh_work.h"
#include "bpf.h"
#include "net.h"
#include "rdma.h"

#endif /* TCROCE_KMOD_COMPAT_H */
