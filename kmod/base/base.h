/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What every layer stands on: the device, the maps, tables, the CPU lock, and a QP's core. */
#ifndef TCROCE_KMOD_BASE_H
#define TCROCE_KMOD_BASE_H

#include <linux/bpf.h>
#include <linux/crc32.h>
#include <linux/delay.h>
#include <linux/hashtable.h>
#include <linux/if_arp.h>
#include <linux/local_lock.h>
#include <linux/rhashtable.h>
#include <linux/sched/mm.h>
#include <net/inet_sock.h>
#include <rdma/ib_addr.h>
#include <rdma/uverbs_ioctl.h>

#include "abi.h"
#include "bpf/include/build.h"
#include "bpf/include/kfuncs.h"

#include "cpu.h"
#include "bytes.h"
#include "prefetch.h"
#include "table.h"
#include "device.h"
#include "client.h"
#include "record.h"
#include "tracepoints.h"

int tcroce_base_init(void);
void tcroce_base_exit(void);

#endif /* TCROCE_KMOD_BASE_H */
