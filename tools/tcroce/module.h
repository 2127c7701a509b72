/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kernel module, and what it needs of the machine. */
#ifndef TCROCE_CMD_MODULE_H
#define TCROCE_CMD_MODULE_H

#include <stdbool.h>

#define MODULE_DIR "/sys/module/tcroce"

bool lockdown_is(const char *mode);
bool is_root(void);
bool module_loaded(void);
void module_load_rdma_cm(void);
int module_set(const char *parameter, const char *value);

/* All of these report their errors. */
int require_root(void);
void warn_of_kernel_for_tunnel(const char *interface);
int require_module(void);
int module_load(bool drop_in);
int module_remove(void);

#endif /* TCROCE_CMD_MODULE_H */
