// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One netlink request at a time, in the current network namespace. */
#include <stdio.h>
#include <string.h>

#include "netlink.h"
#include "util.h"

static char explanation[256];

/* The request lasts until the next call, so a reply callback must not make one. */
struct nlmsghdr *netlink_start(__u16 type, __u16 flags)
{
	static __u32 buffer[256];
	struct nlmsghdr *request;

	memset(buffer, 0, sizeof(buffer));
	request = mnl_nlmsg_put_header(buffer);
	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return request;
}

static int on_ack(const struct nlmsghdr *msg, void *arg)
{
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(msg);

	if (!ack->error)
		return MNL_CB_STOP;
	if (msg->nlmsg_flags & NLM_F_ACK_TLVS)
		netlink_string(netlink_attr(msg, sizeof(*ack), NLMSGERR_ATTR_MSG),
			       explanation, sizeof(explanation));
	errno = -ack->error;
	return MNL_CB_ERROR;
}

static int on_done(const struct nlmsghdr *msg, void *arg)
{
	return MNL_CB_STOP;
}

static int exchange(struct mnl_socket *sock, struct nlmsghdr *request, mnl_cb_t reply, void *arg)
{
	static mnl_cb_t control[] = { [NLMSG_ERROR] = on_ack, [NLMSG_DONE] = on_done };
	static __u32 buffer[8192];
	int on = 1, ret;

	if (mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		return -errno;
	do {
		ret = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
		if (ret > 0)
			ret = mnl_cb_run2(buffer, ret, 0, 0, reply, arg, control,
					  ARRAY_SIZE(control));
	} while (ret > 0);
	return ret ? -errno : 0;
}

/* Returns -EINTR for a dump that a change has made inconsistent. */
int netlink_talk(int bus, struct nlmsghdr *request, mnl_cb_t reply, void *arg)
{
	struct mnl_socket *sock = mnl_socket_open2(bus, SOCK_CLOEXEC);
	int err;

	*explanation = 0;
	if (!sock)
		return -errno;
	err = exchange(sock, request, reply, arg);
	mnl_socket_close(sock);
	return err;
}

/* Why the last request failed, in the kernel's words if it had any. */
const char *netlink_error(int err)
{
	return *explanation ? explanation : strerror(-err);
}

static const struct nlattr *find(const void *start, const void *end, __u16 type)
{
	for (const struct nlattr *attr = start;
	     mnl_attr_ok(attr, (const char *)end - (const char *)attr); attr = mnl_attr_next(attr))
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *netlink_attr(const struct nlmsghdr *msg, size_t header, __u16 type)
{
	return find(mnl_nlmsg_get_payload_offset(msg, header), mnl_nlmsg_get_payload_tail(msg),
		    type);
}

/* These three take a missing attribute, and give NULL, 0 and "" for it. */
const struct nlattr *netlink_nested(const struct nlattr *nest, __u16 type)
{
	return nest ? find(mnl_attr_get_payload(nest), mnl_attr_next(nest), type) : NULL;
}

__u32 netlink_u32(const struct nlattr *attr)
{
	return attr ? mnl_attr_get_u32(attr) : 0;
}

void netlink_string(const struct nlattr *attr, char *string, size_t size)
{
	snprintf(string, size, "%.*s", attr ? mnl_attr_get_payload_len(attr) : 0,
		 attr ? mnl_attr_get_str(attr) : "");
}
