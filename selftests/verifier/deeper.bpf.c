// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The ingress program below two more call frames. It loads only if it has two to spare. */
#include "ingress.h"

static __subprogram int third_frame(struct __sk_buff *skb)
{
	return ingress(skb);
}

static __subprogram int second_frame(struct __sk_buff *skb)
{
	return third_frame(skb);
}

SEC("tc")
int first_frame(struct __sk_buff *skb)
{
	return second_frame(skb);
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
