/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One netlink request at a time, in the current network namespace. */
#ifndef TCROCE_CMD_NETLINK_H
#define TCROCE_CMD_NETLINK_H

#include <libmnl/libmnl.h>

struct nlmsghdr *netlink_start(__u16 type, __u16 flags);
int netlink_talk(int bus, struct nlmsghdr *request, mnl_cb_t reply, void *arg);
const char *netlink_error(int err);

const struct nlattr *netlink_attr(const struct nlmsghdr *msg, size_t header, __u16 type);
const struct nlattr *netlink_nested(const struct nlattr *nest, __u16 type);
__u32 netlink_u32(const struct nlattr *attr);
void netlink_string(const struct nlattr *attr, char *string, size_t size);

#endif /* TCROCE_CMD_NETLINK_H */
