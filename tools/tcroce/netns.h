/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Network namespaces, known by their inode numbers. */
#ifndef TCROCE_CMD_NETNS_H
#define TCROCE_CMD_NETNS_H

#include <linux/types.h>

__u32 netns_home(void);
const char *netns_name(__u32 inode);
const char *netns_prefix(__u32 inode);

/* These call @fn inside a namespace, and come home again. They do not nest. */
int netns_call(__u32 inode, int (*fn)(void *arg), void *arg);
int netns_each(int (*fn)(__u32 inode, void *arg), void *arg);

#endif /* TCROCE_CMD_NETNS_H */
