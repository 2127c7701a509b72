// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base.h"

static char *crc_routine;
module_param_named(crc, crc_routine, charp, 0444);
MODULE_PARM_DESC(crc, "The CRC routine that suits this CPU (read-only)");

#define CREATE_TRACE_POINTS
#include "tracepoints.h"

DEFINE_PER_CPU(struct tcroce_cpu, tcroce_cpu) = { .lock = INIT_LOCAL_LOCK(tcroce_cpu.lock) };

int tcroce_base_init(void)
{
	crc_routine = tcroce_bytes_init();
	return rhashtable_init(&tcroce_table, &tcroce_table_params);
}

void tcroce_base_exit(void)
{
	rhashtable_destroy(&tcroce_table);
	tcroce_maps_exit();
}
