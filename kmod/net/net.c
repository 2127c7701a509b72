// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/if_vlan.h>
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/sch_generic.h>

#include "net.h"

#include "av.c"
#include "offload.c"
#include "xmit.c"
#include "frame.c"
#include "train.c"
#include "payload.c"
#include "sum.c"
#include "self.c"
#include "delay.c"
#include "mcast.c"
#include "judge.c"
