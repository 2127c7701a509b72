// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The source of the BPF programs, compiled as part of the module. */
#define TCROCE_ENV "builtin.h"
#include "bpf/tcroce.bpf.c"
